//! Reads a pattern's characters, escapes and counts.

use crate::Error;

/// The unread part of a pattern. A copy marks a place, for backing up or for quoting in an error.
#[derive(Clone, Copy)]
pub(crate) struct Cursor<'a>(pub &'a [u8]);

/// The character that `bytes` starts with, unless it is empty or starts with bad UTF-8.
pub(crate) fn first_char(bytes: &[u8]) -> Option<char> {
    bytes[..bytes.len().min(4)].utf8_chunks().next()?.valid().chars().next()
}

impl<'a> Cursor<'a> {
    pub fn eat(&mut self, prefix: &str) -> bool {
        self.0.strip_prefix(prefix.as_bytes()).map(|rest| self.0 = rest).is_some()
    }

    /// Reads up to `end` and past it, or nothing if there is none.
    pub fn until(&mut self, end: &str) -> Option<&'a [u8]> {
        let (before, rest) = self.0.split_at(memchr::memmem::find(self.0, end.as_bytes())?);
        self.0 = &rest[end.len()..];
        Some(before)
    }

    pub fn next(&mut self) -> Result<Option<char>, Error> {
        if self.0.is_empty() {
            return Ok(None);
        }
        let found = first_char(self.0).ok_or_else(|| Error::syntax("invalid UTF-8", self.0))?;
        self.0 = &self.0[found.len_utf8()..];
        Ok(Some(found))
    }

    /// An error that quotes what was read since `start`.
    pub fn error(self, problem: &'static str, start: Self) -> Error {
        Error::syntax(problem, &start.0[..start.0.len() - self.0.len()])
    }

    /// Reads one character, plain or escaped. An escape may name a surrogate, which no text holds.
    pub fn code_point(&mut self) -> Result<Option<u32>, Error> {
        let start = *self;
        if !self.eat("\\") {
            return Ok(self.next()?.map(u32::from));
        }
        let Some(letter) = self.next()? else {
            return Err(Error::syntax("trailing backslash at end of expression", b""));
        };
        let code = match letter {
            // A lone digit other than 0 would be a backreference.
            '0'..='7' if letter == '0' || matches!(self.0, [b'0'..=b'7', ..]) => Some(self.octal(letter)),
            'x' => self.hexadecimal()?,
            'a' => Some(0x07),
            't' => Some(0x09),
            'n' => Some(0x0a),
            'v' => Some(0x0b),
            'f' => Some(0x0c),
            'r' => Some(0x0d),
            _ => (letter.is_ascii() && !letter.is_ascii_alphanumeric()).then_some(letter.into()),
        };
        code.map(Some).ok_or_else(|| self.error("invalid escape sequence", start))
    }

    fn octal(&mut self, first: char) -> u32 {
        let more = self.0.iter().take(2).take_while(|byte| matches!(byte, b'0'..=b'7')).count();
        let digits = self.0.split_off(..more).unwrap_or_default();
        digits.iter().fold(first as u32 - '0' as u32, |code, digit| code * 8 + u32::from(digit - b'0'))
    }

    fn hexadecimal(&mut self) -> Result<Option<u32>, Error> {
        if !self.eat("{") {
            let [high, low] = [self.next()?, self.next()?].map(|digit| digit?.to_digit(16));
            return Ok(high.zip(low).map(|(high, low)| high * 16 + low));
        }
        let mut code = None;
        while !self.eat("}") {
            code = self.next()?.and_then(|digit| Some(code.unwrap_or(0) * 16 + digit.to_digit(16)?));
            if code.is_none_or(|code| code > char::MAX.into()) {
                return Ok(None);
            }
        }
        Ok(code)
    }

    /// Reads `{n}`, `{n,}` or `{n,m}`. Anything else is left unread: there the brace is a literal.
    pub fn counts(&mut self) -> Option<(u32, Option<u32>)> {
        let mut ahead = *self;
        let min = ahead.eat("{").then(|| ahead.count())??;
        let max = if ahead.eat(",") { ahead.count() } else { Some(min) };
        ahead.eat("}").then(|| *self = ahead)?;
        Some((min, max))
    }

    fn count(&mut self) -> Option<u32> {
        let length = self.0.iter().take_while(|byte| byte.is_ascii_digit()).count();
        if length == 0 || (length > 1 && self.0[0] == b'0') {
            return None;
        }
        let digits = self.0.split_off(..length)?.iter().map(|digit| u32::from(digit - b'0'));
        Some(digits.fold(0, |count: u32, digit| count.saturating_mul(10).saturating_add(digit)))
    }
}
