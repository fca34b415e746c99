//! TOML's grammar, by recursive descent.

use rutter_value::strconv::quote;
use rutter_value::{Text, Value, limits, utf8};

use super::cursor::{Cursor, END, ReadError, quote_char};
use super::document::{Document, Slot};
use super::{is_bare, number, string};
use crate::{Failure, TomlEdition};

const STEPS_PER_BYTE: usize = 4;

pub(crate) fn read(text: &[u8], edition: TomlEdition) -> Result<Value, Failure> {
    limits::charge(text.len() * STEPS_PER_BYTE)?;
    let marks: [&[u8]; 3] = [b"\xff\xfe", b"\xfe\xff", b"\xef\xbb\xbf"];
    let text = marks.iter().find_map(|mark| text.strip_prefix(*mark)).unwrap_or(text);
    let mut reader =
        Reader { cursor: Cursor::new(text, edition), document: Document::new(), key: Text::EMPTY, key_line: 1 };
    let result = if text.iter().take(6).any(|&byte| byte == 0) {
        reader.cursor.fail("files cannot contain NULL bytes; probably using UTF-16; TOML files must be UTF-8")
    } else {
        reader.statements()
    };
    match result {
        Ok(()) => Ok(reader.document.to_value()?),
        Err(ReadError::Limit(limit)) => Err(limit.into()),
        Err(ReadError::Syntax { line, message }) => Err(Failure::Returned(match reader.last_key().as_str() {
            "" => format!("toml: line {line}: {message}"),
            key => format!("toml: line {line} (last key {}): {message}", quote(key)),
        })),
    }
}

struct Reader<'a> {
    cursor: Cursor<'a>,
    document: Document,
    /// The last name of the key whose value is being read.
    key: Text,
    /// The line of the latest key, on which a clash of keys is blamed.
    key_line: usize,
}

