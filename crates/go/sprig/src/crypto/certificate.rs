//! Sprig's certificate struct. Charts often make one and print it only under some condition, so every check is made
//! at the call, but keys are searched for and signatures made only when `.Cert` or `.Key` is read.

use std::cell::LazyCell;
use std::net::IpAddr;
use std::rc::Rc;

use rutter_template::{Error, Functions, Handle, Int, Named, Runtime};
use rutter_value::strconv::quote;
use rutter_value::{List, Object, Text, Value, fmt, limits};

use super::key::{Key, STEPS_FOR_RSA_2048};
use super::pem;
use super::shared::Slot;
use super::x509::{self, Identity, Profile};
use crate::encoding::decode_base64;
use crate::environment::Environment;
use crate::error::Result;
use crate::random::Random;
use crate::time::{Duration, HOUR, Time};

const STEPS_TO_PREPARE: usize = 1000;
const NOT_A_SIGNER: &str = "x509: certificate private key does not implement crypto.Signer";
const TOO_SHORT: &str = "crypto/rsa: keys of less than 1024 bits are insecure";

type Lazy<T> = LazyCell<T, Box<dyn FnOnce() -> T>>;

fn lazy<T>(make: impl FnOnce() -> T + 'static) -> Lazy<T> {
    LazyCell::new(Box::new(make))
}

struct Certificate {
    cert: Lazy<Text>,
    key: Lazy<Text>,
    /// How it signs others, or why it cannot.
    issuer: Result<Issuer, &'static str>,
}

/// Holds no certificate, so reading the end of a long chain makes two keys and recurses no further.
#[derive(Clone)]
struct Issuer {
    key: Rc<Lazy<Key>>,
    identity: Rc<Lazy<Identity>>,
}

/// The arguments that all the generating functions share.
struct Request {
    name: Text,
    addresses: List,
    dns_names: List,
    days: Int,
    is_authority: bool,
}

pub(super) fn register(functions: &mut Functions) {
    type Authority = Handle<Certificate>;
    let leaf = |name, addresses, dns_names, days| Request { name, addresses, dns_names, days, is_authority: false };
    let root =
        move |name, days| Request { is_authority: true, ..leaf(name, List::new(vec![]), List::new(vec![]), days) };
    functions
        .add("buildCustomCert", custom)
        .add("genCA", move |runtime: &mut Runtime, name: Text, days: Int| {
            generate(runtime, root(name, days), None, None)
        })
        .add("genCAWithKey", move |runtime: &mut Runtime, name: Text, days: Int, key: Text| {
            generate(runtime, root(name, days), None, Some(key))
        })
        .add("genSelfSignedCert", move |runtime: &mut Runtime, name: Text, ips: List, dns: List, days: Int| {
            generate(runtime, leaf(name, ips, dns, days), None, None)
        })
        .add(
            "genSelfSignedCertWithKey",
            move |runtime: &mut Runtime, name: Text, ips: List, dns: List, days: Int, key: Text| {
                generate(runtime, leaf(name, ips, dns, days), None, Some(key))
            },
        )
        .add(
            "genSignedCert",
            move |runtime: &mut Runtime, name: Text, ips: List, dns: List, days: Int, ca: Authority| {
                generate(runtime, leaf(name, ips, dns, days), Some(&ca), None)
            },
        )
        .add(
            "genSignedCertWithKey",
            move |runtime: &mut Runtime, name: Text, ips: List, dns: List, days: Int, ca: Authority, key: Text| {
                generate(runtime, leaf(name, ips, dns, days), Some(&ca), Some(key))
            },
        );
}

fn cannot_create(cause: impl std::fmt::Display) -> Error {
    format!("error creating certificate: {cause}").into()
}

