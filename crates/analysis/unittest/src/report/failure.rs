//! Describes why a test failed, in lines that every report uses.

use rutter_report::terminal::{BOLD, Colours, FAINT, GREEN, NORMAL, RED};
use similar::{ChangeTag, TextDiff};

use crate::outcome::{Detail, Failure, Mismatch, Verdict};
use crate::source::{Place, Remark};

/// Of a longer value or diff, the rest is only counted.
const MOST_LINES: usize = 200;
const LONGEST_QUOTE: usize = 160;
const CONTEXT_LINES: usize = 3;

pub(super) fn verdict_lines(verdict: &Verdict, colours: Colours) -> Vec<String> {
    match verdict {
        Verdict::Passed => Vec::new(),
        Verdict::Skipped(reason) => block(reason, colours),
        Verdict::Errored(remark) => remark_lines(remark, colours),
        Verdict::Failed(failures) => failures.iter().flat_map(|failure| failure_lines(failure, colours)).collect(),
    }
}

pub(super) fn remark_lines(Remark { place, message }: &Remark, colours: Colours) -> Vec<String> {
    let mut lines = block(&format!("Error: {message}"), colours);
    lines.push(format!("  {}", quoted("at", place, colours)));
    lines
}

pub(super) fn failure_lines(
    Failure { title, place, mismatches, mismatches_left_out }: &Failure,
    colours: Colours,
) -> Vec<String> {
    let mut details = vec![quoted("at", place, colours)];
    details.extend(mismatches.iter().flat_map(|mismatch| mismatch_lines(mismatch, colours)));
    if *mismatches_left_out > 0 {
        details.push(format!("and {mismatches_left_out} more mismatches"));
    }
    [colours.paint(RED, &format!("- {title}"))].into_iter().chain(indented(details)).collect()
}

fn mismatch_lines(mismatch: &Mismatch, colours: Colours) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some(template) = &mismatch.template {
        let document = mismatch.document.map(|index| format!(", document {index}")).unwrap_or_default();
        lines.push(colours.paint(FAINT, &format!("in {template}{document}")));
    }
    lines.extend(mismatch.message.lines().map(|line| colours.paint(BOLD, line)));
    let mut labelled = |label: &str, text: &str| {
        lines.push(label.to_owned());
        lines.extend(indented(block(text, colours)));
    };
    match &mismatch.detail {
        Detail::None => {}
        Detail::Actual(actual) => labelled("actual:", actual),
        Detail::Unequal { expected, actual } if expected == actual => labelled("both are written as:", actual),
        Detail::Unequal { expected, actual } => lines.extend(diff(expected, actual, colours)),
        Detail::Both { expected, actual } => {
            labelled("expected:", expected);
            labelled("actual:", actual);
        }
    }
    lines.extend(mismatch.origins.iter().map(|(role, place)| quoted(role, place, colours)));
    lines
}

/// A place, with the text of its line.
fn quoted(role: &str, place: &Place, colours: Colours) -> String {
    let text = match place.text.char_indices().nth(LONGEST_QUOTE) {
        Some((end, _)) => format!("{}...", &place.text[..end]),
        None => place.text.clone(),
    };
    let text = if text.is_empty() { text } else { colours.paint(FAINT, &format!(": {text}")) };
    format!("{role} {}{text}", colours.paint(NORMAL, &place.to_string()))
}

fn diff(expected: &str, actual: &str, colours: Colours) -> Vec<String> {
    let diff = TextDiff::from_lines(expected, actual);
    let mut lines = vec![colours.paint(RED, "--- expected"), colours.paint(GREEN, "+++ actual")];
    let is_end_alike = expected.ends_with('\n') == actual.ends_with('\n');
    for (index, hunk) in diff.grouped_ops(CONTEXT_LINES).iter().enumerate() {
        if index > 0 {
            lines.push(colours.paint(FAINT, "..."));
        }
        for change in hunk.iter().flat_map(|operation| diff.iter_changes(operation)) {
            let style = match change.tag() {
                ChangeTag::Delete => RED,
                ChangeTag::Insert => GREEN,
                ChangeTag::Equal => NORMAL,
            };
            let note = if change.missing_newline() && !is_end_alike { " (no line break at the end)" } else { "" };
            lines.push(
                colours.paint(style, &format!("{} {}{note}", change.tag(), change.value().trim_end_matches('\n'))),
            );
        }
    }
    cut_short(lines)
}

fn block(text: &str, colours: Colours) -> Vec<String> {
    cut_short(text.lines().map(|line| colours.paint(NORMAL, line)).collect())
}

fn cut_short(mut lines: Vec<String>) -> Vec<String> {
    if lines.len() > MOST_LINES {
        let rest = lines.split_off(MOST_LINES);
        lines.push(format!("and {} more lines", rest.len()));
    }
    lines
}

fn indented(lines: Vec<String>) -> impl Iterator<Item = String> {
    lines.into_iter().map(|line| format!("  {line}"))
}
