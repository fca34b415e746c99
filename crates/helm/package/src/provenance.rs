//! The `.prov` file beside an archive: its description and checksum, clear-signed with OpenPGP.

use std::time::{Duration, SystemTime};

use pgp::composed::{CleartextSignedMessage, PublicOrSecret, SignedKeyDetails, SignedPublicKey, SignedSecretKey};
use pgp::packet::{Signature, SignatureType};
use pgp::types::{KeyDetails, Password, Timestamp};
use rutter_chart::{Error, HelmVersion, Metadata};
use rutter_value::strconv::quote;

use crate::keybox;
use crate::marshal::{self, record, text};

const SEPARATOR: &str = "\n...\n";

/// Keys as `gpg --export` or `gpg --export-secret-keys` writes them, armoured or not, or GnuPG's own keybox.
pub struct Keyring(Vec<PublicOrSecret>);

/// A secret key.
pub struct Signer<'a>(&'a SignedSecretKey);

/// Who signed which bytes. Displays as Helm reports it.
#[derive(Debug)]
pub struct Verification {
    names: Vec<String>,
    fingerprint: String,
    checksum: String,
}

impl Keyring {
    pub fn read(bytes: &[u8], helm: &HelmVersion) -> Result<Keyring, Error> {
        if keybox::is_keybox(bytes) && !helm.reads_keybox {
            return Err(Error::invalid("this is a GnuPG keybox; make a keyring of it with `gpg --export`"));
        }
        let exported = if keybox::is_keybox(bytes) { keybox::exported_keys(bytes)? } else { bytes.to_vec() };
        let (keys, _) = PublicOrSecret::from_reader_many(&exported[..]).map_err(openpgp)?;
        // As in Helm, a key that cannot be read matters only if there is no other.
        let (keys, errors): (Vec<_>, Vec<_>) = keys.partition(Result::is_ok);
        let keys = if keys.is_empty() { errors } else { keys };
        Ok(Keyring(keys.into_iter().collect::<Result<_, _>>().map_err(openpgp)?))
    }

    /// The key that has this name, or the only one whose name contains it.
    pub fn signer(&self, name: &str) -> Result<Signer<'_>, Error> {
        let having = |test: &dyn Fn(&String) -> bool| -> Vec<_> {
            let details = |key: &PublicOrSecret| public_part(key).details;
            self.0.iter().filter(|key| names(&details(key)).iter().any(test)).collect()
        };
        let exact = having(&|known| known == name);
        let partial = having(&|known| known.contains(name));
        match if exact.is_empty() { &partial[..] } else { &exact[..1] } {
            [PublicOrSecret::Secret(key)] => Ok(Signer(key)),
            [_] => Err(Error::invalid("provided key is not a private key. Try providing a keyring with secret keys")),
            [] => Err(Error::invalid("private key not found")),
            _ => Err(Error::invalid(format!("more than one key contain the id {}", quote(name)))),
        }
    }

    /// Checks that one of these keys signed the provenance, and that it names this archive.
    pub fn verify(&self, file_name: &str, archive: &[u8], provenance: &[u8]) -> Result<Verification, Error> {
        let (message, _) = CleartextSignedMessage::from_armor(provenance)
            .map_err(|error| Error::invalid("signature block not found").explained(error.to_string()))?;
        let signed = message.signed_text();
        let mut verdicts = self.0.iter().map(public_part).filter_map(|key| {
            let verdict =
                message.signatures().iter().find_map(|signature| judge_signature(&key, signature, &signed))?;
            Some(verdict.map(|()| key))
        });
        let key = verdicts.next().unwrap_or_else(|| Err(openpgp("signature made by unknown entity")))?;
        let signed = signed.replace("\r\n", "\n");
        let sums = signed
            .split(SEPARATOR)
            .nth(1)
            .ok_or_else(|| Error::invalid("message block must have at least two parts"))?;
        let sums = rutter_yaml::read(&sums.into()).map_err(|error| Error::yaml(sums.as_bytes(), &error))?;
        let promised = sums.get("files").map(|files| files.get_string(file_name)).unwrap_or_default();
        let checksum = format!("sha256:{}", crate::sha256(archive));
        if promised.is_empty() {
            return Err(Error::invalid(format!(
                "provenance does not contain a SHA for a file named {}",
                quote(file_name)
            )));
        }
        if promised != checksum {
            let (promised, checksum) = (quote(promised), quote(checksum));
            return Err(Error::invalid(format!("sha256 sum does not match for {file_name}: {promised} != {checksum}")));
        }
        let fingerprint = key.fingerprint().as_bytes().iter().map(|byte| format!("{byte:02X}")).collect();
        Ok(Verification { names: names(&key.details), fingerprint, checksum })
    }
}

