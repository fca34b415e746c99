use rutter_report::terminal::{BOLD, CYAN, Colours, GREEN, NORMAL, RED, YELLOW};

use super::outline::Outline;
use crate::alerts::Concern;
use crate::lines::LineKind;

pub(super) fn report(outline: &Outline, colours: Colours) -> String {
    let mut out = String::new();
    let mut write = |style, line: &str| out += &(colours.paint(style, line) + "\n");
    if let Some(environment) = &outline.environment {
        write(BOLD, &format!("== {environment} =="));
    }
    write(BOLD, &outline.summary);
    for alert in &outline.alerts {
        let colour = if alert.concern <= Concern::Breaking { RED } else { YELLOW };
        let releases =
            if alert.releases.is_empty() { String::new() } else { format!(" In {}.", alert.releases.join(", ")) };
        write(colour, &format!("{}: {}{releases}", alert.concern.name(), alert.sentence));
    }
    outline.notes.iter().for_each(|note| write(NORMAL, note));
    for (title, error) in &outline.failures {
        write(NORMAL, "");
        write(RED.bold(), &format!("== {title} could not be compared =="));
        error.lines().for_each(|line| write(NORMAL, &format!("  {line}")));
    }
    for section in &outline.sections {
        if let [first, others @ ..] = &section.releases[..] {
            write(NORMAL, "");
            match others {
                [] => write(BOLD, &format!("== {first} ==")),
                _ => write(BOLD, &format!("== {first}, and alike in {} ==", others.join(", "))),
            }
        }
        section.summary.iter().for_each(|summary| write(BOLD, summary));
        section.notes.iter().for_each(|note| write(NORMAL, note));
        for (heading, lines) in &section.objects {
            write(NORMAL, "");
            write(BOLD, heading);
            for line in lines {
                let style = match line.kind {
                    LineKind::Path => CYAN,
                    LineKind::Removed => RED,
                    LineKind::Added => GREEN,
                    LineKind::Context => NORMAL,
                };
                write(style, &line.to_string());
            }
        }
    }
    out
}
