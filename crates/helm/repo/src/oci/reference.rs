use rutter_value::strconv::quote;

use crate::Error;

/// `oci://HOST/REPOSITORY[:TAG][@DIGEST]`. A part that is left out is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Reference {
    pub host: String,
    pub repository: String,
    /// As a version: a registry has `_` for its `+`.
    pub version: String,
    pub digest: String,
}

impl Reference {
    pub fn parse(text: &str) -> Result<Reference, Error> {
        let text = text.trim_start_matches("oci://");
        let (named, digest) = text.rsplit_once('@').unwrap_or((text, ""));
        let (host, path) =
            named.split_once('/').ok_or_else(|| Error::invalid("invalid reference: missing registry or repository"))?;
        let (repository, version) = path.split_once(':').unwrap_or((path, ""));
        check_host(host)?;
        let is_name = |part: &str| {
            part.starts_with(|c: char| c.is_ascii_alphanumeric())
                && consists_of(part, "._-")
                && part == part.to_lowercase()
        };
        check("repository", repository, repository.split('/').all(is_name))?;
        check("digest", digest, digest.is_empty() || is_digest(digest))?;
        let [host, repository, version, digest] = [host, repository, version, digest].map(str::to_owned);
        Ok(Reference { host, repository, version, digest })
    }

    pub fn tag(&self) -> Result<String, Error> {
        let tag = self.version.replace('+', "_");
        check("tag", &tag, consists_of(&tag, "._-") && (1..=128).contains(&tag.len()) && !tag.starts_with(['.', '-']))?;
        Ok(tag)
    }

    pub fn file_name(&self) -> String {
        let name = rutter_chart::path::base(&self.repository);
        match self.digest.as_str() {
            "" => format!("{name}-{}.tgz", self.version),
            digest => format!("{name}@{}.tgz", digest.replace(':', "-")),
        }
    }
}

impl std::fmt::Display for Reference {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.digest.as_str() {
            "" => write!(f, "{}/{}:{}", self.host, self.repository, self.version.replace('+', "_")),
            digest => write!(f, "{}/{}@{digest}", self.host, self.repository),
        }
    }
}

pub(super) fn check_host(host: &str) -> Result<(), Error> {
    check("registry", host, !host.is_empty() && consists_of(host, ".-_:[]"))
}

pub(super) fn is_digest(text: &str) -> bool {
    text.strip_prefix("sha256:").is_some_and(|hex| hex.len() == 64 && hex.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

fn consists_of(text: &str, punctuation: &str) -> bool {
    text.chars().all(|c| c.is_ascii_alphanumeric() || punctuation.contains(c))
}

fn check(part: &str, text: &str, is_valid: bool) -> Result<(), Error> {
    if is_valid { Ok(()) } else { Err(Error::invalid(format!("invalid reference: invalid {part} {}", quote(text)))) }
}
