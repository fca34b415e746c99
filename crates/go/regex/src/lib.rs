//! Go's `regexp` package, on the engine of the `regex` crate.
//!
//! Go's syntax is parsed straight into the engine's syntax tree, with Go's errors. Searching follows Go too: text is
//! any bytes, each byte of bad UTF-8 counts as U+FFFD, and an empty match next to the previous one is skipped.
//!
//! Most patterns in charts run once, on a short text, so compiling is the cost that counts. A plain literal compiles
//! to nothing. Any other pattern starts on a small automaton for ASCII, and gets the full engine when it meets other
//! text or has searched enough to repay it. Searches pay from the budget of the thread's render.
//!
//! ```
//! let words = rutter_regex::Regex::new(br"([a-z])([A-Z])")?;
//! assert_eq!(words.replace_all(b"fooBar", b"${1}_${2}", 1024)?, b"foo_Bar");
//! # Ok::<(), rutter_regex::Error>(())
//! ```

mod class;
mod cursor;
mod error;
mod parse;
mod replace;
mod scan;
mod search;

pub use error::Error;
pub use search::{Matches, Regex};

/// Escapes every character that has a meaning in a pattern (`QuoteMeta`).
pub fn quote_meta(text: &[u8]) -> Vec<u8> {
    let mut quoted = Vec::with_capacity(text.len());
    for &byte in text {
        if br"\.+*?()|[]{}^$".contains(&byte) {
            quoted.push(b'\\');
        }
        quoted.push(byte);
    }
    quoted
}
