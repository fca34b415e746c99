//! Which servers' certificates are trusted. webpki judges a chain; the cases below are those where Go is more lenient.

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, ServerName, TrustAnchor, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, RootCertStore, SignatureScheme};
use x509_cert::certificate::{CertificateInner, Raw};
use x509_cert::der::asn1::{AnyRef, ObjectIdentifier};
use x509_cert::der::{self, Decode, Encode};
use x509_cert::ext::pkix::ExtendedKeyUsage;

use super::ecdsa::ALGORITHMS;

type Certificate = CertificateInner<Raw>;
type Verdict<T> = Result<T, rustls::Error>;

/// The purposes `serverAuth` and `anyExtendedKeyUsage`.
const SERVER_PURPOSES: [ObjectIdentifier; 2] =
    [ObjectIdentifier::new_unwrap("1.3.6.1.5.5.7.3.1"), ObjectIdentifier::new_unwrap("2.5.29.37.0")];

#[derive(Debug)]
pub(super) enum Verifier {
    /// `--insecure-skip-tls-verify`. The certificate is not even read, since a signature by an unknown key proves nothing.
    All,
    Only {
        certificates: Vec<CertificateDer<'static>>,
        roots: RootCertStore,
    },
}

impl Verifier {
    pub fn trusting(certificates: Vec<CertificateDer<'static>>) -> Verifier {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(certificates.iter().cloned());
        Verifier::Only { certificates, roots }
    }
}

/// A certificate's `SubjectPublicKeyInfo`.
pub(super) fn public_key(certificate: &CertificateDer) -> der::Result<Vec<u8>> {
    Certificate::from_der(certificate)?.tbs_certificate().subject_public_key_info().to_der()
}

fn parse(certificate: &CertificateDer) -> Result<Certificate, CertificateError> {
    Certificate::from_der(certificate).map_err(|_| CertificateError::BadEncoding)
}

/// What is left to check of a certificate that is trusted without a chain: its dates and its purpose.
fn check_alone(certificate: &Certificate, now: UnixTime) -> Result<(), CertificateError> {
    let fields = certificate.tbs_certificate();
    if now.as_secs() < fields.validity().not_before.to_unix_duration().as_secs() {
        return Err(CertificateError::NotValidYet);
    }
    if now.as_secs() > fields.validity().not_after.to_unix_duration().as_secs() {
        return Err(CertificateError::Expired);
    }
    match fields.get_extension().map_err(|_| CertificateError::BadEncoding)? {
        Some((_, ExtendedKeyUsage(purposes))) if !purposes.iter().any(|purpose| SERVER_PURPOSES.contains(purpose)) => {
            Err(CertificateError::InvalidPurpose)
        }
        _ => Ok(()),
    }
}

fn is_marked_as_ca(error: &rustls::Error) -> bool {
    let rustls::Error::InvalidCertificate(CertificateError::Other(other)) = error else { return false };
    matches!(other.0.downcast_ref(), Some(webpki::Error::CaUsedAsEndEntity))
}

/// Whether a root that may vouch for any name has itself signed the certificate.
fn is_signed_by(certificate: &Certificate, root: &TrustAnchor) -> der::Result<bool> {
    // webpki keeps names and algorithms without their outermost tag.
    let contents = |encoded: Vec<u8>| AnyRef::from_der(&encoded).map(|any| any.value().to_vec());
    if root.name_constraints.is_some() || *root.subject != contents(certificate.tbs_certificate().issuer().to_der()?)? {
        return Ok(false);
    }
    let key = webpki::spki_for_anchor(root);
    let Ok(key) = webpki::RawPublicKeyEntity::try_from(&key) else { return Ok(false) };
    let signed = certificate.tbs_certificate().to_der()?;
    let named = contents(certificate.signature_algorithm().to_der()?)?;
    let mut algorithms = ALGORITHMS.all.iter().filter(|algorithm| *algorithm.signature_alg_id() == named);
    Ok(algorithms
        .any(|algorithm| key.verify_signature(*algorithm, &signed, certificate.signature().raw_bytes()).is_ok()))
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        own: &CertificateDer,
        chain: &[CertificateDer],
        name: &ServerName,
        _: &[u8],
        now: UnixTime,
    ) -> Verdict<ServerCertVerified> {
        let Verifier::Only { certificates, roots } = self else { return Ok(ServerCertVerified::assertion()) };
        let parsed = ParsedCertificate::try_from(own)?;
        if certificates.iter().any(|pinned| pinned == own) {
            check_alone(&parse(own)?, now)?;
        } else {
            match verify_server_cert_signed_by_trust_anchor(&parsed, roots, chain, now, ALGORITHMS.all) {
                // `openssl req -x509` marks what it makes as a CA, even if another CA signs it.
                Err(error) if is_marked_as_ca(&error) => {
                    let certificate = parse(own)?;
                    if !roots.roots.iter().any(|root| is_signed_by(&certificate, root).unwrap_or(false)) {
                        return Err(CertificateError::UnknownIssuer.into());
                    }
                    check_alone(&certificate, now)?;
                }
                verdict => verdict?,
            }
        }
        verify_server_name(&parsed, name)?;
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        own: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Verdict<HandshakeSignatureValid> {
        match self {
            Verifier::All => Ok(HandshakeSignatureValid::assertion()),
            Verifier::Only { .. } => verify_tls12_signature(message, own, signed, &ALGORITHMS),
        }
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        own: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Verdict<HandshakeSignatureValid> {
        match self {
            Verifier::All => Ok(HandshakeSignatureValid::assertion()),
            Verifier::Only { .. } => verify_tls13_signature(message, own, signed, &ALGORITHMS),
        }
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        ALGORITHMS.supported_schemes()
    }
}
