use std::path::Path;
use std::{fmt, io};

use rutter_value::Text;
use rutter_value::limits::Exceeded;

use crate::saving::explain_yaml;

/// Why some input could not be read or used. Displays as Helm words it, where Helm has words for it.
///
/// Helm's words are for people. Code asks for the [`kind`](Error::kind), the [`file`](Error::file) and the
/// [`offset`](Error::offset), and never looks into the message.
#[derive(Clone, Debug)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    kind: ErrorKind,
    message: String,
    explanation: Option<String>,
    file: Option<ErrorFile>,
    offset: Option<usize>,
    line: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    Io,
    /// A file is not YAML.
    Yaml,
    /// A document is YAML, but has a list where a map belongs, or the like.
    WrongType,
    /// Something other than a comment follows `---` on its line.
    Separator,
    /// Any other mistake in the input.
    Invalid,
    Limit,
}

/// The file of a chart that an error lies in, with its contents, since a file inside an archive cannot be read again.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ErrorFile {
    /// From the root of the chart that was asked for, as in `charts/db-1.0.0.tgz/values.yaml`. A user's values
    /// file has the name that it was given by.
    pub name: String,
    pub text: Text,
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Error {
        Error(Box::new(Details {
            kind,
            message: message.into(),
            explanation: None,
            file: None,
            offset: None,
            line: None,
        }))
    }

    pub fn invalid(message: impl Into<String>) -> Error {
        Error::new(ErrorKind::Invalid, message)
    }

    pub fn limit(message: String) -> Error {
        Error::new(ErrorKind::Limit, message)
    }

    /// As Go words a failed system call: `open a.yaml: no such file or directory`.
    pub fn io(call: &str, path: &Path, error: &io::Error) -> Error {
        let call = if error.kind() == io::ErrorKind::IsADirectory && call == "open" { "read" } else { call };
        Error::new(ErrorKind::Io, format!("{call} {}: {}", path.display(), describe_io(error)))
    }

    /// `source` is the text that was refused.
    pub fn yaml(source: &[u8], cause: &rutter_yaml::Error) -> Error {
        let mut error = Error::new(ErrorKind::Yaml, format!("{}: {cause}", cause.stage())).at(cause.offset());
        error.0.explanation = explain_yaml(source, cause).map(|problem| problem.to_string());
        error
    }

    /// Puts `context: ` before the message.
    #[must_use]
    pub fn context(mut self, context: impl fmt::Display) -> Error {
        self.0.message = format!("{context}: {}", self.0.message);
        self
    }

    /// Gives the cause where Helm's words leave it out.
    #[must_use]
    pub fn explained(mut self, explanation: impl Into<String>) -> Error {
        self.0.explanation = Some(explanation.into());
        self
    }

    /// Says at which byte of the text the error lies.
    #[must_use]
    pub fn at(mut self, offset: usize) -> Error {
        self.0.offset = Some(offset);
        self
    }

    /// Says in which file the error lies. The message stays as it is.
    #[must_use]
    pub fn on_line(mut self, line: usize) -> Error {
        self.0.line = Some(line);
        self
    }

    /// The line of the settings, or of a list, that declares what failed.
    pub fn line(&self) -> Option<usize> {
        self.0.line
    }

    #[must_use]
    pub fn in_file(mut self, name: &str, text: &Text) -> Error {
        self.0.file = Some(ErrorFile { name: name.to_owned(), text: text.clone() });
        self
    }

    /// Makes the error of a subchart one of its parent. `entry` is its folder or archive in `charts/`.
    #[must_use]
    pub fn in_subchart(mut self, entry: &str, parent: &str) -> Error {
        // A limit on the whole chart belongs to no one subchart, and which one meets it varies.
        if self.kind() == ErrorKind::Limit {
            return self;
        }
        if let Some(file) = &mut self.0.file {
            file.name = format!("charts/{entry}/{}", file.name);
        }
        self.context(format_args!("error unpacking subchart {entry} in {parent}"))
    }

    /// Puts Helm's words in place of ours, which become the explanation.
    pub fn reworded(mut self, message: &str) -> Error {
        let ours = std::mem::replace(&mut self.0.message, message.to_owned());
        self.0.explanation.get_or_insert(ours);
        self
    }

    /// Names the archive in the explanation, since Helm's words do not.
    pub fn in_archive(self, archive: &Path) -> Error {
        let explanation = format!("{}: {}", archive.display(), self.explanation().unwrap_or(&self.0.message));
        self.explained(explanation)
    }

    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The cause, where Helm's words leave it out.
    pub fn explanation(&self) -> Option<&str> {
        self.0.explanation.as_deref()
    }

    pub fn file(&self) -> Option<&ErrorFile> {
        self.0.file.as_ref()
    }

    /// The byte of the error, in [`Error::file`] or else in the text that the caller passed.
    pub fn offset(&self) -> Option<usize> {
        self.0.offset
    }
}

impl From<Exceeded> for Error {
    fn from(limit: Exceeded) -> Error {
        Error::limit(limit.to_string())
    }
}

impl From<String> for Error {
    fn from(message: String) -> Error {
        Error::invalid(message)
    }
}

impl From<&str> for Error {
    fn from(message: &str) -> Error {
        Error::invalid(message)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

impl std::error::Error for Error {}

/// A system error in Go's words: lower case, and without its number.
pub fn describe_io(error: &io::Error) -> String {
    let text = error.to_string();
    match text.split_once(" (os error") {
        Some((words, _)) => words.to_lowercase(),
        None => text,
    }
}
