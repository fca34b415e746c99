//! The error of reading any input: a chart, values, settings or a git revision.
//!
//! An [`Error`] is data until it is shown. `saving` finds the cause of a YAML error in how the file was saved, and
//! [`nearest`] the name that a misspelt one was meant to be.

mod error;
mod saving;
mod spelling;

pub use error::{Error, ErrorFile, ErrorKind, describe_io};
pub use saving::{SavingProblem, explain_yaml, first_stray_character};
pub use spelling::{are_opposites, nearest};
