//! Which mail addresses and URLs Helm's validator (govalidator) lets pass.

use std::net::{Ipv4Addr, Ipv6Addr};
use std::sync::LazyLock;

use rutter_chart::HelmVersion;
use rutter_regex::Regex;
use rutter_value::url::Url;

const LONGEST_URL: usize = 2082;

fn is_wide(c: char) -> bool {
    matches!(c, '\u{a0}'..='\u{d7ff}' | '\u{f900}'..='\u{fdcf}' | '\u{fdf0}'..='\u{ffef}')
}

pub(crate) fn is_email(address: &str) -> bool {
    let Some((user, domain)) = address.rsplit_once('@') else { return false };
    let is_letter = |c: char| c.is_ascii_alphabetic() || is_wide(c);
    let is_plain = |c: char| is_letter(c) || c.is_ascii_digit();
    let is_atom =
        |atom: &str| !atom.is_empty() && atom.chars().all(|c| is_plain(c) || "!#$%&'*+-/=?^_`{|}~".contains(c));
    // Between quotes, the validator takes only one character.
    let quoted = user.strip_prefix('"').and_then(|user| user.strip_suffix('"')?.trim_ascii().parse::<char>().ok());
    let is_quoted = quoted.is_some_and(|c| is_wide(c) || c.is_ascii() && !"\0\"\\".contains(c));
    let Some((host, top)) = domain.strip_suffix('.').unwrap_or(domain).rsplit_once('.') else { return false };
    (is_quoted || user.split('.').all(is_atom))
        && domain.chars().all(|c| is_plain(c) || "-._~".contains(c))
        && (host.starts_with(is_plain) && host.ends_with(is_plain))
        && (top.starts_with(is_letter) && top.ends_with(is_letter))
}

/// Whether Go parses it, and finds a scheme.
pub(crate) fn is_request_url(text: &str, helm: &HelmVersion) -> bool {
    Url::parse_without_fragment(text.as_bytes(), helm.url_rules).is_ok_and(|url| !url.scheme.is_empty())
}

pub(crate) fn is_url(text: &str, helm: &HelmVersion) -> bool {
    if text.len() <= 3 || text.chars().count() > LONGEST_URL || text.starts_with('.') {
        return false;
    }
    let whole = if text.contains(':') && !text.contains("://") { format!("http://{text}") } else { text.to_owned() };
    let Ok(Url { host, path, .. }) = Url::parse(whole.as_bytes(), helm.url_rules) else { return false };
    if host.starts_with(b".") || host.is_empty() && !path.is_empty() && !path.contains(&b'.') {
        return false;
    }
    let has_scheme = |(scheme, _): &(&str, &str)| ["http", "https", "ftp", "tcp", "udp", "ws", "wss"].contains(scheme);
    let rest = text.split_once("://").filter(has_scheme).map_or(text, |(_, rest)| rest);
    // Whatever stands before an `@` passes for a user's name.
    let mut after_users = text.match_indices('@').filter(|(at, _)| *at > 0).map(|(at, _)| &text[at + 1..]);
    !text.contains([' ', '\t', '\n', '\r', '\x0c']) && (starts_with_host(rest) || after_users.any(starts_with_host))
}

fn starts_with_host(text: &str) -> bool {
    let authority = text.split(['/', '?', '#']).next().unwrap_or_default();
    let is_port = |port: &str| (1..=5).contains(&port.len()) && port.bytes().all(|byte| byte.is_ascii_digit());
    let host = authority.rsplit_once(':').filter(|(_, port)| is_port(port)).map_or(authority, |(host, _)| host);
    let host = host.strip_suffix('.').unwrap_or(host);
    match host.strip_prefix('[').and_then(|host| host.strip_suffix(']')) {
        Some(address) => address.split('%').next().is_some_and(|address| address.parse::<Ipv6Addr>().is_ok()),
        None => host.parse::<Ipv4Addr>().is_ok_and(|address| address.octets()[0] > 0) || is_host_name(host),
    }
}

fn is_host_name(host: &str) -> bool {
    static UNUSUAL: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let plain = "[[:alnum:]]";
        let wide = r"[[:alnum:]\x{a1}-\x{ffff}]";
        let letter = r"[[:alpha:]\x{a1}-\x{ffff}]";
        let start = format!(r"{plain}[\w-]*{plain}([-.]{plain}+)*|www\.|{plain}([-_.]?{plain})*{plain}\.{plain}+");
        Regex::new(format!(r"^({start})?({wide}+-{{0,2}})*{wide}(\.{letter}+)?$").as_bytes()).ok()
    });
    // Compiling the pattern costs more than linting a small chart, and nearly every host is this simple.
    let is_word = |part: &str| part.len() > 1 && part.bytes().all(|byte| byte.is_ascii_alphanumeric());
    host.contains('.') && host.split(['.', '-']).all(is_word)
        || UNUSUAL.as_ref().is_some_and(|pattern| pattern.is_match(host.as_bytes()).unwrap_or(false))
}
