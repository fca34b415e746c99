//! Which bytes go-yaml takes for characters.

/// go-yaml decodes this many bytes at a time, so it meets a bad one some way ahead of what it parses.
const BLOCK: usize = 512;
const STRIDE: usize = 64;

/// A character and its length in bytes.
type Decoded = Result<(char, usize), DecodeError>;

#[derive(Clone, Copy)]
enum DecodeError {
    Incomplete(&'static str),
    Invalid(&'static str),
}

/// The first thing in the input that is no allowed character.
pub(crate) struct Refusal {
    pub problem: &'static str,
    pub offset: usize,
}

/// `None` if UTF-8 input is invalid; otherwise whether all its line breaks are line feeds.
pub(super) fn survey(bytes: &[u8]) -> Option<bool> {
    let is_unusual = |byte: u8| (byte.wrapping_sub(b' ') > b'~' - b' ') & (byte != b'\n') & (byte != b'\t');
    let mut at = 0;
    let mut only_line_feeds = true;
    while at < bytes.len() {
        if let Some(stride) = bytes[at..].first_chunk::<STRIDE>()
            && stride.iter().fold(0, |found, &byte| found | u8::from(is_unusual(byte))) == 0
        {
            at += STRIDE;
            continue;
        }
        let stop = bytes.len().min(at + STRIDE);
        while at < stop {
            if is_unusual(bytes[at]) {
                let (c, len) = utf8(&bytes[at..]).and_then(allowed).ok()?;
                only_line_feeds &= !matches!(c, '\r' | '\u{85}' | '\u{2028}' | '\u{2029}');
                at += len;
            } else {
                at += 1;
            }
        }
    }
    Some(only_line_feeds)
}

/// As UTF-8, the blocks that come before the first invalid character.
pub(super) fn transcode(bytes: &[u8]) -> (Vec<u8>, Option<Refusal>) {
    let (mut at, decode): (usize, fn(&[u8]) -> Decoded) = match bytes {
        [0xff, 0xfe, ..] => (2, |bytes| utf16(bytes, u16::from_le_bytes)),
        [0xfe, 0xff, ..] => (2, |bytes| utf16(bytes, u16::from_be_bytes)),
        _ => (0, utf8),
    };
    let mut out = Vec::with_capacity(bytes.len());
    let mut block_end = bytes.len().min(BLOCK);
    let mut valid_len = 0;
    while at < bytes.len() {
        match decode(&bytes[at..block_end]).and_then(allowed) {
            Ok((c, len)) => {
                rutter_value::utf8::push(&mut out, c);
                at += len;
            }
            Err(DecodeError::Incomplete(_)) if block_end < bytes.len() => {
                block_end = bytes.len().min(at + BLOCK);
                valid_len = out.len();
            }
            Err(error @ (DecodeError::Incomplete(problem) | DecodeError::Invalid(problem))) => {
                let offset = out.len();
                out.truncate(if matches!(error, DecodeError::Invalid(_)) { valid_len } else { offset });
                return (out, Some(Refusal { problem, offset }));
            }
        }
    }
    (out, None)
}

fn allowed((c, len): (char, usize)) -> Decoded {
    match c {
        '\t' | '\n' | '\r' | ' '..='~' | '\u{85}' | '\u{a0}'..='\u{fffd}' | '\u{10000}'.. => Ok((c, len)),
        _ => Err(DecodeError::Invalid("control characters are not allowed")),
    }
}

fn utf8(bytes: &[u8]) -> Decoded {
    const INCOMPLETE: DecodeError = DecodeError::Incomplete("incomplete UTF-8 octet sequence");
    let lead = *bytes.first().ok_or(INCOMPLETE)?;
    let (len, least) = match lead.leading_ones() {
        0 => return Ok((char::from(lead), 1)),
        2 => (2, 0x80),
        3 => (3, 0x800),
        4 => (4, 0x10000),
        _ => return Err(DecodeError::Invalid("invalid leading UTF-8 octet")),
    };
    let trailing = bytes.get(1..len).ok_or(INCOMPLETE)?;
    if trailing.iter().any(|byte| byte.leading_ones() != 1) {
        return Err(DecodeError::Invalid("invalid trailing UTF-8 octet"));
    }
    let code = trailing.iter().fold(u32::from(lead & (0x7f >> len)), |code, byte| code << 6 | u32::from(byte & 0x3f));
    if code < least {
        return Err(DecodeError::Invalid("invalid length of a UTF-8 sequence"));
    }
    char::from_u32(code).map(|c| (c, len)).ok_or(DecodeError::Invalid("invalid Unicode character"))
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Decoded {
    let mut units = bytes.as_chunks().0.iter().map(|pair| unit(*pair));
    let first = units.next().ok_or(DecodeError::Incomplete("incomplete UTF-16 character"))?;
    let second = match first {
        0xdc00..=0xdfff => return Err(DecodeError::Invalid("unexpected low surrogate area")),
        0xd800..=0xdbff => units.next().ok_or(DecodeError::Incomplete("incomplete UTF-16 surrogate pair"))?,
        _ => 0,
    };
    let decoded = char::decode_utf16([first, second]).next().and_then(Result::ok);
    decoded.map(|c| (c, 2 * c.len_utf16())).ok_or(DecodeError::Invalid("expected low surrogate area"))
}
