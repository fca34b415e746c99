use std::io::Write;

use crate::utf8;

const NAMED_ESCAPES: [(u8, u8); 8] =
    [(7, b'a'), (8, b'b'), (12, b'f'), (b'\n', b'n'), (b'\r', b'r'), (b'\t', b't'), (11, b'v'), (b'\\', b'\\')];

/// The bytes that stand for themselves between quotes of either kind.
const IS_PLAIN: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], b' ');
    while byte <= b'~' {
        table[byte as usize] = !matches!(byte, b'"' | b'\'' | b'\\');
        byte += 1;
    }
    table
};

/// Go's `%q`.
pub fn quote(text: impl AsRef<[u8]>) -> String {
    let mut out = Vec::new();
    push_quoted(&mut out, text.as_ref());
    String::from_utf8_lossy(&out).into_owned()
}

/// Appends what [`quote`] gives.
pub fn push_quoted(out: &mut Vec<u8>, text: &[u8]) {
    push_quoted_with(out, text, b'"', false);
}

pub(crate) fn push_quoted_with(out: &mut Vec<u8>, mut text: &[u8], mark: u8, ascii_only: bool) {
    out.reserve(text.len() + 8);
    out.push(mark);
    while let Some(special) = text.iter().position(|&byte| !IS_PLAIN[usize::from(byte)]) {
        out.extend_from_slice(&text[..special]);
        let (byte, (c, len)) = (text[special], utf8::decode(&text[special..]));
        text = &text[special + len..];
        if byte == mark {
            out.extend([b'\\', mark]);
        } else if matches!(byte, b'"' | b'\'') {
            out.push(byte);
        } else if let Some((_, letter)) = NAMED_ESCAPES.iter().find(|(raw, _)| *raw == byte) {
            out.extend([b'\\', *letter]);
        } else if len == 1 {
            let _ = write!(out, "\\x{byte:02x}");
        } else if !ascii_only && utf8::is_print(c) {
            utf8::push(out, c);
        } else if len < 4 {
            let _ = write!(out, "\\u{:04x}", u32::from(c));
        } else {
            let _ = write!(out, "\\U{:08x}", u32::from(c));
        }
    }
    out.extend_from_slice(text);
    out.push(mark);
}

pub(crate) fn can_backquote(text: &[u8]) -> bool {
    str::from_utf8(text)
        .is_ok_and(|text| !text.contains(|c| matches!(c, '\0'..='\x08' | '\n'..='\x1f' | '`' | '\x7f' | '\u{feff}')))
}

/// The value of a Go string literal, in double quotes or back quotes.
pub fn unquote(literal: &[u8]) -> Option<Vec<u8>> {
    match literal {
        [b'`', raw @ .., b'`'] if !raw.contains(&b'`') => Some(raw.iter().copied().filter(|&b| b != b'\r').collect()),
        [b'"', body @ .., b'"'] if !body.contains(&b'\n') => {
            let mut out = Vec::with_capacity(body.len());
            let mut rest = body;
            while !rest.is_empty() {
                let is_byte = matches!(rest, [b'\\', b'x' | b'0'..=b'7', ..]);
                let (c, len) = unquote_char(rest, b'"')?;
                if is_byte {
                    out.push(c as u8)
                } else {
                    utf8::push(&mut out, c)
                }
                rest = &rest[len..];
            }
            Some(out)
        }
        _ => None,
    }
}

/// The first character or escape in the body of a literal quoted by `mark`, and its length.
pub fn unquote_char(text: &[u8], mark: u8) -> Option<(char, usize)> {
    let numeric = |from: usize, to: usize, radix: u32, most: u32| {
        let code =
            text.get(from..to)?.iter().try_fold(0, |code, &b| Some(code * radix + char::from(b).to_digit(radix)?))?;
        Some((char::from_u32(code).filter(|_| code <= most)?, to))
    };
    match text {
        [] | [b'\\'] => None,
        [b'\\', b'x', ..] => numeric(2, 4, 16, 0xff),
        [b'\\', b'u', ..] => numeric(2, 6, 16, u32::MAX),
        [b'\\', b'U', ..] => numeric(2, 10, 16, u32::MAX),
        [b'\\', b'0'..=b'7', ..] => numeric(1, 4, 8, 0xff),
        [b'\\', escaped, ..] if *escaped == mark => Some((char::from(mark), 2)),
        [b'\\', escaped, ..] => {
            NAMED_ESCAPES.iter().find(|(_, letter)| letter == escaped).map(|(raw, _)| (char::from(*raw), 2))
        }
        [first, ..] => (*first != mark).then(|| utf8::decode(text)),
    }
}
