//! bcrypt, the Master Password scheme, and AES with a password for its key.

use aes::Aes256;
use cbc::cipher::block_padding::{NoPadding, Pkcs7};
use cbc::cipher::{BlockModeDecrypt, BlockModeEncrypt, KeyIvInit};
use hmac::{Hmac, KeyInit, Mac};
use rutter_template::{Functions, Runtime};
use rutter_value::{Text, limits};
use sha2::Sha256;

use super::cost::pay_for_hashing;
use super::shared::Slot;
use crate::encoding::{decode_base64, encode_base64};
use crate::environment::Environment;
use crate::error::Result;
use crate::random::Random;

const LEAST_BCRYPT_COST: u32 = 4;
const BCRYPT_COST: u32 = 10;
const BCRYPT_MAX_PASSWORD: usize = 72;
const STEPS_FOR_BCRYPT: usize = 1_200_000;
const STEPS_FOR_SCRYPT: usize = 5_000_000;
const AES_BLOCK: usize = 16;

pub(super) fn register(functions: &mut Functions) {
    functions
        .add("bcrypt", bcrypt)
        .add("decryptAES", decrypt)
        .add("derivePassword", derive_password)
        .add("encryptAES", encrypt)
        .add("htpasswd", htpasswd);
}

fn bcrypt(runtime: &mut Runtime, password: Text) -> Result<String> {
    if password.len() > BCRYPT_MAX_PASSWORD {
        return Ok("failed to encrypt string with bcrypt: bcrypt: password length exceeds 72 bytes".into());
    }
    limits::charge(STEPS_FOR_BCRYPT)?;
    let cost = if runtime.state::<Environment>().quick_keys { LEAST_BCRYPT_COST } else { BCRYPT_COST };
    let salt = Random::of(runtime)?.bytes();
    let hash =
        || bcrypt::hash_with_salt(&password, cost, salt).map(|hash| hash.format_for_version(bcrypt::Version::TwoA));
    let slot = Slot::next(runtime, &[b"bcrypt ", &*password].concat());
    Ok(slot.or_make(|| hash().map_err(|error| error.to_string()))?)
}

fn htpasswd(runtime: &mut Runtime, user: Text, password: Text) -> Result<Text> {
    if user.contains(&b':') {
        return Ok([b"invalid username: ", &*user].concat().into());
    }
    Ok([&user, &b":"[..], bcrypt(runtime, password)?.as_bytes()].concat().into())
}

/// The shapes of a type of password, separated by spaces. Each letter names a class of characters.
fn shapes(kind: &[u8]) -> Option<&'static str> {
    Some(match kind {
        b"maximum" => "anoxxxxxxxxxxxxxxxxx axxxxxxxxxxxxxxxxxno",
        b"long" => {
            "CvcvnoCvcvCvcv CvcvCvcvnoCvcv CvcvCvcvCvcvno CvccnoCvcvCvcv CvccCvcvnoCvcv CvccCvcvCvcvno CvcvnoCvccCvcv \
             CvcvCvccnoCvcv CvcvCvccCvcvno CvcvnoCvcvCvcc CvcvCvcvnoCvcc CvcvCvcvCvccno CvccnoCvccCvcv CvccCvccnoCvcv \
             CvccCvccCvcvno CvcvnoCvccCvcc CvcvCvccnoCvcc CvcvCvccCvccno CvccnoCvcvCvcc CvccCvcvnoCvcc CvccCvcvCvccno"
        }
        b"medium" => "CvcnoCvc CvcCvcno",
        b"short" => "Cvcn",
        b"basic" => "aaanaaan aannaaan aaannaaa",
        b"pin" => "nnnn",
        _ => return None,
    })
}

fn characters(class: u8) -> &'static [u8] {
    const ALL: &[u8] = b"AEIOUaeiouBCDFGHJKLMNPQRSTVWXYZbcdfghjklmnpqrstvwxyz0123456789!@#$%^&*()";
    match class {
        b'v' => &ALL[5..10],
        b'C' => &ALL[10..31],
        b'c' => &ALL[31..52],
        b'a' => &ALL[..52],
        b'n' => &ALL[52..62],
        b'o' => b"@&%?,=[]_:-+*$#!'^~;()/.",
        _ => ALL,
    }
}

fn derive_password(counter: u32, kind: Text, password: Text, user: Text, site: Text) -> Result<Text> {
    let Some(shapes) = shapes(&kind) else { return Ok([b"cannot find password template ", &*kind].concat().into()) };
    limits::charge(STEPS_FOR_SCRYPT + password.len() + user.len() * 16 + site.len())?;
    let scoped = |name: &[u8]| [b"com.lyndir.masterpassword", &(name.len() as u32).to_be_bytes()[..], name].concat();
    let mut key = [0; 64];
    let cost = scrypt::Params::new(15, 8, 2).map_err(|error| error.to_string())?;
    scrypt::scrypt(&password, &scoped(&user), &cost, &mut key).map_err(|error| error.to_string())?;
    let mac = Hmac::<Sha256>::new(&key.into()).chain_update(scoped(&site)).chain_update(counter.to_be_bytes());
    let seed = mac.finalize().into_bytes();
    let shapes: Vec<&str> = shapes.split(' ').collect();
    let classes = shapes[usize::from(seed[0]) % shapes.len()].bytes().map(characters);
    Ok(Vec::from_iter(classes.zip(&seed[1..]).map(|(class, &draw)| class[usize::from(draw) % class.len()])).into())
}

/// Sprig cuts or pads the password, and derives nothing.
fn aes_key(password: &[u8]) -> [u8; 32] {
    std::array::from_fn(|index| password.get(index).copied().unwrap_or(0))
}

fn encrypt(runtime: &mut Runtime, password: Text, plain: Text) -> Result<Text> {
    if plain.is_empty() {
        return Ok(plain);
    }
    pay_for_hashing(&plain)?;
    let iv: [u8; AES_BLOCK] = Random::of(runtime)?.bytes();
    let cipher = cbc::Encryptor::<Aes256>::new(&aes_key(&password).into(), &iv.into());
    encode_base64(&[&iv, &cipher.encrypt_padded_vec::<Pkcs7>(&plain)[..]].concat())
}

/// Sprig trusts the last byte for the padding's length, so a wrong password gives garbage or a panic.
fn decrypt(password: Text, encoded: Text) -> Result<Text> {
    if encoded.is_empty() {
        return Ok(encoded);
    }
    pay_for_hashing(&encoded)?;
    let bytes = decode_base64(&encoded)?;
    let out_of_range = |bounds: String| Err(format!("runtime error: slice bounds out of range {bounds}").into());
    let Some((iv, blocks)) = bytes.split_first_chunk::<AES_BLOCK>() else {
        return out_of_range(match encoded.len() / 4 * 3 {
            capacity @ ..AES_BLOCK => format!("[:16] with capacity {capacity}"),
            _ => format!("[16:{}]", bytes.len()),
        });
    };
    let cipher = cbc::Decryptor::<Aes256>::new(&aes_key(&password).into(), iv.into());
    let padded = cipher.decrypt_padded_vec::<NoPadding>(blocks).map_err(|_| "crypto/cipher: input not full blocks")?;
    let padding = *padded.last().ok_or("runtime error: index out of range [-1]")?;
    match padded.len() as isize - isize::from(padding) {
        length @ ..0 => out_of_range(format!("[:{length}]")),
        length => Ok(padded[..length as usize].into()),
    }
}
