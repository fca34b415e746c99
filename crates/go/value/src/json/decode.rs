//! Reads JSON as Go's `json.Unmarshal` does into an `interface {}`, with its errors.

use crate::strconv::{parse_float, quote};
use crate::{Data, DataMap, Text, limits, utf8};

const MAX_DEPTH: usize = 10_000;
/// A whole number this short is exact in a float.
const EXACT_DIGITS: usize = 15;

/// Why a string is not JSON, in Go's words.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DecodeError(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    message: String,
    offset: usize,
}

impl DecodeError {
    fn new(message: String, offset: usize) -> DecodeError {
        DecodeError(Box::new(Details { message, offset }))
    }

    /// The byte at which the problem lies.
    pub fn offset(&self) -> usize {
        self.0.offset
    }
}

impl std::fmt::Display for DecodeError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0.message)
    }
}

impl std::error::Error for DecodeError {}

/// All numbers become floats, and invalid UTF-8 becomes U+FFFD.
pub fn decode(text: &Text) -> Result<Data, DecodeError> {
    match decode_leniently(text)? {
        (data, None) => Ok(data),
        (_, Some(error)) => Err(error),
    }
}

/// Goes on past a number that is too large for a float, as Go does: it becomes null, and the first is reported.
pub fn decode_leniently(text: &Text) -> Result<(Data, Option<DecodeError>), DecodeError> {
    let mut decoder = Decoder { text, bytes: text, at: 0, entries: Vec::new(), overflow: None };
    let data = decoder.value(0)?;
    match decoder.peek() {
        None => Ok((data, decoder.overflow)),
        Some(_) => Err(decoder.unexpected("after top-level value")),
    }
}

struct Decoder<'a> {
    text: &'a Text,
    bytes: &'a [u8],
    at: usize,
    /// The entries of the open objects, so that each map is allocated once.
    entries: Vec<(Text, Data)>,
    overflow: Option<DecodeError>,
}

