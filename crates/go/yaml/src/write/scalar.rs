//! Chooses how a string is quoted, and writes it with go-yaml's folding.

use std::io::Write;

use base64::Engine;
use rutter_value::limits::{self, Exceeded};
use rutter_value::strconv::parse_int;
use rutter_value::{scan, utf8};

use super::{After, Library};
use crate::{Style, resolve};

/// v2 folds a line at the first space beyond this column.
const WIDTH: usize = 80;
/// A longer key stands after a question mark.
const MAX_KEY_LEN: usize = 128;
const BINARY_TAG: &[u8] = b"!!binary";
const BINARY_WIDTH: usize = 70;

/// The text so far.
pub(super) struct Page {
    out: Vec<u8>,
    line_start: usize,
    /// The next word needs a space before it.
    needs_space: bool,
    library: Library,
}

impl Page {
    pub fn new(library: Library) -> Page {
        Page { out: Vec::with_capacity(128), line_start: 0, needs_space: false, library }
    }

    pub fn len(&self) -> usize {
        self.out.len()
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.new_line(0);
        self.out
    }

    /// Where to append a word.
    pub fn word(&mut self) -> &mut Vec<u8> {
        self.out.extend(std::mem::take(&mut self.needs_space).then_some(b' '));
        &mut self.out
    }

    pub fn indicator(&mut self, indicator: u8) {
        self.out.push(indicator);
        self.needs_space = true;
    }

    /// Ends the line unless it is empty, and indents the next.
    pub fn new_line(&mut self, indent: usize) {
        if self.out.len() > self.line_start {
            self.line_break('\n');
        }
        self.out.resize(self.out.len() + indent, b' ');
        self.needs_space = false;
    }

    fn line_break(&mut self, c: char) {
        utf8::push(&mut self.out, c);
        self.line_start = self.out.len();
    }

    /// Writes a key and its colon in a mapping at `indent`.
    pub fn key(&mut self, key: &[u8], indent: usize) -> Result<After, Exceeded> {
        limits::spend_bytes(key.len());
        if key.len() <= MAX_KEY_LEN && is_plain_word(key) {
            self.word().extend_from_slice(key);
            self.indicator(b':');
            return Ok(After::Key);
        }
        let is_short = match str::from_utf8(key) {
            Ok(key) => key.len() <= MAX_KEY_LEN && !key.contains(is_break),
            Err(_) => !binary(key).contains('\n'),
        };
        if is_short {
            self.scalar(key, indent + 2, false)?;
        } else {
            self.indicator(b'?');
            self.string(key, indent + 2)?;
            self.new_line(indent);
        }
        self.indicator(b':');
        Ok(if is_short { After::Key } else { After::Indicator })
    }

    /// Writes a string whose further lines stand at `indent`.
    pub fn string(&mut self, text: &[u8], indent: usize) -> Result<(), Exceeded> {
        if is_plain_word(text) {
            self.word().extend_from_slice(text);
            return Ok(());
        }
        self.scalar(text, indent, self.library == Library::V2)
    }

    fn scalar(&mut self, text: &[u8], indent: usize, folds: bool) -> Result<(), Exceeded> {
        self.word();
        let Ok(text) = str::from_utf8(text) else {
            let digits = binary(text);
            self.out.extend_from_slice(BINARY_TAG);
            self.out.push(b' ');
            let style = if digits.contains('\n') { Style::Literal } else { Style::Plain };
            return self.styled(&digits, style, indent, false);
        };
        self.styled(text, choose_style(text, self.library), indent, folds)
    }

    fn styled(&mut self, text: &str, style: Style, indent: usize, folds: bool) -> Result<(), Exceeded> {
        match style {
            Style::Plain if !folds || self.out.len() - self.line_start + text.len() <= WIDTH => {
                self.out.extend_from_slice(text.as_bytes());
                Ok(())
            }
            Style::Plain => self.words(text, indent, folds, false, |page, word| page.out.extend(word.as_bytes())),
            Style::SingleQuoted => self.single_quoted(text, indent, folds),
            Style::DoubleQuoted => self.double_quoted(text, indent, folds),
            Style::Literal | Style::Folded => self.literal(text, indent),
        }
    }

