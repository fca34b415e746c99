use std::fmt;

use rutter_value::Text;
use rutter_value::json::EncodeError;
use rutter_value::limits::Exceeded;
use rutter_value::strconv::quote;

/// Why a template could not be parsed or executed, and the calls that led there. Displays as Go words it.
///
/// A template function makes one from its message: `Err("bad input".into())`.
#[derive(Clone, Debug)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    cause: Cause,
    kind: ErrorKind,
    innermost_first: Vec<Frame>,
}

/// What went wrong, without the calls that led there.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Cause {
    /// The source does not parse.
    Syntax {
        /// How far the parser had come. Go names only its line.
        place: Place,
        /// Go's words, without the place.
        message: String,
        /// Where the action began, if that is another line.
        action_line: Option<usize>,
    },
    /// The evaluator's or a function's complaint.
    Message(String),
    /// A failure that the template asked for, in its own words.
    Raised(String),
    /// The budget in force has run out.
    Limit(Exceeded),
}

/// The common mistakes that the parser and the evaluator tell apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The source ends inside an `if`, `with`, `range`, `define` or `block`.
    UnclosedBlock,
    /// The source calls a function that does not exist.
    UndefinedFunction,
    /// A field of nil was read.
    NilReceiver,
    /// A field was read of a value that has no fields, or not this one.
    NoSuchField,
    /// An argument does not fit the function's parameter.
    ArgumentType,
    /// Anything else; [`Error::cause`] says more.
    Other,
}

/// One step on the way to an error.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Frame {
    /// A part of an action failed.
    Node {
        /// Where that part is.
        place: Place,
        /// The name of the template that was running.
        template: Text,
        /// The failing node, as Go prints it.
        node: String,
        /// The function that failed, if it was a call.
        function: Option<&'static str>,
    },
    /// What a function said about an error that it passed on.
    Context(String),
}

/// A position in a source.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Place {
    /// The name under which the source was added to its set.
    pub file: Text,
    /// Counted from 1.
    pub line: usize,
    /// Bytes counted from 0, as in Go.
    pub column: usize,
}

impl Place {
    pub(crate) fn new(file: Text, source: &[u8], offset: usize) -> Place {
        let before = &source[..offset.min(source.len())];
        let line_start = memchr::memrchr(b'\n', before).map_or(0, |newline| newline + 1);
        Place { file, line: 1 + memchr::memchr_iter(b'\n', before).count(), column: before.len() - line_start }
    }
}

impl Error {
    /// What went wrong.
    pub fn cause(&self) -> &Cause {
        &self.0.cause
    }

    /// Which of the common mistakes it is, if any.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    pub(crate) fn with_kind(mut self, kind: ErrorKind) -> Error {
        self.0.kind = kind;
        self
    }

    /// The way to the error, outermost first.
    pub fn frames(&self) -> impl DoubleEndedIterator<Item = &Frame> + ExactSizeIterator {
        self.0.innermost_first.iter().rev()
    }

    /// Puts `context: ` in front of the message. A limit keeps its message short.
    #[must_use]
    pub fn context(self, context: impl FnOnce() -> String) -> Error {
        if self.is_limit() { self } else { self.within(Frame::Context(context())) }
    }

    pub(crate) fn within(mut self, frame: Frame) -> Error {
        self.0.innermost_first.push(frame);
        self
    }

    pub(crate) fn is_limit(&self) -> bool {
        matches!(self.cause(), Cause::Limit(_))
    }

    /// Names the file of a syntax error: programs are compiled without a name.
    #[must_use]
    pub fn in_file(mut self, name: impl Into<Text>) -> Error {
        if let Cause::Syntax { place, .. } = &mut self.0.cause {
            place.file = name.into();
        }
        self
    }
}

impl From<Cause> for Error {
    #[cold]
    fn from(cause: Cause) -> Error {
        Error(Box::new(Details { cause, kind: ErrorKind::Other, innermost_first: Vec::new() }))
    }
}

impl From<String> for Error {
    fn from(message: String) -> Error {
        Cause::Message(message).into()
    }
}

impl From<&str> for Error {
    fn from(message: &str) -> Error {
        message.to_owned().into()
    }
}

impl From<Exceeded> for Error {
    fn from(limit: Exceeded) -> Error {
        Cause::Limit(limit).into()
    }
}

impl From<EncodeError> for Error {
    fn from(error: EncodeError) -> Error {
        match error {
            EncodeError::Unsupported(message) => message.into(),
            EncodeError::Limit(limit) => limit.into(),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.frames().try_for_each(|frame| write!(f, "{frame}: "))?;
        self.cause().fmt(f)
    }
}

impl std::error::Error for Error {}

impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Frame::Context(context) => f.write_str(context),
            Frame::Node { place, template, node, function } => {
                write!(f, "template: {place}: executing {} at <{node}>", quote(template))?;
                function.map_or(Ok(()), |function| write!(f, ": error calling {function}"))
            }
        }
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Cause::Syntax { place: Place { file, line, .. }, message, action_line } => {
                write!(f, "template: {file}:{line}: {message}")?;
                let subject = if message.ends_with(" action") { "" } else { " in action" };
                action_line.map_or(Ok(()), |line| write!(f, "{subject} started at {file}:{line}"))
            }
            Cause::Message(message) | Cause::Raised(message) => f.write_str(message),
            Cause::Limit(limit) => limit.fmt(f),
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}