impl Signer<'_> {
    /// The key's name, if it needs a passphrase.
    pub fn locked_name(&self) -> Option<String> {
        self.0.primary_key.secret_params().is_encrypted().then(|| names(&self.0.details).join(", "))
    }

    /// The provenance of a chart's archive.
    pub fn sign(&self, chart: &Metadata, archive: &[u8], passphrase: &str) -> Result<Vec<u8>, Error> {
        let name = crate::archive::file_name(chart);
        let checksum = format!("sha256:{}", crate::sha256(archive));
        let sums = record([("files", rutter_value::Map::from_iter([(name, text(checksum))]).into())]);
        let parts = [marshal::yaml(&marshal::metadata(chart))?, marshal::yaml(&sums)?].join(SEPARATOR.as_bytes());
        let key = &self.0.primary_key;
        let passphrase = Password::from(passphrase);
        key.unlock(&passphrase, |_, _| Ok(()))
            .map_err(|_| {
                openpgp("invalid data: private key checksum failure").explained("the passphrase is not this key's")
            })?
            .map_err(openpgp)?;
        let message =
            CleartextSignedMessage::sign(rand::thread_rng(), &String::from_utf8_lossy(&parts), key, &passphrase);
        message.and_then(|message| message.to_armored_bytes(Default::default())).map_err(openpgp)
    }
}

/// Judges a signature, if it claims to be of this key or one of its subkeys.
fn judge_signature(key: &SignedPublicKey, signature: &Signature, signed: &str) -> Option<Result<(), Error>> {
    let is_issuer = |candidate: &dyn KeyDetails| {
        signature.issuer_key_id().contains(&&candidate.legacy_key_id())
            || signature.issuer_fingerprint().contains(&&candidate.fingerprint())
    };
    let own = key.details.users.iter().flat_map(|user| &user.signatures).chain(&key.details.direct_signatures);
    let own = own.filter(|each| each.issuer_key_id().contains(&&key.legacy_key_id()));
    let mut is_revoked = !key.details.revocation_signatures.is_empty();
    let mut is_expired = has_expired(key.created_at(), own);
    let verified = if is_issuer(&key.primary_key) {
        signature.verify(&key.primary_key, signed.as_bytes())
    } else {
        let subkey = key.public_subkeys.iter().find(|subkey| is_issuer(&subkey.key))?;
        is_revoked |= subkey.signatures.iter().any(|each| each.typ() == Some(SignatureType::SubkeyRevocation));
        is_expired |= has_expired(subkey.key.created_at(), subkey.signatures.iter());
        subkey.verify_bindings(&key.primary_key).and_then(|()| signature.verify(&subkey.key, signed.as_bytes()))
    };
    let lifetime = signature.signature_expiration_time().and_then(|time| time.as_secs());
    Some(match verified {
        Err(error) => Err(openpgp(format_args!("invalid signature: {error}"))),
        Ok(()) if is_revoked => Err(openpgp("signature made by revoked key")),
        Ok(()) if is_expired => Err(openpgp("key expired")),
        Ok(()) if signature.created().is_some_and(|start| is_over(start, lifetime)) => {
            Err(openpgp("signature expired"))
        }
        Ok(()) => Ok(()),
    })
}

/// The newest of a key's own signatures says how long it lasts.
fn has_expired<'a>(created: Timestamp, signatures: impl Iterator<Item = &'a Signature>) -> bool {
    let newest = signatures.max_by_key(|signature| signature.created().map(|time| time.as_secs()));
    is_over(created, newest.and_then(Signature::key_expiration_time).and_then(|time| time.as_secs()))
}

fn is_over(start: Timestamp, seconds: Option<u32>) -> bool {
    let end = |seconds| SystemTime::UNIX_EPOCH + Duration::from_secs(u64::from(start.as_secs()) + u64::from(seconds));
    seconds.is_some_and(|seconds| seconds > 0 && end(seconds) < SystemTime::now())
}

fn public_part(key: &PublicOrSecret) -> SignedPublicKey {
    match key {
        PublicOrSecret::Public(key) => key.clone(),
        PublicOrSecret::Secret(key) => key.to_public_key(),
    }
}

fn names(key: &SignedKeyDetails) -> Vec<String> {
    key.users.iter().map(|user| String::from_utf8_lossy(user.id.id()).into_owned()).collect()
}

fn openpgp(error: impl std::fmt::Display) -> Error {
    Error::invalid(format!("openpgp: {error}"))
}

impl std::fmt::Display for Verification {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.names.iter().try_for_each(|name| writeln!(f, "Signed by: {name}"))?;
        writeln!(f, "Using Key With Fingerprint: {}\nChart Hash Verified: {}", self.fingerprint, self.checksum)
    }
}
