//! What a scalar's text means in YAML 1.1, as go-yaml reads it.

use base64::Engine;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use rutter_value::strconv::{parse_float, parse_int, parse_uint};
use rutter_value::{Data, Text, utf8};

use crate::Error;
use crate::syntax::{Shape, Style, Tape};

pub(crate) const STANDARD_PREFIX: &[u8] = b"tag:yaml.org,2002:";

/// The letters of the escapes in double quotes, with their characters.
pub(crate) const ESCAPES: [(u8, char); 13] = [
    (b'n', '\n'),
    (b't', '\t'),
    (b'r', '\r'),
    (b'0', '\0'),
    (b'a', '\x07'),
    (b'b', '\x08'),
    (b'v', '\x0b'),
    (b'f', '\x0c'),
    (b'e', '\x1b'),
    (b'N', '\u{85}'),
    (b'_', '\u{a0}'),
    (b'L', '\u{2028}'),
    (b'P', '\u{2029}'),
];

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Scalar {
    Null,
    Bool(bool),
    Int(i64),
    /// Above every `Int`.
    Uint(u64),
    Float(f64),
    Str(Text),
}

impl Scalar {
    #[inline]
    pub fn into_data(self, keep_integers: bool) -> Data {
        match self {
            Scalar::Null => Data::Null,
            Scalar::Bool(value) => Data::Bool(value),
            Scalar::Int(value) if keep_integers => Data::Int(value),
            Scalar::Int(value) => Data::Float(value as f64),
            Scalar::Uint(value) => Data::Float(value as f64),
            Scalar::Float(value) => Data::Float(value),
            Scalar::Str(text) => Data::Str(text),
        }
    }
}

/// The value of the scalar at an index of the tape.
#[inline]
pub(crate) fn scalar(source: &Text, tape: &Tape, index: usize) -> Result<Scalar, Error> {
    let item = &tape.items[index];
    let text = item.text(source);
    match tape.tag(index) {
        [] if item.shape == Shape::Verbatim(Style::Plain) => Ok(plain(&text).unwrap_or(Scalar::Str(text))),
        [] => Ok(Scalar::Str(text)),
        tag => tagged(tag, text).map_err(|problem| Error::yaml(problem, item.start as usize)),
    }
}

/// Whether the scalar at an index is the key that merges maps.
#[inline]
pub(crate) fn is_merge_key(source: &Text, tape: &Tape, index: usize) -> bool {
    let item = &tape.items[index];
    match (tape.tag(index), item.shape) {
        ([], Shape::Verbatim(Style::Plain)) => &source[item.span()] == b"<<",
        (b"!" | b"tag:yaml.org,2002:merge", Shape::Verbatim(_) | Shape::Wrapped(_)) => item.text(source) == "<<",
        _ => false,
    }
}

/// What unquoted text stands for, if not for a string.
#[inline]
pub(crate) fn plain(text: &[u8]) -> Option<Scalar> {
    Some(match text {
        b"" | b"~" | b"null" | b"Null" | b"NULL" => Scalar::Null,
        b"true" | b"True" | b"TRUE" | b"y" | b"Y" | b"yes" | b"Yes" | b"YES" | b"on" | b"On" | b"ON" => {
            Scalar::Bool(true)
        }
        b"false" | b"False" | b"FALSE" | b"n" | b"N" | b"no" | b"No" | b"NO" | b"off" | b"Off" | b"OFF" => {
            Scalar::Bool(false)
        }
        [b'0'..=b'9' | b'+' | b'-' | b'.', ..] => return number(text),
        _ => return None,
    })
}

pub(crate) fn is_surely_text(text: &[u8]) -> bool {
    text != b"<<" && plain(text).is_none()
}

/// A quick test that is true of every plain scalar that JSON cannot hold.
#[inline]
pub(crate) fn may_fail_as_value(text: &[u8]) -> bool {
    matches!(text, [b'.', _, _, _] | [b'+' | b'-', b'.', _, _, _]) && plain(text).is_some()
}

/// A quick test that is true of every plain key that merges or that JSON cannot hold.
#[inline]
pub(crate) fn may_fail_as_key(text: &[u8]) -> bool {
    text == b"<<" || matches!(plain(text), Some(Scalar::Null | Scalar::Uint(_)))
}

fn number(text: &[u8]) -> Option<Scalar> {
    match text {
        b".nan" | b".NaN" | b".NAN" => return Some(Scalar::Float(f64::NAN)),
        b".inf" | b".Inf" | b".INF" | b"+.inf" | b"+.Inf" | b"+.INF" => return Some(Scalar::Float(f64::INFINITY)),
        b"-.inf" | b"-.Inf" | b"-.INF" => return Some(Scalar::Float(f64::NEG_INFINITY)),
        [b'.', ..] => return parse_float(text).ok().map(Scalar::Float),
        _ if text.contains(&b'_') => {
            let digits: Vec<u8> = text.iter().copied().filter(|&byte| byte != b'_').collect();
            return bare_number(&digits);
        }
        _ => {}
    }
    bare_number(text)
}

