//! Requests, with redirects followed here so that credentials reach only the servers that they belong to.

mod ecdsa;
mod forward;
mod proxy;
mod retry;
mod tls;
mod trust;

use std::io::{self, Read};
use std::time::{Duration, Instant};

use base64::prelude::*;
use rutter_chart::describe_io;
use ureq::http::{self, StatusCode};
use ureq::unversioned::resolver::{DefaultResolver, ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::{ConnectProxyConnector, Connector, NextTimeout, SocksConnector, TcpConnector, time};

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

/// The two kinds of server, which Helm reaches with clients of different habits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Service {
    /// The timeout bounds a whole request. A password follows redirects on its host name and below.
    Repository,
    /// The timeout bounds a silence, since a layer may be large. Credentials stay with their origin.
    Registry,
}

impl<'a> Request<'a> {
    pub fn get(url: &'a str) -> Request<'a> {
        Request { method: "GET", url, accept: "*/*", body: None, authorization: None }
    }

    /// As Go names a request in an error: `Get "https://..."`.
    fn title(&self) -> String {
        let (initial, rest) = self.method.split_at(1);
        format!("{initial}{} \"{}\"", rest.to_lowercase(), url::shown_without_query(self.url))
    }
}

pub(crate) struct Response {
    /// After redirects.
    pub url: String,
    /// Whether the request had credentials that a redirect left behind.
    pub lost_authorization: bool,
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
    service: Service,
    timeout: Duration,
    agent: ureq::Agent,
}

impl<'a> Http<'a> {
    pub fn new(client: &'a Client, service: Service, access: &Access) -> Http<'a> {
        let timeout = client.settings.timeout.unwrap_or(TIMEOUT);
        let config = ureq::Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .proxy(None)
            // Some repositories serve another index to clients that are not Helm.
            .user_agent(format!("Helm/{} rutter/{}", client.helm().version, env!("CARGO_PKG_VERSION")))
            .timeout_connect(Some(timeout))
            .timeout_per_read(Some(timeout))
            .timeout_per_write(Some(timeout));
        let connector =
            ().chain(forward::Connector)
                .chain(SocksConnector::default())
                .chain(ConnectProxyConnector::default())
                .chain(TcpConnector::default())
                .chain(tls::Tls::new(access));
        Http { client, service, timeout, agent: ureq::Agent::with_parts(config.build(), connector, InlineResolver) }
    }

    /// Follows redirects, and asks a busy or failing server again.
    pub fn send(&self, request: Request) -> Result<Response, Error> {
        if self.client.settings.is_offline {
            return Err(Error::new(ErrorKind::Connection, format!("{}: downloads are switched off", request.title())));
        }
        let deadline = Instant::now().checked_add(self.timeout).filter(|_| self.service == Service::Repository);
        let (mut url, login) = url::split_login(request.url);
        let in_url = login.map(|(username, password)| basic(&username, &password));
        let given = request.authorization.or(in_url.as_deref());
        let mut authorization = given;
        let home = Origin::of(&url)?;
        for _ in 0..=MAX_REDIRECTS {
            let inner = self.send_patiently(Request { url: &url, authorization, ..request }, deadline)?;
            let response = Response { url, lost_authorization: authorization != given, inner };
            let Some(location) = response.headers("location").next().filter(|_| response.status().is_redirection())
            else {
                return Ok(response);
            };
            url = url::shown(&url::follow(&response.url, location));
            let next = Origin::of(&url)?;
            // The body of a request for a token holds a secret.
            if request.method == "POST" && request.body.is_some() && next != home {
                return Ok(response);
            }
            let is_trusted = match self.service {
                Service::Repository => home.shares_host_with(&next) && !Origin::of(&response.url)?.downgrades_to(&next),
                Service::Registry => next == home,
            };
            if !is_trusted {
                authorization = None;
            }
        }
        Err(Error::invalid(format!("stopped after {MAX_REDIRECTS} redirects")).context(request.title()))
    }

    fn send_patiently(&self, request: Request, deadline: Option<Instant>) -> Result<http::Response<ureq::Body>, Error> {
        let mut retries = 0;
        loop {
            let response = self.send_once(request, deadline)?;
            let is_in_time = |pause: &Duration| deadline.is_none_or(|deadline| Instant::now() + *pause < deadline);
            let Some(pause) = retry::pause_after(&response, retries).filter(is_in_time) else { return Ok(response) };
            self.client.reporter.note(&format!(
                "{}: {}; trying again in {pause:?}",
                request.title(),
                response.status()
            ));
            std::thread::sleep(pause);
            retries += 1;
        }
    }

    fn send_once(&self, request: Request, deadline: Option<Instant>) -> Result<http::Response<ureq::Body>, Error> {
        let origin = Origin::of(request.url)?;
        let proxy = self.client.settings.proxies.to_reach(&origin)?;
        let proxy_login =
            proxy.as_ref().filter(|proxy| forward::applies(proxy, origin.is_secure)).and_then(forward::authorization);
        let headers = [
            ("accept", Some(request.accept)),
            ("authorization", request.authorization),
            ("content-type", request.body.map(|(media_type, _)| media_type)),
            ("proxy-authorization", proxy_login.as_deref()),
        ];
        let mut builder = http::Request::builder().method(request.method).uri(url::escape(request.url));
        for (name, value) in headers.into_iter().filter_map(|(name, value)| Some((name, value?))) {
            builder = builder.header(name, value);
        }
        let response = match request.body {
            Some((_, bytes)) => self.run(builder.body(bytes), proxy, deadline),
            None => self.run(builder.body(()), proxy, deadline),
        };
        response.map_err(|error| connection_error(&error.into_io()).context(request.title()))
    }

    fn run(
        &self,
        request: http::Result<http::Request<impl ureq::AsSendBody>>,
        proxy: Option<ureq::Proxy>,
        deadline: Option<Instant>,
    ) -> Result<http::Response<ureq::Body>, ureq::Error> {
        let time_left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        self.agent.run(self.agent.configure_request(request?).proxy(proxy).timeout_global(time_left).build())
    }

    /// The whole body, of at most `limit` bytes.
    pub fn read(&self, response: Response, limit: u64) -> Result<Vec<u8>, Error> {
        let Response { url, inner, .. } = response;
        // A redirect's query may hold a signature.
        let url = url::split_query(&url).0;
        let too_large = || Error::new(ErrorKind::Limit, format!("{url} is larger than the maximum size {limit}"));
        let size = inner.body().content_length();
        if size.is_some_and(|size| size > limit) {
            return Err(too_large());
        }
        let mut progress = self.client.reporter.download(&url::file_name(url), size);
        let mut reader = inner.into_body().into_reader();
        let mut bytes = Vec::new();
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
        let status = response.status();
        if status == StatusCode::OK {
            return self.read(response, limit);
        }
        let error = Error::new(
            ErrorKind::Status(status.as_u16()),
            format!("failed to fetch {} : {status}", url::masked(request.url)),
        );
        if error.is_refusal() && response.lost_authorization {
            let target = url::shown_without_query(&response.url);
            return Err(error.explained(format!(
                "the request was redirected to {target}, and a password goes neither to another host name nor from https to http"
            )));
        }
        Err(error)
    }
}

/// With a timeout, ureq's resolver starts a thread for each look-up, and panics if the system has none to give. The
/// system's resolver has timeouts of its own.
#[derive(Debug)]
struct InlineResolver;

impl Resolver for InlineResolver {
    fn resolve(
        &self,
        uri: &http::Uri,
        config: &ureq::config::Config,
        timeout: NextTimeout,
    ) -> Result<ResolvedSocketAddrs, ureq::Error> {
        DefaultResolver::default().resolve(uri, config, NextTimeout { after: time::Duration::NotHappening, ..timeout })
    }
}

fn connection_error(error: &io::Error) -> Error {
    use rustls::CertificateError::*;
    use rustls::Error::*;
    let refusal = |cause| format!("tls: failed to verify certificate: x509: certificate {cause}");
    let cause = match error.get_ref().and_then(|cause| cause.downcast_ref()) {
        Some(InvalidMessage(_)) => {
            return Error::new(ErrorKind::NotTls, "http: server gave HTTP response to HTTPS client");
        }
        Some(InvalidCertificate(UnknownIssuer)) => refusal("signed by unknown authority"),
        Some(InvalidCertificate(Expired | ExpiredContext { .. } | NotValidYet | NotValidYetContext { .. })) => {
            refusal("has expired or is not yet valid")
        }
        Some(InvalidCertificate(InvalidPurpose | InvalidPurposeContext { .. })) => {
            refusal("specifies an incompatible key usage")
        }
        Some(other) => format!("tls: {other}"),
        None if error.kind() == io::ErrorKind::UnexpectedEof => "unexpected EOF".into(),
        None => describe_io(error),
    };
    Error::new(ErrorKind::Connection, cause)
}
