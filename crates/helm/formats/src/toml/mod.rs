//! TOML as BurntSushi/toml reads and writes it. Templates see its error messages as data, so they are kept too.

mod cursor;
mod datetime;
mod document;
mod number;
mod read;
mod string;
mod write;

pub(crate) use read::read;
pub(crate) use write::write;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TomlEdition {
    /// As `V1_0`, but infinity is written `+inf`, as in BurntSushi/toml 1.3.
    V1_0WithPlusInf,
    /// As `V1_0`, but an early end is always blamed on the line before, as in BurntSushi/toml 1.4.
    V1_0WithLineZero,
    /// As in BurntSushi/toml 1.5, which also writes floats without an exponent.
    V1_0,
    /// Adds `\e` and `\x`, times without seconds, and line breaks and a last comma in inline tables.
    V1_1,
}

fn is_bare(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '-')
}
