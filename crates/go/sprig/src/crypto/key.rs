//! Private keys: making them, reading and writing them as Go does, and signing with them.

use crypto_bigint::modular::{FixedMontyForm, FixedMontyParams};
use crypto_bigint::{BoxedUint, NonZero, Odd, U256, U2048, Uint};
use ed25519_dalek::Signer as _;
use rsa::pkcs1::{DecodeRsaPrivateKey, EncodeRsaPrivateKey};
use rsa::traits::PublicKeyParts;
use rsa::{Pkcs1v15Sign, PrivateKey as RsaKey};
use rutter_primes::{prime_256, prime_1024, prime_2048};
use rutter_template::Runtime;
use rutter_value::{Text, limits};
use sha2::{Digest, Sha256};

use super::der::{self, EXPLICIT, INTEGER, OBJECT_ID, OCTET_STRING, Reader, SEQUENCE};
use super::pem;
use super::shared::Slot;
use crate::environment::Environment;
use crate::error::Result;
use crate::random::Random;

pub const STEPS_FOR_RSA_2048: usize = 1_000_000;
const STEPS_FOR_RSA_4096: usize = 12_000_000;
const STEPS_FOR_CURVE: usize = 20_000;
const STEPS_TO_READ: usize = 100_000;
/// Room for a 16,384-bit RSA key.
const MAX_KEY_BYTES: usize = 10_000;
const ANY_FACTOR: Odd<U256> = U256::ONE.to_odd().expect_copied("one is odd");
const RSA_EXPONENT: u32 = 65_537;

const RSA: &[u8] = b"\x2a\x86\x48\x86\xf7\x0d\x01\x01\x01";
const RSA_WITH_SHA256: &[u8] = b"\x2a\x86\x48\x86\xf7\x0d\x01\x01\x0b";
const ELLIPTIC: &[u8] = b"\x2a\x86\x48\xce\x3d\x02\x01";
/// One more byte tells the hash.
const ECDSA_WITH_SHA2: &[u8] = b"\x2a\x86\x48\xce\x3d\x04\x03";
const P256: &[u8] = b"\x2a\x86\x48\xce\x3d\x03\x01\x07";
const P384: &[u8] = b"\x2b\x81\x04\x00\x22";
const P521: &[u8] = b"\x2b\x81\x04\x00\x23";
const ED25519: &[u8] = b"\x2b\x65\x70";

pub enum Key {
    Rsa(Box<RsaKey>),
    Elliptic(EllipticKey),
    Ed25519(Box<ed25519_dalek::SigningKey>),
}

type Sign = Box<dyn Fn(&[u8]) -> Vec<u8>>;

pub struct EllipticKey {
    curve: &'static [u8],
    hash: u8,
    scalar: Vec<u8>,
    point: Vec<u8>,
    sign: Sign,
}

/// `genPrivateKey`.
pub fn generate_pem(runtime: &mut Runtime, kind: Text) -> Result<Text> {
    let random = &mut Random::of(runtime)?;
    limits::charge(if matches!(&*kind, b"" | b"rsa" | b"dsa") { STEPS_FOR_RSA_4096 } else { STEPS_FOR_CURVE })?;
    match &*kind {
        b"" | b"rsa" | b"dsa" if runtime.state::<Environment>().quick_keys => Key::ed25519(&random.bytes()).to_pem(),
        b"" | b"rsa" => {
            let make = || rsa_key(|| prime_2048(&ANY_FACTOR, &mut |bytes| random.fill(bytes)).into());
            Key::Rsa(Slot::next(runtime, b"RSA-4096").or_make(make)).to_pem()
        }
        b"dsa" => pem::encode("DSA PRIVATE KEY", &dsa_key(random)),
        b"ecdsa" => loop {
            if let Some(key) = EllipticKey::new(P256, &random.bytes::<32>()) {
                return Key::Elliptic(key).to_pem();
            }
        },
        b"ed25519" => Key::ed25519(&random.bytes()).to_pem(),
        _ => Ok([b"Unknown type ", &*kind].concat().into()),
    }
}

fn rsa_key(mut prime: impl FnMut() -> BoxedUint) -> Box<RsaKey> {
    loop {
        // This fails where the exponent divides one less than a prime.
        if let Ok(key) = RsaKey::from_p_q(prime(), prime(), RSA_EXPONENT.into()) {
            return Box::new(key);
        }
    }
}

