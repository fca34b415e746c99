use std::io::Write;

use base64::Engine;
use rustc_hash::FxHashSet;

use crate::limits::{self, Exceeded};
use crate::strconv::{format_float, push_float};
use crate::{Map, Value, utf8};

/// Go looks for cycles only below this depth.
const CYCLE_DEPTH: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// `json.Marshal`.
    Compact,
    /// Compact, with `<`, `>` and `&` left as they are.
    Raw,
    /// `json.MarshalIndent` with two spaces.
    Pretty,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum EncodeError {
    /// Go's own error, in its words.
    Unsupported(String),
    Limit(Exceeded),
}

impl From<Exceeded> for EncodeError {
    fn from(limit: Exceeded) -> EncodeError {
        EncodeError::Limit(limit)
    }
}

impl std::fmt::Display for EncodeError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            EncodeError::Unsupported(message) => f.write_str(message),
            EncodeError::Limit(limit) => limit.fmt(f),
        }
    }
}

impl std::error::Error for EncodeError {}

pub fn encode(value: &Value, style: Style) -> Result<Vec<u8>, EncodeError> {
    let mut encoder = Encoder { out: Vec::new(), style, open_maps: FxHashSet::default() };
    encoder.value(value, 0)?;
    Ok(encoder.out)
}

struct Encoder {
    out: Vec<u8>,
    style: Style,
    open_maps: FxHashSet<usize>,
}

impl Encoder {
    fn value(&mut self, value: &Value, depth: usize) -> Result<(), EncodeError> {
        let out = &mut self.out;
        match value {
            Value::Bool(_) | Value::Int(_) | Value::Int64(_) | Value::Uint8(_) | Value::Uint64(_) => {
                crate::fmt::push(out, value)?
            }
            Value::Float(number) => push_number(out, *number)?,
            Value::Complex(..) => return Err(EncodeError::Unsupported("json: unsupported type: complex128".into())),
            Value::Str(text) => push_string(out, text, self.style != Style::Raw),
            Value::Bytes(blob) if !blob.is_nil() => {
                let _ = write!(out, "\"{}\"", base64::engine::general_purpose::STANDARD.encode(blob.bytes()));
            }
            Value::List(list) if !list.is_nil() => {
                self.sequence(*b"[]", list.iter(), depth, |encoder, item| encoder.value(&item, depth + 1))?;
            }
            Value::Map(map) if !map.is_nil() => self.map(map, depth)?,
            Value::Object(object) => self.value(&object.json().map_err(EncodeError::Unsupported)?, depth)?,
            Value::Missing | Value::Nil | Value::Bytes(_) | Value::List(_) | Value::Map(_) => {
                out.extend_from_slice(b"null")
            }
        }
        limits::spend(4);
        Ok(limits::string_fits(self.out.len())?)
    }

    fn map(&mut self, map: &Map, depth: usize) -> Result<(), EncodeError> {
        if depth >= CYCLE_DEPTH && !self.open_maps.insert(map.address()) {
            let message = format!("json: unsupported value: encountered a cycle via {}", map.ty().name);
            return Err(EncodeError::Unsupported(message));
        }
        self.sequence(*b"{}", map.sorted().into_iter(), depth, |encoder, (key, value)| {
            push_string(&mut encoder.out, &key, encoder.style != Style::Raw);
            encoder.out.extend_from_slice(if encoder.style == Style::Pretty { b": " } else { b":" });
            encoder.value(&value, depth + 1)
        })?;
        if depth >= CYCLE_DEPTH {
            self.open_maps.remove(&map.address());
        }
        Ok(())
    }

    fn sequence<T>(
        &mut self,
        [open, close]: [u8; 2],
        items: impl ExactSizeIterator<Item = T>,
        depth: usize,
        mut item: impl FnMut(&mut Self, T) -> Result<(), EncodeError>,
    ) -> Result<(), EncodeError> {
        let is_empty = items.len() == 0;
        self.out.push(open);
        limits::descend(depth, || {
            items.enumerate().try_for_each(|(index, each)| {
                self.out.extend((index > 0).then_some(b','));
                self.line(depth + 1);
                item(self, each)
            })
        })?;
        if !is_empty {
            self.line(depth);
        }
        self.out.push(close);
        Ok(())
    }

    fn line(&mut self, depth: usize) {
        if self.style == Style::Pretty {
            self.out.push(b'\n');
            self.out.resize(self.out.len() + 2 * depth, b' ');
        }
    }
}

/// Appends a float as JSON writes it.
pub fn push_number(out: &mut Vec<u8>, number: f64) -> Result<(), EncodeError> {
    if !number.is_finite() {
        return Err(EncodeError::Unsupported(format!("json: unsupported value: {}", format_float(number, b'g', None))));
    }
    if number == 0.0 || (1e-6..1e21).contains(&number.abs()) {
        push_float(out, number, b'f', None);
    } else {
        out.extend_from_slice(format_float(number, b'e', None).replace("e-0", "e-").as_bytes());
    }
    Ok(())
}

/// Appends a string as JSON writes it, with its quotes.
pub fn push_string(out: &mut Vec<u8>, mut text: &[u8], escape_html: bool) {
    // Without branches, so that the compiler tests a whole block at once.
    let is_special = |&b: &u8| {
        (b.cast_signed() < 0x20) | (b == b'"') | (b == b'\\') | escape_html & ((b == b'<') | (b == b'>') | (b == b'&'))
    };
    let find_special = |text: &[u8]| {
        let is_plain = |block: &&[u8; 16]| !block.iter().fold(false, |found, byte| found | is_special(byte));
        let passed = 16 * text.as_chunks().0.iter().take_while(is_plain).count();
        text[passed..].iter().position(is_special).map(|within| passed + within)
    };
    out.reserve(text.len() + text.len() / 16 + 2);
    out.push(b'"');
    while let Some(special) = find_special(text) {
        out.extend_from_slice(&text[..special]);
        let (c, len) = utf8::decode(&text[special..]);
        text = &text[special + len..];
        match c {
            '"' | '\\' => out.extend([b'\\', c as u8]),
            '\x08' => out.extend(b"\\b"),
            '\x0c' => out.extend(b"\\f"),
            '\n' => out.extend(b"\\n"),
            '\r' => out.extend(b"\\r"),
            '\t' => out.extend(b"\\t"),
            _ if len == 1 || matches!(c, '\u{2028}' | '\u{2029}') => _ = write!(out, "\\u{:04x}", u32::from(c)),
            _ => utf8::push(out, c),
        }
    }
    out.extend_from_slice(text);
    out.push(b'"');
}
