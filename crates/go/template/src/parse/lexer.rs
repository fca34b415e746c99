//! The tokens inside an action.

use rutter_value::strconv::quote;
use rutter_value::{Value, fmt, utf8};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Assign,
    Declare,
    Pipe,
    Comma,
    /// Any other printable ASCII character.
    Symbol,
    LeftParen,
    RightParen,
    Close,
    Dot,
    Field,
    Variable,
    Identifier,
    Bool,
    Number,
    Complex,
    Character,
    /// A literal with nothing to decode.
    PlainString,
    String,
    Nil,
    Block,
    Break,
    Continue,
    Define,
    Else,
    End,
    If,
    Range,
    Template,
    With,
    /// A lexical error, whose message the lexer holds.
    Error,
}

#[derive(Clone, Copy)]
pub(super) struct Token {
    pub kind: Kind,
    pub start: u32,
    pub end: u32,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Cursor {
    pub at: usize,
    pub open_parens: u32,
}

pub(super) struct Lexer<'a> {
    pub source: &'a [u8],
    pub cursor: Cursor,
    /// The start of the furthest token read, whose line Go gives in errors.
    pub furthest: usize,
    pub error: String,
}

#[inline]
pub(super) fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | b'\n')
}

const IS_WORD_BYTE: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0u8);
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
        byte += 1;
    }
    table
};

/// The end of the letters, digits and underscores that start at `at`.
#[inline(always)]
pub(crate) fn word_end(source: &[u8], mut at: usize) -> usize {
    while at < source.len() && IS_WORD_BYTE[usize::from(source[at])] {
        at += 1;
    }
    if source.get(at).is_some_and(|byte| !byte.is_ascii()) { unicode_word_end(source, at) } else { at }
}

#[cold]
fn unicode_word_end(source: &[u8], at: usize) -> usize {
    let word = utf8::chars(&source[at..]).take_while(|&(c, _)| c == '_' || utf8::is_letter(c) || utf8::is_digit(c));
    at + word.map(|(_, bytes)| bytes.len()).sum::<usize>()
}

#[inline]
fn ends_word(rest: &[u8]) -> bool {
    matches!(rest, [] | [b' ' | b'\t' | b'\r' | b'\n' | b'.' | b',' | b'|' | b':' | b')' | b'(', ..] | [b'}', b'}', ..])
}

