//! Remarks on the lines of the files that the user wrote.

use std::fmt;
use std::path::Path;

use rutter_chart::explain_yaml;
use rutter_files::{Files, MAX_INPUT_SIZE};
use rutter_report::SourceFile;
use rutter_yaml::v3::{self, Node};

use crate::excerpt::excerpt;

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

/// Reads a file that a chart or a suite names.
pub(crate) fn read_file(files: &Files, name: &str) -> Result<SourceFile, Remark> {
    match files.read_at_most(Path::new(name), MAX_INPUT_SIZE) {
        Ok(text) => Ok(SourceFile::new(name, text.into())),
        Err(error) => Err(Remark::of_error(name, &error)),
    }
}

/// Reads a source file as the plugin does, and makes remarks on its lines.
pub(crate) trait SourceFileExt {
    fn v3_documents(&self) -> Result<Vec<Node>, Remark>;
    fn not_yaml(&self, error: &rutter_yaml::Error) -> Remark;
    fn place(&self, offset: usize) -> Place;

    fn remark(&self, offset: usize, message: impl Into<String>) -> Remark {
        Remark { place: self.place(offset), message: excerpt(&message.into()) }
    }
}

impl SourceFileExt for SourceFile {
    fn v3_documents(&self) -> Result<Vec<Node>, Remark> {
        v3::read(&self.text).map_err(|error| self.not_yaml(&error))
    }

    fn not_yaml(&self, error: &rutter_yaml::Error) -> Remark {
        let mut cause = String::new();
        if let Some(mut explanation) = explain_yaml(&self.text, error) {
            explanation.line = explanation.line.map(|line| self.lines_above + line);
            cause = format!("; {explanation}");
        }
        self.remark(error.offset(), format!("{}{cause}", error.problem()))
    }

    fn place(&self, offset: usize) -> Place {
        // An error at the very end belongs to the last line that has text.
        let location = self.at(offset.min(self.text.trim_ascii_end().len())).location();
        Place { file: location.file, line: Some(location.line), text: excerpt(location.text.trim_ascii()) }
    }
}

impl Remark {
    pub(crate) fn of_file(file: &str, message: impl Into<String>) -> Remark {
        Remark {
            place: Place { file: file.to_owned(), line: None, text: String::new() },
            message: excerpt(&message.into()),
        }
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