    /// Writes the text between spaces with `write`, and turns a space into a new line where the line is full.
    fn words(
        &mut self,
        text: &str,
        indent: usize,
        folds: bool,
        can_escape: bool,
        mut write: impl FnMut(&mut Page, &str),
    ) -> Result<(), Exceeded> {
        let (mut start, mut counted, mut column) = (0, 0, 0);
        for space in scan::positions(text.as_bytes(), b' ').filter(|_| folds) {
            let is_first_space = space > start;
            write(self, &text[start..space]);
            start = space + 1;
            if counted <= self.line_start {
                (counted, column) = (self.line_start, 0);
            }
            column += self.out[counted..].iter().filter(|byte| byte.leading_ones() != 1).count();
            counted = self.out.len();
            let is_doubled = text[start..].starts_with(' ');
            if column > WIDTH && is_first_space && start < text.len() && (can_escape || !is_doubled) {
                self.new_line(indent);
                self.out.extend(is_doubled.then_some(b'\\'));
                limits::string_fits(self.out.len())?;
            } else {
                self.out.push(b' ');
            }
        }
        write(self, &text[start..]);
        Ok(())
    }

    fn single_quoted(&mut self, text: &str, indent: usize, folds: bool) -> Result<(), Exceeded> {
        limits::string_fits(text.matches(is_break).count().saturating_mul(indent))?;
        self.out.push(b'\'');
        self.words(text, indent, folds, false, |page, word| {
            for c in word.chars() {
                if is_break(c) {
                    page.line_break(c);
                    continue;
                }
                if page.out.len() == page.line_start {
                    page.new_line(indent);
                }
                page.out.extend((c == '\'').then_some(b'\''));
                utf8::push(&mut page.out, c);
            }
        })?;
        self.out.push(b'\'');
        Ok(())
    }

    fn double_quoted(&mut self, text: &str, indent: usize, folds: bool) -> Result<(), Exceeded> {
        // go-yaml asks of each character whether the string starts with a byte-order mark.
        let escapes_all = text.starts_with('\u{feff}');
        self.out.push(b'"');
        self.words(text, indent, folds && !escapes_all, true, |page, word| {
            for c in word.chars() {
                if escapes_all || !is_printable(c) || is_break(c) || matches!(c, '"' | '\\') {
                    push_escape(&mut page.out, c);
                } else {
                    utf8::push(&mut page.out, c);
                }
            }
        })?;
        self.out.push(b'"');
        Ok(())
    }

    fn literal(&mut self, text: &str, indent: usize) -> Result<(), Exceeded> {
        self.out.push(b'|');
        self.out.extend(text.starts_with(|c| c == ' ' || is_break(c)).then_some(b'2'));
        self.out.extend(match text.strip_suffix(is_break) {
            None => Some(b'-'),
            Some(rest) => (rest.is_empty() || rest.ends_with(is_break)).then_some(b'+'),
        });
        self.line_break('\n');
        let mut rest = text;
        while !rest.is_empty() {
            let line = first_line(rest);
            rest = &rest[line.len()..];
            if !line.starts_with(is_break) {
                self.new_line(indent);
                limits::string_fits(self.out.len())?;
            }
            self.out.extend_from_slice(line.as_bytes());
            if line.ends_with(is_break) {
                self.line_start = self.out.len();
            }
        }
        Ok(())
    }
}

/// For documents that are printed anew.
impl Page {
    pub fn blank_line(&mut self) {
        self.new_line(0);
        self.line_break('\n');
    }

    pub fn comment(&mut self, comment: &str) {
        self.out.extend((!comment.is_empty()).then_some(b' ').into_iter().chain(comment.bytes()));
    }