impl Decoder<'_> {
    #[inline]
    fn byte(&self) -> Option<u8> {
        self.bytes.get(self.at).copied()
    }

    #[inline]
    fn take(&mut self, wanted: impl Fn(u8) -> bool) -> bool {
        let is_wanted = self.byte().is_some_and(wanted);
        self.at += usize::from(is_wanted);
        is_wanted
    }

    /// The next byte after white space.
    #[inline]
    fn peek(&mut self) -> Option<u8> {
        while self.take(|byte| matches!(byte, b' ' | b'\n' | b'\t' | b'\r')) {
            while let Some(word) = self.bytes[self.at..].first_chunk() {
                let spaces = (u64::from_le_bytes(*word) ^ u64::from_le_bytes([b' '; 8])).trailing_zeros() / 8;
                self.at += spaces as usize;
                if spaces < 8 {
                    break;
                }
            }
        }
        self.byte()
    }

    #[cold]
    fn unexpected(&self, context: &str) -> DecodeError {
        match self.byte() {
            None => DecodeError::new("unexpected end of JSON input".into(), self.at),
            Some(_) => self.malformed(context),
        }
    }

    /// An error inside a token, where Go takes the end of the input for a space.
    #[cold]
    fn malformed(&self, context: &str) -> DecodeError {
        let shown = match self.byte().unwrap_or(b' ') {
            b'\'' => "\"\\'\"".into(),
            b'"' => "\"\"\"".into(),
            byte => quote(char::from(byte).to_string()),
        };
        DecodeError::new(format!("invalid character '{}' {context}", &shown[1..shown.len() - 1]), self.at)
    }

    fn value(&mut self, depth: usize) -> Result<Data, DecodeError> {
        match self.peek() {
            Some(b'"') => self.string().map(Data::Str),
            Some(b'{' | b'[') if depth == MAX_DEPTH => Err(self.unexpected("exceeded max depth")),
            Some(b'{') => limits::with_stack(depth, || self.object(depth + 1)),
            Some(b'[') => limits::with_stack(depth, || self.array(depth + 1)),
            Some(b'-' | b'0'..=b'9') => self.number(),
            Some(b't') => self.literal("true", Data::Bool(true)),
            Some(b'f') => self.literal("false", Data::Bool(false)),
            Some(b'n') => self.literal("null", Data::Null),
            _ => Err(self.unexpected("looking for beginning of value")),
        }
    }

    /// Reads from an opening bracket through the closing one, calling `member` for what commas separate.
    #[inline]
    fn members(
        &mut self,
        close: u8,
        context: &str,
        mut member: impl FnMut(&mut Self) -> Result<(), DecodeError>,
    ) -> Result<(), DecodeError> {
        self.at += 1;
        if self.peek() != Some(close) {
            member(self)?;
            while self.peek() == Some(b',') {
                self.at += 1;
                member(self)?;
            }
        }
        if self.take(|byte| byte == close) { Ok(()) } else { Err(self.unexpected(context)) }
    }

    fn object(&mut self, depth: usize) -> Result<Data, DecodeError> {
        let first = self.entries.len();
        self.members(b'}', "after object key:value pair", |decoder| {
            if decoder.peek() != Some(b'"') {
                return Err(decoder.unexpected("looking for beginning of object key string"));
            }
            let key = decoder.string()?;
            if decoder.peek() != Some(b':') {
                return Err(decoder.unexpected("after object key"));
            }
            decoder.at += 1;
            let value = decoder.value(depth)?;
            decoder.entries.push((key, value));
            Ok(())
        })?;
        Ok(Data::Map(self.entries.drain(first..).collect::<DataMap>()))
    }

    fn array(&mut self, depth: usize) -> Result<Data, DecodeError> {
        let mut items = Vec::new();
        self.members(b']', "after array element", |decoder| decoder.value(depth).map(|item| items.push(item)))?;
        Ok(Data::List(items))
    }

    fn literal(&mut self, name: &str, data: Data) -> Result<Data, DecodeError> {
        match name.chars().find(|&letter| !self.take(|byte| byte == letter as u8)) {
            Some(letter) => Err(self.malformed(&format!("in literal {name} (expecting '{letter}')"))),
            None => Ok(data),
        }
    }

    fn digits(&mut self, context: &str) -> Result<(), DecodeError> {
        let start = self.at;
        while self.take(|byte| byte.is_ascii_digit()) {}
        if self.at > start { Ok(()) } else { Err(self.malformed(context)) }
    }

    fn number(&mut self) -> Result<Data, DecodeError> {
        let start = self.at;
        self.take(|byte| byte == b'-');
        if !self.take(|byte| byte == b'0') {
            self.digits("in numeric literal")?;
        }
        if self.take(|byte| byte == b'.') {
            self.digits("after decimal point in numeric literal")?;
        }
        if self.take(|byte| matches!(byte, b'e' | b'E')) {
            self.take(|byte| matches!(byte, b'+' | b'-'));
            self.digits("in exponent of numeric literal")?;
        }
        let written = &self.bytes[start..self.at];
        if written.len() <= EXACT_DIGITS && written.iter().all(u8::is_ascii_digit) {
            return Ok(Data::Float(written.iter().fold(0.0, |value, digit| value * 10.0 + f64::from(digit - b'0'))));
        }
        Ok(parse_float(written).map(Data::Float).unwrap_or_else(|_| {
            let message =
                format!("json: cannot unmarshal number {} into Go value of type float64", written.escape_ascii());
            self.overflow.get_or_insert(DecodeError::new(message, start));
            Data::Null
        }))
    }

    fn string(&mut self) -> Result<Text, DecodeError> {
        self.at += 1;
        let mut out = Vec::new();
        loop {
            let rest = &self.bytes[self.at..];
            let run = &rest[..crate::scan::until(rest, [b'"', b'\\'])];
            let is_printable_ascii = run.iter().fold(true, |all, byte| all & matches!(byte, b' '..=0x7f));
            if !is_printable_ascii && let Some(control) = run.iter().position(|&byte| byte < b' ') {
                self.at += control;
                return Err(self.unexpected("in string literal"));
            }
            self.at += run.len();
            let is_closed = self.take(|byte| byte == b'"');
            if !is_printable_ascii && str::from_utf8(run).is_err() {
                utf8::chars(run).for_each(|(c, _)| utf8::push(&mut out, c));
            } else if is_closed && out.is_empty() {
                return Ok(self.text.part(run));
            } else {
                out.extend_from_slice(run);
            }
            if is_closed {
                return Ok(out.into());
            } else if !self.take(|byte| byte == b'\\') {
                return Err(self.unexpected("in string literal"));
            }
            utf8::push(&mut out, self.escape()?);
        }
    }

    fn escape(&mut self) -> Result<char, DecodeError> {
        let c = match self.byte() {
            Some(b'u') => return self.code_point(),
            Some(itself @ (b'"' | b'\\' | b'/')) => char::from(itself),
            Some(b'b') => '\x08',
            Some(b'f') => '\x0c',
            Some(b'n') => '\n',
            Some(b'r') => '\r',
            Some(b't') => '\t',
            _ => return Err(self.malformed("in string escape code")),
        };
        self.at += 1;
        Ok(c)
    }

    /// Reads an escape, starting at its `u`. A surrogate without its partner becomes U+FFFD.
    fn code_point(&mut self) -> Result<char, DecodeError> {
        let first = self.code_unit()?;
        let after_first = self.at;
        if (0xd800..0xdc00).contains(&first) && self.bytes[self.at..].starts_with(b"\\u") {
            self.at += 1;
            if let Some(Ok(c)) = char::decode_utf16([first, self.code_unit()?]).next() {
                return Ok(c);
            }
            self.at = after_first;
        }
        Ok(char::from_u32(first.into()).unwrap_or(char::REPLACEMENT_CHARACTER))
    }

    fn code_unit(&mut self) -> Result<u16, DecodeError> {
        self.at += 1;
        (0..4).try_fold(0, |unit, _| {
            let digit = self.byte().and_then(|byte| char::from(byte).to_digit(16));
            let digit = digit.ok_or_else(|| self.malformed("in \\u hexadecimal character escape"))?;
            self.at += 1;
            Ok(unit << 4 | digit as u16)
        })
    }
}
