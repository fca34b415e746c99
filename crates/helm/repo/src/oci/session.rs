//! Requests to one registry, which answer its challenges as Docker's token protocol says.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use serde_json::Value;
use ureq::http::StatusCode;

use super::credentials::{Login, Store};
use super::token::{self, Challenge};
use crate::http::{self, Http, Request, Response, Service};
use crate::url::{self, Origin};
use crate::{Access, Client, Error, ErrorKind};

/// The limit that registries put on a manifest. It does for tokens and pages of tags too.
pub(super) const MAX_DOCUMENT_SIZE: u64 = 4 << 20;

/// What a client remembers from one session to the next.
#[derive(Default)]
pub(crate) struct Memory {
    /// By host. A credential helper can be slow, or ask the user, so it runs once for each.
    stored_logins: Mutex<HashMap<String, Option<Login>>>,
    authorizations: Mutex<HashMap<Grant, String>>,
}

/// What an `Authorization` header is good for.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Grant {
    host: String,
    /// Asked for whether or not the challenge names it, as some registries leave it out.
    scope: String,
    /// From the flags. Without it, the stores are asked once the registry wants to know.
    login: Option<Login>,
}

/// What a session is for.
#[derive(Clone, Copy)]
pub(super) enum Purpose<'a> {
    /// From this repository.
    Pull(&'a str),
    Push(&'a str),
    Login(PasswordIn),
}

/// How a token service gets a password. Some take only one of the two ways.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum PasswordIn {
    Header,
    /// OAuth2's.
    Form,
}

pub(super) struct Session<'a> {
    pub client: &'a Client,
    pub http: Http<'a>,
    base: String,
    grant: Grant,
    password_in: PasswordIn,
    authorization: Option<String>,
}