    /// Writes a scalar in the style that it was read in, if go-yaml v3 allows that here.
    pub fn restyled(&mut self, text: &str, read_as: Style, indent: usize, in_flow: bool, comment: &str) {
        let has_lines = text.contains('\n');
        let style = match read_as {
            Style::DoubleQuoted => read_as,
            Style::Plain | Style::SingleQuoted if text.contains(|c| !is_printable(c)) => Style::DoubleQuoted,
            Style::Plain if !has_lines && (text.is_empty() || in_flow && text.contains([':', '?'])) => {
                Style::SingleQuoted
            }
            Style::Plain if !has_lines => read_as,
            Style::SingleQuoted if text.contains(" \n") || text.contains("\n ") => Style::DoubleQuoted,
            Style::SingleQuoted => read_as,
            _ if in_flow || text.is_empty() => Style::DoubleQuoted,
            _ => choose_style(&format!("{text}\n"), Library::V3),
        };
        let is_folded = style == Style::Literal && read_as == Style::Folded;
        // Reading folds a single line break away, so it is doubled. go-yaml looks at the first line to see if it must.
        let doubles =
            style == Style::SingleQuoted || is_folded && !text.trim_start_matches('\n').starts_with([' ', '\t']);
        let is_doubled = |line: &str| doubles && line.ends_with('\n') && !line.starts_with(['\n', ' ', '\t']);
        let mut lines: String =
            text.split_inclusive('\n').flat_map(|line| [line, if is_doubled(line) { "\n" } else { "" }]).collect();
        let ends_doubled = is_folded && text.split_inclusive('\n').next_back().is_some_and(is_doubled);
        lines.truncate(lines.len() - usize::from(ends_doubled));
        let start = self.word().len();
        // The text was read whole, so it is of a size that can be written.
        let _ = self.styled(&lines, style, indent, false);
        if style != Style::Literal {
            return self.comment(comment);
        }
        if is_folded {
            self.out[start] = b'>';
        }
        if ends_doubled {
            self.line_break('\n');
        }
        if let Some(header) = memchr::memchr(b'\n', &self.out[start..]).filter(|_| !comment.is_empty()) {
            self.out.splice(start + header..start + header, format!(" {comment}").into_bytes());
            self.line_start += 1 + comment.len();
        }
    }
}

/// With its line break, in a string that holds no carriage return.
fn first_line(text: &str) -> &str {
    let mut end = 0;
    loop {
        // The breaks beyond ASCII start with one of these two bytes.
        end += scan::until(&text.as_bytes()[end..], [b'\n', 0xc2, 0xe2]);
        let Some(c) = text[end..].chars().next() else { return text };
        end += c.len_utf8();
        if is_break(c) {
            return &text[..end];
        }
    }
}

/// Most keys and values are such a word, which has nothing to quote and no place to fold.
fn is_plain_word(text: &[u8]) -> bool {
    text.first().is_some_and(u8::is_ascii_alphabetic)
        && text.iter().all(|byte| matches!(byte, b'a'..=b'z' | b'A'..=b'Z' | b'-'..=b'9' | b'_'))
        && resolve::plain(text).is_none()
}

fn choose_style(text: &str, library: Library) -> Style {
    let bytes = text.as_bytes();
    let is_simple = bytes.iter().fold(true, |all, byte| all & matches!(byte, b' '..=b'~'));
    if !is_simple {
        if bytes.iter().fold(true, |all, byte| all & matches!(byte, b' '..=b'~' | b'\n')) {
            let pairs = bytes.iter().zip(&bytes[1..]);
            let has_trailing_space = pairs.fold(text.ends_with(' '), |any, (&a, &b)| any | (a == b' ') & (b == b'\n'));
            return if has_trailing_space { Style::DoubleQuoted } else { Style::Literal };
        }
        let is_literal = bytes.contains(&b'\n');
        let allows_tabs = is_literal && library == Library::V3;
        let mut previous = '\0';
        let needs_escapes = text.chars().any(|c| {
            let before = std::mem::replace(&mut previous, c);
            !(is_printable(c) || c == '\t' && allows_tabs)
                || before == ' ' && is_break(c)
                || !is_literal && c == ' ' && is_break(before)
        });
        if needs_escapes || is_literal && text.ends_with(' ') {
            return Style::DoubleQuoted;
        } else if is_literal {
            return Style::Literal;
        } else if text.contains(is_break) {
            return Style::SingleQuoted;
        }
    }
    if reads_as_other_type(bytes, library) {
        Style::DoubleQuoted
    } else if reads_as_syntax(bytes) {
        Style::SingleQuoted
    } else {
        Style::Plain
    }
}

