//! Go's conversions between strings and numbers or literals.

mod float;
mod parse;
mod quote;

pub use float::{format_float, push_float};
pub use parse::{NumberError, parse_bool, parse_float, parse_int, parse_uint};
pub(crate) use quote::{can_backquote, push_quoted_with};
pub use quote::{push_quoted, quote, unquote, unquote_char};
