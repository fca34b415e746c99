//! For a comment on a pull request. All that comes from a chart is set as code, so it can neither format nor mention.

use rutter_report::counted;
use rutter_report::markdown::{code, collapsed_code_block};

use super::{noteworthy, overview};
use crate::{Diff, ObjectChange};

/// GitHub takes a comment of up to 65,536 characters. The summaries are never left out.
const ROOM_FOR_ALL: usize = 60_000;

pub(super) fn report(diffs: &[Diff]) -> String {
    let mut out = overview(diffs).map(|overview| overview + "\n\n").unwrap_or_default();
    let summaries: Vec<_> = noteworthy(diffs).map(summary).collect();
    let mut room = ROOM_FOR_ALL.saturating_sub(summaries.iter().map(String::len).sum());
    let mut left_out = 0;
    for (diff, summary) in noteworthy(diffs).zip(summaries) {
        out += &summary;
        for details in diff.detailed().map(details) {
            match room.checked_sub(details.len()) {
                Some(rest) => {
                    room = rest;
                    out += &details;
                }
                None => left_out += 1,
            }
        }
    }
    if left_out > 0 {
        out += &format!(
            "To fit a comment, this leaves out the diff of {}. The text format has all.\n",
            counted(left_out, "object")
        );
    }
    out
}

fn summary(diff: &Diff) -> String {
    let mut out = format!("### {}\n\n{}\n\n", code(&diff.title()), diff.summary());
    let alerts = diff.alerts.iter().map(|alert| {
        format!("**{}**: {}", alert.concern.name(), code(&format!("{} {}.", alert.subject, alert.message)))
    });
    let items: Vec<_> = alerts.chain(diff.version_line().iter().chain(&diff.notes).map(|line| code(line))).collect();
    if !items.is_empty() {
        out += &format!("- {}\n\n", items.join("\n- "));
    }
    out
}

fn details(object: &ObjectChange) -> String {
    collapsed_code_block(&object.heading(), "diff", object.lines().map(|line| line.text()))
}
