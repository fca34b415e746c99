//! The values of scalars that have escapes or line breaks. `extent` has checked them.

use rutter_value::{scan, utf8};

use super::Style;
use super::input::InputView;

pub(super) fn unfold(written: &[u8], style: Style, indent: usize) -> Vec<u8> {
    let quoted = || &written[1..written.len() - 1];
    match style {
        Style::Plain => flow(source(written), b'\n'),
        Style::SingleQuoted => flow(source(quoted()), b'\''),
        Style::DoubleQuoted => flow(source(quoted()), b'\\'),
        Style::Literal | Style::Folded => block(source(written), style == Style::Folded, indent),
    }
}

fn source(bytes: &[u8]) -> InputView<'_> {
    InputView { bytes, only_line_feeds: scan::until(bytes, [b'\r', 0xc2, 0xe2]) == bytes.len() }
}

/// The character that the escape at the start of `bytes` stands for, and the escape's length.
pub(super) fn escape(bytes: &[u8]) -> Result<(char, usize), &'static str> {
    let numbered = |len: usize| {
        let digit = |at: usize| bytes.get(2 + at).and_then(|&byte| char::from(byte).to_digit(16));
        let code = (0..len).try_fold(0, |code, at| Some(code << 4 | digit(at)?));
        let code = code.ok_or("did not find expected hexdecimal number")?;
        Ok((char::from_u32(code).ok_or("found invalid Unicode character escape code")?, 2 + len))
    };
    let named = match bytes.get(1) {
        Some(b'x') => return numbered(2),
        Some(b'u') => return numbered(4),
        Some(b'U') => return numbered(8),
        Some(&itself @ (b' ' | b'\t' | b'"' | b'\'' | b'\\')) => Some(char::from(itself)),
        name => crate::resolve::ESCAPES.iter().find(|(letter, _)| Some(letter) == name).map(|(_, c)| *c),
    };
    named.map(|c| (c, 2)).ok_or("found unknown escape character")
}

/// The line break here as it is kept: only the line and paragraph separators stay themselves.
fn kept_break(source: InputView<'_>, at: usize) -> &[u8] {
    match source.break_len(at) {
        0 => b"",
        3 => &source.bytes[at..at + 3],
        _ => b"\n",
    }
}

fn flow(source: InputView, escape_mark: u8) -> Vec<u8> {
    let mut out = Vec::with_capacity(source.bytes.len());
    let mut at = 0;
    loop {
        let stop = source.find_either(at, escape_mark, escape_mark);
        let run = &source.bytes[at..stop];
        out.extend_from_slice(if source.break_len(stop) > 0 { run.trim_ascii_end() } else { run });
        at = match source.at(stop) {
            0 => return out,
            b'\'' => {
                out.push(b'\'');
                stop + 2
            }
            b'\\' => match escape(&source.bytes[stop..]) {
                Ok((c, len)) => {
                    utf8::push(&mut out, c);
                    stop + len
                }
                Err(_escaped_line_break) => empty_lines(source, stop + 1, &mut out),
            },
            _ => {
                let before = out.len();
                if source.break_len(stop) == 3 {
                    out.extend_from_slice(kept_break(source, stop));
                }
                let next = empty_lines(source, stop, &mut out);
                out.extend((out.len() == before).then_some(b' '));
                next
            }
        };
    }
}

/// Passes the line break at `at`, and keeps those of the empty lines after it.
fn empty_lines(source: InputView, mut at: usize, out: &mut Vec<u8>) -> usize {
    loop {
        at = source.skip_blanks(source.skip_spaces(at + source.break_len(at)));
        match kept_break(source, at) {
            b"" => return at,
            kept => out.extend_from_slice(kept),
        }
    }
}

fn block(source: InputView, folds: bool, indent: usize) -> Vec<u8> {
    let indicators = &source.bytes[..source.skip_while(1, |byte| matches!(byte, b'+' | b'-' | b'1'..=b'9'))];
    let mut out = Vec::with_capacity(source.bytes.len());
    // Where the last line of text ends in `out`, without and with its break.
    let mut text_end = 0;
    let mut line_end = 0;
    let mut may_fold = false;
    let mut end = source.line_end(0);
    while let len @ 1.. = source.break_len(end) {
        let start = source.skip_spaces(end + len).min(end + len + indent);
        end = source.line_end(start);
        let kept = kept_break(source, end);
        if start < end {
            let is_flush = folds && !source.is_blank(start);
            if may_fold && is_flush {
                out.remove(text_end);
                out.extend((out.len() == text_end).then_some(b' '));
            }
            may_fold = is_flush && kept == b"\n";
            out.extend_from_slice(&source.bytes[start..end]);
            text_end = out.len();
            line_end = out.len() + kept.len();
        }
        out.extend_from_slice(kept);
    }
    if !indicators.contains(&b'+') {
        out.truncate(if indicators.contains(&b'-') { text_end } else { line_end });
    }
    out
}
