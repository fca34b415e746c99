//! Passwords for registries, in Docker's `config.json` or with the credential helper that it names.

use std::path::Path;
use std::process::Command;

use base64::prelude::*;
use rutter_chart::describe_io;
use rutter_files::Files;
use serde_json::{Value, json};

use crate::{Error, ErrorKind, files};

/// The user name with which a helper says that the secret is an identity token.
const TOKEN_USER: &str = "<token>";

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Login {
    Password {
        username: String,
        password: String,
    },
    /// A token service gives a token for it.
    IdentityToken(String),
    /// The registry takes it as it is.
    RegistryToken(String),
}

impl Login {
    /// Without a user name, the secret is an identity token. Without a secret there is no login.
    pub fn new(username: &str, secret: &str) -> Option<Login> {
        match (username, secret) {
            (_, "") => None,
            ("" | TOKEN_USER, _) => Some(Login::IdentityToken(secret.to_owned())),
            _ => Some(Login::Password { username: username.to_owned(), password: secret.to_owned() }),
        }
    }
}

/// One `config.json`.
pub(super) struct Store<'a> {
    path: &'a Path,
    config: Value,
    /// The system's helper, if the file has no word on logins yet.
    keychain: Option<&'a str>,
}

impl<'a> Store<'a> {
    pub fn open(path: &'a Path, keychain: Option<&'a str>) -> Result<Store<'a>, Error> {
        let bytes = files::read_if_present(&Files::of_user(), path)?.filter(|bytes| !bytes.trim_ascii().is_empty());
        let fields = bytes.map_or(Ok(Default::default()), |bytes| serde_json::from_slice(&bytes));
        let fields =
            fields.map_err(|error| Error::invalid(format!("invalid config format in {}: {error}", path.display())))?;
        let config = Value::Object(fields);
        let has_entries = |name: &str| config[name].as_object().is_some_and(|entries| !entries.is_empty());
        let is_configured =
            has_entries("auths") || has_entries("credHelpers") || !text(&config["credsStore"]).is_empty();
        Ok(Store { path, config, keychain: keychain.filter(|_| !is_configured) })
    }

    pub fn get(&self, host: &str) -> Result<Option<Login>, Error> {
        if let Some(helper) = self.helper(host) {
            return login_from(helper, host);
        }
        if let Some(keychain) = self.keychain {
            // Nobody chose this helper, so a locked or unreachable keychain must not keep public charts away.
            return Ok(login_from(keychain, host).unwrap_or(None));
        }
        // Docker used to keep a URL for a key.
        let names_host = |key: &str| key.rsplit("://").next().and_then(|rest| rest.split('/').next()) == Some(host);
        let auths = &self.config["auths"];
        let by_url = || Some(auths.as_object()?.iter().find(|(key, _)| names_host(key))?.1);
        let Some(entry) = auths.get(address(host)).or_else(by_url) else { return Ok(None) };
        let pair = BASE64_STANDARD.decode(text(&entry["auth"])).map_err(|error| {
            Error::invalid(format!("invalid config format in {}: the auth of {host}: {error}", self.path.display()))
        })?;
        let pair = String::from_utf8_lossy(&pair);
        let (username, password) = pair.split_once(':').unwrap_or((text(&entry["username"]), text(&entry["password"])));
        Ok(match text(&entry["registrytoken"]) {
            "" => Login::new("", text(&entry["identitytoken"])).or_else(|| Login::new(username, password)),
            token => Some(Login::RegistryToken(token.to_owned())),
        })
    }

    /// Keeps a login. Other settings stay.
    pub fn put(mut self, host: &str, username: &str, secret: &str) -> Result<(), Error> {
        let key = address(host);
        if let Some(helper) = self.helper(host).or(self.keychain) {
            let username = if username.is_empty() { TOKEN_USER } else { username };
            ask(helper, "store", &json!({"ServerURL": key, "Username": username, "Secret": secret}).to_string())?;
            let Some(keychain) = self.keychain else { return Ok(()) };
            self.config["credsStore"] = keychain.into();
            return self.save();
        }
        let entry = match username {
            "" => json!({"identitytoken": secret}),
            _ => json!({"auth": BASE64_STANDARD.encode(format!("{username}:{secret}"))}),
        };
        let mut auths = self.config["auths"].as_object().cloned().unwrap_or_default();
        auths.insert(key.to_owned(), entry);
        self.config["auths"] = auths.into();
        self.save()
    }

    pub fn forget(mut self, host: &str) -> Result<(), Error> {
        if let Some(helper) = self.helper(host).or(self.keychain) {
            return ask(helper, "erase", address(host)).map(drop);
        }
        let removed = self.config["auths"].as_object_mut().and_then(|auths| auths.remove(address(host)));
        if removed.is_some() { self.save() } else { Ok(()) }
    }

    fn save(&self) -> Result<(), Error> {
        files::write(self.path, format!("{:#}\n", self.config).as_bytes(), files::PRIVATE)
    }

    fn helper(&self, host: &str) -> Option<&str> {
        self.config["credHelpers"][address(host)]
            .as_str()
            .or(self.config["credsStore"].as_str())
            .filter(|name| !name.is_empty())
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// Some helpers say that they have no login with empty fields, or with nothing at all.
fn login_from(helper: &str, host: &str) -> Result<Option<Login>, Error> {
    let Some(answer) = ask(helper, "get", address(host))?.filter(|answer| !answer.trim_ascii().is_empty()) else {
        return Ok(None);
    };
    let answer: Value = serde_json::from_slice(&answer).map_err(|error| {
        Error::new(ErrorKind::Credentials, format!("docker-credential-{helper} get: the answer is not JSON: {error}"))
    })?;
    Ok(Login::new(text(&answer["Username"]), text(&answer["Secret"])))
}

/// Docker Hub's login is kept under its first address.
fn address(host: &str) -> &str {
    if matches!(host, "docker.io" | "registry-1.docker.io") { "https://index.docker.io/v1/" } else { host }
}

/// A helper's answer, or nothing if it has no such login.
fn ask(helper: &str, action: &str, input: &str) -> Result<Option<Vec<u8>>, Error> {
    let program = format!("docker-credential-{helper}");
    let failed = |cause: &str| Error::new(ErrorKind::Credentials, format!("{program} {action}: {}", cause.trim()));
    let output = Files::of_user().run(Command::new(&program).arg(action), input.as_bytes());
    let output = output.map_err(|error| failed(&describe_io(&error)))?;
    match String::from_utf8_lossy(&output.stdout) {
        _ if output.status.success() => Ok(Some(output.stdout)),
        message if message.contains("credentials not found") => Ok(None),
        message => Err(failed(&message)),
    }
}
