//! Reads the text around the cursor. It works on text that does not parse, as that being typed mostly does not.

pub(crate) mod template;
pub(crate) mod yaml;