impl<'a> Session<'a> {
    pub fn new(client: &'a Client, host: &str, access: &Access, purpose: Purpose) -> Session<'a> {
        let scheme = if access.plain_http { "http" } else { "https" };
        let base = format!("{scheme}://{}/v2/", if host == "docker.io" { "registry-1.docker.io" } else { host });
        let (scope, password_in) = match purpose {
            Purpose::Pull(repository) => (format!("repository:{repository}:pull"), PasswordIn::Header),
            Purpose::Push(repository) => (format!("repository:{repository}:pull,push"), PasswordIn::Header),
            Purpose::Login(password_in) => (String::new(), password_in),
        };
        let grant = Grant { host: host.to_owned(), scope, login: Login::new(&access.username, &access.password) };
        let known = client.registries.authorizations.lock().unwrap_or_else(PoisonError::into_inner);
        let authorization = known.get(&grant).filter(|_| !matches!(purpose, Purpose::Login(_))).cloned();
        Session { client, http: Http::new(client, Service::Registry, access), base, grant, password_in, authorization }
    }

    /// The request's URL is absolute, or starts after `/v2/`.
    pub fn send(&mut self, request: Request) -> Result<Response, Error> {
        let url = url::follow(&self.base, request.url);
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
                let failed = |error: Error| {
                    error.context(format_args!("{} \"{}\"", request.method, url::shown_without_query(&url)))
                };
                let Some(authorization) = self.answer(&response, &home).map_err(failed)? else { return Ok(response) };
                let known = &self.client.registries.authorizations;
                known.lock().unwrap_or_else(PoisonError::into_inner).insert(self.grant.clone(), authorization.clone());
                self.authorization = Some(authorization);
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
        let request = format!("{method} \"{}\"", url::shown_without_query(&response.url));
        let body = self.read_json(response).unwrap_or_default();
        let errors = body["errors"].as_array().into_iter().flatten().map(|error| {
            let [code, message] = ["code", "message"].map(|field| error[field].as_str().unwrap_or_default());
            format!("{}: {message}", code.to_lowercase().replace('_', " "))
        });
        let errors = errors.reduce(|all, error| format!("{all}; {error}"));
        let cause = errors.as_deref().or(status.canonical_reason()).unwrap_or_default();
        Err(Error::new(
            ErrorKind::Status(status.as_u16()),
            format!("{request}: response status code {}: {cause}", status.as_u16()),
        ))
    }

    pub fn read_json(&self, response: Response) -> Result<Value, Error> {
        let url = url::shown_without_query(&response.url);
        let parsed = serde_json::from_slice(&self.http.read(response, MAX_DOCUMENT_SIZE)?);
        parsed.map_err(|error| Error::invalid(format!("{url}: failed to decode response: {error}")))
    }

    fn find_login(&self) -> Result<Option<Login>, Error> {
        let Grant { host, login, .. } = &self.grant;
        if login.is_some() {
            return Ok(login.clone());
        }
        let mut known = self.client.registries.stored_logins.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(login) = known.get(host) {
            return Ok(login.clone());
        }
        let settings = &self.client.settings;
        let mut login = Store::open(&settings.registry_config, settings.keychain.as_deref())?.get(host)?;
        if login.is_none() {
            login = Store::open(&settings.docker_config, settings.keychain.as_deref())?.get(host)?;
        }
        known.insert(host.clone(), login.clone());
        Ok(login)
    }

    /// The `Authorization` header that a refusal asks for, if it names a scheme that is known.
    fn answer(&self, refusal: &Response, home: &Origin) -> Result<Option<String>, Error> {
        if let Some(challenge) = Challenge::find(refusal, "bearer") {
            return Ok(Some(format!("Bearer {}", self.token(&challenge, home)?)));
        }
        if Challenge::find(refusal, "basic").is_none() {
            return Ok(None);
        }
        match self.find_login()? {
            Some(Login::Password { username, password }) => Ok(Some(http::basic(&username, &password))),
            Some(_) => Err(Error::new(ErrorKind::Credentials, "missing username or password for basic auth")),
            None => Err(Error::new(ErrorKind::Credentials, "basic credential not found")),
        }
    }

    /// Asks the token service that the registry names.
    fn token(&self, challenge: &Challenge, home: &Origin) -> Result<String, Error> {
        let login = self.find_login()?;
        if let Some(Login::RegistryToken(token)) = login {
            return Ok(token);
        }
        let realm = challenge.get("realm");
        if home.downgrades_to(&Origin::of(realm)?) {
            return Err(Error::invalid(format!("the registry's token service {realm} does not use TLS")));
        }
        let scopes = token::merge_scopes(challenge.get("scope").split(' ').chain([self.grant.scope.as_str()]));
        let service = ("service", challenge.get("service"));
        let post = |grant: &[(&str, &str)]| {
            let scope = scopes.join(" ");
            let form =
                token::encode(grant.iter().copied().chain([("client_id", "rutter"), service, ("scope", &scope)]));
            let body = Some(("application/x-www-form-urlencoded", form.as_bytes()));
            self.accept("POST", self.http.send(Request { method: "POST", body, ..Request::get(realm) })?)
        };
        let get = |authorization: Option<&str>| {
            let query = token::encode(scopes.iter().map(|scope| ("scope", scope.as_str())).chain([service]));
            let url = format!("{realm}{}{query}", if realm.contains('?') { '&' } else { '?' });
            self.accept("GET", self.http.send(Request { authorization, ..Request::get(&url) })?)
        };
        let response = match &login {
            Some(Login::IdentityToken(token)) => post(&[("grant_type", "refresh_token"), ("refresh_token", token)]),
            Some(Login::Password { username, password }) => match self.password_in {
                PasswordIn::Form => post(&[("grant_type", "password"), ("username", username), ("password", password)]),
                PasswordIn::Header => get(Some(&http::basic(username, password))),
            },
            _ => get(None),
        };
        let answer = self.read_json(response?)?;
        let token =
            ["access_token", "token"].iter().find_map(|field| answer[field].as_str().filter(|token| !token.is_empty()));
        token.map(str::to_owned).ok_or_else(|| Error::invalid(format!("{realm}: empty token returned")))
    }
}
