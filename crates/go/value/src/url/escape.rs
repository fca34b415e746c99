//! Percent escapes.

use std::io::Write;

use crate::strconv::quote;

// Besides letters, digits and `-_.~`, what each part of a URL leaves unescaped.
pub(super) const HOST: &[u8] = b"!$&'()*+,;=:[]<>\"";
pub(super) const PATH: &[u8] = b"$&+,/:;=@";
pub(super) const USER: &[u8] = b"$&+,;=";
pub(super) const FRAGMENT: &[u8] = b"$&+,/:;=?@!()*";

/// The parts of a URL that have their own rules for what may be escaped.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Part {
    Host,
    /// What follows `%25` in an IPv6 address.
    Zone,
    Other,
}

impl Part {
    fn may_escape(self, byte: u8) -> bool {
        match self {
            Part::Host => !byte.is_ascii() || byte == b'%',
            Part::Zone => byte == b'%' || byte == b' ' || is_plain(byte, HOST),
            Part::Other => true,
        }
    }
}

pub(super) fn is_plain(byte: u8, also: &[u8]) -> bool {
    byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte) || also.contains(&byte)
}

pub(super) fn escape(out: &mut Vec<u8>, text: &[u8], plain: &[u8]) {
    for &byte in text {
        if is_plain(byte, plain) {
            out.push(byte);
        } else {
            _ = write!(out, "%{byte:02X}");
        }
    }
}

pub(super) fn unescape(text: &[u8]) -> Result<Vec<u8>, String> {
    unescape_part(text, Part::Other)
}

pub(super) fn unescape_part(mut text: &[u8], part: Part) -> Result<Vec<u8>, String> {
    let mut out = Vec::with_capacity(text.len());
    while let [first, rest @ ..] = text {
        if *first == b'%' {
            let escape = &text[..text.len().min(3)];
            match escaped_byte(escape) {
                Some(byte) if part.may_escape(byte) => out.push(byte),
                _ => return Err(format!("invalid URL escape {}", quote(escape))),
            }
            text = &text[3..];
        } else if part != Part::Other && first.is_ascii() && !is_plain(*first, HOST) {
            return Err(format!("invalid character {} in host name", quote([*first])));
        } else {
            out.push(*first);
            text = rest;
        }
    }
    Ok(out)
}

fn escaped_byte(escape: &[u8]) -> Option<u8> {
    let digit = |index: usize| char::from(*escape.get(index)?).to_digit(16);
    u8::try_from(digit(1)? * 16 + digit(2)?).ok()
}
