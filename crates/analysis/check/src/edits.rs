//! The edits that fix common mistakes. Each function gives none if the source has another form than it expects.

use std::ops::Range;

use memchr::memmem;
use rutter_report::{Edit, SourceFile, Span, line_at};
use rutter_yaml::Step;

use crate::source::indent_of;

/// An action that lies within one line.
struct Action {
    /// From `{{` to `}}`.
    whole: Range<usize>,
    /// Without delimiters, trim markers and spaces.
    pipeline: Range<usize>,
    line: Range<usize>,
}

impl Action {
    fn around(Span { source, offset, .. }: &Span) -> Option<Action> {
        let (text, line) = (&source.text, line_at(&source.text, *offset));
        let start = line.start + memmem::rfind(&text[line.start..*offset], b"{{")?;
        let end = start + memmem::find(&text[start..line.end], b"}}")? + 2;
        let inside = &text[start + 2..end - 2];
        let inside = inside.strip_prefix(b"- ").unwrap_or(inside).trim_ascii_start();
        let first = end - 2 - inside.len();
        let length = inside.strip_suffix(b" -").unwrap_or(inside).trim_ascii_end().len();
        (*offset < end).then_some(Action { whole: start..end, pipeline: first..first + length, line })
    }

    /// The last call of `indent` or `nindent` with a constant width: where it is written, where the width is, and the width.
    fn indent_call(&self, text: &[u8]) -> Option<(usize, Range<usize>, usize)> {
        let name = self.pipeline.start + memmem::rfind(&text[self.pipeline.clone()], b"indent ")?;
        let start = name + "indent ".len();
        let digits = start..start + text[start..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        let width = str::from_utf8(&text[digits.clone()]).ok()?.parse().ok()?;
        Some((name - usize::from(text[name - 1] == b'n'), digits, width))
    }
}

/// Changes the width of the `indent` or `nindent` in an action, so that output at column `now` moves to `wanted`.
pub(crate) fn shift_action(action: &Span, now: usize, wanted: usize) -> Option<Edit> {
    let (_, digits, width) = Action::around(action)?.indent_call(&action.source.text)?;
    Some(action.source.edit(digits, (width + wanted).checked_sub(now)?.to_string()))
}

/// Where an action gives `indent` or `nindent` its width, and that width.
pub(crate) fn indent_width(action: &Span) -> Option<(Range<usize>, usize)> {
    Action::around(action)?.indent_call(&action.source.text).map(|(_, digits, width)| (digits, width))
}

/// Turns the `indent` of the action that opens at a span into `nindent`.
pub(crate) fn indent_to_nindent(opening: &Span) -> Option<Edit> {
    let source = &opening.source;
    let (name, ..) = Action::around(&source.at(opening.offset + "{{".len()))?.indent_call(&source.text)?;
    source.text[name..].starts_with(b"indent").then(|| source.edit(name..name, "n"))
}

/// Puts `$` before each `.Values`, `.Release` and the like in an action.
pub(crate) fn from_root(span: &Span) -> Vec<Edit> {
    let names_root = |word: &&[u8]| word.split(|&byte| byte == b'.').nth(1).is_some_and(is_root_field);
    let chains = words_of_action(span).into_iter().filter(|(_, word)| word.starts_with(b".") && names_root(word));
    chains.map(|(at, _)| span.source.edit(at..at, "$")).collect()
}

/// Gives `$` to the calls in an action that are given the dot, as in `include "name" .`.
pub(crate) fn root_for_dot(span: &Span) -> Vec<Edit> {
    let words = words_of_action(span);
    let calls =
        words.windows(3).filter(|call| matches!(call[0].1, b"include" | b"template" | b"tpl") && call[2].1 == b".");
    calls.map(|call| span.source.edit(call[2].0..call[2].0 + 1, "$")).collect()
}

pub(crate) const ROOT_FIELDS: [&str; 6] = ["Values", "Release", "Chart", "Capabilities", "Files", "Template"];

pub(crate) fn is_root_field(name: &[u8]) -> bool {
    ROOT_FIELDS.iter().any(|field| field.as_bytes() == name)
}

/// The words of an action with their offsets. A string is one word, and a field of a parenthesis starts with the `)`.
fn words_of_action(span: &Span) -> Vec<(usize, &[u8])> {
    let Some(Action { pipeline, .. }) = Action::around(span) else { return Vec::new() };
    let text = &span.source.text[..pipeline.end];
    let (mut words, mut start) = (Vec::new(), pipeline.start);
    while let Some(&first) = text.get(start) {
        let rest = &text[start + 1..];
        let length = 1 + match first {
            b' ' | b'\t' | b'(' | b'|' => {
                start += 1;
                continue;
            }
            b'"' | b'`' => {
                let closes = |&at: &usize| rest[at] == first && (first == b'`' || !rest[..at].ends_with(b"\\"));
                (0..rest.len()).find(closes).map_or(rest.len(), |at| at + 1)
            }
            _ => rest.iter().take_while(|byte| !b" \t()|".contains(byte)).count(),
        };
        words.push((start, &text[start..start + length]));
        start += length;
    }
    words
}

/// Moves an entry of a YAML file, with its lines, into the map at another path. Missing maps on that path are added.
pub(crate) fn move_entry(file: &SourceFile, from: &[Step], parent: &[Step]) -> Option<[Edit; 2]> {
    let text = &file.text;
    let key_at = |path: &[Step]| {
        let start = file.entry(path)?.key?.span.start;
        let line = line_at(text, start);
        (line.start + indent_of(&text[line.clone()]) == start).then_some((line.start, start - line.start))
    };
    let (name, old_parent) = from.split_last()?;
    // A map that loses its only entry becomes a null, which would delete the chart's defaults.
    let is_only_entry = !old_parent.is_empty() && file.entry(old_parent)?.value.entries().len() == 1;
    if is_only_entry || parent.starts_with(from) || file.entry(&[parent, std::slice::from_ref(name)].concat()).is_some()
    {
        return None;
    }
    let (start, indent) = key_at(from)?;
    let last = line_at(text, file.entry(from)?.value.span.end.saturating_sub(1).max(start));
    let lines = start..text.len().min(last.end + 1);

    let present = (0..=parent.len()).rfind(|&length| file.entry(&parent[..length]).is_some())?;
    let (first, _) = file.entry(&parent[..present])?.value.entries().first()?;
    let (sibling, mut margin) = key_at(&[&parent[..present], &[Step::key(first.spelling())]].concat())?;
    // Below a key, the comments above the first entry stay with that entry. At the top, the entry stays where it was.
    let place = match present {
        0 if old_parent.is_empty() => start,
        0 => sibling,
        _ => line_at(text, key_at(&parent[..present])?.0).end + 1,
    };
    let line_end = if text[..line_at(text, 0).end].ends_with(b"\r") { "\r\n" } else { "\n" };
    let mut moved = String::new();
    for step in &parent[present..] {
        let Step::Key(key) = step else { return None };
        moved += &format!("{:margin$}{key}:{line_end}", "");
        margin += 2;
    }
    for line in str::from_utf8(&text[lines.clone()]).ok()?.lines() {
        let own = line.get(indent.min(indent_of(line.as_bytes()))..)?;
        moved += &format!("{:width$}{own}{line_end}", "", width = if own.is_empty() { 0 } else { margin });
    }
    Some([file.edit(place..place, moved), file.edit(lines, "")])
}

/// Changes the indent of a line that starts at the span, so that output at column `now` moves to `wanted`.
pub(crate) fn shift_line(Span { source, offset, .. }: &Span, now: usize, wanted: usize) -> Option<Edit> {
    let line = line_at(&source.text, *offset);
    let indent = indent_of(&source.text[line.clone()]);
    let spaces = " ".repeat((indent + wanted).checked_sub(now)?);
    (line.start + indent == *offset).then(|| source.edit(line.start..*offset, spaces))
}

/// Makes an action print its block on lines of its own, all at one indent.
pub(crate) fn nindent(span: &Span, width: usize) -> Vec<Edit> {
    let Some(action) = Action::around(span) else { return Vec::new() };
    let (source, end) = (&span.source, action.pipeline.end);
    let call = match action.indent_call(&source.text) {
        Some((start, digits, _)) if digits.end == end => source.edit(start..end, format!("nindent {width}")),
        Some(_) => return Vec::new(),
        None => source.edit(end..end, format!(" | nindent {width}")),
    };
    vec![source.edit(action.whole.start..action.pipeline.start, "{{- "), call]
}

/// Makes a string of the scalar at a span: a literal gets quotes, and an action that is the whole scalar gets `quote`.
pub(crate) fn quote(span: &Span) -> Vec<Edit> {
    let span = &span.written();
    let (source, text) = (&span.source, &span.source.text);
    let is_whole_scalar = |scalar: &Range<usize>, line: Range<usize>| {
        let after = text[scalar.end..line.end].trim_ascii();
        [&b": "[..], b"- "].iter().any(|start| text[line.start..scalar.start].ends_with(start))
            && (after.is_empty() || after.starts_with(b"#"))
    };
    if let Some(Action { whole, pipeline, line }) = Action::around(span) {
        return Vec::from_iter(
            is_whole_scalar(&whole, line).then(|| source.edit(pipeline.end..pipeline.end, " | quote")),
        );
    }
    let length =
        text[span.offset..].iter().take_while(|byte| byte.is_ascii_alphanumeric() || b".+-_".contains(byte)).count();
    let scalar = span.offset..span.offset + length;
    if length == 0 || !is_whole_scalar(&scalar, line_at(text, span.offset)) {
        return Vec::new();
    }
    [scalar.start, scalar.end].map(|at| source.edit(at..at, "\"")).into()
}
