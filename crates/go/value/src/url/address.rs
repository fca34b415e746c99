//! Why a string is not an IP address, in the words of Go's `net/netip`.

use crate::strconv::quote;

/// The families of IP addresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AddressKind {
    /// Four decimal numbers.
    V4,
    /// Groups of hexadecimal digits, and perhaps a zone after `%`.
    V6,
}

/// A reason, and the unread text that it is about, if Go quotes that.
type ParseError<'a> = (&'static str, &'a [u8]);

const GROUPS: usize = 8;

/// Checks a string as Go's `netip.ParseAddr` does.
pub fn parse_ip_address(text: &[u8]) -> Result<AddressKind, String> {
    let verdict = match text.iter().find(|byte| b".:%".contains(byte)) {
        Some(b'.') => check_v4(text).map(|()| AddressKind::V4),
        Some(b':') => check_v6(text).map(|()| AddressKind::V6),
        Some(_) => error("missing IPv6 address"),
        None => error("unable to parse IP"),
    };
    verdict.map_err(|(reason, unread)| match unread {
        [] => format!("ParseAddr({}): {reason}", quote(text)),
        _ => format!("ParseAddr({}): {reason} (at {})", quote(text), quote(unread)),
    })
}

fn error<T>(reason: &'static str) -> Result<T, ParseError<'static>> {
    Err((reason, b""))
}

fn check_v4(text: &[u8]) -> Result<(), ParseError<'_>> {
    let mut rest = text;
    for field in 1.. {
        let (digits, after) = rest.split_at(rest.iter().take_while(|byte| byte.is_ascii_digit()).count());
        match digits {
            [b'0', _, ..] => return error("IPv4 field has octet with leading zero"),
            _ if (digits.len(), digits) > (3, b"255") => return error("IPv4 field has value >255"),
            _ => {}
        }
        match after {
            [] if field < 4 => return error("IPv4 address too short"),
            [] => break,
            [b'.', next @ ..] if digits.is_empty() || next.is_empty() => {
                return Err(("IPv4 field must have at least one digit", after));
            }
            [b'.', ..] if field == 4 => return error("IPv4 address too long"),
            [b'.', next @ ..] => rest = next,
            _ => return Err(("unexpected character", after)),
        }
    }
    Ok(())
}

fn check_v6(text: &[u8]) -> Result<(), ParseError<'_>> {
    let (address, zone) = super::cut(text, b'%');
    if zone == Some(b"") {
        return error("zone must be a non-empty string");
    }
    let mut has_gap = address.starts_with(b"::");
    let mut rest = if has_gap { &address[2..] } else { address };
    let mut groups = 0;
    while !rest.is_empty() {
        if groups == GROUPS {
            return Err(("trailing garbage after address", rest));
        }
        let (digits, after) = rest.split_at(rest.iter().take_while(|byte| byte.is_ascii_hexdigit()).count());
        if digits.len() > 4 {
            return Err(("each group must have 4 or less digits", rest));
        }
        if digits.is_empty() {
            return Err(("each colon-separated field must have at least one digit", rest));
        }
        groups += 1;
        rest = match after {
            [] => after,
            // An IPv4 address stands for this group and one more.
            [b'.', ..] if !has_gap && groups != GROUPS - 1 => {
                return Err(("embedded IPv4 address must replace the final 2 fields of the address", rest));
            }
            [b'.', ..] if groups == GROUPS => {
                return Err(("too many hex fields to fit an embedded IPv4 at the end of the address", rest));
            }
            [b'.', ..] => {
                check_v4(rest)?;
                groups += 1;
                break;
            }
            [b':'] => return Err(("colon must be followed by more characters", after)),
            [b':', b':', ..] if has_gap => return Err(("multiple :: in address", &after[1..])),
            [b':', b':', next @ ..] => {
                has_gap = true;
                next
            }
            [b':', next @ ..] => next,
            _ => return Err(("unexpected character, want colon", after)),
        };
    }
    match (groups == GROUPS, has_gap) {
        (false, false) => error("address string too short"),
        (true, true) => error("the :: must expand to at least one field of zeros"),
        _ => Ok(()),
    }
}
