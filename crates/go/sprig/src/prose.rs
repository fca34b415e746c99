//! Abbreviating and wrapping, as Masterminds/goutils does it: byte by byte.

use rutter_template::{Functions, Int};
use rutter_value::{Text, limits, utf8};

use crate::error::Result;
use crate::strings::append;

const ELLIPSIS: &[u8] = b"...";

pub(crate) fn register(functions: &mut Functions) {
    functions
        .add("abbrev", |width: Int, text: Text| abbreviate(0, width, text))
        .add("abbrevboth", abbreviate)
        .add("initials", initials)
        .add("nospace", without_spaces)
        .add("wrap", |width: Int, text: Text| wrap(width, b"\n", false, &text))
        .add("wrapWith", |width: Int, end: Text, text: Text| {
            wrap(width, if end.is_empty() { b"\n" } else { &end }, true, &text)
        });
}

/// Shortens to `width` bytes that include the one at `offset`.
fn abbreviate(offset: Int, width: Int, text: Text) -> Text {
    if width < if offset > 0 { 7 } else { 4 } || text.len() <= width as usize {
        return text;
    }
    let kept = width as usize - ELLIPSIS.len();
    let offset = (offset.max(0) as usize).min(text.len() - kept);
    let pieces: [&[u8]; 3] = match offset {
        ..=4 => [b"", &text[..kept], ELLIPSIS],
        _ if offset + kept < text.len() => [ELLIPSIS, &text[offset..offset + kept - ELLIPSIS.len()], ELLIPSIS],
        _ => [ELLIPSIS, &text[offset..], b""],
    };
    pieces.concat().into()
}

/// goutils takes each byte for a Latin-1 character, which garbles other text.
fn is_space(byte: &u8) -> bool {
    char::from(*byte).is_whitespace()
}

fn from_latin1<'a>(bytes: impl Iterator<Item = &'a u8>) -> Result<Text> {
    let mut out = Vec::new();
    bytes.for_each(|&byte| utf8::push(&mut out, byte.into()));
    limits::string_fits(out.len())?;
    Ok(out.into())
}

fn initials(text: Text) -> Result<Text> {
    limits::charge(text.len() / 4)?;
    from_latin1(text.split(is_space).filter_map(<[u8]>::first))
}

fn without_spaces(text: Text) -> Result<Text> {
    limits::charge(text.len() / 4)?;
    if text.iter().any(is_space) { from_latin1(text.iter().filter(|byte| !is_space(byte))) } else { Ok(text) }
}

/// Breaks at spaces only: line ends in the text count as any other byte.
fn wrap(width: Int, line_end: &[u8], break_words: bool, mut text: &[u8]) -> Result<Text> {
    limits::charge(text.len() / 2)?;
    let width = width.max(1) as usize;
    let mut out = Vec::with_capacity(text.len());
    while text.len() > width {
        if text[0] == b' ' {
            text = &text[1..];
            continue;
        }
        let (end, next) = match memchr::memrchr(b' ', &text[..=width]) {
            Some(space) => (space, space + 1),
            None if break_words => (width, width),
            None => match memchr::memchr(b' ', text) {
                Some(space) => (space, space + 1),
                None => break,
            },
        };
        append(&mut out, &text[..end])?;
        append(&mut out, line_end)?;
        text = &text[next..];
    }
    append(&mut out, text)?;
    Ok(out.into())
}
