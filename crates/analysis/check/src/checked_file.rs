//! Picks the place to edit from the trail of an invalid byte.

use std::cell::Cell;

use rutter_kube::Blame;
use rutter_report::{SourceFile, Span, line_at};
use rutter_trace::FrameId;
use rutter_value::{Text, Value};

use crate::edits;
use crate::finding::Fix;
use crate::source::{contains, indent_of};
use crate::source_map::{SourceMap, Trail, Write};

/// YAML to check, with the way back to what wrote it.
pub(crate) struct CheckedFile<'a> {
    pub text: Text,
    /// The template that wrote it, or the file that it is.
    pub source: SourceFile,
    /// The source map of the render, and the frame that wrote this file.
    pub map: Option<(&'a SourceMap<'a>, FrameId)>,
    /// Present if the text is that of an earlier render, on this minor version of Kubernetes, in which nothing was wrong with
    /// it. There is no `map` for it then.
    pub reused_from: Option<u32>,
    /// A rule has asked what wrote the file, so its text alone cannot stand for it in another render.
    pub needs_trace: Cell<bool>,
}

impl CheckedFile<'_> {
    pub fn plain(source: &SourceFile) -> CheckedFile<'static> {
        CheckedFile::untraced(source.text.clone(), source.clone())
    }

    pub fn untraced(text: Text, source: SourceFile) -> CheckedFile<'static> {
        CheckedFile { text, source, map: None, reused_from: None, needs_trace: Cell::new(false) }
    }

    pub fn is_reused(&self) -> bool {
        self.reused_from.is_some()
    }

    /// The way that a byte of this file took.
    pub fn trail(&self, offset: usize) -> Trail {
        self.needs_trace.set(true);
        self.trail_of_text(offset)
    }

    /// As [`CheckedFile::trail`], for a rule that looks at no other file, and so need not see a reused one again.
    pub fn trail_of_text(&self, offset: usize) -> Trail {
        self.map.map(|(map, frame)| map.trail(frame, offset.min(self.text.len().saturating_sub(1)))).unwrap_or_default()
    }

    /// The place that first wrote a byte of this file.
    pub fn author(&self, offset: usize) -> Span {
        self.or_own(self.trail(offset).author(), offset)
    }

    /// Without a trail, a plain file is its own source; a template can only be named.
    pub fn or_own(&self, span: Option<&Span>, offset: usize) -> Span {
        span.cloned().unwrap_or_else(|| self.source.at(if self.source.text == self.text { offset } else { 0 }))
    }

    /// The place to edit for a bug at `offset`. The offsets in `blame` count from `base`, where its document starts.
    pub fn culprit(&self, trail: &Trail, offset: usize, blame: Blame, base: usize) -> Span {
        let is_serialized = trail.data.as_ref().is_some_and(|data| data.is_serialized);
        let printer = trail
            .writes
            .iter()
            .find(|write| prints_a_scalar(write))
            .filter(|_| !is_serialized)
            .map(|write| &write.span);
        let placer = |anchor: usize| {
            trail.fork(&self.trail(base + anchor)).filter(|write| write.printed.is_some()).map(|write| &write.span)
        };
        let chosen = match blame {
            Blame::Quoting => printer,
            Blame::Conversion => printer.filter(|_| self.was_quoted(trail, offset)),
            Blame::Placement(anchor) => placer(anchor),
            Blame::Block(anchor) if trail.data.is_none() => placer(anchor),
            Blame::Block(_) | Blame::Author => None,
        };
        self.or_own(chosen.or(trail.author()), offset)
    }

    /// Whether quotes in the template made a string of a number or a boolean.
    fn was_quoted(&self, trail: &Trail, offset: usize) -> bool {
        let is_no_string = |value: &Value| {
            value
                .as_text()
                .map(Text::to_str)
                .is_none_or(|text| text.parse::<f64>().is_ok() || text.parse::<bool>().is_ok())
        };
        self.text[..offset].last().is_some_and(|byte| b"\"'".contains(byte))
            && trail.data.as_ref().is_none_or(|data| is_no_string(&data.value))
    }

    /// The marker that joined two lines into the one at `offset`, and what to do about it.
    pub fn join(&self, offset: usize) -> Option<Fix> {
        let line = line_at(&self.text, offset);
        let last = line.start + self.text[line].trim_ascii_end().len().checked_sub(1)?;
        let span = self.map?.0.join(&self.trail(last))?;
        let (before, marker) = span.source.text.split_at(span.offset);
        if let Some(edit) = marker.starts_with(b"{{-").then(|| edits::indent_to_nindent(&span)).flatten() {
            let advice = "this `{{-` takes the line break before it: use `nindent`, not `indent`";
            return Some(Fix::new(&span, advice).with_edits([edit]));
        }
        let (advice, dash) = if marker.starts_with(b"{{-") && before.ends_with(b": ") {
            ("this `{{-` takes the space after the colon: write `{{`", span.offset + 2)
        } else if marker.starts_with(b"{{-") {
            ("this `{{-` takes the line break before it: use `nindent`, or write `{{`", span.offset + 2)
        } else {
            ("this `-}}` takes the line break after it, and joins two lines: write `}}`", span.offset)
        };
        // The spaces before the action would then indent only the first line of its block.
        let line = span.line();
        let would_be_ragged = marker.starts_with(b"{{-")
            && indent_of(line) > 0
            && line_at(&span.source.text, span.offset).start + indent_of(line) == span.offset
            && ["toYaml", "tpl "].iter().any(|function| contains(line, function))
            && !contains(line, "indent");
        let edit = (span.source.text.get(dash) == Some(&b'-') && !would_be_ragged)
            .then(|| span.source.edit(dash..dash + 1, ""));
        Some(Fix::new(&span, advice).with_edits(edit))
    }

    /// As [`CheckedFile::join`], on the line at `offset` or on the one above.
    pub fn join_near(&self, offset: usize) -> Option<Fix> {
        let above = self.text[..line_at(&self.text, offset).start].trim_ascii_end().len().checked_sub(1);
        self.join(offset).or_else(|| self.join(above?))
    }

    /// The action that printed a block of YAML after spaces or a key, so that only its first line was indented.
    pub fn ragged_block(&self, trail: &Trail) -> Option<Fix> {
        let trace = self.map?.0.trace;
        trail.writes.iter().find_map(|write| {
            let (text, at) = write.printed.as_ref()?;
            let output = &trace.frame(write.frame).output;
            let start = write.offset - at;
            let before = &output[line_at(output, start).start..start];
            let is_block = || {
                let above = output[..start].trim_ascii_end();
                let is_block_text =
                    before.trim_ascii().is_empty() && (above.ends_with(b": |") || above.ends_with(b": |-"));
                text.trim_ascii().contains(&b'\n')
                    && (is_block_text || rutter_yaml::read(text).is_ok_and(|data| data.as_text().is_none()))
            };
            (!before.is_empty() && !text.starts_with(b"\n") && is_block()).then(|| {
                let indent = indent_of(before) + if before.trim_ascii().is_empty() { 0 } else { 2 };
                let advice =
                    format!("indent all its lines alike: start with `{{{{-`, and end with `| nindent {indent}`");
                Fix::new(&write.span, advice).with_edits(edits::nindent(&write.span, indent))
            })
        })
    }

    /// The action whose block, at `offset`, stands no further in than the empty key above it.
    pub fn shallow_block(&self, trail: &Trail, offset: usize) -> Option<Fix> {
        trail.writes.iter().filter(|write| write.printed.is_some()).find_map(|write| {
            let upwards = self.text[..line_at(&self.text, offset).end].rsplit(|&byte| byte == b'\n');
            let mut lines = upwards.skip(write.lines_above());
            let first = lines.next()?;
            let above = lines.find(|line| !line.trim_ascii().is_empty())?;
            let now = indent_of(first);
            let wanted = indent_of(above) + 2;
            let is_shallow =
                above.trim_ascii_end().ends_with(b":") && now + 2 <= wanted && !first[now..].starts_with(b"-");
            is_shallow.then(|| {
                let advice = format!("indent this block by {} more, to fall under the key above it", wanted - now);
                Fix::new(&write.span, advice).with_edits(edits::shift_action(&write.span, now, wanted))
            })
        })
    }
}

/// The action gave a value alone, not the key before it.
pub(crate) fn prints_a_scalar(write: &Write) -> bool {
    write
        .printed
        .as_ref()
        .is_some_and(|(text, at)| !text.trim_ascii().contains(&b'\n') && !contains(&text[..*at], ": "))
}