/// A DSA key with parameters of 2,048 and 256 bits, in OpenSSL's form.
fn dsa_key(random: &mut Random) -> Vec<u8> {
    let order = prime_256(&mut |bytes| random.fill(bytes));
    let q: U2048 = order.resize();
    let p = prime_2048(&Odd::new(order).expect("the prime is odd"), &mut |bytes| random.fill(bytes));
    let field = FixedMontyParams::new_vartime(Odd::new(p).expect("the prime is odd"));
    let cofactor = p.div_rem_vartime(&NonZero::new(q).expect("the prime is not zero")).0;
    let power = |base: &U2048, exponent: &U2048| FixedMontyForm::new(base, &field).pow(exponent).retrieve();
    let mut generators = (2..).map(|base| power(&Uint::from_u64(base), &cofactor));
    let g = generators.find(|g| *g != Uint::ONE).unwrap_or_default();
    let mut secrets = std::iter::repeat_with(|| U256::from_be_slice(&random.bytes::<32>()));
    let x: U2048 = secrets.find(|x| *x > Uint::ZERO && *x < order).unwrap_or_default().resize();
    der::tagged(SEQUENCE, &[Uint::ZERO, p, q, g, power(&g, &x), x].map(|n| der::integer(&n.to_be_bytes())).concat())
}

impl Key {
    pub(super) fn rsa_2048(random: &mut Random, slot: &Slot<Box<RsaKey>>) -> Key {
        Key::Rsa(slot.or_make(|| rsa_key(|| prime_1024(&mut |bytes| random.fill(bytes)).into())))
    }

    pub fn ed25519(seed: &[u8; 32]) -> Key {
        Key::Ed25519(Box::new(ed25519_dalek::SigningKey::from_bytes(seed)))
    }

    /// `None` is a DSA key, which Go reads but cannot use in a certificate.
    pub fn from_pem(text: &[u8]) -> Result<Option<Key>, String> {
        limits::spend(STEPS_TO_READ + text.len());
        let (label, bytes) = pem::decode(text).ok_or("no PEM data in input")?;
        let bytes = if bytes.len() > MAX_KEY_BYTES { &[] } else { &bytes[..] };
        let (key, context) = match &*label {
            "PRIVATE KEY" => (Key::from_pkcs8(bytes).map(Some), "decoding PEM as PKCS#8"),
            "RSA PRIVATE KEY" => (Key::from_pkcs1(bytes).map(Some), "parsing RSA private key from PEM"),
            "EC PRIVATE KEY" => (Key::from_sec1(bytes, None).map(Some), "parsing EC private key from PEM"),
            "DSA PRIVATE KEY" => (Reader(bytes).read(SEQUENCE).map(|_| None), "parsing DSA private key from PEM"),
            _ if label.ends_with(" PRIVATE KEY") => return Err(format!("invalid private key type {label}")),
            _ => return Err(format!("no private key data in PEM block of type {label}")),
        };
        key.ok_or_else(|| format!("{context}: the key is malformed, or of an unsupported kind"))
    }

    fn from_pkcs1(bytes: &[u8]) -> Option<Key> {
        RsaKey::from_pkcs1_der(bytes).ok().map(|key| Key::Rsa(Box::new(key)))
    }

    fn from_sec1(bytes: &[u8], curve: Option<&[u8]>) -> Option<Key> {
        let mut fields = Reader(bytes).enter(SEQUENCE)?;
        fields.read(INTEGER)?;
        let scalar = fields.read(OCTET_STRING)?;
        EllipticKey::new(curve.or_else(|| fields.enter(EXPLICIT)?.read(OBJECT_ID))?, scalar).map(Key::Elliptic)
    }

    fn from_pkcs8(bytes: &[u8]) -> Option<Key> {
        let mut fields = Reader(bytes).enter(SEQUENCE)?;
        fields.read(INTEGER)?;
        let mut algorithm = fields.enter(SEQUENCE)?;
        let key = fields.read(OCTET_STRING)?;
        match algorithm.read(OBJECT_ID)? {
            RSA => Key::from_pkcs1(key),
            ELLIPTIC => Key::from_sec1(key, algorithm.read(OBJECT_ID)),
            ED25519 => Some(Key::ed25519(Reader(key).read(OCTET_STRING)?.try_into().ok()?)),
            _ => None,
        }
    }

