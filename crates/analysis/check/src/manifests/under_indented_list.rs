//! Finds a list that was printed too far out, so that its items joined a list around the one that they were meant for.
//!
//! The output is still YAML: extra mounts become containers. The values are right, and the action's indent is to blame.

use rutter_kube::{Problem, Violation};
use rutter_report::count_lines;
use rutter_value::Text;

use super::recheck::Rechecker;
use crate::document::Document;
use crate::edits;
use crate::finding::Fix;
use crate::source::{indent_of, reindented};
use crate::source_map::Trail;

/// The action that printed such a list, and what to do about it.
pub(super) fn find(
    violation: &Violation,
    Document { text, .. }: &Document,
    trail: &Trail,
    rechecker: &mut Rechecker,
) -> Option<Fix> {
    if violation.problem != Problem::UnknownField || violation.is_typo() {
        return None;
    }
    let is_list = |(text, _): &(Text, usize)| text.trim_ascii_start().starts_with(b"- ");
    let write = trail.writes.iter().find(|write| write.printed.as_ref().is_some_and(is_list))?;
    rechecker.spend(text.len())?;
    let lines: Vec<&[u8]> = text.split_inclusive(|&byte| byte == b'\n').collect();
    let block = write.lines_around(count_lines(&text[..violation.offset]), lines.len());
    let now = indent_of(lines.get(block.start)?);
    let start_of = |line: usize| lines[..line].iter().map(|each| each.len()).sum();
    let wanted = open_lists(&lines[..block.start], now).into_iter().find(|&indent| {
        let (shifted, span) = reindented(text, start_of(block.start)..start_of(block.end), indent);
        let is_misplaced = |violation: &Violation| {
            matches!(violation.problem, Problem::UnknownField | Problem::WrongType) && span.contains(&violation.offset)
        };
        rechecker.violations_of(&shifted).is_some_and(|violations| !violations.iter().any(is_misplaced))
    })?;
    let advice = format!("indent this list by {} more, to continue the one above it", wanted - now);
    Some(Fix::new(&write.span, advice).with_edits(edits::shift_action(&write.span, now, wanted)))
}

/// The indents beyond `outer` at which an item could follow these lines, innermost first.
fn open_lists(lines: &[&[u8]], outer: usize) -> Vec<usize> {
    let mut indents = Vec::new();
    let mut depth = usize::MAX;
    for line in lines.iter().rev().filter(|line| line.trim_ascii().first().is_some_and(|&first| first != b'#')) {
        let (indent, content) = (indent_of(line), line.trim_ascii());
        if indent <= outer {
            break;
        }
        if content.starts_with(b"- ") && indent < depth {
            indents.push(indent);
        } else if content.ends_with(b":") && depth == usize::MAX {
            indents.push(indent + 2);
        }
        depth = depth.min(indent);
    }
    indents
}
