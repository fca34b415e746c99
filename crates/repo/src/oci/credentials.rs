//! Passwords for registries, in Docker's `config.json` or with the credential helper that it names.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use base64::prelude::*;
use rutter_chart::describe_io;
use serde_json::{Value, json};

use crate::{Error, ErrorKind, files};

/// The user name with which a helper says that the secret is an identity token.
const TOKEN_USER: &str = "<token>";

/// Without a user name, the secret is an identity token.
#[derive(Clone)]
pub(super) struct Login {
    pub username: String,
    pub secret: String,
}

pub(super) struct Store<'a> {
    path: &'a Path,
    config: Value,
}

impl<'a> Store<'a> {
    pub fn open(path: &'a Path) -> Result<Store<'a>, Error> {
        let bytes = files::read_if_present(path)?.filter(|bytes| !bytes.trim_ascii().is_empty());
        let fields = bytes.map_or(Ok(Default::default()), |bytes| serde_json::from_slice(&bytes));
        let fields =
            fields.map_err(|error| Error::invalid(format!("invalid config format in {}: {error}", path.display())))?;
        Ok(Store { path, config: Value::Object(fields) })
    }

    pub fn get(&self, host: &str) -> Result<Option<Login>, Error> {
        let string = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        if let Some(helper) = self.helper(host) {
            let answer =
                ask(helper, "get", address(host))?.and_then(|answer| serde_json::from_slice::<Value>(&answer).ok());
            return Ok(answer.map(|answer| Login {
                username: Some(string(&answer["Username"])).filter(|name| name != TOKEN_USER).unwrap_or_default(),
                secret: string(&answer["Secret"]),
            }));
        }
        // Docker used to keep a URL for a key.
        let names_host = |key: &str| key.rsplit("://").next().and_then(|rest| rest.split('/').next()) == Some(host);
        let auths = &self.config["auths"];
        let by_url = || Some(auths.as_object()?.iter().find(|(key, _)| names_host(key))?.1);
        let Some(entry) = auths.get(address(host)).or_else(by_url) else { return Ok(None) };
        let pair = BASE64_STANDARD.decode(string(&entry["auth"])).map_err(|error| {
            Error::invalid(format!("invalid config format in {}: the auth of {host}: {error}", self.path.display()))
        })?;
        let (username, secret) = match (string(&entry["identitytoken"]), String::from_utf8_lossy(&pair).split_once(':'))
        {
            (token, _) if !token.is_empty() => (String::new(), token),
            (_, Some((username, password))) => (username.to_owned(), password.to_owned()),
            _ => (string(&entry["username"]), string(&entry["password"])),
        };
        Ok((!secret.is_empty()).then_some(Login { username, secret }))
    }

    /// Keeps a login, or forgets the one there is. Other settings stay.
    pub fn set(mut self, host: &str, login: Option<&Login>) -> Result<(), Error> {
        let key = address(host);
        match (self.helper(host), login) {
            (Some(helper), None) => return ask(helper, "erase", key).map(drop),
            (Some(helper), Some(Login { username, secret })) => {
                let username = if username.is_empty() { TOKEN_USER } else { username };
                return ask(
                    helper,
                    "store",
                    &json!({"ServerURL": key, "Username": username, "Secret": secret}).to_string(),
                )
                .map(drop);
            }
            (None, _) => {}
        }
        let mut auths = self.config["auths"].as_object().cloned().unwrap_or_default();
        match login {
            None if auths.remove(key).is_none() => return Ok(()),
            None => {}
            Some(Login { username, secret }) => {
                let pair = BASE64_STANDARD.encode(format!("{username}:{secret}"));
                auths.insert(
                    key.to_owned(),
                    if username.is_empty() { json!({"identitytoken": secret}) } else { json!({"auth": pair}) },
                );
            }
        }
        self.config["auths"] = auths.into();
        files::write(self.path, format!("{:#}\n", self.config).as_bytes(), files::PRIVATE)
    }

    fn helper(&self, host: &str) -> Option<&str> {
        self.config["credHelpers"][address(host)]
            .as_str()
            .or(self.config["credsStore"].as_str())
            .filter(|name| !name.is_empty())
    }
}

/// Docker Hub's login is kept under its first address.
fn address(host: &str) -> &str {
    if matches!(host, "docker.io" | "registry-1.docker.io") { "https://index.docker.io/v1/" } else { host }
}

/// A helper's answer, or nothing if it has no such login.
fn ask(helper: &str, action: &str, input: &str) -> Result<Option<Vec<u8>>, Error> {
    let program = format!("docker-credential-{helper}");
    let failed = |cause: &str| Error::new(ErrorKind::Credentials, format!("{program} {action}: {}", cause.trim()));
    let output = Command::new(&program).arg(action).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().and_then(
        |mut child| {
            // A helper that does not read its input says the rest with its status.
            drop(child.stdin.take().map(|mut stdin| stdin.write_all(input.as_bytes())));
            child.wait_with_output()
        },
    );
    let output = output.map_err(|error| failed(&describe_io(&error)))?;
    match String::from_utf8_lossy(&output.stdout) {
        _ if output.status.success() => Ok(Some(output.stdout)),
        complaint if complaint.contains("credentials not found") => Ok(None),
        complaint => Err(failed(&complaint)),
    }
}
