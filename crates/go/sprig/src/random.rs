//! Random strings and numbers, and the generator that keys and salts share.

use chacha20::ChaCha20;
use chacha20::cipher::{KeyIvInit, StreamCipher};
use rutter_template::{Functions, Int, Runtime};
use rutter_value::{Text, changes, limits, utf8};
use sha2::{Digest, Sha256};

use crate::encoding::encode_base64;
use crate::environment::Environment;
use crate::error::{BAD_LENGTH, Result};

pub(crate) fn register(functions: &mut Functions) {
    type Wanted = fn(&u8) -> bool;
    let alphabets: [(_, Wanted); 4] = [
        ("randAlpha", u8::is_ascii_alphabetic),
        ("randAlphaNum", u8::is_ascii_alphanumeric),
        ("randAscii", |byte| matches!(byte, b' '..=b'~')),
        ("randNumeric", u8::is_ascii_digit),
    ];
    for (name, wanted) in alphabets {
        functions.add(name, move |runtime: &mut Runtime, length: Int| random_text(runtime, length, wanted));
    }
    functions.add("randBytes", random_bytes).add("randInt", random_int).add("shuffle", shuffle).add("uuidv4", uuid);
}

/// The ChaCha20 key stream.
pub(crate) struct Random(ChaCha20);

impl Random {
    pub fn new(key: [u8; 32]) -> Random {
        Random(ChaCha20::new(&key.into(), &[0; 12].into()))
    }

    /// A generator for one call, with a key of its own. What the call draws, and when, changes no other's result.
    pub fn of(runtime: &mut Runtime) -> Result<Random> {
        limits::charge(40)?;
        changes::note_unrepeatable();
        let mut root = match runtime.state::<Option<Random>>().take() {
            Some(root) => root,
            None => Random::new(root_key(runtime.state())?),
        };
        let own = Random::new(root.bytes());
        if !runtime.state::<Environment>().repeats_draws {
            *runtime.state() = Some(root);
        }
        Ok(own)
    }

    pub fn fill(&mut self, bytes: &mut [u8]) {
        bytes.fill(0);
        self.0.apply_keystream(bytes);
    }

    pub fn bytes<const N: usize>(&mut self) -> [u8; N] {
        let mut bytes = [0; N];
        self.fill(&mut bytes);
        bytes
    }

    /// Uniform in `0..bound`: the lowest draws, which would favour some results, are thrown away.
    fn below(&mut self, bound: u64) -> u64 {
        loop {
            let draw = u64::from_le_bytes(self.bytes());
            if draw >= bound.wrapping_neg() % bound {
                return draw % bound;
            }
        }
    }
}

fn root_key(environment: &Environment) -> Result<[u8; 32]> {
    let mut key = [0; 32];
    match &environment.seed {
        Some(seed) => key = Sha256::digest(seed).into(),
        None => getrandom::fill(&mut key).map_err(|error| format!("the system gives no random bytes: {error}"))?,
    }
    Ok(key)
}

fn random_text(runtime: &mut Runtime, length: Int, wanted: fn(&u8) -> bool) -> Result<Text> {
    let length = length.max(0) as usize;
    limits::string_fits(length)?;
    limits::charge(length)?;
    let alphabet: Vec<u8> = (b' '..=b'~').filter(wanted).collect();
    let fair = 256 / alphabet.len() * alphabet.len();
    let mut random = Random::of(runtime)?;
    let draws = std::iter::repeat_with(|| random.bytes::<64>()).flatten().map(usize::from);
    Ok(Vec::from_iter(draws.filter(|&draw| draw < fair).map(|draw| alphabet[draw % alphabet.len()]).take(length))
        .into())
}

fn random_bytes(runtime: &mut Runtime, length: Int) -> Result<Text> {
    let length = usize::try_from(length).map_err(|_| BAD_LENGTH)?;
    limits::string_fits(length)?;
    let mut bytes = vec![0; length];
    Random::of(runtime)?.fill(&mut bytes);
    encode_base64(&bytes)
}

fn random_int(runtime: &mut Runtime, low: Int, high: Int) -> Result<Int> {
    match high.wrapping_sub(low) {
        span @ 1.. => Ok(low.wrapping_add(Random::of(runtime)?.below(span as u64) as Int)),
        _ => Err("invalid argument to Intn".into()),
    }
}

fn shuffle(runtime: &mut Runtime, text: Text) -> Result<Text> {
    limits::charge(text.len() * 6)?;
    let mut random = Random::of(runtime)?;
    let mut chars: Vec<char> = utf8::chars(&text).map(|(c, _)| c).collect();
    for last in (1..chars.len()).rev() {
        chars.swap(last, random.below(last as u64 + 1) as usize);
    }
    Ok(String::from_iter(chars).into())
}

fn uuid(runtime: &mut Runtime) -> Result<String> {
    let mut bytes: [u8; 16] = Random::of(runtime)?.bytes();
    bytes[6] = bytes[6] & 0x0f | 0x40;
    bytes[8] = bytes[8] & 0x3f | 0x80;
    Ok([0..4, 4..6, 6..8, 8..10, 10..16].map(|group| data_encoding::HEXLOWER.encode(&bytes[group])).join("-"))
}
