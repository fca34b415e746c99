//! The examples that a values file gives in its comments.

use rutter_report::{Span, line_at};
use rutter_value::Data;

use crate::source::indent_of;

const MAX_LINES: usize = 40;

/// What follows the `#` of a line that is only a comment.
fn uncommented(line: &[u8]) -> Option<&[u8]> {
    let rest = line.trim_ascii().strip_prefix(b"#")?;
    Some(rest.strip_prefix(b"#").unwrap_or(rest))
}

/// The examples around a key: those that spell the key out again, above or below it, and then the block below it.
pub(super) fn examples(key: &Span, name: &str) -> Vec<Data> {
    let text = &key.source.text;
    let own = line_at(text, key.offset);
    let below: Vec<_> =
        text[own.end..].split(|&byte| byte == b'\n').skip(1).map_while(uncommented).take(MAX_LINES).collect();
    let above = text[..own.start].rsplit(|&byte| byte == b'\n').skip(1).map_while(uncommented).take(MAX_LINES);
    let above: Vec<_> = above.collect::<Vec<_>>().into_iter().rev().collect();
    let spelt_out = |lines: &[&[u8]]| {
        let start = lines.iter().position(|line| opens_entry(line, name))?;
        block(&lines[start..])?.get(name).cloned()
    };
    [spelt_out(&below), spelt_out(&above), block(&below)].into_iter().flatten().filter(is_data).collect()
}

/// The examples of a key that is only in the comments among the entries of `parent`.
pub(super) fn below(parent: &Span, name: &str) -> Vec<Data> {
    let text = &parent.source.text;
    let depth = indent_of(parent.line());
    let is_within = |line: &&[u8]| indent_of(line) > depth || matches!(line.trim_ascii().first(), None | Some(b'#'));
    let lines = text[line_at(text, parent.offset).end..].split(|&byte| byte == b'\n').skip(1).take_while(is_within);
    commented_out(&Vec::from_iter(lines), name)
}

/// The examples of a key that is only in the comments of a whole file.
pub(super) fn at_top_level(text: &[u8], name: &str) -> Vec<Data> {
    commented_out(&Vec::from_iter(text.split(|&byte| byte == b'\n')), name)
}

/// Only where the key stands no further in than the first of the entries, and so is one of them.
fn commented_out(lines: &[&[u8]], name: &str) -> Vec<Data> {
    let first_entry = lines.iter().find(|line| line.trim_ascii().first().is_some_and(|&first| first != b'#'));
    let depth = first_entry.map_or(usize::MAX, |line| indent_of(line));
    let example_at = |start: usize| {
        let rest = uncommented(lines[start])?;
        let is_entry = indent_of(lines[start]) + indent_of(rest).saturating_sub(1) <= depth;
        if !is_entry || !opens_entry(rest, name) {
            return None;
        }
        let comment: Vec<_> = lines[start..].iter().copied().map_while(uncommented).take(MAX_LINES).collect();
        block(&comment)?.get(name).cloned()
    };
    (0..lines.len()).filter_map(example_at).filter(is_data).collect()
}

fn opens_entry(line: &[u8], name: &str) -> bool {
    line.trim_ascii_start().strip_prefix(name.as_bytes()).is_some_and(|after| after.starts_with(b":"))
}

/// The first line, with those after it that belong to the same map or list.
fn block(lines: &[&[u8]]) -> Option<Data> {
    let depth = indent_of(lines.first()?);
    let belongs = |line: &&&[u8]| {
        let word = line.trim_ascii().split(|&byte| byte == b' ').next().unwrap_or_default();
        indent_of(line) > depth && !word.is_empty()
            || indent_of(line) == depth && (word == b"-" || word.ends_with(b":"))
    };
    let lines: Vec<&[u8]> = lines.iter().take_while(belongs).map(|line| &line[depth..]).collect();
    rutter_yaml::read(&lines.join(&b'\n').into()).ok()
}

/// Prose such as `Ref: https://...` is YAML too, and so is a placeholder such as `<your id>`.
fn is_data(data: &Data) -> bool {
    let is_prose = |key: &rutter_value::Text| {
        key.contains(&b' ') || ["ref", "see", "note", "example", "e.g", "e.g."].contains(&&*key.to_str().to_lowercase())
    };
    let is_placeholder = data.as_text().is_some_and(|text| text.starts_with(b"<") && text.ends_with(b">"));
    !is_placeholder && data.as_map().is_none_or(|map| !map.keys().any(is_prose))
}
