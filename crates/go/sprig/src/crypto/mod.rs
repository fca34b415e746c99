//! Hashes, passwords, keys and certificates. The primitives are RustCrypto's; only the search for primes is not.

mod certificate;
mod cost;
mod der;
mod key;
mod passwords;
mod pem;
mod shared;
mod x509;

use data_encoding::HEXLOWER;
use rutter_template::Functions;
use rutter_value::Text;
use sha2::Digest;

use crate::error::Result;
use cost::pay_for_hashing;
pub use shared::SharedSecrets;

pub(crate) fn register(functions: &mut Functions) {
    functions
        .add("adler32sum", |text: Text| pay_for_hashing(&text).map(|()| adler2::adler32_slice(&text).to_string()))
        .add("genPrivateKey", key::generate_pem)
        .add("sha1sum", hash::<sha1::Sha1>)
        .add("sha256sum", hash::<sha2::Sha256>)
        .add("sha512sum", hash::<sha2::Sha512>);
    passwords::register(functions);
    certificate::register(functions);
}

fn hash<Hash: Digest>(text: Text) -> Result<String> {
    pay_for_hashing(&text)?;
    Ok(HEXLOWER.encode(&Hash::digest(&*text)))
}
