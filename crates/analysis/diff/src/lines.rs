//! Shows a changed field as the lines of a diff.

use rutter_value::Data;

use crate::masking::Mask;
use crate::sequence::hunks;

/// Unchanged lines around a change within a string.
const CONTEXT: usize = 2;
/// The rest of a longer line is only counted.
const LONGEST_LINE: usize = 2000;

/// One line of an object's diff.
#[derive(Clone)]
pub(crate) struct Line {
    pub kind: LineKind,
    pub text: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum LineKind {
    Path,
    Removed,
    Added,
    Context,
}

impl LineKind {
    pub fn line(self, text: impl Into<String>) -> Line {
        Line { kind: self, text: text.into() }
    }

    /// The first columns, as in a unified diff.
    pub fn marker(self) -> &'static str {
        match self {
            LineKind::Path => "  ",
            LineKind::Removed => "-   ",
            LineKind::Added => "+   ",
            LineKind::Context => "    ",
        }
    }
}

impl std::fmt::Display for Line {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}{}", self.kind.marker(), self.text)
    }
}

/// The whole old value, and then the whole new one.
pub(crate) fn of_values(old: Option<&Data>, new: Option<&Data>) -> Vec<Line> {
    let side = |value: Option<&Data>, kind: LineKind| {
        Vec::from_iter(value.map(as_yaml).unwrap_or_default().split_terminator('\n').map(|line| kind.line(line)))
    };
    [side(old, LineKind::Removed), side(new, LineKind::Added)].concat()
}

fn as_yaml(data: &Data) -> String {
    let is_long_line = |text: &str| text.len() > 60 && !text.contains('\n') && text.trim_ascii().len() == text.len();
    match data.as_text().and_then(|text| str::from_utf8(text).ok()) {
        // The writer would fold it.
        Some(text) if is_long_line(text) => text.to_owned(),
        None if let Some(bytes) = data.as_text() => format!("(binary) {}", bytes.escape_ascii()),
        _ => match rutter_yaml::write(&data.to_value()) {
            Ok(text) => String::from_utf8_lossy(&text).into_owned(),
            Err(error) => format!("(not shown: {error})"),
        },
    }
}

/// The lines that change between two strings, with some around them. They are compared before they are masked, so a line
/// in which only a secret changes is shown too.
pub(crate) fn of_strings(old: &str, new: &str, mask: &Mask) -> Vec<Line> {
    let [old_lines, new_lines] = [old, new].map(|side| Vec::from_iter(side.split_inclusive('\n')));
    let [old_shown, new_shown] = [old, new].map(|side| mask.lines(side));
    let show = |kind: LineKind, lines: &[String]| {
        let show_one = |line: &String| match line.strip_suffix('\n') {
            Some(text) => kind.line(text),
            None if old.ends_with('\n') != new.ends_with('\n') => kind.line(format!("{line} (no line break)")),
            None => kind.line(line),
        };
        Vec::from_iter(lines.iter().map(show_one))
    };
    let hunks = hunks(&old_lines, &new_lines);
    let (mut lines, mut shown_up_to) = (Vec::new(), 0);
    for (index, hunk) in hunks.iter().enumerate() {
        let start = hunk.old.start.saturating_sub(CONTEXT).max(shown_up_to);
        if index > 0 && start > shown_up_to {
            lines.push(LineKind::Context.line("..."));
        }
        shown_up_to = hunks.get(index + 1).map_or(old_lines.len(), |next| next.old.start).min(hunk.old.end + CONTEXT);
        lines.extend(show(LineKind::Context, &old_shown[start..hunk.old.start]));
        lines.extend(show(LineKind::Removed, &old_shown[hunk.old.clone()]));
        lines.extend(show(LineKind::Added, &new_shown[hunk.new.clone()]));
        lines.extend(show(LineKind::Context, &old_shown[hunk.old.end..shown_up_to]));
    }
    lines
}

/// Shortens very long lines. A removed line and the added one after it start shortly before their first difference.
pub(crate) fn shorten(lines: &mut [Line]) {
    for index in 0..lines.len() {
        if let [old, new, ..] = &mut lines[index..]
            && (old.kind, new.kind) == (LineKind::Removed, LineKind::Added)
        {
            let common = old.text.bytes().zip(new.text.bytes()).take_while(|(a, b)| a == b).count();
            if common > LONGEST_LINE / 2 && old.text.len().max(new.text.len()) > LONGEST_LINE {
                let start = old.text.floor_char_boundary(common - LONGEST_LINE / 20);
                [old, new].into_iter().for_each(|line| line.text.replace_range(..start, "..."));
            }
        }
        let text = &mut lines[index].text;
        if text.len() > LONGEST_LINE {
            let end = text.floor_char_boundary(LONGEST_LINE);
            *text = format!("{}... ({} more bytes)", &text[..end], text.len() - end);
        }
    }
}