fn bare_number(text: &[u8]) -> Option<Scalar> {
    let is_decimal = || text.iter().all(|byte| matches!(byte, b'0'..=b'9' | b'+' | b'-' | b'.' | b'e' | b'E'));
    (parse_int(text, 0).ok().map(Scalar::Int))
        .or_else(|| parse_uint(text, 0).ok().map(Scalar::Uint))
        .or_else(|| is_decimal().then(|| parse_float(text).ok())?.map(Scalar::Float))
        // go-yaml lets a sign follow this prefix.
        .or_else(|| parse_int(text.strip_prefix(b"0b")?, 2).ok().map(Scalar::Int))
}

fn tagged(tag: &[u8], text: Text) -> Result<Scalar, String> {
    let wanted = match tag.strip_prefix(STANDARD_PREFIX) {
        Some(b"binary") => return binary(&text).ok_or_else(|| "!!binary value contains invalid base64 data".into()),
        Some(b"timestamp") if is_timestamp(&text) => return Ok(Scalar::Str(text)),
        Some(name @ (b"null" | b"bool" | b"int" | b"float" | b"timestamp")) => name,
        _ => return Ok(Scalar::Str(text)),
    };
    let value = plain(&text).unwrap_or_else(|| Scalar::Str(text.clone()));
    let found = match value {
        Scalar::Int(value) if wanted == b"float" => return Ok(Scalar::Float(value as f64)),
        Scalar::Null => "null",
        Scalar::Bool(_) => "bool",
        Scalar::Int(_) | Scalar::Uint(_) => "int",
        Scalar::Float(_) => "float",
        Scalar::Str(_) => "str",
    };
    if found.as_bytes() == wanted {
        return Ok(value);
    }
    Err(format!("cannot decode !!{found} `{text}` as a !!{}", wanted.escape_ascii()))
}

fn binary(text: &[u8]) -> Option<Scalar> {
    let lenient = GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true);
    let digits: Vec<u8> = text.iter().copied().filter(|byte| !matches!(byte, b'\r' | b'\n')).collect();
    let bytes = GeneralPurpose::new(&base64::alphabet::STANDARD, lenient).decode(digits).ok()?;
    Some(Scalar::Str(repair(&bytes)))
}

/// With U+FFFD for each byte that is not UTF-8, as JSON leaves a string.
pub(crate) fn repair(bytes: &[u8]) -> Text {
    utf8::chars(bytes).map(|(c, _)| c).collect::<String>().into()
}

/// Whether Go's `time.Parse` takes the text in one of go-yaml's four layouts.
pub(crate) fn is_timestamp(text: &[u8]) -> bool {
    timestamp_rest(text).is_some_and(<[u8]>::is_empty)
}

fn timestamp_rest(mut text: &[u8]) -> Option<&[u8]> {
    let rest = &mut text;
    let year = field(rest, b"", 4..=4, 9999)?;
    let days = match field(rest, b"-", 1..=2, 12)? {
        0 => return None,
        2 => 28 + u32::from(year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)),
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    };
    field(rest, b"-", 1..=2, days).filter(|&day| day > 0)?;
    let has_zone = matches!(rest.first(), Some(b'T' | b't'));
    match rest.iter().take_while(|&&byte| byte == b' ').count() + usize::from(has_zone) {
        0 => return Some(text),
        separator => *rest = &rest[separator..],
    }
    field(rest, b"", 1..=2, 23)?;
    field(rest, b":", 1..=2, 59)?;
    field(rest, b":", 1..=2, 59)?;
    if let [b'.' | b',', fraction @ ..] = *rest
        && let digits @ 1.. = fraction.iter().take_while(|byte| byte.is_ascii_digit()).count()
    {
        *rest = &fraction[digits..];
    }
    if has_zone && let sign @ (b"+" | b"-") = rest.get(..1)? {
        field(rest, sign, 2..=2, 24)?;
        field(rest, b":", 2..=2, 60)?;
    } else if has_zone {
        return rest.strip_prefix(b"Z");
    }
    Some(text)
}

/// Takes a prefix and a number off the text.
fn field(text: &mut &[u8], prefix: &[u8], len: std::ops::RangeInclusive<usize>, most: u32) -> Option<u32> {
    let rest = text.strip_prefix(prefix)?;
    let (digits, rest) = rest.split_at(rest.iter().take(*len.end()).take_while(|byte| byte.is_ascii_digit()).count());
    *text = rest;
    let value = digits.iter().fold(0, |value, digit| value * 10 + u32::from(digit - b'0'));
    (len.contains(&digits.len()) && value <= most).then_some(value)
}
