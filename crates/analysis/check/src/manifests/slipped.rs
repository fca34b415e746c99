//! Finds a list that was printed too far out, so that its items joined a list around the one that they were meant for.
//!
//! That is still YAML: extra mounts become containers. The values are right, and the action's indent is to blame.

use rutter_kube::{Fault, Problem};
use rutter_report::{Span, count_lines};
use rutter_value::Text;

use super::changes::Experiments;
use super::document::Document;
use crate::source::{indent_of, reindented};
use crate::source_map::Trail;

/// The action that printed such a list, and what to do about it.
pub(super) fn find(
    fault: &Fault,
    Document { text, .. }: &Document,
    trail: &Trail,
    experiments: &mut Experiments,
) -> Option<(Span, String)> {
    if fault.problem != Problem::UnknownField || fault.is_typo {
        return None;
    }
    let is_list = |(text, _): &(Text, usize)| text.trim_ascii_start().starts_with(b"- ");
    let write = trail.writes.iter().find(|write| write.printed.as_ref().is_some_and(is_list))?;
    experiments.spend(text.len())?;
    let lines: Vec<&[u8]> = text.split_inclusive(|&byte| byte == b'\n').collect();
    let block = write.lines_around(count_lines(&text[..fault.offset]), lines.len());
    let now = indent_of(lines.get(block.start)?);
    let start_of = |line: usize| lines[..line].iter().map(|each| each.len()).sum();
    let wanted = open_lists(&lines[..block.start], now).into_iter().find(|&indent| {
        let (shifted, span) = reindented(text, start_of(block.start)..start_of(block.end), indent);
        let is_misfit = |fault: &Fault| {
            matches!(fault.problem, Problem::UnknownField | Problem::WrongType) && span.contains(&fault.offset)
        };
        experiments.faults_of(&shifted).is_some_and(|faults| !faults.iter().any(is_misfit))
    })?;
    Some((write.spot.clone(), format!("indent this list by {} more, to continue the one above it", wanted - now)))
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
