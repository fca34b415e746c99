//! Writes certificates with the fields and extensions that Sprig gives them, and reads what signing needs of one.

use std::net::IpAddr;

use rutter_value::Text;
use sha1::Sha1;
use sha2::{Digest, Sha256};

use super::der::{self, BIT_STRING, BOOLEAN, EXPLICIT, IMPLICIT, INTEGER, OBJECT_ID, OCTET_STRING, Reader, SEQUENCE};
use super::key::Key;
use crate::error::Result;
use crate::time::{Location, Time};

const COMMON_NAME: &[u8] = b"\x55\x04\x03";
const SUBJECT_KEY_ID: &[u8] = b"\x55\x1d\x0e";
const KEY_USAGE: &[u8] = b"\x55\x1d\x0f";
const ALTERNATIVE_NAMES: &[u8] = b"\x55\x1d\x11";
const BASIC_CONSTRAINTS: &[u8] = b"\x55\x1d\x13";
const AUTHORITY_KEY_ID: &[u8] = b"\x55\x1d\x23";
const EXTENDED_KEY_USAGE: &[u8] = b"\x55\x1d\x25";
const SERVER_AUTH: &[u8] = b"\x2b\x06\x01\x05\x05\x07\x03\x01";
const CLIENT_AUTH: &[u8] = b"\x2b\x06\x01\x05\x05\x07\x03\x02";
const TRUE: &[u8] = &[BOOLEAN, 1, 0xff];
// Each starts with its count of unused bits.
const SIGN_AND_ENCIPHER: &[u8] = &[5, 0b1010_0000];
const ALSO_SIGN_CERTIFICATES: &[u8] = &[2, 0b1010_0100];

/// What a certificate says, apart from keys and its issuer.
pub struct Profile {
    pub serial: [u8; 16],
    pub common_name: Text,
    pub dns_names: Vec<Text>,
    pub addresses: Vec<IpAddr>,
    pub validity: [Time; 2],
    pub is_authority: bool,
    pub sha1_key_id: bool,
}

/// How the certificates that one signs refer to it.
pub struct Identity {
    name: Vec<u8>,
    key_id: Option<Vec<u8>>,
}

impl Profile {
    pub fn identity(&self, key: &Key) -> Identity {
        let key_id = self.is_authority.then(|| {
            let public_key = key.public_key();
            if self.sha1_key_id { Sha1::digest(public_key).to_vec() } else { Sha256::digest(public_key)[..20].to_vec() }
        });
        Identity { name: name(&self.common_name), key_id }
    }

    pub fn sign(&self, key: &Key, issuer: &Identity, signer: &Key) -> Result<Vec<u8>> {
        let subject = self.identity(key);
        let algorithm = signer.signature_algorithm();
        let signed = der::sequence(&[
            &der::tagged(EXPLICIT, &der::integer(&[2])),
            &der::integer(&self.serial),
            &algorithm,
            &issuer.name,
            &der::sequence(&[&time(&self.validity[0])?, &time(&self.validity[1])?]),
            &subject.name,
            &key.public_key_info(),
            &der::tagged(EXPLICIT + 3, &der::tagged(SEQUENCE, &self.extensions(&subject, issuer).concat())),
        ]);
        Ok(der::sequence(&[&signed, &algorithm, &der::bit_string(&signer.sign(&signed)?)]))
    }

