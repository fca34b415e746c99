//! GnuPG's `pubring.kbx`: a row of blobs, of which some hold a key as `gpg --export` would write it.

use rutter_chart::Error;

const OPENPGP_BLOB: u8 = 2;
/// GnuPG itself hides a key with this flag.
const EPHEMERAL: u8 = 2;

pub(crate) fn is_keybox(bytes: &[u8]) -> bool {
    bytes.get(8..12) == Some(b"KBXf")
}

/// The keys, one after another.
pub(crate) fn exported_keys(keybox: &[u8]) -> Result<Vec<u8>, Error> {
    let mut keys = Vec::new();
    let mut rest = keybox;
    while !rest.is_empty() {
        let offset = keybox.len() - rest.len();
        let malformed = || Error::invalid(format!("the keybox has a malformed blob at offset {offset}"));
        let (blob, after) = number_at(rest, 0).and_then(|len| rest.split_at_checked(len)).ok_or_else(malformed)?;
        if *blob.get(4).ok_or_else(malformed)? == OPENPGP_BLOB {
            let key = || blob.get(number_at(blob, 8)?..)?.get(..number_at(blob, 12)?);
            let key = key().ok_or_else(malformed)?;
            if blob[7] & EPHEMERAL == 0 {
                keys.extend_from_slice(key);
            }
        }
        rest = after;
    }
    if keys.is_empty() { Err(Error::invalid("keybox contains no OpenPGP keys")) } else { Ok(keys) }
}

fn number_at(bytes: &[u8], offset: usize) -> Option<usize> {
    Some(u32::from_be_bytes(*bytes.get(offset..)?.first_chunk()?) as usize)
}