/// Self-signed without an `authority`, and with a new RSA key without a `key`.
fn generate(
    runtime: &mut Runtime,
    request: Request,
    authority: Option<&Certificate>,
    key: Option<Text>,
) -> Result<Value> {
    limits::charge(STEPS_TO_PREPARE)?;
    let given =
        key.map(|key| Key::from_pem(&key)).transpose().map_err(|cause| format!("parsing private key: {cause}"))?;
    let mut random = Random::of(runtime)?;
    let profile = Rc::new(request.into_profile(runtime, random.bytes())?);
    let issuer = authority.map(|authority| authority.issuer.clone()).transpose().map_err(cannot_create)?;
    let quick_keys = runtime.state::<Environment>().quick_keys;
    let slot = Slot::next(runtime, b"RSA-2048");
    let is_weak = matches!(&given, Some(Some(key)) if key.is_too_short());
    let key = Rc::new(match given {
        Some(Some(_)) if is_weak && issuer.is_none() => return Err(cannot_create(TOO_SHORT)),
        Some(Some(key)) => lazy(|| key),
        Some(None) if issuer.is_some() => {
            return Err(cannot_create("x509: unsupported public key type: *dsa.PublicKey"));
        }
        Some(None) => return Err(cannot_create(NOT_A_SIGNER)),
        None => lazy(move || {
            limits::spend(STEPS_FOR_RSA_2048);
            if quick_keys { Key::ed25519(&random.bytes()) } else { Key::rsa_2048(&mut random, &slot) }
        }),
    });
    let own_profile = profile.clone();
    let own_key = key.clone();
    let own = Issuer { key: key.clone(), identity: Rc::new(lazy(move || own_profile.identity(&own_key))) };
    let issuer = issuer.unwrap_or_else(|| own.clone());
    let own_key = key.clone();
    let sign = move || pem::encode("CERTIFICATE", &profile.sign(&key, &issuer.identity, &issuer.key)?);
    // After the checks above only a limit can fail, and a limit that was met stays met.
    Ok(Value::object(Certificate {
        cert: lazy(move || sign().unwrap_or_default()),
        key: lazy(move || own_key.to_pem().unwrap_or_default()),
        issuer: if is_weak { Err(TOO_SHORT) } else { Ok(own) },
    }))
}

fn expect_string(item: Value, context: &str) -> Result<Text> {
    match item {
        Value::Str(text) => Ok(limits::charge(text.len() + 10).map(|()| text)?),
        other => Err(format!("{context}: {} is not a string", fmt::display(&other)?).into()),
    }
}

fn expect_address(item: Value) -> Result<IpAddr> {
    let text = expect_string(item, "error parsing ip")?;
    Ok(text.to_str().parse().map_err(|_| format!("error parsing ip: {text}"))?)
}

impl Request {
    fn into_profile(self, runtime: &mut Runtime, serial: [u8; 16]) -> Result<Profile> {
        let addresses = self.addresses.iter().map(expect_address).collect::<Result<_>>()?;
        let dns_names = self.dns_names.iter().map(|name| expect_string(name, "error processing alternate dns name"));
        let dns_names: Vec<Text> = dns_names.collect::<Result<_>>()?;
        if str::from_utf8(&self.name).is_err() {
            return Err(cannot_create("asn1: string not valid UTF-8"));
        }
        if let Some(name) = dns_names.iter().find(|name| !name.is_ascii()) {
            return Err(cannot_create(format!("x509: {} cannot be encoded as an IA5String", quote(name))));
        }
        let now = Time::now(runtime);
        let validity = [now.clone(), now.add(Duration((self.days as i64).wrapping_mul(24 * HOUR)))];
        Ok(Profile {
            serial,
            common_name: self.name,
            dns_names,
            addresses,
            validity,
            is_authority: self.is_authority,
            sha1_key_id: runtime.state::<Environment>().sha1_key_ids,
        })
    }
}

/// `buildCustomCert`. That the two belong together matters only when they sign.
fn custom(cert: Text, key: Text) -> Result<Value> {
    limits::charge(cert.len() + key.len())?;
    let cert = Text::from(decode_base64(&cert).map_err(|_| "unable to decode base64 certificate")?);
    let key = Text::from(decode_base64(&key).map_err(|_| "unable to decode base64 private key")?);
    let (_, bytes) = pem::decode(&cert).ok_or("unable to decode certificate")?;
    let (identity, public_key) =
        x509::read(&bytes).map_err(|cause| format!("error parsing certificate: decodedCert.Bytes: {cause}"))?;
    let issuer = match Key::from_pem(&key).map_err(|cause| format!("error parsing private key: {cause}"))? {
        Some(key) if key.public_key() != public_key => {
            Err("x509: provided PrivateKey doesn't match parent's PublicKey")
        }
        Some(key) if key.is_too_short() => Err(TOO_SHORT),
        Some(key) => Ok(Issuer { key: Rc::new(lazy(|| key)), identity: Rc::new(lazy(|| identity)) }),
        None => Err(NOT_A_SIGNER),
    };
    Ok(Value::object(Certificate { cert: lazy(|| cert), key: lazy(|| key), issuer }))
}

impl Named for Certificate {
    const TYPE_NAME: &'static str = "sprig.certificate";
}

impl Object for Certificate {
    fn type_name(&self) -> &'static str {
        Certificate::TYPE_NAME
    }

    fn field_names(&self) -> &'static [&'static str] {
        &["Cert", "Key"]
    }

    fn field(&self, name: &str) -> Option<Value> {
        match name {
            // Reading a field cannot fail, so past a limit it does no more work.
            "Cert" | "Key" if limits::check().is_err() => Some(Text::EMPTY.into()),
            "Cert" => Some(Text::clone(&self.cert).into()),
            "Key" => Some(Text::clone(&self.key).into()),
            _ => None,
        }
    }
}
