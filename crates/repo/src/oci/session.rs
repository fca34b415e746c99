//! Requests to one registry, which answer its challenges as Docker's token protocol says.

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;
use ureq::http::StatusCode;

use super::credentials::{Login, Store};
use crate::http::{self, Http, Request, Response};
use crate::url::{self, Origin};
use crate::{Access, Client, Error, ErrorKind};

/// The limit that registries put on a manifest. It does for tokens and pages of tags too.
pub(super) const MAX_DOCUMENT_SIZE: u64 = 4 << 20;

pub(super) struct Session<'a> {
    client: &'a Client,
    pub http: Http<'a>,
    host: String,
    base: String,
    /// From the flags. Without it, the stores are asked once the registry wants to know.
    login: Option<Login>,
    authorization: Option<String>,
}

impl<'a> Session<'a> {
    pub fn new(client: &'a Client, host: &str, access: &Access) -> Session<'a> {
        let scheme = if access.plain_http { "http" } else { "https" };
        let base = format!("{scheme}://{}/v2/", if host == "docker.io" { "registry-1.docker.io" } else { host });
        let login = Login { username: access.username.clone(), secret: access.password.clone() };
        let login = Some(login).filter(|login| !login.secret.is_empty());
        Session { client, http: Http::new(client, access), host: host.to_owned(), base, login, authorization: None }
    }

    /// The request's URL is absolute, or starts after `/v2/`.
    pub fn send(&mut self, request: Request) -> Result<Response, Error> {
        let url = url::follow(&self.base, request.url)?;
        let home = Origin::of(&self.base)?;
        let is_home = |url: &str| Origin::of(url).is_ok_and(|origin| origin == home);
        let attempt = |session: &Session| {
            let authorization = session.authorization.as_deref().filter(|_| is_home(&url));
            session.http.send(Request { url: &url, authorization, ..request })
        };
        let may_fall_back = self.client.helm().tries_plain_http && home.is_secure && home.is_loopback();
        match attempt(self) {
            Err(error) if may_fall_back && error.kind() == ErrorKind::NotTls => {
                self.base = self.base.replacen("https", "http", 1);
                self.send(request)
            }
            Ok(response) if response.status() == StatusCode::UNAUTHORIZED && is_home(&response.url) => {
                let failed = |error: Error| error.context(format_args!("{} \"{url}\"", request.method));
                self.authorization = self.answer(&response, &home).map_err(failed)?;
                attempt(self)
            }
            outcome => outcome,
        }
    }

    /// As `send`, where only success will do.
    pub fn call(&mut self, request: Request) -> Result<Response, Error> {
        let response = self.send(request)?;
        self.accept(request.method, response)
    }

    pub fn accept(&self, method: &str, response: Response) -> Result<Response, Error> {
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        let request = format!("{method} \"{}\"", response.url);
        let body = self.read_json(response).unwrap_or_default();
        let faults = body["errors"].as_array().into_iter().flatten().map(|fault| {
            let [code, message] = ["code", "message"].map(|field| fault[field].as_str().unwrap_or_default());
            format!("{}: {message}", code.to_lowercase().replace('_', " "))
        });
        let faults = faults.reduce(|all, fault| format!("{all}; {fault}"));
        let cause = faults.as_deref().or(status.canonical_reason()).unwrap_or_default();
        Err(Error::new(
            ErrorKind::Status(status.as_u16()),
            format!("{request}: response status code {}: {cause}", status.as_u16()),
        ))
    }

    pub fn read_json(&self, response: Response) -> Result<Value, Error> {
        let url = response.url.clone();
        let parsed = serde_json::from_slice(&self.http.read(response, MAX_DOCUMENT_SIZE)?);
        parsed.map_err(|error| Error::invalid(format!("{url}: failed to decode response: {error}")))
    }

    fn find_login(&self) -> Result<Option<Login>, Error> {
        let mut login = self.login.clone();
        for path in [&self.client.settings.registry_config, &self.client.settings.docker_config] {
            if login.is_none() {
                login = Store::open(path)?.get(&self.host)?;
            }
        }
        Ok(login)
    }

    fn answer(&self, refusal: &Response, home: &Origin) -> Result<Option<String>, Error> {
        let challenge = |wanted: &str| {
            let mut offered =
                refusal.headers("www-authenticate").map(|header| header.split_once(' ').unwrap_or((header, "")));
            offered.find(|(scheme, _)| scheme.eq_ignore_ascii_case(wanted)).map(|(_, rest)| parameters(rest))
        };
        match (challenge("bearer"), challenge("basic"), self.find_login()?) {
            (Some(parameters), _, login) => Ok(Some(format!("Bearer {}", self.token(&parameters, login, home)?))),
            (None, Some(_), Some(login)) => Ok(Some(http::basic(&login.username, &login.secret))),
            (None, Some(_), None) => Err(Error::new(ErrorKind::Credentials, "basic credential not found")),
            (None, None, _) => Ok(None),
        }
    }

    /// Asks the token service that the registry names.
    fn token(&self, challenge: &[(String, String)], login: Option<Login>, home: &Origin) -> Result<String, Error> {
        let given = |wanted: &str| challenge.iter().find(|(name, _)| name == wanted).map_or("", |(_, value)| value);
        let realm = given("realm");
        if home.is_secure && !Origin::of(realm)?.is_secure {
            return Err(Error::invalid(format!("the registry's token service {realm} does not use TLS")));
        }
        let response = match &login {
            Some(Login { username, secret }) if username.is_empty() => {
                let grant = [("grant_type", "refresh_token"), ("refresh_token", secret), ("client_id", "rutter")];
                let form = encode(grant.into_iter().chain(["service", "scope"].map(|name| (name, given(name)))));
                let body = Some(("application/x-www-form-urlencoded", form.as_bytes()));
                self.accept("POST", self.http.send(Request { method: "POST", body, ..Request::get(realm) })?)?
            }
            _ => {
                let scopes = given("scope").split(' ').map(|scope| ("scope", scope));
                let query = encode(scopes.chain([("service", given("service"))]));
                let url = format!("{realm}{}{query}", if realm.contains('?') { '&' } else { '?' });
                let authorization = login.map(|login| http::basic(&login.username, &login.secret));
                self.accept(
                    "GET",
                    self.http.send(Request { authorization: authorization.as_deref(), ..Request::get(&url) })?,
                )?
            }
        };
        let answer = self.read_json(response)?;
        let token =
            ["access_token", "token"].iter().find_map(|field| answer[field].as_str().filter(|token| !token.is_empty()));
        token.map(str::to_owned).ok_or_else(|| Error::invalid(format!("{realm}: empty token returned")))
    }
}

/// `a="x,y", b=z`.
fn parameters(mut text: &str) -> Vec<(String, String)> {
    let mut found = Vec::new();
    while let Some((name, rest)) = text.split_once('=') {
        let (value, rest) = match rest.trim_start().strip_prefix('"') {
            Some(quoted) => quoted.split_once('"').unwrap_or((quoted, "")),
            None => rest.split_once(',').unwrap_or((rest, "")),
        };
        found.push((name.trim_matches([' ', ',']).to_ascii_lowercase(), value.trim().to_owned()));
        text = rest;
    }
    found
}

fn encode<'a>(fields: impl Iterator<Item = (&'a str, &'a str)>) -> String {
    let field = |(name, value)| format!("{name}={}", utf8_percent_encode(value, NON_ALPHANUMERIC));
    fields.filter(|(_, value)| !value.is_empty()).map(field).collect::<Vec<_>>().join("&")
}
