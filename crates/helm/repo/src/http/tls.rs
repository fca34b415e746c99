//! TLS under ureq. Its own connector cannot trust a server's self-signed certificate, which Go does and private
//! repositories often have.

use std::io::{self, Read, Write};
use std::sync::{Arc, OnceLock};

use rustls::crypto::{CryptoProvider, ring};
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, pem::PemObject};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{ClientConfig, ClientConnection, StreamOwned};
use ureq::unversioned::transport::{
    Buffers, ConnectionDetails, Connector, Either, LazyBuffers, NextTimeout, Transport, TransportAdapter,
};

use super::trust::{self, Verifier};
use super::{Access, ecdsa};

pub(super) struct Tls {
    access: Access,
    /// Made on first use, as plain HTTP needs no certificates.
    config: OnceLock<Result<Arc<ClientConfig>, String>>,
}

impl Tls {
    pub fn new(access: &Access) -> Tls {
        Tls { access: access.clone(), config: OnceLock::new() }
    }

    fn configure(&self) -> Result<Arc<ClientConfig>, String> {
        let Access { ca_file, cert_file, key_file, insecure, .. } = &self.access;
        let trusted =
            if ca_file.is_empty() { rustls_native_certs::load_native_certs().certs } else { certificates(ca_file)? };
        #[allow(
            deprecated,
            reason = "ring has no post-quantum key exchange, but it is far quicker to build than aws-lc"
        )]
        let mut provider = ring::default_provider();
        provider.kx_groups.push(&ecdsa::P521Group);
        let provider = Arc::new(provider);
        let verifier = if *insecure { Verifier::All } else { Verifier::trusting(trusted) };
        let builder = ClientConfig::builder_with_provider(provider.clone()).with_safe_default_protocol_versions();
        let builder = builder
            .map_err(|error| error.to_string())?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier));
        if cert_file.is_empty() || key_file.is_empty() {
            return Ok(builder.with_no_client_auth().into());
        }
        let identity = SingleCertAndKey::from(client_identity(cert_file, key_file, &provider)?);
        Ok(builder.with_client_cert_resolver(Arc::new(identity)).into())
    }
}

/// rustls's own way to pair a key with its certificate refuses X.509 v1, which plain `openssl x509 -req` makes.
fn client_identity(cert_file: &str, key_file: &str, provider: &CryptoProvider) -> Result<CertifiedKey, String> {
    let chain = certificates(cert_file)?;
    let key =
        PrivateKeyDer::from_pem_file(key_file).map_err(|error| format!("can't read key file {key_file}: {error}"))?;
    let unusable = |cause: &dyn std::fmt::Display| format!("unable to load cert from key pair: {cause}");
    let key = match ecdsa::p521_key(&key) {
        Some(key) => key,
        None => provider.key_provider.load_private_key(key).map_err(|error| unusable(&error))?,
    };
    let certified = trust::public_key(&chain[0]).map_err(|error| unusable(&error))?;
    if key.public_key().is_some_and(|own| *own != certified) {
        return Err(unusable(&"private key does not match public key"));
    }
    Ok(CertifiedKey::new(chain, key))
}

fn certificates(file: &str) -> Result<Vec<CertificateDer<'static>>, String> {
    let found: Result<Vec<_>, _> = CertificateDer::pem_file_iter(file).and_then(Iterator::collect);
    let found = found.map_err(|error| format!("can't read certificate file {file}: {error}"))?;
    if found.is_empty() { Err(format!("{file} holds no PEM certificate")) } else { Ok(found) }
}

impl<Inner: Transport> Connector<Inner> for Tls {
    type Out = Either<Inner, Encrypted>;

    fn connect(&self, details: &ConnectionDetails, inner: Option<Inner>) -> Result<Option<Self::Out>, ureq::Error> {
        let inner = match inner {
            Some(inner) if details.needs_tls() => inner,
            plain => return Ok(plain.map(Either::A)),
        };
        let config = self.config.get_or_init(|| self.configure()).clone();
        let config =
            config.map_err(|error| io::Error::other(format!("can't create TLS config for client: {error}")))?;
        let host = details.uri.host().unwrap_or_default().trim_matches(['[', ']']).to_owned();
        let connection = ClientConnection::new(config, ServerName::try_from(host).map_err(io::Error::other)?);
        let mut stream = StreamOwned::new(
            connection.map_err(io::Error::other)?,
            TransportAdapter::new(inner.boxed(), details.current_time.clone()),
        );
        stream.sock.set_timeout(details.timeout);
        stream.conn.complete_io(&mut stream.sock)?;
        let buffers = LazyBuffers::new(details.config.input_buffer_size(), details.config.output_buffer_size());
        Ok(Some(Either::B(Encrypted { stream, buffers })))
    }
}

pub(super) struct Encrypted {
    stream: StreamOwned<ClientConnection, TransportAdapter>,
    buffers: LazyBuffers,
}

impl Transport for Encrypted {
    fn buffers(&mut self) -> &mut dyn Buffers {
        &mut self.buffers
    }

    fn transmit_output(&mut self, amount: usize, timeout: NextTimeout) -> Result<(), ureq::Error> {
        self.stream.sock.set_timeout(timeout);
        self.stream.write_all(&self.buffers.output()[..amount])?;
        Ok(self.stream.flush()?)
    }

    fn await_input(&mut self, timeout: NextTimeout) -> Result<bool, ureq::Error> {
        self.stream.sock.set_timeout(timeout);
        let amount = self.stream.read(self.buffers.input_append_buf())?;
        self.buffers.input_appended(amount);
        Ok(amount > 0)
    }

    fn is_open(&mut self) -> bool {
        self.stream.sock.get_mut().is_open()
    }

    fn is_tls(&self) -> bool {
        true
    }
}

impl std::fmt::Debug for Tls {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Tls")
    }
}

impl std::fmt::Debug for Encrypted {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Encrypted")
    }
}