impl Reader<'_> {
    fn last_key(&self) -> String {
        let table = self.document.path_to(None);
        format!("{table}{}{}", if table.is_empty() || self.key.is_empty() { "" } else { "." }, self.key)
    }

    fn change<T>(&mut self, change: impl FnOnce(&mut Document) -> Result<T, String>) -> Result<T, ReadError> {
        change(&mut self.document).map_err(|message| ReadError::Syntax { line: self.key_line, message })
    }

    fn statements(&mut self) -> Result<(), ReadError> {
        loop {
            self.cursor.skip_gaps()?;
            match self.cursor.peek()? {
                END => return Ok(()),
                '[' => self.header()?,
                _ => {
                    self.pair(0)?;
                    self.key = Text::EMPTY;
                }
            }
            self.cursor.skip_blanks()?;
            let next = self.cursor.peek()?;
            if !matches!(next, END | '#' | '\r' | '\n') {
                let expected = "expected a top-level item to end with a newline, comment, or EOF";
                return self.cursor.fail(format!("{expected}, but got {} instead", quote_char(next)));
            }
        }
    }

    fn header(&mut self) -> Result<(), ReadError> {
        self.cursor.take()?;
        let is_array = self.cursor.accept('[')?;
        let mut parents = Vec::new();
        let name = loop {
            self.cursor.skip_blanks()?;
            let name = match self.cursor.peek()? {
                ']' | END => return self.cursor.fail("unexpected end of table name (table names cannot be empty)"),
                '.' => return self.cursor.fail("unexpected table separator (table names cannot be empty)"),
                _ => self.name()?,
            };
            match self.cursor.take()? {
                '.' => parents.push(name),
                ']' => break name,
                other => return self.unexpected("expected '.' or ']' to end table name", other),
            }
        };
        if is_array
            && let other = self.cursor.take()?
            && other != ']'
        {
            return self.unexpected("expected end of table array name delimiter ']'", other);
        }
        self.change(|document| document.open(&parents, &name, is_array))
    }

    fn unexpected<T>(&self, expectation: &str, found: char) -> Result<T, ReadError> {
        self.cursor.fail(format!("{expectation}, but got {} instead", quote_char(found)))
    }

    /// One part of a key, and the blanks after it.
    fn name(&mut self) -> Result<Text, ReadError> {
        self.key_line = self.cursor.line;
        let name = match self.cursor.peek()? {
            '"' | '\'' => string::read(&mut self.cursor, true)?,
            _ => self.cursor.take_while(is_bare)?.into(),
        };
        self.cursor.skip_blanks().map(|()| name)
    }

    /// A key through its equals sign: the names of its tables, and its own.
    fn dotted_key(&mut self) -> Result<(Vec<Text>, Text), ReadError> {
        let mut parents = Vec::new();
        loop {
            self.cursor.skip_blanks()?;
            let name = match (self.cursor.peek()?, parents.is_empty()) {
                ('=' | END, true) => return self.cursor.fail("unexpected '=': key name appears blank"),
                ('.', true) => return self.cursor.fail("unexpected '.': keys cannot start with a '.'"),
                ('=' | END, false) => return self.cursor.fail("unexpected '='"),
                ('.', false) => return self.cursor.fail("unexpected '.'"),
                _ => self.name()?,
            };
            match self.cursor.take()? {
                '.' => parents.push(name),
                '=' => return Ok((parents, name)),
                END => return self.cursor.fail("unexpected EOF; expected key separator '='"),
                '\n' => return self.cursor.fail_on_line_before(r"expected '.' or '=', but got '\n' instead"),
                other => return self.unexpected("expected '.' or '='", other),
            }
        }
    }

    fn pair(&mut self, depth: usize) -> Result<(), ReadError> {
        let (outer, (parents, name)) = (self.document.depth(), self.dotted_key()?);
        self.key = name.clone();
        let mut replaces_array = false;
        for parent in &parents {
            replaces_array |= self.document.holds_array(parent);
            self.change(|document| document.enter_implicitly(parent, false))?;
        }
        self.cursor.skip_blanks()?;
        let value = self.value(false, depth)?;
        self.change(|document| document.set(&name, value))?;
        // Only between braces does BurntSushi/toml mind that a dotted key replaces an array.
        if replaces_array && depth > 0 {
            return self.change(|document| Err(format!("{} is not a table", quote(document.path_to(None)))));
        }
        self.document.leave_to(outer);
        Ok(())
    }

    fn value(&mut self, in_array: bool, depth: usize) -> Result<Slot, ReadError> {
        let cursor = &mut self.cursor;
        let scalar = match cursor.peek()? {
            '[' => return limits::descend(depth, || self.array(depth + 1)),
            '{' => return limits::descend(depth, || self.inline_table(in_array, depth + 1)),
            '"' | '\'' => string::read(cursor, false)?.into(),
            '0'..='9' => number::unsigned(cursor)?,
            '+' | '-' => number::signed(cursor)?,
            '.' => return cursor.fail(number::LEADING_POINT),
            c if utf8::is_letter(c) => self.word()?,
            _ => {
                return match cursor.take()? {
                    END => cursor.fail("unexpected EOF; expected value"),
                    '\n' => cursor.fail_on_line_before(r"expected value but found '\n' instead"),
                    other => {
                        cursor.fail_on_this_line(format!("expected value but found {} instead", quote_char(other)))
                    }
                };
            }
        };
        Ok(Slot::Scalar(scalar))
    }

    fn word(&mut self) -> Result<Value, ReadError> {
        let cursor = &mut self.cursor;
        for (name, value) in [("inf", f64::INFINITY), ("nan", f64::NAN)] {
            if cursor.starts_with(name) {
                cursor.at += name.len();
                return Ok(value.into());
            }
        }
        // BurntSushi/toml loses the first letter of a word that it began to take for one of those.
        cursor.at += usize::from(["in", "ia", "nn", "na"].iter().any(|start| cursor.starts_with(start)));
        match cursor.take_while(utf8::is_letter)? {
            word @ ("true" | "false") => Ok((word == "true").into()),
            word => cursor.fail(format!("expected value but found {} instead", quote(word))),
        }
    }

    /// Reads from an opening bracket through the closing one. `complaint` words what stands in place of a comma.
    fn members(
        &mut self,
        close: char,
        complaint: fn(&str) -> String,
        mut member: impl FnMut(&mut Self) -> Result<(), ReadError>,
    ) -> Result<(), ReadError> {
        self.cursor.take()?;
        let on_one_line = close == '}' && self.cursor.edition != TomlEdition::V1_1;
        loop {
            self.gap(on_one_line)?;
            match self.cursor.peek()? {
                ',' => return self.cursor.fail("unexpected comma"),
                c if c == close => {}
                _ => member(self)?,
            }
            self.gap(on_one_line)?;
            match self.cursor.take()? {
                ',' if on_one_line => {
                    self.cursor.skip_blanks()?;
                    if self.cursor.peek()? == close {
                        return self.cursor.fail("trailing comma not allowed in inline tables");
                    }
                }
                ',' => {}
                c if c == close => return Ok(()),
                END => return self.cursor.fail(complaint("end of file")),
                other => return self.cursor.fail(complaint(&format!("'{other}'"))),
            }
        }
    }

    fn gap(&mut self, on_one_line: bool) -> Result<(), ReadError> {
        if !on_one_line {
            return self.cursor.skip_gaps();
        }
        self.cursor.skip_blanks()?;
        match self.cursor.peek()? {
            '\n' | '\r' | '#' => self.cursor.fail("newlines not allowed within inline tables"),
            _ => Ok(()),
        }
    }

    fn array(&mut self, depth: usize) -> Result<Slot, ReadError> {
        self.document.expect_array(&self.key);
        let mut items = Vec::new();
        let complaint = |found: &str| format!("expected a comma (',') or array terminator (']'), but got {found}");
        self.members(']', complaint, |reader| reader.value(true, depth).map(|item| items.push(item)))?;
        Ok(Slot::Array(items))
    }

    fn inline_table(&mut self, in_array: bool, depth: usize) -> Result<Slot, ReadError> {
        let outer = self.document.depth();
        let name = std::mem::take(&mut self.key);
        let table = self.change(|document| document.enter_braces(&name, in_array))?;
        let complaint =
            |found: &str| format!("expected a comma or an inline table terminator '}}', but got {found} instead");
        self.members('}', complaint, |reader| reader.pair(depth))?;
        self.document.leave_to(outer);
        self.key = name;
        Ok(table.map_or(Slot::Scalar(Value::Nil), Slot::Table))
    }
}
