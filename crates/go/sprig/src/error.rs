//! The result of a function, and the messages of Go's panics that several functions share.

use rutter_template::Error;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

pub(crate) const NIL_POINTER: &str = "runtime error: invalid memory address or nil pointer dereference";
pub(crate) const BAD_LENGTH: &str = "runtime error: makeslice: len out of range";
