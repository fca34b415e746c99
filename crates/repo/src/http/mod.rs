//! Requests, with redirects followed here so that credentials reach only the origin that they belong to.

mod proxy;
mod tls;

use std::io::{self, Read};
use std::time::Duration;

use base64::prelude::*;
use rutter_chart::describe_io;
use ureq::http::{self, StatusCode};
use ureq::unversioned::resolver::DefaultResolver;
use ureq::unversioned::transport::{ConnectProxyConnector, Connector, TcpConnector};

use crate::url::{self, Origin};
use crate::{Client, Error, ErrorKind};
pub use proxy::Proxies;

const MAX_REDIRECTS: usize = 10;
const TIMEOUT: Duration = Duration::from_secs(120);

/// How to get into a repository or a registry. An empty text is no setting.
#[derive(Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Access {
    pub username: String,
    pub password: String,
    pub cert_file: String,
    pub key_file: String,
    pub ca_file: String,
    /// Accept any certificate.
    pub insecure: bool,
    /// Give the password to the other hosts that a repository's index names, too.
    pub pass_credentials: bool,
    /// Reach registries without TLS.
    pub plain_http: bool,
}

impl Access {
    pub(crate) fn without_login(&self) -> Access {
        Access { username: String::new(), password: String::new(), pass_credentials: false, ..self.clone() }
    }
}

/// The value of an `Authorization` header.
pub(crate) fn basic(username: &str, password: &str) -> String {
    format!("Basic {}", BASE64_STANDARD.encode(format!("{username}:{password}")))
}

#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub method: &'a str,
    pub url: &'a str,
    pub accept: &'a str,
    /// With its media type.
    pub body: Option<(&'a str, &'a [u8])>,
    pub authorization: Option<&'a str>,
}

impl<'a> Request<'a> {
    pub fn get(url: &'a str) -> Request<'a> {
        Request { method: "GET", url, accept: "*/*", body: None, authorization: None }
    }

    /// As Go names a request in an error: `Get "https://..."`.
    fn title(&self) -> String {
        let (initial, rest) = self.method.split_at(1);
        format!("{initial}{} \"{}\"", rest.to_lowercase(), url::shown(self.url))
    }
}

pub(crate) struct Response {
    /// After redirects.
    pub url: String,
    inner: http::Response<ureq::Body>,
}

impl Response {
    pub fn status(&self) -> StatusCode {
        self.inner.status()
    }

    pub fn headers(&self, name: &str) -> impl Iterator<Item = &str> {
        self.inner.headers().get_all(name).into_iter().filter_map(|value| value.to_str().ok())
    }
}

pub(crate) struct Http<'a> {
    client: &'a Client,
    agent: ureq::Agent,
}

