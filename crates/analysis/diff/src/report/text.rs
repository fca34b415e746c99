use super::{Line, noteworthy, overview, printable};
use crate::{Concern, Diff};

const BOLD: &str = "1";
const RED: &str = "31";
const GREEN: &str = "32";
const YELLOW: &str = "33";
const CYAN: &str = "36";

pub(super) fn report(diffs: &[Diff], is_coloured: bool) -> String {
    let mut out = String::new();
    let mut write = |style: Option<&str>, line: &str| {
        let line = printable(line);
        out += &match style.filter(|_| is_coloured) {
            Some(style) => format!("\x1b[{style}m{line}\x1b[0m\n"),
            None => line + "\n",
        };
    };
    if let Some(overview) = overview(diffs) {
        write(Some(BOLD), &overview);
    }
    for diff in noteworthy(diffs) {
        if diffs.len() != 1 {
            write(None, "");
            write(Some(BOLD), &format!("== {} ==", diff.title()));
        }
        write(Some(BOLD), &diff.summary());
        for alert in &diff.alerts {
            let colour = if alert.concern <= Concern::Deletion { RED } else { YELLOW };
            write(Some(colour), &format!("{}: {} {}.", alert.concern.name(), alert.subject, alert.message));
        }
        for line in diff.version_line().iter().chain(&diff.notes) {
            write(None, line);
        }
        for object in diff.detailed() {
            write(None, "");
            write(Some(BOLD), &object.heading());
            for line in object.lines() {
                let style = match line {
                    Line::Path(_) => Some(CYAN),
                    Line::Removed(_) => Some(RED),
                    Line::Added(_) => Some(GREEN),
                    Line::Kept(_) => None,
                };
                write(style, &line.text());
            }
        }
    }
    out
}
