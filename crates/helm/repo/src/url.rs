//! The few things that are done with URLs.

use std::net::IpAddr;

use oxiri::Iri;
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
use rutter_chart::path;

use crate::Error;

/// What people leave unescaped in a URL, and Go escapes for them.
const UNSAFE: &AsciiSet =
    &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'`').add(b'{').add(b'}').add(b'|').add(b'^');

/// Not `file://`, which in `Chart.yaml` is an unpacked chart.
pub(crate) const FOLDER_SCHEME: &str = "folder://";

/// Where a request goes. Credentials belong to one origin.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Origin {
    pub is_secure: bool,
    pub host: String,
    pub port: u16,
}

impl Origin {
    pub fn of(url: &str) -> Result<Origin, Error> {
        if !is_http(url) {
            let scheme = url.split_once("://").map_or("", |(scheme, _)| scheme);
            return Err(Error::invalid(format!("could not find protocol handler for: {scheme}")));
        }
        let uri: ureq::http::Uri = escape(url).parse().map_err(|_| invalid(url))?;
        let is_secure = uri.scheme_str() == Some("https");
        let host = uri.host().ok_or_else(|| invalid(url))?.trim_matches(['[', ']']).to_ascii_lowercase();
        Ok(Origin { is_secure, host, port: uri.port_u16().unwrap_or(if is_secure { 443 } else { 80 }) })
    }

    /// Whether going from here to there gives up TLS. No password ever goes that way.
    pub fn downgrades_to(&self, other: &Origin) -> bool {
        self.is_secure && !other.is_secure
    }

    /// Whether the other has this host name or one below it, on any port.
    pub fn shares_host_with(&self, other: &Origin) -> bool {
        other.host == self.host || other.host.ends_with(&format!(".{}", self.host))
    }

    pub fn is_loopback(&self) -> bool {
        self.host == "localhost" || self.host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
    }
}

pub fn is_http(url: &str) -> bool {
    url.split_once("://")
        .is_some_and(|(scheme, _)| ["http", "https"].iter().any(|known| scheme.eq_ignore_ascii_case(known)))
}

pub(crate) fn is_oci(url: &str) -> bool {
    url.starts_with("oci://")
}

/// Whether a mirror has made this the URL of something in a folder.
pub(crate) fn is_folder(url: &str) -> bool {
    url.starts_with(FOLDER_SCHEME)
}

pub(crate) fn escape(url: &str) -> String {
    utf8_percent_encode(url, UNSAFE).to_string()
}

/// A file's name or path, as a link to it.
pub fn escape_file_name(path: &str) -> String {
    path.replace('%', "%25").replace(' ', "%20").replace('#', "%23").replace('?', "%3F")
}

/// The URL without its `user:password@`, and those two.
pub(crate) fn split_login(url: &str) -> (String, Option<(String, String)>) {
    let split = || {
        let (scheme, rest) = url.split_once("://")?;
        let at = rest.split(['/', '?', '#']).next()?.rfind('@')?;
        let (user, password) = rest[..at].split_once(':').unwrap_or((&rest[..at], ""));
        Some((format!("{scheme}://{}", &rest[at + 1..]), Some((unescape(user), unescape(password)))))
    };
    split().unwrap_or_else(|| (url.to_owned(), None))
}

/// The URL as messages show it: without a password.
pub fn shown(url: &str) -> String {
    split_login(url).0
}

/// A name as reports show it. A URL has no login, and `***` for its query, which may hold a token.
pub fn masked(name: &str) -> String {
    match split_query(name) {
        (address, query) if name.contains("://") && !query.is_empty() => format!("{}?***", shown(address)),
        _ => shown(name),
    }
}

/// The URL as messages show one that a server chose: without its query either, which may hold a signature.
pub(crate) fn shown_without_query(url: &str) -> String {
    shown(split_query(url).0)
}

/// Follows a link, as a browser does. Like Go, it lets pass what the standard forbids but servers send, such as
/// brackets in a query.
pub(crate) fn follow(base: &str, link: &str) -> String {
    Iri::parse_unchecked(escape(base)).resolve_unchecked(&escape(link)).into_inner()
}

/// A file of a repository. As in Helm, the repository's query goes with it.
pub(crate) fn below(repository: &str, link: &str) -> String {
    if link.contains("://") {
        return link.to_owned();
    }
    let (folder, query) = split_query(repository);
    let file = follow(&format!("{}/", folder.trim_end_matches('/')), link);
    if query.is_empty() { file } else { format!("{}{query}", split_query(&file).0) }
}

/// The second part is empty, or starts with `?`.
pub(crate) fn split_query(url: &str) -> (&str, &str) {
    url.split_at(url.find('?').unwrap_or(url.len()))
}

pub(crate) fn file_name(url: &str) -> String {
    path::base(&unescape(split_query(url).0).replace('\\', "/")).to_owned()
}

/// Whether two URLs name the same repository.
pub(crate) fn are_same(first: &str, second: &str) -> bool {
    path::clean(first) == path::clean(second)
}

fn unescape(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

fn invalid(url: &str) -> Error {
    Error::invalid(format!("invalid chart URL format: {}", shown_without_query(url)))
}

#[cfg(test)]
mod tests {
    #[test]
    fn finds_a_file_below_a_repository() {
        for (repository, link, expected) in [
            ("https://a.test/charts", "web-1.0.0.tgz", "https://a.test/charts/web-1.0.0.tgz"),
            ("https://a.test/charts/", "../b/web 1.tgz", "https://a.test/b/web%201.tgz"),
            ("https://a.test/charts", "web.tgz?part[0]=%zz", "https://a.test/charts/web.tgz?part[0]=%zz"),
            ("https://a.test/charts", "/web.tgz", "https://a.test/web.tgz"),
            ("https://a.test/a%2Fb?key=1", "index.yaml", "https://a.test/a%2Fb/index.yaml?key=1"),
            ("https://a.test/charts?key=1", "https://b.test/web.tgz", "https://b.test/web.tgz"),
        ] {
            assert_eq!(super::below(repository, link), expected);
        }
    }
}
