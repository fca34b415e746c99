use std::fmt;

/// Why a YAML source was refused. Displays in Go's words; the parts of those are available as data.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    kind: ErrorKind,
    problem: String,
    /// The line that go-yaml names, which is often not the line with the error.
    named_line: Option<usize>,
    offset: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The text is not YAML, for a reason that has no kind of its own.
    Syntax,
    /// A line of a map has no colon after its key.
    MissingColon,
    /// A strict read met a key for the second time.
    RepeatedKey,
    /// The text is YAML, but has a key or a number that JSON cannot hold.
    NotJson,
    /// The text is YAML, but is nested deeper than Go's JSON decoder allows.
    TooDeep,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, problem: impl fmt::Display, offset: usize) -> Error {
        Error(Box::new(Details { kind, problem: problem.to_string(), named_line: None, offset }))
    }

    pub(crate) fn yaml(problem: impl fmt::Display, offset: usize) -> Error {
        Error::new(ErrorKind::Syntax, problem, offset)
    }

    /// go-yaml leaves out a line of zero.
    pub(crate) fn on_line(line: usize, problem: &str, offset: usize) -> Error {
        let mut error = Error::yaml(problem, offset);
        error.0.named_line = Some(line).filter(|&line| line > 0);
        error
    }

    pub(crate) fn too_deep(bracket: char, offset: usize) -> Error {
        let problem = format!("while decoding JSON: invalid character '{bracket}' exceeded max depth");
        Error::new(ErrorKind::TooDeep, problem, offset)
    }

    pub(crate) fn with_kind(mut self, kind: ErrorKind) -> Error {
        self.0.kind = kind;
        self
    }

    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// What is wrong, without Go's prefix and line.
    pub fn problem(&self) -> &str {
        &self.0.problem
    }

    /// The byte at which the problem lies. For UTF-16, it counts in the text's UTF-8 form.
    pub fn offset(&self) -> usize {
        self.0.offset
    }

    /// What `sigs.k8s.io/yaml` puts before the message and a colon.
    pub fn stage(&self) -> &'static str {
        match self.kind() {
            ErrorKind::TooDeep => "error unmarshaling JSON",
            _ => "error converting YAML to JSON",
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !matches!(self.kind(), ErrorKind::NotJson | ErrorKind::TooDeep) {
            f.write_str("yaml: ")?;
        }
        if let Some(line) = self.0.named_line {
            write!(f, "line {line}: ")?;
        }
        f.write_str(self.problem())
    }
}

impl std::error::Error for Error {}
