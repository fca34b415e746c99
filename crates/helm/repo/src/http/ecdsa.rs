//! The curve P-521, and ECDSA with SHA-512, which Go has and ring lacks.

use std::sync::{Arc, LazyLock};

use p521::ecdsa::signature::Signer as _;
use p521::ecdsa::signature::hazmat::PrehashVerifier;
use p521::elliptic_curve::Generate;
use p521::pkcs8::{DecodePrivateKey, EncodePublicKey};
use rustls::crypto::{ActiveKeyExchange, SharedSecret, SupportedKxGroup, WebPkiSupportedAlgorithms, ring};
use rustls::pki_types::{
    AlgorithmIdentifier, InvalidSignature, PrivateKeyDer, SignatureVerificationAlgorithm, SubjectPublicKeyInfoDer,
    alg_id,
};
use rustls::sign::{Signer, SigningKey};
use rustls::{NamedGroup, PeerMisbehaved, SignatureAlgorithm, SignatureScheme};
use sha2::{Digest, Sha256, Sha384, Sha512};

type Algorithm = &'static dyn SignatureVerificationAlgorithm;

/// TLS 1.3 uses only the first. In TLS 1.2 the scheme names the hash, and any curve will do.
static WITH_SHA512: [Algorithm; 3] =
    [&Ecdsa(Curve::P521, Hash::Sha512), &Ecdsa(Curve::P384, Hash::Sha512), &Ecdsa(Curve::P256, Hash::Sha512)];
static P521_WITH_SHORTER_HASHES: [Algorithm; 2] =
    [&Ecdsa(Curve::P521, Hash::Sha256), &Ecdsa(Curve::P521, Hash::Sha384)];

/// ring's algorithms, and these.
pub(super) static ALGORITHMS: LazyLock<WebPkiSupportedAlgorithms> = LazyLock::new(|| {
    #[allow(deprecated, reason = "ring is the provider that rutter is built with")]
    let ring = ring::default_provider().signature_verification_algorithms;
    let [with_sha256, with_sha384] = P521_WITH_SHORTER_HASHES;
    let mut mapping = ring.mapping.to_vec();
    for (scheme, algorithms) in &mut mapping {
        let added = match scheme {
            SignatureScheme::ECDSA_NISTP256_SHA256 => with_sha256,
            SignatureScheme::ECDSA_NISTP384_SHA384 => with_sha384,
            _ => continue,
        };
        *algorithms = [algorithms, &[added][..]].concat().leak();
    }
    mapping.push((SignatureScheme::ECDSA_NISTP521_SHA512, &WITH_SHA512));
    WebPkiSupportedAlgorithms {
        all: [ring.all, &WITH_SHA512, &P521_WITH_SHORTER_HASHES].concat().leak(),
        mapping: mapping.leak(),
    }
});

#[derive(Debug)]
enum Curve {
    P256,
    P384,
    P521,
}

#[derive(Debug)]
enum Hash {
    Sha256,
    Sha384,
    Sha512,
}

#[derive(Debug)]
struct Ecdsa(Curve, Hash);

impl SignatureVerificationAlgorithm for Ecdsa {
    fn verify_signature(&self, key: &[u8], message: &[u8], signature: &[u8]) -> Result<(), InvalidSignature> {
        let digest = match self.1 {
            // A digest counts as a number. The crate refuses one that is not half as long as the curve's.
            Hash::Sha256 => [&[0; 32], &Sha256::digest(message)[..]].concat(),
            Hash::Sha384 => Sha384::digest(message).to_vec(),
            Hash::Sha512 => Sha512::digest(message).to_vec(),
        };
        macro_rules! verify_on {
            ($curve:ident) => {
                $curve::ecdsa::VerifyingKey::from_sec1_bytes(key)
                    .and_then(|key| key.verify_prehash(&digest, &$curve::ecdsa::Signature::from_der(signature)?))
            };
        }
        let verdict = match self.0 {
            Curve::P256 => verify_on!(p256),
            Curve::P384 => verify_on!(p384),
            Curve::P521 => verify_on!(p521),
        };
        verdict.map_err(|_| InvalidSignature)
    }

    fn public_key_alg_id(&self) -> AlgorithmIdentifier {
        match self.0 {
            Curve::P256 => alg_id::ECDSA_P256,
            Curve::P384 => alg_id::ECDSA_P384,
            Curve::P521 => alg_id::ECDSA_P521,
        }
    }

    fn signature_alg_id(&self) -> AlgorithmIdentifier {
        match self.1 {
            Hash::Sha256 => alg_id::ECDSA_SHA256,
            Hash::Sha384 => alg_id::ECDSA_SHA384,
            Hash::Sha512 => alg_id::ECDSA_SHA512,
        }
    }
}

/// A client's key, if it is on P-521.
pub(super) fn p521_key(key: &PrivateKeyDer) -> Option<Arc<dyn SigningKey>> {
    let secret = match key {
        PrivateKeyDer::Pkcs8(key) => p521::SecretKey::from_pkcs8_der(key.secret_pkcs8_der()).ok()?,
        PrivateKeyDer::Sec1(key) => p521::SecretKey::from_sec1_der(key.secret_sec1_der()).ok()?,
        _ => return None,
    };
    Some(Arc::new(P521Key(secret)))
}

#[derive(Clone, Debug)]
struct P521Key(p521::SecretKey);

impl SigningKey for P521Key {
    fn choose_scheme(&self, offered: &[SignatureScheme]) -> Option<Box<dyn Signer>> {
        if offered.contains(&self.scheme()) { Some(Box::new(self.clone())) } else { None }
    }

    fn public_key(&self) -> Option<SubjectPublicKeyInfoDer<'_>> {
        Some(self.0.public_key().to_public_key_der().ok()?.into_vec().into())
    }

    fn algorithm(&self) -> SignatureAlgorithm {
        SignatureAlgorithm::ECDSA
    }
}

impl Signer for P521Key {
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, rustls::Error> {
        let signature: p521::ecdsa::Signature = p521::ecdsa::SigningKey::from(&self.0).sign(message);
        Ok(signature.to_der().as_bytes().to_vec())
    }

    fn scheme(&self) -> SignatureScheme {
        SignatureScheme::ECDSA_NISTP521_SHA512
    }
}

/// In TLS 1.2 either side's certificate may be on P-521 only if the client offers to exchange keys on it.
#[derive(Debug)]
pub(super) struct P521Group;

impl SupportedKxGroup for P521Group {
    fn start(&self) -> Result<Box<dyn ActiveKeyExchange>, rustls::Error> {
        let secret = p521::ecdh::EphemeralSecret::try_generate().map_err(|_| rustls::Error::FailedToGetRandomBytes)?;
        Ok(Box::new(P521Exchange { public: secret.public_key().to_sec1_bytes(), secret }))
    }

    fn name(&self) -> NamedGroup {
        NamedGroup::secp521r1
    }
}

struct P521Exchange {
    secret: p521::ecdh::EphemeralSecret,
    public: Box<[u8]>,
}

impl ActiveKeyExchange for P521Exchange {
    fn complete(self: Box<Self>, peer: &[u8]) -> Result<SharedSecret, rustls::Error> {
        let peer = p521::PublicKey::from_sec1_bytes(peer).map_err(|_| PeerMisbehaved::InvalidKeyShare)?;
        Ok(self.secret.diffie_hellman(&peer).raw_secret_bytes()[..].into())
    }

    fn pub_key(&self) -> &[u8] {
        &self.public
    }

    fn group(&self) -> NamedGroup {
        P521Group.name()
    }
}