fn reads_as_other_type(text: &[u8], library: Library) -> bool {
    let is_signed_octal = || {
        let bare: Vec<u8> = text.iter().copied().filter(|&byte| byte != b'_').collect();
        bare.strip_prefix(b"0o").is_some_and(|digits| parse_int(digits, 8).is_ok())
    };
    resolve::plain(text).is_some()
        || matches!(text, [b'0'..=b'9' | b'+' | b'-', ..])
            && (resolve::is_timestamp(text) || is_base_60(text) || library == Library::V3 && is_signed_octal())
}

/// YAML 1.1's `1:30:00.5`, which go-yaml does not read, but quotes for those that do.
fn is_base_60(text: &[u8]) -> bool {
    let is_digits = |part: &[u8]| part.iter().all(|byte| matches!(byte, b'0'..=b'9' | b'_'));
    let unsigned = if let [b'+' | b'-', rest @ ..] = text { rest } else { text };
    let mut halves = unsigned.splitn(2, |&byte| byte == b'.');
    let whole = halves.next().unwrap_or_default();
    let mut places = whole.split(|&byte| byte == b':');
    whole.contains(&b':')
        && whole[0].is_ascii_digit()
        && places.next().is_some_and(is_digits)
        && places.all(|place| matches!(place, [b'0'..=b'9'] | [b'0'..=b'5', b'0'..=b'9']))
        && halves.all(is_digits)
}

fn reads_as_syntax(text: &[u8]) -> bool {
    matches!(text, [b'-' | b'?'] | [b'-' | b'?', b' ', ..] | [.., b' ' | b':'])
        || text.first().is_some_and(|first| b" #,[]{}&*!|>'\"%@`".contains(first))
        || text.starts_with(b"---")
        || text.starts_with(b"...")
        || text.windows(2).any(|pair| matches!(pair, b": " | b" #"))
}

/// go-yaml leaves out the characters beyond U+FFFF, so it escapes emoji.
fn is_printable(c: char) -> bool {
    matches!(c, '\n' | ' '..='~' | '\u{a0}'..='\u{fffd}') && c != '\u{feff}'
}

fn is_break(c: char) -> bool {
    matches!(c, '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

fn push_escape(out: &mut Vec<u8>, c: char) {
    let named = resolve::ESCAPES.iter().find(|(_, escaped)| *escaped == c).map(|(letter, _)| *letter);
    match (named, u32::from(c)) {
        (Some(letter), _) => out.extend([b'\\', letter]),
        (_, code @ (0x22 | 0x5c)) => out.extend([b'\\', code as u8]),
        (_, code @ ..=0xff) => _ = write!(out, "\\x{code:02X}"),
        (_, code @ ..=0xffff) => _ = write!(out, "\\u{code:04X}"),
        (_, code) => _ = write!(out, "\\U{code:08X}"),
    }
}

/// Base64, in lines if it fills one.
fn binary(bytes: &[u8]) -> String {
    let digits = base64::engine::general_purpose::STANDARD.encode(bytes);
    if digits.len() < BINARY_WIDTH {
        return digits;
    }
    digits
        .as_bytes()
        .chunks(BINARY_WIDTH)
        .flat_map(|line| line.iter().chain(b"\n"))
        .map(|&byte| char::from(byte))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plain_word_is_one_that_both_libraries_leave_plain() {
        let texts =
            (0..128u32.pow(2)).map(|n| String::from_iter([n / 128, n % 128].map(|byte| char::from(byte as u8))));
        let texts = texts.flat_map(|pair| [format!("{pair}s"), format!("nu{pair}"), pair]);
        let words: Vec<_> = texts.filter(|text| is_plain_word(text.as_bytes())).collect();
        assert!(words.contains(&"k8s".to_owned()));
        for word in words {
            assert!([Library::V2, Library::V3].iter().all(|&by| choose_style(&word, by) == Style::Plain), "{word}");
        }
    }
}
