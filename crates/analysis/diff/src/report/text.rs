use rutter_report::terminal::{BOLD, CYAN, Colours, GREEN, NORMAL, RED, YELLOW};

use super::{Line, noteworthy, overview};
use crate::{Concern, Diff};

pub(super) fn report(diffs: &[Diff], colours: Colours) -> String {
    let mut out = String::new();
    let mut write = |style, line: &str| out += &(colours.paint(style, line) + "\n");
    if let Some(overview) = overview(diffs) {
        write(BOLD, &overview);
    }
    for diff in noteworthy(diffs) {
        if diffs.len() != 1 {
            write(NORMAL, "");
            write(BOLD, &format!("== {} ==", diff.title()));
        }
        write(BOLD, &diff.summary());
        for alert in &diff.alerts {
            let colour = if alert.concern <= Concern::Deletion { RED } else { YELLOW };
            write(colour, &format!("{}: {} {}.", alert.concern.name(), alert.subject, alert.message));
        }
        for line in diff.version_line().iter().chain(&diff.notes) {
            write(NORMAL, line);
        }
        for object in diff.detailed() {
            write(NORMAL, "");
            write(BOLD, &object.heading());
            for line in object.lines() {
                let style = match line {
                    Line::Path(_) => CYAN,
                    Line::Removed(_) => RED,
                    Line::Added(_) => GREEN,
                    Line::Kept(_) => NORMAL,
                };
                write(style, &line.text());
            }
        }
    }
    out
}
