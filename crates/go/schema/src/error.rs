use std::fmt;

use rutter_value::limits::Exceeded;

use crate::violation::Violation;

/// Displays as the error of Helm's `ValidateAgainstSingleSchema`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The values break the schema. `report` is Helm's: a line for each cause, each with its line break.
    Values {
        report: String,
        violations: Vec<Violation>,
    },
    /// The schema does not parse. Helm's words do not say where.
    NotJson {
        message: String,
        line: usize,
    },
    /// The schema is malformed, or refers to something that cannot be had.
    Schema(String),
    Limit(Exceeded),
}

impl From<Exceeded> for Error {
    fn from(limit: Exceeded) -> Error {
        Error::Limit(limit)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Error::Values { report: message, .. } | Error::NotJson { message, .. } | Error::Schema(message) => {
                f.write_str(message)
            }
            Error::Limit(limit) => write!(f, "unable to validate schema: {limit}"),
        }
    }
}

impl std::error::Error for Error {}
