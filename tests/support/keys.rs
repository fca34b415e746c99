//! Certificates and signing keys, made anew for each test.

use std::sync::Arc;

use pgp::composed::{KeyType, SecretKeyParamsBuilder};
use pgp::ser::Serialize;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject};
use rustls::server::WebPkiClientVerifier;

use super::Sandbox;

const CERTIFICATES: &str = r#"
{{- $ca := genCAWithKey "ca" 2 (genPrivateKey "ecdsa") }}
{{- $leaf := genSignedCertWithKey "leaf" (list "127.0.0.1") (list "charts.test") 2 $ca (genPrivateKey "ecdsa") }}
{{- print $ca.Cert "|" $leaf.Cert "|" $leaf.Key }}"#;

impl Sandbox {
    /// Writes `ca.pem`, and `leaf.pem` with `leaf.key`, which serve a server and a client alike.
    pub fn make_certificates(&self) {
        let made = self.run_words(&["version", "--template", CERTIFICATES]).succeeds().stdout;
        ["ca.pem", "leaf.pem", "leaf.key"].iter().zip(made.split('|')).for_each(|(name, pem)| self.write(name, pem));
    }

    #[allow(deprecated, reason = "ring is the provider that rutter is built with")]
    pub fn tls(&self, wants_client_certificate: bool) -> Option<Arc<rustls::ServerConfig>> {
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let certificate = |name| CertificateDer::from_pem_file(self.path(name)).unwrap();
        let verifier = if wants_client_certificate {
            let mut roots = rustls::RootCertStore::empty();
            roots.add(certificate("ca.pem")).unwrap();
            WebPkiClientVerifier::builder_with_provider(roots.into(), provider.clone()).build().unwrap()
        } else {
            WebPkiClientVerifier::no_client_auth()
        };
        let builder =
            rustls::ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions().unwrap();
        let key = PrivateKeyDer::from_pem_file(self.path("leaf.key")).unwrap();
        Some(
            builder
                .with_client_cert_verifier(verifier)
                .with_single_cert(vec![certificate("leaf.pem")], key)
                .unwrap()
                .into(),
        )
    }

    /// Writes `NAME.secret.gpg` and `NAME.gpg`.
    pub fn make_key(&self, name: &str) {
        let mut builder = SecretKeyParamsBuilder::default();
        builder.key_type(KeyType::Ed25519Legacy).can_sign(true).can_certify(true);
        let params = builder.primary_user_id(format!("{name} <{name}@example.com>")).build().unwrap();
        let key = params.generate(rand::thread_rng()).unwrap();
        self.write(&format!("{name}.secret.gpg"), key.to_bytes().unwrap());
        self.write(&format!("{name}.gpg"), key.to_public_key().to_bytes().unwrap());
    }
}
