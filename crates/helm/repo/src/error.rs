use std::path::Path;
use std::{fmt, io};

/// Why a chart could not be found, fetched or published.
///
/// The error displays as Helm words it. Code that must tell failures apart asks for the [`ErrorKind`], never for the text.
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    explanation: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file on this machine could not be read or written.
    Io,
    /// A chart, a reference, a setting or a server's answer is malformed.
    Invalid,
    /// Something is larger than its limit.
    Limit,
    /// There is no such repository, chart or version.
    NotFound,
    /// The server could not be reached, or the connection broke.
    Connection,
    /// The server answered a TLS handshake in plain HTTP.
    NotTls,
    /// The server answered with this HTTP status.
    Status(u16),
    /// A login is missing, or the program that keeps it failed.
    Credentials,
    /// A download is not what its digest or its signature promised.
    Integrity,
    /// The lock was made for other dependencies than the chart now lists.
    StaleLock,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Error {
        Error { kind, message: message.into(), explanation: None }
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Error {
        Error::new(ErrorKind::Invalid, message)
    }

    pub(crate) fn not_found(message: impl Into<String>) -> Error {
        Error::new(ErrorKind::NotFound, message)
    }

    pub(crate) fn io(call: &str, path: &Path, error: &io::Error) -> Error {
        rutter_chart::Error::io(call, path, error).into()
    }

    /// Says what was being done, before the message, as Go's errors do.
    #[must_use]
    pub(crate) fn context(self, context: impl fmt::Display) -> Error {
        Error { message: format!("{context}: {}", self.message), ..self }
    }

    #[must_use]
    pub(crate) fn explained(self, explanation: impl Into<String>) -> Error {
        Error { explanation: Some(explanation.into()), ..self }
    }

    /// Keeps the message, and takes the kind and the explanation from the cause.
    #[must_use]
    pub(crate) fn because(self, cause: &Error) -> Error {
        self.with_kind(cause.kind).explained(cause.to_string())
    }

    #[must_use]
    pub(crate) fn with_kind(self, kind: ErrorKind) -> Error {
        Error { kind, ..self }
    }

    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Whether a server wanted credentials, or better ones.
    pub(crate) fn is_refusal(&self) -> bool {
        matches!(self.kind, ErrorKind::Status(401 | 403))
    }

    /// The cause, where Helm's words leave it out.
    pub fn explanation(&self) -> Option<&str> {
        self.explanation.as_deref()
    }
}

impl From<rutter_chart::Error> for Error {
    fn from(error: rutter_chart::Error) -> Error {
        let kind = match error.kind() {
            rutter_chart::ErrorKind::Io => ErrorKind::Io,
            rutter_chart::ErrorKind::Limit => ErrorKind::Limit,
            _ => ErrorKind::Invalid,
        };
        Error { kind, message: error.to_string(), explanation: error.explanation().map(str::to_owned) }
    }
}

/// For a reader of values files, to which a URL is one more name of a file. The kind is lost.
impl From<Error> for rutter_chart::Error {
    fn from(error: Error) -> rutter_chart::Error {
        let converted = rutter_chart::Error::invalid(error.message);
        match error.explanation {
            Some(explanation) => converted.explained(explanation),
            None => converted,
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
