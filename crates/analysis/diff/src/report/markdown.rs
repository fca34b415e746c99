//! For a comment on a pull request. All that comes from a chart is set as code, so it can neither format nor mention.

use super::{count, noteworthy, overview, printable};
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
            count(left_out, "object")
        );
    }
    out
}

fn summary(diff: &Diff) -> String {
    let mut out = format!("### {}\n\n{}\n\n", code(&diff.title()), diff.summary());
    let alerts = diff
        .alerts
        .iter()
        .map(|alert| format!("**{}**: {} {}.", alert.concern.name(), code(&alert.subject), alert.message));
    let items: Vec<_> = alerts.chain(diff.version_line().iter().chain(&diff.notes).map(|line| code(line))).collect();
    if !items.is_empty() {
        out += &format!("- {}\n\n", items.join("\n- "));
    }
    out
}

fn details(object: &ObjectChange) -> String {
    let body: String = object.lines().map(|line| line.text() + "\n").collect();
    let fence = "`".repeat(longest_run(&body).max(2) + 1);
    let heading = printable(&object.heading()).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    format!("<details><summary><code>{heading}</code></summary>\n\n{fence}diff\n{body}{fence}\n\n</details>\n\n")
}

fn code(text: &str) -> String {
    let text = printable(text);
    match longest_run(&text) {
        0 => format!("`{text}`"),
        run => format!("{0} {text} {0}", "`".repeat(run + 1)),
    }
}

/// Of backticks.
fn longest_run(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or_default()
}