    fn extensions(&self, subject: &Identity, issuer: &Identity) -> Vec<Vec<u8>> {
        let usage = if self.is_authority { ALSO_SIGN_CERTIFICATES } else { SIGN_AND_ENCIPHER };
        let purposes = der::sequence(&[&der::object_id(SERVER_AUTH), &der::object_id(CLIENT_AUTH)]);
        let mut extensions = vec![
            extension(KEY_USAGE, true, &der::tagged(BIT_STRING, usage)),
            extension(EXTENDED_KEY_USAGE, false, &purposes),
            extension(BASIC_CONSTRAINTS, true, &der::sequence(&[if self.is_authority { TRUE } else { &[] }])),
        ];
        if let Some(id) = &subject.key_id {
            extensions.push(extension(SUBJECT_KEY_ID, false, &der::tagged(OCTET_STRING, id)));
        }
        if let Some(id) = issuer.key_id.as_ref().filter(|_| issuer.name != subject.name) {
            extensions.push(extension(AUTHORITY_KEY_ID, false, &der::sequence(&[&der::tagged(IMPLICIT, id)])));
        }
        let dns_names = self.dns_names.iter().map(|name| der::tagged(IMPLICIT + 2, name));
        let addresses = self.addresses.iter().map(|address| match address.to_canonical() {
            IpAddr::V4(address) => der::tagged(IMPLICIT + 7, &address.octets()),
            IpAddr::V6(address) => der::tagged(IMPLICIT + 7, &address.octets()),
        });
        let names: Vec<u8> = dns_names.chain(addresses).flatten().collect();
        if !names.is_empty() {
            extensions.push(extension(ALTERNATIVE_NAMES, self.common_name.is_empty(), &der::sequence(&[&names])));
        }
        extensions
    }
}

fn extension(id: &[u8], critical: bool, value: &[u8]) -> Vec<u8> {
    der::sequence(&[&der::object_id(id), if critical { TRUE } else { &[] }, &der::tagged(OCTET_STRING, value)])
}

fn name(common_name: &[u8]) -> Vec<u8> {
    if common_name.is_empty() {
        return der::sequence(&[]);
    }
    let printable = common_name.iter().all(|byte| byte.is_ascii_alphanumeric() || b" '()+,-./:=?".contains(byte));
    let text = der::tagged(if printable { der::PRINTABLE_STRING } else { der::UTF8_STRING }, common_name);
    der::sequence(&[&der::tagged(der::SET, &der::sequence(&[&der::object_id(COMMON_NAME), &text]))])
}

fn time(time: &Time) -> Result<Vec<u8>> {
    let utc = time.at(Location::utc());
    Ok(match utc.civil().year {
        1950..2050 => der::tagged(der::UTC_TIME, &utc.format(b"060102150405Z")?),
        _ => der::tagged(der::GENERALIZED_TIME, &utc.format(b"20060102150405Z")?),
    })
}

/// A certificate's identity and its public key.
pub fn read(certificate: &[u8]) -> Result<(Identity, Vec<u8>), String> {
    let malformed = |what: &str| format!("x509: malformed {what}");
    let mut whole = Reader(certificate);
    let mut outer = whole.enter(SEQUENCE).ok_or_else(|| malformed("certificate"))?;
    let mut fields = outer.enter(SEQUENCE).ok_or_else(|| malformed("tbs certificate"))?;
    fields.read(EXPLICIT);
    fields.read(INTEGER).ok_or_else(|| malformed("serial number"))?;
    let mut next = |what: &str| fields.enter(SEQUENCE).ok_or_else(|| malformed(what));
    for skipped in ["signature algorithm identifier", "issuer", "validity"] {
        next(skipped)?;
    }
    // Go blames the issuer for a bad subject too.
    let subject = next("issuer")?;
    let mut key_info = next("spki")?;
    key_info.read(SEQUENCE).ok_or_else(|| malformed("public key algorithm identifier"))?;
    let key = key_info.read(BIT_STRING).and_then(|bits| bits.get(1..)).ok_or_else(|| malformed("subjectPublicKey"))?;
    outer.read(SEQUENCE).ok_or_else(|| malformed("algorithm identifier"))?;
    outer.read(BIT_STRING).ok_or_else(|| malformed("signature"))?;
    if !whole.0.is_empty() {
        return Err("x509: trailing data".into());
    }
    Ok((Identity { name: der::sequence(&[subject.0]), key_id: subject_key_id(fields) }, key.to_vec()))
}

fn subject_key_id(mut after_key: Reader) -> Option<Vec<u8>> {
    after_key.read(IMPLICIT + 1);
    after_key.read(IMPLICIT + 2);
    let mut extensions = after_key.enter(EXPLICIT + 3)?.enter(SEQUENCE)?;
    loop {
        let mut extension = extensions.enter(SEQUENCE)?;
        if extension.read(OBJECT_ID)? == SUBJECT_KEY_ID {
            return extension.enter(OCTET_STRING)?.read(OCTET_STRING).map(<[u8]>::to_vec);
        }
    }
}
