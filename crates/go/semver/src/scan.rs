//! The shape that versions and the operands of ranges share: `v1.2.3-pre+meta`, all but the first number optional.

/// The pieces of a version as written. An absent piece is empty.
#[derive(Default)]
pub(crate) struct Pieces<'a> {
    pub segments: [&'a str; 3],
    pub prerelease: &'a str,
    pub metadata: &'a str,
}

pub(crate) fn is_identifier_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'-'
}

/// Reads the longest version at the start of `text`, and returns it with what follows.
pub(crate) fn pieces(text: &str, is_segment_byte: fn(u8) -> bool) -> Option<(Pieces<'_>, &str)> {
    let mut pieces = Pieces::default();
    let (major, mut rest) = run(text.strip_prefix('v').unwrap_or(text), is_segment_byte)?;
    pieces.segments[0] = major;
    for segment in &mut pieces.segments[1..] {
        if let Some(found) = rest.strip_prefix('.').and_then(|after| run(after, is_segment_byte)) {
            (*segment, rest) = found;
        }
    }
    for (mark, piece) in [('-', &mut pieces.prerelease), ('+', &mut pieces.metadata)] {
        if let Some(found) = rest.strip_prefix(mark).and_then(identifiers) {
            (*piece, rest) = found;
        }
    }
    Some((pieces, rest))
}

fn run(text: &str, accepts: fn(u8) -> bool) -> Option<(&str, &str)> {
    let length = text.bytes().take_while(|&byte| accepts(byte)).count();
    (length > 0).then(|| text.split_at(length))
}

fn identifiers(text: &str) -> Option<(&str, &str)> {
    let (_, mut rest) = run(text, is_identifier_byte)?;
    while let Some((_, after)) = rest.strip_prefix('.').and_then(|after| run(after, is_identifier_byte)) {
        rest = after;
    }
    Some(text.split_at(text.len() - rest.len()))
}
