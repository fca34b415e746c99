//! The examples that a values file gives in its comments.

use rutter_value::Data;

use crate::source::{Spot, indent_of, line_at};

const MOST_LINES: usize = 40;

/// What follows the `#` of a line that is only a comment.
fn uncommented(line: &[u8]) -> Option<&[u8]> {
    let rest = line.trim_ascii().strip_prefix(b"#")?;
    Some(rest.strip_prefix(b"#").unwrap_or(rest))
}

/// The examples around a key: those that spell the key out again, above or below it, and then the block below it.
pub(super) fn examples(key: &Spot, name: &str) -> Vec<Data> {
    let text = &key.source.text;
    let own = line_at(text, key.offset);
    let below: Vec<_> =
        text[own.end..].split(|&byte| byte == b'\n').skip(1).map_while(uncommented).take(MOST_LINES).collect();
    let above = text[..own.start].rsplit(|&byte| byte == b'\n').skip(1).map_while(uncommented).take(MOST_LINES);
    let above: Vec<_> = above.collect::<Vec<_>>().into_iter().rev().collect();
    let opening = format!("{name}:");
    let spelt_out = |lines: &[&[u8]]| {
        let start = lines.iter().position(|line| line.trim_ascii_start().starts_with(opening.as_bytes()))?;
        block(&lines[start..])?.get(name).cloned()
    };
    [spelt_out(&below), spelt_out(&above), block(&below)].into_iter().flatten().filter(is_data).collect()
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

/// Prose such as `Ref: https://...` is YAML too.
fn is_data(data: &Data) -> bool {
    let is_prose = |key: &rutter_value::Text| {
        key.contains(&b' ') || ["ref", "see", "note", "example", "e.g", "e.g."].contains(&&*key.to_str().to_lowercase())
    };
    data.as_map().is_none_or(|map| !map.keys().any(is_prose))
}
