//! Follows the values through every branch of the templates, without running them.
//!
//! The `interpreter` walks each template as a render would, but takes both sides of every condition, and has a `shape`
//! in place of each value: "the value at this path", "a dict with these entries", "some string". `functions` says what
//! each template function makes of shapes. The result is a [`Flow`]: which values can be read at all (`paths`), and the
//! `facts` that rules judge.
//!
//! The analysis errs towards "is read" and "cannot tell". A value that goes anywhere that is not followed counts as read
//! with all that is in it.

pub(crate) mod facts;
mod functions;
mod interpreter;
pub(crate) mod paths;
mod shape;
mod state;
pub(crate) mod syntax;

pub(crate) use facts::Flow;
pub(crate) use interpreter::{analyse, analyse_with_references};
