use std::fmt;

/// Why a pattern was refused or a replacement given up.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    /// Displays as Go words it.
    Syntax {
        problem: &'static str,
        /// The invalid part of the pattern.
        excerpt: String,
    },
    /// The result of a replacement would pass the caller's limit.
    TooLong,
}

impl Error {
    pub(crate) fn syntax(problem: &'static str, excerpt: &[u8]) -> Self {
        Self::Syntax { problem, excerpt: String::from_utf8_lossy(excerpt).into_owned() }
    }

    pub(crate) fn too_large(pattern: &[u8]) -> Self {
        Self::syntax("expression too large", pattern)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Syntax { problem, excerpt } => write!(f, "error parsing regexp: {problem}: `{excerpt}`"),
            Self::TooLong => f.write_str("the replaced text is too long"),
        }
    }
}

impl std::error::Error for Error {}
