//! What the reports of `check`, `test` and `diff` share.
//!
//! A [`SourceFile`] is a file that the user wrote. A [`Span`] points into one, and becomes a [`Location`] with lines and
//! columns for display. An [`Edit`] is one change to such a file. [`Secrets`] masks the strings that must not be shown.
//!
//! Every other module writes one output format, and is the only place that escapes for it. Reports hold text from
//! untrusted charts, so nothing should be written in one of these formats in any other way.

mod edit;
pub mod github;
pub mod json;
pub mod markdown;
mod secrets;
mod severity;
pub mod shell;
pub mod snippet;
mod source;
pub mod terminal;
pub mod xml;

pub use edit::Edit;
pub use secrets::Secrets;
pub use severity::Severity;
pub use source::{Location, SourceFile, Span, count_lines, line_at};

/// A count with its noun, as in "1 chart" or "2 charts".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
