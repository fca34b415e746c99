//! Texts that the user wrote, and places in them.

use std::fmt;
use std::path::Path;

use rutter_chart::{disk, explain_yaml};
use rutter_value::Text;
use rutter_yaml::v3::{self, Node};

/// A file, or the part of one that holds a suite.
#[derive(Clone, Debug)]
pub(crate) struct Source {
    pub name: String,
    pub text: Text,
    /// How many lines of the file come before this text.
    pub lines_above: usize,
}

/// A line of a file, or the whole file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Place {
    pub file: String,
    /// Counted from 1.
    pub line: Option<usize>,
    /// That line, without its indentation.
    pub text: String,
}

/// An error or a warning that belongs to no one test.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Remark {
    pub place: Place,
    pub message: String,
}

impl Source {
    pub fn new(name: impl Into<String>, text: Text) -> Source {
        Source { name: name.into(), text, lines_above: 0 }
    }

    pub fn read(name: &str) -> Result<Source, Remark> {
        match disk::read_found_input(Path::new(name)) {
            Ok(text) => Ok(Source::new(name, text)),
            Err(error) => Err(Remark::of_error(name, &error)),
        }
    }

    pub fn documents(&self) -> Result<Vec<Node>, Remark> {
        v3::read(&self.text).map_err(|error| self.not_yaml(&error))
    }

    pub fn not_yaml(&self, error: &rutter_yaml::Error) -> Remark {
        let mut cause = String::new();
        if let Some(mut fault) = explain_yaml(&self.text, error) {
            fault.line = fault.line.map(|line| self.lines_above + line);
            cause = format!("; {fault}");
        }
        self.remark(error.offset(), format!("{}{cause}", error.problem()))
    }

    pub fn place(&self, offset: usize) -> Place {
        // An error at the very end belongs to the last line that has text.
        let offset = offset.min(self.text.trim_ascii_end().len());
        let (before, after) = self.text.split_at(offset);
        let start = memchr::memrchr(b'\n', before).map_or(0, |newline| newline + 1);
        let end = memchr::memchr(b'\n', after).map_or(self.text.len(), |length| offset + length);
        Place {
            file: self.name.clone(),
            line: Some(self.lines_above + count_lines(before) + 1),
            text: String::from_utf8_lossy(self.text[start..end].trim_ascii()).into_owned(),
        }
    }

    pub fn remark(&self, offset: usize, message: impl Into<String>) -> Remark {
        Remark { place: self.place(offset), message: message.into() }
    }
}

pub(crate) fn count_lines(text: &[u8]) -> usize {
    memchr::memchr_iter(b'\n', text).count()
}

impl Remark {
    pub(crate) fn of_file(file: &str, message: impl Into<String>) -> Remark {
        Remark { place: Place { file: file.to_owned(), line: None, text: String::new() }, message: message.into() }
    }

    pub(crate) fn of_error(file: &str, error: &rutter_chart::Error) -> Remark {
        let cause = error.explanation().map(|cause| format!("; {cause}")).unwrap_or_default();
        Remark::of_file(file, format!("{error}{cause}"))
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "{}:{line}", self.file),
            None => f.write_str(&self.file),
        }
    }
}

impl fmt::Display for Remark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.place, self.message)
    }
}
