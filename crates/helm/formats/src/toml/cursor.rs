use rutter_value::limits::Exceeded;
use rutter_value::strconv::quote;
use rutter_value::utf8;

use crate::TomlEdition;

/// What the end of the input reads as; the character itself is refused.
pub(super) const END: char = '\0';

pub(super) enum ReadError {
    Syntax { line: usize, message: String },
    Limit(Exceeded),
}

impl From<Exceeded> for ReadError {
    fn from(limit: Exceeded) -> ReadError {
        ReadError::Limit(limit)
    }
}

pub(super) struct Cursor<'a> {
    bytes: &'a [u8],
    pub at: usize,
    pub line: usize,
    pub edition: TomlEdition,
    /// The last character taken was [`END`].
    is_past_end: bool,
}

impl<'a> Cursor<'a> {
    pub fn new(bytes: &'a [u8], edition: TomlEdition) -> Cursor<'a> {
        Cursor { bytes, at: 0, line: 1, edition, is_past_end: false }
    }

    pub fn peek(&self) -> Result<char, ReadError> {
        let rest = &self.bytes[self.at..];
        match utf8::decode(rest) {
            (_, 0) => Ok(END),
            (char::REPLACEMENT_CHARACTER, 1) => self.fail(format!("invalid UTF-8 byte: {:#04x}", rest[0])),
            (c, _) if !c.is_ascii_control() || matches!(c, '\t' | '\n') || rest.starts_with(b"\r\n") => Ok(c),
            _ => self.fail(format!("TOML files cannot contain control characters: '{:#04x}'", rest[0])),
        }
    }

    pub fn take(&mut self) -> Result<char, ReadError> {
        let c = self.peek()?;
        self.is_past_end = c == END;
        self.at += if c == END { 0 } else { c.len_utf8() };
        self.line += usize::from(c == '\n');
        Ok(c)
    }

    pub fn take_if(&mut self, wanted: impl Fn(char) -> bool) -> Result<bool, ReadError> {
        let c = self.peek()?;
        if c != END && wanted(c) { self.take().map(|_| true) } else { Ok(false) }
    }

    pub fn accept(&mut self, wanted: char) -> Result<bool, ReadError> {
        self.take_if(|c| c == wanted)
    }

    pub fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> Result<&'a str, ReadError> {
        let start = self.at;
        while self.take_if(&wanted)? {}
        Ok(self.since(start))
    }

    pub fn since(&self, start: usize) -> &'a str {
        str::from_utf8(&self.bytes[start..self.at]).unwrap_or_default()
    }

    pub fn starts_with(&self, prefix: &str) -> bool {
        self.bytes[self.at..].starts_with(prefix.as_bytes())
    }

    pub fn skip_blanks(&mut self) -> Result<(), ReadError> {
        self.take_while(|c| matches!(c, ' ' | '\t')).map(drop)
    }

    /// Passes blanks, line breaks and comments.
    pub fn skip_gaps(&mut self) -> Result<(), ReadError> {
        loop {
            self.take_while(|c| matches!(c, ' ' | '\t' | '\r' | '\n'))?;
            if !self.accept('#')? {
                return Ok(());
            }
            self.take_while(|c| c != '\n')?;
        }
    }

    /// The end of the input is blamed on the last line that has text.
    pub fn fail<T>(&self, message: impl Into<String>) -> Result<T, ReadError> {
        if self.is_past_end && (self.bytes.ends_with(b"\n") || self.edition == TomlEdition::V1_0WithLineZero) {
            return self.fail_on_line_before(message);
        }
        self.fail_on_this_line(message)
    }

    pub fn fail_on_this_line<T>(&self, message: impl Into<String>) -> Result<T, ReadError> {
        Err(ReadError::Syntax { line: self.line, message: message.into() })
    }

    /// For an error at a line break that has already been read, and so counted.
    pub fn fail_on_line_before<T>(&self, message: impl Into<String>) -> Result<T, ReadError> {
        Err(ReadError::Syntax { line: self.line - 1, message: message.into() })
    }
}

/// Go's `%q` of a character.
pub(super) fn quote_char(c: char) -> String {
    match c {
        '\'' => r"'\''".into(),
        '"' => "'\"'".into(),
        _ => format!("'{}'", quote(c.to_string()).trim_matches('"')),
    }
}
