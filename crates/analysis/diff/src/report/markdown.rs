//! For a comment on a pull request. All that comes from a chart is set as code, so it can neither format nor mention.

use rutter_report::counted;
use rutter_report::markdown::{code, collapsed_code_block};

use super::outline::{Outline, Section};

/// GitHub takes this many characters, and a character has at least one byte.
pub(super) const LONGEST_COMMENT: usize = 65_536;
/// The bytes of one object's diff, so that a large one leaves room for the others.
pub(super) const LONGEST_OBJECT: usize = 12_000;
/// The bytes of one sentence, or of one list of releases.
const LONGEST_SENTENCE: usize = 1_500;
const ROOM_FOR_LAST_LINE: usize = 300;
/// Alerts may take this many bytes, and so may failures.
const ROOM_FOR_ALERTS: usize = 24_000;

pub(super) fn report(outline: &Outline) -> String {
    let mut out = outline.title.as_ref().map(|title| format!("### {}\n\n", sentence(title))).unwrap_or_default();
    out += &format!("{}\n\n", outline.summary);
    let alerts = outline.alerts.iter().map(|alert| {
        let releases =
            if alert.releases.is_empty() { String::new() } else { format!(" In {}.", names(&alert.releases)) };
        format!("- **{}**: {}{releases}\n", alert.concern.name(), sentence(&alert.sentence))
    });
    let alerts_left_out = append(&mut out, alerts, ROOM_FOR_ALERTS);
    outline.notes.iter().for_each(|note| out += &format!("- {}\n", sentence(note)));
    if !out.ends_with("\n\n") {
        out.push('\n');
    }
    let failures = outline.failures.iter().map(|(title, error)| {
        let error =
            collapsed_code_block("The error", "text", shortened(error, LONGEST_SENTENCE).lines().map(str::to_owned));
        format!("### {} could not be compared\n\n{error}", sentence(title))
    });
    let failures_left_out = append(&mut out, failures, ROOM_FOR_ALERTS);

    let (mut objects_left_out, mut sections_left_out) = (0, 0);
    let room = |out: &String| (LONGEST_COMMENT - ROOM_FOR_LAST_LINE).saturating_sub(out.len());
    for section in &outline.sections {
        let head = head(section);
        if head.len() > room(&out) {
            sections_left_out += 1;
            objects_left_out += section.objects.len();
            continue;
        }
        out += &head;
        let objects = section.objects.iter().map(|(heading, lines)| {
            let body = String::from_iter(lines.iter().map(|line| format!("{line}\n")));
            let body = shortened(&body, LONGEST_OBJECT);
            collapsed_code_block(
                &shortened(heading, LONGEST_SENTENCE),
                "diff",
                body.split_terminator('\n').map(str::to_owned),
            )
        });
        let room = room(&out);
        objects_left_out += append(&mut out, objects, room);
    }
    let left_out = [
        (alerts_left_out, "alert"),
        (failures_left_out, "error"),
        (sections_left_out, "section"),
        (objects_left_out, "object"),
    ];
    let left_out =
        Vec::from_iter(left_out.into_iter().filter(|(count, _)| *count > 0).map(|(count, noun)| counted(count, noun)));
    if !left_out.is_empty() {
        out += &format!("To fit a comment, this leaves out {}. The text format has all.\n", left_out.join(" and "));
    }
    out
}

/// Appends the blocks that fit in so many bytes, and returns how many did not.
fn append(out: &mut String, blocks: impl Iterator<Item = String>, room: usize) -> usize {
    let end = (out.len() + room).min(LONGEST_COMMENT - ROOM_FOR_LAST_LINE);
    let mut left_out = 0;
    for block in blocks {
        if out.len() + block.len() <= end { *out += &block } else { left_out += 1 }
    }
    left_out
}

fn head(section: &Section) -> String {
    let mut head = match &section.releases[..] {
        [] => String::new(),
        [only] => format!("### {}\n\n", sentence(only)),
        [first, others @ ..] => {
            format!(
                "### {} releases\n\nShown for {}, and alike in {}.\n\n",
                others.len() + 1,
                sentence(first),
                names(others)
            )
        }
    };
    section.summary.iter().for_each(|summary| head += &format!("{summary}\n\n"));
    let left_out =
        append(&mut head, section.notes.iter().map(|note| format!("- {}\n", sentence(note))), LONGEST_OBJECT);
    if left_out > 0 {
        head += &format!("- and {}\n", counted(left_out, "other note"));
    }
    if section.notes.is_empty() { head } else { head + "\n" }
}

fn names(releases: &[String]) -> String {
    let mut names = String::new();
    let left_out = append(&mut names, releases.iter().map(|name| sentence(name) + ", "), 2 * LONGEST_SENTENCE);
    if left_out > 0 { format!("{names}and {left_out} more") } else { names.trim_end_matches(", ").to_owned() }
}

/// Escapes can make a byte six, so a sentence takes at most a sixth of a comment.
fn sentence(text: &str) -> String {
    code(&shortened(text, LONGEST_SENTENCE))
}

fn shortened(text: &str, longest: usize) -> String {
    if text.len() <= longest {
        return text.to_owned();
    }
    format!("{}... (the text format has the rest)", &text[..text.floor_char_boundary(longest)])
}
