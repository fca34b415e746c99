//! Go's `encoding/json`.

mod decode;
mod encode;

pub use decode::{DecodeError, decode, decode_leniently};
pub use encode::{EncodeError, Style, encode, push_number, push_string};
