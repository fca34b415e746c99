//! From text to a [`Tape`].

mod encoding;
mod everyday;
mod extent;
mod input;
mod parser;
mod properties;
mod scanner;
mod tape;
mod unfold;

pub(crate) use everyday::{everyday, everyday_whole, is_among};
pub(crate) use input::Input;
pub(crate) use parser::Parser;
pub use tape::Style;
pub(crate) use tape::{Item, Shape, Tape};

/// go-yaml's words for what is wrong, and the offset at which it stopped.
type Problem = (&'static str, usize);
