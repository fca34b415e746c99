//! The edits that fix common mistakes. Each function gives none if the source has another form than it expects.

use std::ops::Range;

use memchr::memmem;
use rutter_report::{Edit, Span, line_at};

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
