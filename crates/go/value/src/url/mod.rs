//! URLs as Go's `net/url` reads and writes them, with its errors. It refuses far less than RFC 3986 does.
//!
//! ```
//! use rutter_value::url::{Rules, Url};
//!
//! let url = Url::parse(b"https://example.com:8443/a%20b?c=d", Rules::default())?;
//! assert_eq!(url.host_name(), b"example.com");
//! assert_eq!(url.path, b"/a b");
//! # Ok::<(), String>(())
//! ```

mod address;
mod escape;
mod host;

use crate::strconv::quote;
pub use address::{AddressKind, parse_ip_address};
use escape::{FRAGMENT, HOST, PATH, USER, escape, is_plain, unescape};
pub use host::{Brackets, Rules};

/// The parts of a URL. An absent part is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Url {
    /// The scheme, in lower case.
    pub scheme: Vec<u8>,
    /// What follows the scheme where no `/` does, as in `mailto:a@b`. It is left escaped.
    pub opaque: Vec<u8>,
    /// `user` or `user:password`, escaped.
    pub userinfo: Option<Vec<u8>>,
    /// The host, with the port if there is one.
    pub host: Vec<u8>,
    /// Unescaped.
    pub path: Vec<u8>,
    /// The query as it was written, without the `?`.
    pub query: Vec<u8>,
    /// Unescaped, without the `#`.
    pub fragment: Vec<u8>,
}

impl Url {
    /// Go's `url.Parse`.
    pub fn parse(text: &[u8], rules: Rules) -> Result<Url, String> {
        let failed = |part: &[u8], cause: String| format!("parse {}: {cause}", quote(part));
        let (before_fragment, fragment) = cut(text, b'#');
        let mut url =
            Url::parse_without_fragment(before_fragment, rules).map_err(|cause| failed(before_fragment, cause))?;
        url.fragment = unescape(fragment.unwrap_or_default()).map_err(|cause| failed(text, cause))?;
        Ok(url)
    }

    /// Reads a URL in which `#` has no meaning, as in an HTTP request. The error is the bare cause.
    pub fn parse_without_fragment(text: &[u8], rules: Rules) -> Result<Url, String> {
        if text.iter().any(u8::is_ascii_control) {
            return Err("net/url: invalid control character in URL".into());
        }
        let (scheme, rest) = match cut(text, b':') {
            ([], Some(_)) => return Err("missing protocol scheme".into()),
            (scheme, Some(rest)) if is_scheme(scheme) => (scheme.to_ascii_lowercase(), rest),
            _ => (Vec::new(), text),
        };
        let (mut rest, query) = cut(rest, b'?');
        let mut url = Url { scheme, query: query.unwrap_or_default().to_vec(), ..Url::default() };
        if !url.scheme.is_empty() && !rest.starts_with(b"/") {
            url.opaque = rest.to_vec();
            return Ok(url);
        }
        if has_colon_in_first_segment(rest) {
            return Err("first path segment in URL cannot contain colon".into());
        }
        let has_authority = rest.starts_with(b"//") && (!url.scheme.is_empty() || !rest.starts_with(b"///"));
        if has_authority {
            let (authority, _) = cut(&rest[2..], b'/');
            url.read_authority(authority, rules)?;
            rest = &rest[2 + authority.len()..];
        }
        url.path = unescape(rest)?;
        Ok(url)
    }

    fn read_authority(&mut self, authority: &[u8], rules: Rules) -> Result<(), String> {
        let Some(at) = memchr::memrchr(b'@', authority) else {
            self.host = host::parse(authority, &self.scheme, rules)?;
            return Ok(());
        };
        self.host = host::parse(&authority[at + 1..], &self.scheme, rules)?;
        self.userinfo = Some(parse_userinfo(&authority[..at])?);
        Ok(())
    }

    /// The host without its port and its brackets.
    pub fn host_name(&self) -> &[u8] {
        host::name(&self.host)
    }

    /// Go's `URL.String`.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut out = self.scheme.clone();
        if !self.scheme.is_empty() {
            out.push(b':');
        }
        if self.opaque.is_empty() {
            self.write_authority_and_path(&mut out);
        } else {
            out.extend(&self.opaque);
        }
        if !self.query.is_empty() {
            out.push(b'?');
            out.extend(&self.query);
        }
        if !self.fragment.is_empty() {
            out.push(b'#');
            escape(&mut out, &self.fragment, FRAGMENT);
        }
        out
    }

    fn write_authority_and_path(&self, out: &mut Vec<u8>) {
        if !self.host.is_empty() || self.userinfo.is_some() || (!self.scheme.is_empty() && !self.path.is_empty()) {
            out.extend(b"//");
            if let Some(userinfo) = &self.userinfo {
                out.extend(userinfo);
                out.push(b'@');
            }
            escape(out, &self.host, HOST);
        }
        if !self.host.is_empty() && !self.path.is_empty() && !self.path.starts_with(b"/") {
            out.push(b'/');
        }
        // Such a path would be read back as a scheme.
        if out.is_empty() && has_colon_in_first_segment(&self.path) {
            out.extend(b"./");
        }
        escape(out, &self.path, if self.path == b"*" { b"*" } else { PATH });
    }
}

/// What comes before and after the first `mark`.
fn cut(text: &[u8], mark: u8) -> (&[u8], Option<&[u8]>) {
    match memchr::memchr(mark, text) {
        Some(at) => (&text[..at], Some(&text[at + 1..])),
        None => (text, None),
    }
}

fn has_colon_in_first_segment(path: &[u8]) -> bool {
    cut(path, b'/').0.contains(&b':')
}

fn is_scheme(text: &[u8]) -> bool {
    text.first().is_some_and(u8::is_ascii_alphabetic)
        && text.iter().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(byte))
}

/// Returns it escaped afresh.
fn parse_userinfo(text: &[u8]) -> Result<Vec<u8>, String> {
    if !text.iter().all(|&byte| is_plain(byte, b":!$&'()*+,;=%@")) {
        return Err("net/url: invalid userinfo".into());
    }
    let (user, password) = cut(text, b':');
    let mut out = Vec::new();
    escape(&mut out, &unescape(user)?, USER);
    if let Some(password) = password {
        out.push(b':');
        escape(&mut out, &unescape(password)?, USER);
    }
    Ok(out)
}
