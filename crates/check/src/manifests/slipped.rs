//! Finds a list that was printed too far out, so that its items joined a list around the one that they were meant for.
//!
//! That is still YAML: extra mounts become containers. The values are right, and the action's indent is to blame.

use std::ops::Range;

use rutter_kube::{Fault, Problem};
use rutter_value::Text;

use super::changes::Experiments;
use super::document::Document;
use crate::source::{Spot, count_lines, indent_of};
use crate::source_map::Trail;

/// The action that printed such a list, and what to do about it.
pub(super) fn find(
    fault: &Fault,
    Document { text, .. }: &Document,
    trail: &Trail,
    experiments: &mut Experiments,
) -> Option<(Spot, String)> {
    if fault.problem != Problem::UnknownField || fault.is_typo {
        return None;
    }
    let (write, (printed, at)) = trail.writes.iter().find_map(|write| {
        let printed = write.printed.as_ref().filter(|(text, _)| text.trim_ascii_start().starts_with(b"- "))?;
        Some((write, printed))
    })?;
    experiments.spend(text.len())?;
    let lines: Vec<&[u8]> = text.split_inclusive(|&byte| byte == b'\n').collect();
    let line = count_lines(&text[..fault.offset]);
    let first = line.checked_sub(count_lines(printed[..*at].trim_ascii_start()))?;
    let block = first..lines.len().min(line + count_lines(printed[*at..].trim_ascii_end()) + 1);
    let now = indent_of(lines.get(first)?);
    let wanted = open_lists(&lines[..first], now).into_iter().find(|indent| {
        let (shifted, span) = shifted(&lines, &block, indent - now);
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

/// The lines with a block of them indented further, and the bytes of that block.
fn shifted(lines: &[&[u8]], block: &Range<usize>, spaces: usize) -> (Text, Range<usize>) {
    let mut text = lines[..block.start].concat();
    let start = text.len();
    for line in &lines[block.clone()] {
        text.extend(std::iter::repeat_n(b' ', spaces).chain(line.iter().copied()));
    }
    let span = start..text.len();
    text.extend(lines[block.end..].concat());
    (text.into(), span)
}