impl<'a> Http<'a> {
    pub fn new(client: &'a Client, access: &Access) -> Http<'a> {
        let timeout = Some(client.settings.timeout.unwrap_or(TIMEOUT));
        let config = ureq::Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .proxy(None)
            // Some repositories serve another index to clients that are not Helm.
            .user_agent(format!("Helm/{} rutter/{}", client.helm().version, env!("CARGO_PKG_VERSION")))
            .timeout_connect(timeout)
            .timeout_per_read(timeout)
            .timeout_per_write(timeout);
        let connector =
            ().chain(ConnectProxyConnector::default()).chain(TcpConnector::default()).chain(tls::Tls::new(access));
        Http { client, agent: ureq::Agent::with_parts(config.build(), connector, DefaultResolver::default()) }
    }

    pub fn send(&self, request: Request) -> Result<Response, Error> {
        let (mut url, login) = url::split_login(request.url);
        let in_url = login.map(|(username, password)| basic(&username, &password));
        let home = Origin::of(&url)?;
        for _ in 0..=MAX_REDIRECTS {
            let origin = Origin::of(&url)?;
            let authorization = request.authorization.or(in_url.as_deref()).filter(|_| origin == home);
            let response =
                Response { inner: self.send_once(Request { url: &url, authorization, ..request }, &origin)?, url };
            let Some(location) = response.headers("location").next().filter(|_| response.status().is_redirection())
            else {
                return Ok(response);
            };
            url = url::shown(&url::follow(&response.url, location)?);
            // The body of a request for a token holds a secret.
            if request.method == "POST" && request.body.is_some() && Origin::of(&url)? != home {
                return Ok(response);
            }
        }
        Err(Error::invalid(format!("stopped after {MAX_REDIRECTS} redirects")).context(request.title()))
    }

    fn send_once(&self, request: Request, origin: &Origin) -> Result<http::Response<ureq::Body>, Error> {
        let headers = [
            ("accept", Some(request.accept)),
            ("authorization", request.authorization),
            ("content-type", request.body.map(|(media_type, _)| media_type)),
        ];
        let mut builder = http::Request::builder().method(request.method).uri(url::escape(request.url));
        for (name, value) in headers.into_iter().filter_map(|(name, value)| Some((name, value?))) {
            builder = builder.header(name, value);
        }
        let proxy = self.client.settings.proxies.to_reach(origin)?;
        let response = match request.body {
            Some((_, bytes)) => self.run(builder.body(bytes), proxy),
            None => self.run(builder.body(()), proxy),
        };
        response.map_err(|error| connection_error(&error.into_io()).context(request.title()))
    }

    fn run(
        &self,
        request: http::Result<http::Request<impl ureq::AsSendBody>>,
        proxy: Option<ureq::Proxy>,
    ) -> Result<http::Response<ureq::Body>, ureq::Error> {
        self.agent.run(self.agent.configure_request(request?).proxy(proxy).build())
    }

    /// The whole body, of at most `limit` bytes.
    pub fn read(&self, response: Response, limit: u64) -> Result<Vec<u8>, Error> {
        let Response { url, inner } = response;
        // A redirect's query may hold a signature.
        let url = url::split_query(&url).0;
        let too_large = || Error::new(ErrorKind::Limit, format!("{url} is larger than the maximum size {limit}"));
        let size = inner.body().content_length();
        if size.is_some_and(|size| size > limit) {
            return Err(too_large());
        }
        let mut progress = self.client.reporter.download(&url::file_name(url), size);
        let (mut reader, mut bytes) = (inner.into_body().into_reader(), Vec::new());
        let failed = |error| connection_error(&error).context(format_args!("failed to fetch {url} "));
        while reader.by_ref().take(64 << 10).read_to_end(&mut bytes).map_err(failed)? > 0 {
            if bytes.len() as u64 > limit {
                return Err(too_large());
            }
            progress(bytes.len() as u64);
        }
        Ok(bytes)
    }

    /// The body of a successful answer.
    pub fn fetch(&self, request: Request, limit: u64) -> Result<Vec<u8>, Error> {
        let response = self.send(request)?;
        if response.status() != StatusCode::OK {
            return Err(Error::new(
                ErrorKind::Status(response.status().as_u16()),
                format!("failed to fetch {} : {}", url::shown(request.url), response.status()),
            ));
        }
        self.read(response, limit)
    }
}

fn connection_error(error: &io::Error) -> Error {
    use rustls::{CertificateError::UnknownIssuer, Error::*};
    let cause = match error.get_ref().and_then(|cause| cause.downcast_ref()) {
        Some(InvalidMessage(_)) => {
            return Error::new(ErrorKind::NotTls, "http: server gave HTTP response to HTTPS client");
        }
        Some(InvalidCertificate(UnknownIssuer)) => {
            "tls: failed to verify certificate: x509: certificate signed by unknown authority".into()
        }
        Some(other) => format!("tls: {other}"),
        None if error.kind() == io::ErrorKind::UnexpectedEof => "unexpected EOF".into(),
        None => describe_io(error),
    };
    Error::new(ErrorKind::Connection, cause)
}
