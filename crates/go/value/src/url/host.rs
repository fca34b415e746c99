//! The host and port of a URL, which is where Go's releases differ.

use super::address::{AddressKind, parse_ip_address};
use super::escape::{Part, unescape_part};
use crate::strconv::quote;

/// How one release of Go reads hosts. The default is the newest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rules {
    /// What `[` and `]` may hold.
    pub brackets: Brackets,
    /// With `http` and `https`, the port starts at the first colon, not at the last: `a:1:2` is refused.
    pub one_colon_in_http_host: bool,
}

impl Default for Rules {
    fn default() -> Rules {
        Rules { brackets: Brackets::AroundAddress, one_colon_in_http_host: true }
    }
}

/// What the brackets in a host may hold, and where they may stand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Brackets {
    /// Any text, and a `[` that does not come first is a plain character.
    AroundAnything,
    /// An IPv6 address. Whatever stands before the last `[` is dropped.
    AroundAddressAfterAnything,
    /// An IPv6 address, at the start of the host.
    AroundAddress,
}

/// Returns the host and its port, unescaped.
pub(super) fn parse(host: &[u8], scheme: &[u8], rules: Rules) -> Result<Vec<u8>, String> {
    let opening = match rules.brackets {
        Brackets::AroundAnything => host.starts_with(b"[").then_some(0),
        _ => memchr::memrchr(b'[', host),
    };
    match opening {
        Some(1..) if rules.brackets == Brackets::AroundAddress => Err("invalid IP-literal".into()),
        Some(opening) => parse_bracketed(host, opening, rules),
        None => {
            let is_strict = rules.one_colon_in_http_host && matches!(scheme, b"http" | b"https");
            let colon = if is_strict { memchr::memchr(b':', host) } else { memchr::memrchr(b':', host) };
            check_port(&host[colon.unwrap_or(host.len())..])?;
            unescape_part(host, Part::Host)
        }
    }
}

fn parse_bracketed(host: &[u8], opening: usize, rules: Rules) -> Result<Vec<u8>, String> {
    let closing = memchr::memrchr(b']', host).ok_or("missing ']' in host")?;
    let port = &host[closing + 1..];
    // A `]` that comes before the `[` fails here, since the port then holds the `[`.
    check_port(port)?;
    let inside = &host[opening + 1..closing];
    let (address, zone) = inside.split_at(memchr::memmem::find(inside, b"%25").unwrap_or(inside.len()));
    let mut name = unescape_part(address, Part::Host)?;
    name.extend(unescape_part(zone, Part::Zone)?);
    if rules.brackets != Brackets::AroundAnything {
        let kind = parse_ip_address(&name).map_err(|cause| format!("invalid host: {cause}"))?;
        if kind == AddressKind::V4 {
            return Err("invalid IP-literal".into());
        }
    }
    Ok([b"[", &name[..], b"]", port].concat())
}

/// `text` is empty, or a colon and any number of digits.
fn is_port(text: &[u8]) -> bool {
    match text {
        [] => true,
        [b':', digits @ ..] => digits.iter().all(u8::is_ascii_digit),
        _ => false,
    }
}

fn check_port(port: &[u8]) -> Result<(), String> {
    if is_port(port) { Ok(()) } else { Err(format!("invalid port {} after host", quote(port))) }
}

pub(super) fn name(host: &[u8]) -> &[u8] {
    let name = match memchr::memrchr(b':', host) {
        Some(colon) if is_port(&host[colon..]) => &host[..colon],
        _ => host,
    };
    match name {
        [b'[', inside @ .., b']'] => inside,
        _ => name,
    }
}
