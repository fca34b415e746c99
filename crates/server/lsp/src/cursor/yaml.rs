//! The path of keys at an offset of YAML, by the indents of the lines above it. That also reads values within a string, as
//! an Application has them.

use std::ops::Range;

use rutter_report::line_at;
use rutter_yaml::Step;

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Place {
    /// The path of the map that the line's key is in.
    pub parent: Vec<Step>,
    /// The key, which may be empty or still lack its colon.
    pub key: String,
    pub key_bytes: Range<usize>,
    /// The bytes of the value, if the offset is after the key's colon.
    pub value_bytes: Option<Range<usize>>,
}

/// The columns of a line's dashes, and the column at which its content starts.
fn dashes(line: &str) -> (Vec<usize>, usize) {
    let (mut columns, mut rest) = (Vec::new(), line.trim_start_matches(' '));
    while let Some(after) = rest.strip_prefix('-').filter(|after| after.is_empty() || after.starts_with(' ')) {
        columns.push(line.len() - rest.len());
        rest = after.trim_start_matches(' ');
    }
    (columns, line.len() - rest.len())
}

/// The length of the key that some content starts with, if a colon follows it.
fn key_length(content: &str) -> Option<usize> {
    content
        .match_indices(':')
        .map(|(at, _)| at)
        .find(|at| content[at + 1..].chars().next().is_none_or(char::is_whitespace))
}

fn unquoted(key: &str) -> String {
    key.trim().trim_matches(['"', '\'']).to_owned()
}

/// `None` in a comment.
pub(crate) fn place_at(text: &str, offset: usize) -> Option<Place> {
    let own = line_at(text.as_bytes(), offset);
    let line = text[own.clone()].trim_end_matches('\r');
    let (columns, start) = dashes(line);
    let cursor = (offset - own.start).min(line.len());
    let start = if line.trim().is_empty() { cursor } else { start };
    if line[..cursor].contains(" #") || line[start..].starts_with('#') {
        return None;
    }
    let length = key_length(&line[start..]);
    let end = start + length.unwrap_or(line[start..].trim_end().len());
    let value = line
        .get(end + 1..)
        .map(|rest| line.len() - rest.trim_start().len())
        .filter(|_| length.is_some() && cursor > end);
    let mut place = Place {
        parent: path_above(&text[..own.start], &columns, start),
        key: unquoted(&line[start..end]),
        key_bytes: own.start + start..own.start + end,
        value_bytes: value.map(|value| own.start + value.min(cursor)..own.start + line.len()),
    };
    // Only a parser can tell the keys of a map in braces apart.
    if let Some(value) = place.value_bytes.as_ref().filter(|value| text[(*value).clone()].starts_with(['{', '[']))
        && let Ok(roots) = rutter_yaml::read_nodes(&text[value.clone()].into())
        && let Some((mut path, entry)) = roots.first().map(|root| root.entry_around(offset - value.start))
        && let (Some(key), Some(Step::Key(name))) = (entry.key, path.pop())
    {
        place.parent.extend([Step::Key(std::mem::replace(&mut place.key, name))].into_iter().chain(path));
        (place.key_bytes, place.value_bytes) = (value.start + key.span.start..value.start + key.span.end, None);
    }
    Some(place)
}

/// The path to a line that has dashes in some columns, and its content in another.
fn path_above(above: &str, own_dashes: &[usize], content: usize) -> Vec<Step> {
    let mut reversed = vec![Step::Index(0); own_dashes.len()];
    // What is further left is a parent. A list may also stand level with its key.
    let (mut column, mut is_item) = own_dashes.first().map_or((content, false), |dash| (*dash, true));
    for line in above.lines().rev().take_while(|line| !line.starts_with("---")) {
        let (columns, start) = dashes(line);
        if line.trim().is_empty() || line.trim_start().starts_with('#') {
            continue;
        }
        let is_parent = start < column || start == column && is_item && columns.last() != Some(&column);
        if let Some(length) = key_length(&line[start..]).filter(|_| is_parent) {
            reversed.push(Step::Key(unquoted(&line[start..start + length])));
            (column, is_item) = (start, false);
        }
        for &dash in columns.iter().rev() {
            match reversed.last_mut() {
                Some(Step::Index(index)) if is_item && dash == column => *index += 1,
                _ if dash < column => {
                    reversed.push(Step::Index(0));
                    (column, is_item) = (dash, true);
                }
                _ => {}
            }
        }
    }
    reversed.reverse();
    reversed
}

/// How many steps of a path lead to the values within a HelmRelease, an Application or the settings.
pub(crate) fn start_of_values(path: &[Step]) -> Option<usize> {
    let words = Vec::from_iter(path.iter().map(|step| if let Step::Key(key) = step { key.as_str() } else { "-" }));
    match words[..] {
        ["releases", "-", "values", "-", ..] => Some(4),
        ["values", _, "-", ..] | ["releases", "-", "values", ..] => Some(3),
        ["values", _, ..] | ["spec", "values", ..] => Some(2),
        _ => Some(2 + words.windows(2).position(|pair| matches!(pair, ["helm", "values" | "valuesObject"]))?),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn paths_are_read_from_indents() {
        let table = [
            ("a:\n  b: 1\n  # c\n\n  d§", "a", "d"),
            ("a:\r\n  b:\r\n    §\r\nc: 1", "a.b", ""),
            ("x: 1\n---\na:\n- b: 1\n  c: 2\n- b: 3\n  \"d§\": 4", "a[1]", "d"),
            ("a:\n  - b:\n      c: 1\n  - §", "a[1]", ""),
            ("a: |\n  b:\n    c: §1", "a.b", "c"),
            ("a: {b: {§c: 1}}", "a.b", "c"),
        ];
        for (marked, parent, key) in table {
            let place = super::place_at(&marked.replace('§', ""), marked.find('§').unwrap()).unwrap();
            assert_eq!((&*rutter_yaml::show_path(&place.parent), &*place.key), (parent, key), "{marked}");
        }
    }
}