    pub fn to_pem(&self) -> Result<Text> {
        match self {
            Key::Rsa(key) => pem::encode("RSA PRIVATE KEY", key.to_pkcs1_der().map_err(|e| e.to_string())?.as_bytes()),
            Key::Elliptic(key) => {
                let scalar = der::tagged(OCTET_STRING, &key.scalar);
                let curve = der::tagged(EXPLICIT, &der::object_id(key.curve));
                let point = der::tagged(EXPLICIT + 1, &der::bit_string(&key.point));
                pem::encode("EC PRIVATE KEY", &der::sequence(&[&der::integer(&[1]), &scalar, &curve, &point]))
            }
            Key::Ed25519(key) => {
                let seed = der::tagged(OCTET_STRING, &der::tagged(OCTET_STRING, key.as_bytes()));
                pem::encode("PRIVATE KEY", &der::sequence(&[&der::integer(&[]), &self.algorithm(), &seed]))
            }
        }
    }

    /// Go signs with no RSA key under 1,024 bits.
    pub fn is_too_short(&self) -> bool {
        matches!(self, Key::Rsa(key) if key.size() < 128)
    }

    fn algorithm(&self) -> Vec<u8> {
        match self {
            Key::Rsa(_) => der::sequence(&[&der::object_id(RSA), der::NULL]),
            Key::Elliptic(key) => der::sequence(&[&der::object_id(ELLIPTIC), &der::object_id(key.curve)]),
            Key::Ed25519(_) => der::sequence(&[&der::object_id(ED25519)]),
        }
    }

    pub fn public_key(&self) -> Vec<u8> {
        match self {
            Key::Rsa(key) => der::sequence(&[&der::integer(&key.n_bytes()), &der::integer(&key.e_bytes())]),
            Key::Elliptic(key) => key.point.clone(),
            Key::Ed25519(key) => key.verifying_key().to_bytes().into(),
        }
    }

    pub fn public_key_info(&self) -> Vec<u8> {
        der::sequence(&[&self.algorithm(), &der::bit_string(&self.public_key())])
    }

    pub fn signature_algorithm(&self) -> Vec<u8> {
        match self {
            Key::Rsa(_) => der::sequence(&[&der::object_id(RSA_WITH_SHA256), der::NULL]),
            Key::Elliptic(key) => der::sequence(&[&der::object_id(&[ECDSA_WITH_SHA2, &[key.hash]].concat())]),
            Key::Ed25519(_) => self.algorithm(),
        }
    }

    /// No scheme here draws randomness: ECDSA follows RFC 6979.
    pub fn sign(&self, message: &[u8]) -> Result<Vec<u8>> {
        match self {
            Key::Rsa(key) => {
                limits::spend(key.size().pow(3) / 100);
                Ok(key.sign(Pkcs1v15Sign::new::<Sha256>(), &Sha256::digest(message)).map_err(|e| e.to_string())?)
            }
            Key::Elliptic(key) => Ok((key.sign)(message)),
            Key::Ed25519(key) => Ok(key.sign(message).to_bytes().into()),
        }
    }
}

impl EllipticKey {
    fn new(curve: &[u8], scalar: &[u8]) -> Option<EllipticKey> {
        macro_rules! on_curve {
            ($module:ident, $curve:expr, $hash:expr) => {{
                let key = $module::ecdsa::SigningKey::from_slice(der::without_leading_zeros(scalar)).ok()?;
                let scalar = key.to_bytes().to_vec();
                let point = key.verifying_key().to_sec1_point(false).as_bytes().to_vec();
                let sign = move |message: &[u8]| {
                    let signature: $module::ecdsa::Signature = key.sign(message);
                    let (r, s) = signature.split_bytes();
                    der::sequence(&[&der::integer(&r), &der::integer(&s)])
                };
                Some(EllipticKey { curve: $curve, hash: $hash, scalar, point, sign: Box::new(sign) })
            }};
        }
        match curve {
            P256 => on_curve!(p256, P256, 2),
            P384 => on_curve!(p384, P384, 3),
            P521 => on_curve!(p521, P521, 4),
            _ => None,
        }
    }
}
