//! Scans anchors, tags and directives. Each function starts at the first mark and also gives the end.

use super::input::InputView;
use super::{Problem, extent};

/// A tag's handle and suffix, or a directive's handle and prefix.
pub(super) struct Tag {
    pub handle: Vec<u8>,
    pub uri: Vec<u8>,
}

pub(super) enum Directive {
    Version { supported: bool },
    Tag(Tag),
}

pub(super) fn anchor(source: InputView, start: usize) -> Result<usize, Problem> {
    let end = source.skip_name(start + 1);
    if end > start + 1 && (source.is_gap(end) || b"?:,]}%@`".contains(&source.at(end))) {
        Ok(end)
    } else {
        Err(("did not find expected alphabetic or numeric character", end))
    }
}

pub(super) fn tag(source: InputView, start: usize) -> Result<(Tag, usize), Problem> {
    let name_end = source.skip_name(start + 1);
    let (handle, (uri, end)) = if source.at(start + 1) == b'<' {
        let (uri, end) = required_uri(source, start + 2)?;
        if source.at(end) != b'>' {
            return Err(("did not find the expected '>'", end));
        }
        (&[][..], (uri, end + 1))
    } else if source.at(name_end) == b'!' {
        (&source.bytes[start..=name_end], required_uri(source, name_end + 1)?)
    } else {
        match uri(source, start + 1)? {
            (uri, end) if uri.is_empty() => (&[][..], (b"!".to_vec(), end)),
            suffix => (&b"!"[..], suffix),
        }
    };
    Ok((Tag { handle: handle.to_vec(), uri }, gap(source, end)?))
}

pub(super) fn directive(source: InputView, start: usize) -> Result<(Directive, usize), Problem> {
    let name_end = source.skip_name(start + 1);
    let (directive, end) = match &source.bytes[start + 1..name_end] {
        b"" => return Err(("could not find expected directive name", name_end)),
        _ if !source.is_gap(name_end) => return Err(("found unexpected non-alphabetical character", name_end)),
        b"YAML" => version(source, source.skip_blanks(name_end))?,
        b"TAG" => tag_directive(source, source.skip_blanks(name_end))?,
        _ => return Err(("found unknown directive name", name_end)),
    };
    Ok((directive, extent::rest_of_line(source, end)?))
}

fn version(source: InputView, start: usize) -> Result<(Directive, usize), Problem> {
    let is_one = |from: usize| {
        let end = source.skip_while(from, |byte| byte.is_ascii_digit());
        match &source.bytes[from..end] {
            [] => Err(("did not find expected version number", from)),
            [_, _, _, ..] => Err(("found extremely long version number", from)),
            digits => Ok((matches!(digits, b"1" | b"01"), end)),
        }
    };
    let (major, dot) = is_one(start)?;
    if source.at(dot) != b'.' {
        return Err(("did not find expected digit or '.' character", dot));
    }
    let (minor, end) = is_one(dot + 1)?;
    Ok((Directive::Version { supported: major && minor }, end))
}

fn tag_directive(source: InputView, start: usize) -> Result<(Directive, usize), Problem> {
    let name_end = source.skip_name(start + 1);
    let handle_end = match (source.at(start), source.at(name_end)) {
        (b'!', b'!') => name_end + 1,
        (b'!', _) if name_end == start + 1 => name_end,
        _ => return Err(("did not find expected '!'", start)),
    };
    if !source.is_blank(handle_end) {
        return Err(("did not find expected whitespace", handle_end));
    }
    let (uri, end) = required_uri(source, source.skip_blanks(handle_end))?;
    Ok((Directive::Tag(Tag { handle: source.bytes[start..handle_end].to_vec(), uri }), gap(source, end)?))
}

fn gap(source: InputView, at: usize) -> Result<usize, Problem> {
    if source.is_gap(at) { Ok(at) } else { Err(("did not find expected whitespace or line break", at)) }
}

fn required_uri(source: InputView, start: usize) -> Result<(Vec<u8>, usize), Problem> {
    Some(uri(source, start)?).filter(|(_, end)| *end > start).ok_or(("did not find expected tag URI", start))
}

fn uri(source: InputView, mut at: usize) -> Result<(Vec<u8>, usize), Problem> {
    let mut uri = Vec::new();
    let mut trailing_octets = 0;
    loop {
        let byte = source.at(at);
        if byte == b'%' || trailing_octets > 0 {
            let digit = |at: usize| char::from(source.at(at)).to_digit(16);
            let (b'%', Some(high), Some(low)) = (byte, digit(at + 1), digit(at + 2)) else {
                return Err(("did not find URI escaped octet", at));
            };
            let octet = (high << 4 | low) as u8;
            trailing_octets = match (trailing_octets, octet.leading_ones()) {
                (0, len @ (0 | 2..=4)) => len.saturating_sub(1),
                (0, _) => return Err(("found an incorrect leading UTF-8 octet", at)),
                (left, 1) => left - 1,
                _ => return Err(("found an incorrect trailing UTF-8 octet", at)),
            };
            uri.push(octet);
            at += 3;
        } else if byte.is_ascii_alphanumeric() || b"_-;/?:@&=+$,.!~*'()[]".contains(&byte) {
            uri.push(byte);
            at += 1;
        } else {
            return Ok((uri, at));
        }
    }
}
