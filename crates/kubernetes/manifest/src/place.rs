//! Where a value was written.

use std::fmt;

use rutter_report::{SourceFile, Span, count_lines, line_at};
use rutter_value::Text;

/// The file of the values that are not known, such as encrypted ones.
const STAND_IN: &str = "(a stand-in)";

/// Where a value and its key were written. An item of a list is its own key.
#[derive(Clone, Debug)]
pub struct Place {
    pub file: SourceFile,
    pub key: usize,
    pub value: usize,
}

/// Why something cannot be read or built, and the place to edit.
#[derive(Clone, Debug)]
pub struct Error {
    pub place: Place,
    pub message: String,
}

impl Place {
    pub fn at(file: &SourceFile, offset: usize) -> Place {
        Place { file: file.clone(), key: offset, value: offset }
    }

    /// The place of a value that takes the part of an unknown one. No finding may rest on it.
    pub fn of_stand_in() -> Place {
        Place::at(&SourceFile::new(STAND_IN, Text::EMPTY), 0)
    }

    pub fn is_stand_in_file(name: &str) -> bool {
        name == STAND_IN
    }

    pub fn is_stand_in(&self) -> bool {
        Place::is_stand_in_file(&self.file.name)
    }

    /// The key. In what a chart wrote, the value says more, since the key is the same for all that the template makes.
    pub fn span(&self) -> Span {
        if self.file.is_generated() { self.value_span() } else { self.key_span() }
    }

    pub fn key_span(&self) -> Span {
        self.file.at(self.key)
    }

    pub fn value_span(&self) -> Span {
        self.file.at(self.value)
    }

    pub fn error(&self, message: impl Into<String>) -> Error {
        Error { place: self.clone(), message: message.into() }
    }

    /// A string that was written here, as a file of its own. The lines of a literal block keep their places.
    pub fn file_of_string(&self, text: &Text) -> SourceFile {
        if self.value == 0 && self.file.text == *text {
            return self.file.clone();
        }
        let place = self.clone();
        SourceFile::generated(self.file.name.clone(), text.clone(), move |string, offset| {
            Some(place.within_string(&string.text, offset).unwrap_or_else(|| place.value_span()))
        })
    }

    fn within_string(&self, string: &[u8], offset: usize) -> Option<Span> {
        let rest = self.file.text.get(self.value..)?;
        let is_whole_file = self.value == 0 && self.key == 0;
        if !is_whole_file && !rest.starts_with(b"|") {
            return None;
        }
        let own_line = line_at(string, offset);
        let lines_above = count_lines(&string[..own_line.start]) + usize::from(!is_whole_file);
        let mut lines = rest.split_inclusive(|&byte| byte == b'\n');
        let start = self.value + lines.by_ref().take(lines_above).map(<[u8]>::len).sum::<usize>();
        let line = lines.next()?;
        let indent = |line: &[u8]| line.len() - line.trim_ascii_start().len();
        let column = (offset - own_line.start).saturating_sub(indent(&string[own_line]));
        Some(self.file.at(start + (indent(line) + column).min(line.trim_ascii_end().len())))
    }
}

/// Displays as `FILE:LINE`.
impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let location = self.span().location();
        write!(f, "{}:{}", location.file, location.line)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.place, self.message)
    }
}

impl std::error::Error for Error {}
