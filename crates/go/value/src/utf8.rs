//! Characters as Go sees them: each byte that is not UTF-8 is one U+FFFD.

use unicode_general_category::{GeneralCategory as Category, get_general_category};

/// The first character and its length in bytes; a length of 0 at the end.
#[inline]
pub fn decode(bytes: &[u8]) -> (char, usize) {
    match bytes.first() {
        None => (char::REPLACEMENT_CHARACTER, 0),
        Some(byte) if byte.is_ascii() => (char::from(*byte), 1),
        Some(_) => {
            let first = bytes[..bytes.len().min(4)].utf8_chunks().next().and_then(|chunk| chunk.valid().chars().next());
            first.map_or((char::REPLACEMENT_CHARACTER, 1), |c| (c, c.len_utf8()))
        }
    }
}

/// Each character with the bytes that it stands for.
pub fn chars(mut bytes: &[u8]) -> impl Iterator<Item = (char, &[u8])> {
    std::iter::from_fn(move || {
        let (c, len) = decode(bytes);
        let (head, rest) = bytes.split_at(len);
        bytes = rest;
        (len > 0).then_some((c, head))
    })
}

pub fn push(out: &mut Vec<u8>, c: char) {
    out.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes());
}

/// Go's `strings.TrimSpace`.
pub fn trim_space(bytes: &[u8]) -> &[u8] {
    trim_space_end(trim_space_start(bytes))
}

pub fn trim_space_start(mut bytes: &[u8]) -> &[u8] {
    while let (c, len @ 1..) = decode(bytes)
        && c.is_whitespace()
    {
        bytes = &bytes[len..];
    }
    bytes
}

pub fn trim_space_end(mut bytes: &[u8]) -> &[u8] {
    while let Some(start) = (bytes.len().saturating_sub(4)..bytes.len()).rfind(|&at| bytes[at] & 0xc0 != 0x80)
        && let (c, len) = decode(&bytes[start..])
        && c.is_whitespace()
        && start + len == bytes.len()
    {
        bytes = &bytes[..start];
    }
    bytes
}

/// Go's `unicode.IsLetter`.
pub fn is_letter(c: char) -> bool {
    use Category::{LowercaseLetter, ModifierLetter, OtherLetter, TitlecaseLetter, UppercaseLetter};
    c.is_ascii_alphabetic()
        || !c.is_ascii()
            && matches!(
                get_general_category(c),
                UppercaseLetter | LowercaseLetter | TitlecaseLetter | ModifierLetter | OtherLetter
            )
}

/// Go's `unicode.IsDigit`.
pub fn is_digit(c: char) -> bool {
    c.is_ascii_digit() || !c.is_ascii() && get_general_category(c) == Category::DecimalNumber
}

/// Go's `unicode.IsPrint`.
pub fn is_print(c: char) -> bool {
    use Category::{Control, Format, LineSeparator, ParagraphSeparator, PrivateUse, SpaceSeparator, Unassigned};
    if c.is_ascii() {
        return (' '..='~').contains(&c);
    }
    !matches!(
        get_general_category(c),
        Control | Format | PrivateUse | Unassigned | SpaceSeparator | LineSeparator | ParagraphSeparator
    )
}
