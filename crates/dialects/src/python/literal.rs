//! Python's literals, as `ast.literal_eval` reads them, and with them JSON's.

use minijinja::Value;

use super::budget::{charge, descend};
use super::containers::{Dict, List};
use super::values::{integer, tuple};

const STEPS_PER_VALUE: usize = 10;

/// The value of a string that is one literal and nothing else.
pub(crate) fn literal(text: &str) -> Option<Value> {
    let mut reader = Reader { rest: text };
    let value = reader.value()?;
    reader.rest.trim().is_empty().then_some(value)
}

struct Reader<'a> {
    rest: &'a str,
}

impl Reader<'_> {
    /// Passes over a character if it comes next.
    fn eat(&mut self, wanted: char) -> bool {
        self.rest = self.rest.trim_start();
        let is_next = self.rest.starts_with(wanted);
        if is_next {
            self.rest = &self.rest[1..];
        }
        is_next
    }

    fn value(&mut self) -> Option<Value> {
        charge(STEPS_PER_VALUE).ok()?;
        if self.eat('[') {
            self.until(']', Reader::value).map(List::value)
        } else if self.eat('{') {
            Dict::checked(self.until('}', Reader::entry)?).ok()
        } else if self.eat('(') {
            let inside = self.rest;
            let mut members = self.until(')', Reader::value)?;
            let before_close = &inside[..inside.len() - self.rest.len() - 1];
            let is_tuple = members.len() != 1 || before_close.trim_end().ends_with(',');
            if is_tuple { tuple(members).ok() } else { members.pop() }
        } else if self.rest.starts_with(['"', '\'']) {
            self.strings()
        } else {
            self.word()
        }
    }

    fn entry(&mut self) -> Option<(Value, Value)> {
        let key = self.value()?;
        if self.eat(':') { Some((key, self.value()?)) } else { None }
    }

    /// The members up to a closing bracket, with commas between them and perhaps after the last.
    fn until<T>(&mut self, close: char, member: fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut members = Vec::new();
        while !self.eat(close) {
            members.push(descend(|| Ok(member(self))).ok()??);
            if !self.eat(',') {
                return self.eat(close).then_some(members);
            }
        }
        Some(members)
    }

    /// Strings that stand side by side are one.
    fn strings(&mut self) -> Option<Value> {
        let mut text = String::new();
        while self.rest.starts_with(['"', '\'']) {
            let (body, rest) = split_string(self.rest)?;
            text += &unescape(body);
            self.rest = rest.trim_start();
        }
        Some(text.into())
    }

    fn word(&mut self) -> Option<Value> {
        let len =
            self.rest.find(|c: char| !c.is_ascii_alphanumeric() && !"_.+-".contains(c)).unwrap_or(self.rest.len());
        let (word, rest) = self.rest.split_at(len);
        self.rest = rest;
        match word {
            "True" | "true" => Some(true.into()),
            "False" | "false" => Some(false.into()),
            "None" | "null" => Some(().into()),
            _ => number(word),
        }
    }
}

fn number(word: &str) -> Option<Value> {
    let sign = if word.starts_with('-') { -1 } else { 1 };
    let digits = word.strip_prefix(['-', '+']).unwrap_or(word).replace('_', "").to_ascii_lowercase();
    if word.starts_with('_') || !digits.starts_with(|c: char| c.is_ascii_digit() || c == '.') {
        return None;
    }
    for (prefix, base) in [("0x", 16), ("0o", 8), ("0b", 2)] {
        if let Some(rest) = digits.strip_prefix(prefix) {
            return Some(integer(sign * i128::try_from(u128::from_str_radix(rest, base).ok()?).ok()?));
        }
    }
    match digits.parse::<i128>() {
        Ok(whole) => Some(integer(sign * whole)),
        Err(_) => Some((sign as f64 * digits.parse::<f64>().ok()?).into()),
    }
}

/// What stands between the quotation marks at the start of a string, and what follows them.
pub(crate) fn split_string(text: &str) -> Option<(&str, &str)> {
    let bytes = text.as_bytes();
    let mut at = 1;
    while *bytes.get(at)? != bytes[0] {
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    Some((&text[1..at], &text[at + 1..]))
}

/// Python's escapes: one that it does not know keeps its backslash.
pub(crate) fn unescape(mut body: &str) -> String {
    let mut units = Vec::new();
    while let Some((plain, escape)) = body.split_once('\\') {
        units.extend(plain.encode_utf16());
        let hexadecimal = |len: usize| Some((u32::from_str_radix(escape.get(1..=len)?, 16).ok()?, 1 + len));
        let octal = escape.bytes().take(3).take_while(|byte| (b'0'..=b'7').contains(byte)).count();
        let known = match escape.chars().next() {
            Some('x') => hexadecimal(2),
            Some('u') => hexadecimal(4),
            Some('U') => hexadecimal(8),
            Some('0'..='7') => u32::from_str_radix(&escape[..octal], 8).ok().map(|code| (code, octal)),
            letter => letter
                .and_then(|letter| "\\'\"abfnrtv".find(letter))
                .map(|index| (b"\\'\"\x07\x08\x0c\n\r\t\x0b"[index].into(), 1)),
        };
        let (code, len) = known.unwrap_or((b'\\'.into(), 0));
        // Halves of a surrogate pair, as JSON writes them, join up at the end.
        units.extend(char::from_u32(code).map_or(vec![code as u16], |c| c.encode_utf16(&mut [0; 2]).to_vec()));
        body = &escape[len..];
    }
    String::from_utf16_lossy(&units) + body
}