impl<'a> Lexer<'a> {
    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        &self.source[self.cursor.at..]
    }

    #[inline]
    pub fn text(&self, token: Token) -> &'a [u8] {
        &self.source[token.start as usize..token.end as usize]
    }

    /// Passes `}}`, or ` -}}` and the space that follows it.
    #[inline]
    pub fn close(&mut self) -> bool {
        match self.rest() {
            [b'}', b'}', ..] => self.cursor.at += 2,
            [space, b'-', b'}', b'}', after @ ..] if is_space(*space) => {
                self.cursor.at += 4 + after.iter().take_while(|&&byte| is_space(byte)).count();
            }
            _ => return false,
        }
        true
    }

    /// The next token, past any space.
    #[inline]
    pub fn next(&mut self) -> Token {
        let mut start = self.cursor.at;
        while self.source.get(start).is_some_and(|&byte| is_space(byte)) {
            start += 1;
        }
        let spaced = start > self.cursor.at;
        self.cursor.at = start;
        self.furthest = self.furthest.max(start);
        let kind = match self.rest() {
            [b'}', b'}', ..] => return self.closing_token(start, start),
            [b'-', b'}', b'}', ..] if spaced => return self.closing_token(start - 1, start + 1),
            [b'.', b'0'..=b'9', ..] | [b'.'] | [b'+' | b'-' | b'0'..=b'9', ..] => self.number(),
            [b'.', ..] => match self.word(1, Kind::Field) {
                Kind::Field if self.cursor.at == start + 1 => Kind::Dot,
                kind => kind,
            },
            [b'$', ..] => self.word(1, Kind::Variable),
            [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => self.identifier(),
            [b'"', ..] => self.quoted(b'"', "unterminated quoted string"),
            _ => self.punctuation(),
        };
        Token { kind, start: start as u32, end: self.cursor.at as u32 }
    }

    /// Passes the fields that follow with no space between.
    #[inline]
    pub fn pass_fields(&mut self) {
        while let [b'.', first, ..] = self.rest()
            && !first.is_ascii_digit()
        {
            let end = word_end(self.source, self.cursor.at + 1);
            if end == self.cursor.at + 1 || !ends_word(&self.source[end..]) {
                return;
            }
            self.cursor.at = end;
        }
    }

    #[inline]
    fn closing_token(&mut self, from: usize, braces: usize) -> Token {
        self.cursor.at = from;
        self.furthest = if self.cursor.open_parens == 0 { self.furthest } else { from };
        let kind =
            if self.cursor.open_parens == 0 && self.close() { Kind::Close } else { self.fail("unclosed left paren") };
        Token { kind, start: braces as u32, end: braces as u32 + 2 }
    }

    fn punctuation(&mut self) -> Kind {
        let (kind, len) = match self.rest() {
            [b'|', ..] => (Kind::Pipe, 1),
            [b'(', ..] => {
                self.cursor.open_parens += 1;
                (Kind::LeftParen, 1)
            }
            [b')', ..] if self.cursor.open_parens == 0 => return self.fail("unexpected right paren"),
            [b')', ..] => {
                self.cursor.open_parens -= 1;
                (Kind::RightParen, 1)
            }
            [b':', b'=', ..] => (Kind::Declare, 2),
            [b':', ..] => return self.fail("expected :="),
            [b'=', ..] => (Kind::Assign, 1),
            [b',', ..] => (Kind::Comma, 1),
            [b'`', body @ ..] => match memchr::memchr(b'`', body) {
                Some(len) => (if body[..len].contains(&b'\r') { Kind::String } else { Kind::PlainString }, len + 2),
                None => return self.fail("unterminated raw quoted string"),
            },
            [b'\'', ..] => return self.quoted(b'\'', "unterminated character constant"),
            [b'!'..=b'~', ..] => (Kind::Symbol, 1),
            [] => return self.fail("unclosed action"),
            _ if word_end(self.source, self.cursor.at) > self.cursor.at => return self.identifier(),
            _ => return self.fail_at_character("unrecognized character in action: %#U"),
        };
        self.cursor.at += len;
        kind
    }

    #[inline(always)]
    fn word(&mut self, sigil: usize, kind: Kind) -> Kind {
        self.cursor.at = word_end(self.source, self.cursor.at + sigil);
        if ends_word(self.rest()) { kind } else { self.fail_at_character("bad character %#U") }
    }

    #[inline]
    fn identifier(&mut self) -> Kind {
        let start = self.cursor.at;
        if self.word(0, Kind::Identifier) == Kind::Error {
            return Kind::Error;
        }
        match &self.source[start..self.cursor.at] {
            b"if" => Kind::If,
            b"end" => Kind::End,
            b"else" => Kind::Else,
            b"with" => Kind::With,
            b"range" => Kind::Range,
            b"define" => Kind::Define,
            b"template" => Kind::Template,
            b"block" => Kind::Block,
            b"break" => Kind::Break,
            b"continue" => Kind::Continue,
            b"nil" => Kind::Nil,
            b"true" | b"false" => Kind::Bool,
            _ => Kind::Identifier,
        }
    }

    #[inline]
    fn quoted(&mut self, mark: u8, unterminated: &str) -> Kind {
        let mut at = self.cursor.at + 1;
        let mut kind = Kind::PlainString;
        loop {
            match self.source.get(at) {
                None | Some(b'\n') => return self.fail(unterminated),
                Some(&byte) if byte == mark => break,
                Some(b'\\') => (at, kind) = (at + usize::from(self.source.get(at + 1) != Some(&b'\n')), Kind::String),
                Some(0x80..) => kind = Kind::String,
                Some(_) => {}
            }
            at += 1;
        }
        self.cursor.at = at + 1;
        if mark == b'"' { kind } else { Kind::Character }
    }

    fn number(&mut self) -> Kind {
        let start = self.cursor.at;
        if self.real_or_imaginary() {
            if !matches!(self.rest(), [b'+' | b'-', ..]) {
                return Kind::Number;
            }
            if self.real_or_imaginary() && self.source[self.cursor.at - 1] == b'i' {
                return Kind::Complex;
            }
        }
        self.fail(&format!("bad number syntax: {}", quote(&self.source[start..self.cursor.at])))
    }

    fn real_or_imaginary(&mut self) -> bool {
        const DECIMAL: &[u8] = b"0123456789_";
        self.accept(b"+-");
        let (prefix, digits, exponent): (usize, &[u8], &[u8]) = match self.rest() {
            [b'0', b'x' | b'X', ..] => (2, b"0123456789abcdefABCDEF_", b"pP"),
            [b'0', b'o' | b'O', ..] => (2, b"01234567_", b""),
            [b'0', b'b' | b'B', ..] => (2, b"01_", b""),
            _ => (0, DECIMAL, b"eE"),
        };
        self.cursor.at += prefix;
        while self.accept(digits) {}
        if self.accept(b".") {
            while self.accept(digits) {}
        }
        if self.accept(exponent) {
            self.accept(b"+-");
            while self.accept(DECIMAL) {}
        }
        self.accept(b"i");
        let runs_on = word_end(self.source, self.cursor.at) > self.cursor.at;
        self.cursor.at += if runs_on { utf8::decode(self.rest()).1 } else { 0 };
        !runs_on
    }

    fn accept(&mut self, any_of: &[u8]) -> bool {
        let found = self.rest().first().is_some_and(|next| any_of.iter().any(|byte| byte == next));
        self.cursor.at += usize::from(found);
        found
    }

    #[cold]
    fn fail(&mut self, message: &str) -> Kind {
        message.clone_into(&mut self.error);
        Kind::Error
    }

    #[cold]
    fn fail_at_character(&mut self, format: &str) -> Kind {
        let code = Value::Int(u32::from(utf8::decode(self.rest()).0).into());
        self.fail(&fmt::sprintf(format.as_bytes(), &[code]).unwrap_or_default().to_str())
    }

    /// The token as an error message shows it.
    pub fn describe(&self, token: Token) -> String {
        let text = self.text(token);
        if token.kind == Kind::Dot || token.kind as u8 >= Kind::Nil as u8 {
            return format!("<{}>", String::from_utf8_lossy(text));
        }
        let shown = utf8::chars(text).take(10).map(|(_, bytes)| bytes.len()).sum();
        quote(&text[..shown]) + if text.len() > 10 { "..." } else { "" }
    }
}
