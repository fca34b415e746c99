//! The first line of a template that sets its syntax, such as `#jinja2: lstrip_blocks: True`.

use minijinja::syntax::SyntaxConfig;

use crate::jinja;
use crate::python::{self, Result, failure};

/// The syntax that the source asks for, and the source without its header.
pub(super) fn split(source: &str) -> Result<(SyntaxConfig, &str)> {
    let default = jinja::syntax(true)?;
    let Some((settings, body)) = source.strip_prefix("#jinja2:").and_then(|rest| rest.split_once('\n')) else {
        return Ok((default, source));
    };
    let owned = |(start, end): (&str, &str)| (start.to_owned(), end.to_owned());
    let mut block = owned(default.block_delimiters());
    let mut variable = owned(default.variable_delimiters());
    let mut comment = owned(default.comment_delimiters());
    let mut syntax = default.to_builder();
    for setting in settings.split(',').filter(|setting| !setting.trim().is_empty()) {
        let malformed = || failure(format!("the #jinja2 header cannot set `{}`", setting.trim()));
        let (key, written) = setting.split_once(':').ok_or_else(malformed)?;
        let value = python::literal(written).ok_or_else(malformed)?;
        let delimiter = || value.as_str().filter(|text| !text.is_empty()).map(str::to_owned).ok_or_else(malformed);
        match key.trim() {
            "trim_blocks" => _ = syntax.trim_blocks(value.is_true()),
            "lstrip_blocks" => _ = syntax.lstrip_blocks(value.is_true()),
            "keep_trailing_newline" => _ = syntax.keep_trailing_newline(value.is_true()),
            "block_start_string" => block.0 = delimiter()?,
            "block_end_string" => block.1 = delimiter()?,
            "variable_start_string" => variable.0 = delimiter()?,
            "variable_end_string" => variable.1 = delimiter()?,
            "comment_start_string" => comment.0 = delimiter()?,
            "comment_end_string" => comment.1 = delimiter()?,
            _ => return Err(malformed()),
        }
    }
    syntax.block_delimiters(block.0, block.1);
    syntax.variable_delimiters(variable.0, variable.1);
    syntax.comment_delimiters(comment.0, comment.1);
    Ok((syntax.build()?, body))
}
