//! Turns the trace's trails into places in the user's files.

use std::ops::Range;

use rutter_report::{Span, count_lines};
use rutter_trace::{FrameId, Root, RootKind, Site, Trace};
use rutter_value::{Text, Value};
use rutter_yaml::Step;

use crate::source;
use crate::tree::ChartTree;
use crate::values::set::ValueSet;

/// The way from any byte of one render back to the files of its chart and its values.
pub(crate) struct SourceMap<'a> {
    pub trace: &'a Trace,
    pub tree: &'a ChartTree<'a>,
    pub values: &'a ValueSet,
}

/// The places that one byte of output came through. A file that no template wrote has an empty one.
#[derive(Default)]
pub(crate) struct Trail {
    /// Outermost first: one more for each `include` and `tpl`.
    pub writes: Vec<Write>,
    /// The calls that changed its scalar on the way, outermost first.
    pub changes: Vec<Change>,
    /// Where it began, if that is in the values or in one of the chart's `.Files`.
    pub data: Option<DataSource>,
    /// Where it began, if that is a literal or a call in a template.
    maker: Option<Span>,
    /// The value that it began in, which was printed as it is. After `toYaml` and its like there is none.
    pub printed_value: Option<Value>,
}

/// A template's text or an action, which wrote the byte into the output of one template.
pub(crate) struct Write {
    pub span: Span,
    pub frame: FrameId,
    piece: usize,
    /// The byte, in the frame's output.
    pub offset: usize,
    /// All that an action printed, and the byte in that.
    pub printed: Option<(Text, usize)>,
}

/// A call such as `lower`, with what it was given and what it gave.
pub(crate) struct Change {
    pub span: Span,
    pub function: &'static str,
    pub before: Text,
    pub after: Text,
}

pub(crate) struct DataSource {
    pub span: Span,
    /// A file has none.
    pub path: Option<Vec<Step>>,
    pub value: Value,
    /// The value went through `toYaml` or the like, which keeps its type.
    pub is_serialized: bool,
}

impl Trail {
    /// The place that first wrote the byte.
    pub fn author(&self) -> Option<&Span> {
        let data = self.data.as_ref().map(|data| &data.span);
        data.or(self.maker.as_ref()).or(self.writes.last().map(|write| &write.span))
    }

    /// The first write that the other trail does not share.
    pub fn fork(&self, other: &Trail) -> Option<&Write> {
        let is_shared =
            |write: &Write| other.writes.iter().any(|each| (each.frame, each.piece) == (write.frame, write.piece));
        self.writes.iter().find(|write| !is_shared(write))
    }
}

impl Write {
    /// How many lines the action printed above the byte's own. Blank ones at its start do not count.
    pub fn lines_above(&self) -> usize {
        self.printed.as_ref().map_or(0, |(text, at)| count_lines(text[..*at].trim_ascii_start()))
    }

    /// The lines that the action printed, in a text of `count` lines that has the byte on `line`.
    pub fn lines_around(&self, line: usize, count: usize) -> Range<usize> {
        let below = self.printed.as_ref().map_or(0, |(text, at)| count_lines(text[*at..].trim_ascii_end()));
        line.saturating_sub(self.lines_above())..count.min(line + below + 1)
    }
}

impl SourceMap<'_> {
    /// `offset` is in the file that the frame wrote.
    pub fn trail(&self, frame: FrameId, offset: usize) -> Trail {
        let traced = self.trace.trail(frame, offset);
        let mut trail = Trail::default();
        for write in traced.writes {
            let span = if write.printed.is_some() { self.action_span(write.site) } else { self.span(write.site) };
            let rutter_trace::Write { frame, piece, offset, printed, .. } = write;
            trail.writes.extend(span.map(|span| Write { span, frame, piece, offset, printed }));
        }
        for rutter_trace::Change { site, function, before, after, .. } in traced.changes {
            trail.changes.extend(self.action_span(site).map(|span| Change { span, function, before, after }));
        }
        trail.printed_value = traced.root.as_ref().filter(|root| !root.is_serialized).map(|root| root.value.clone());
        match traced.root {
            Some(Root { kind: RootKind::Constant(site), .. }) => trail.maker = self.span(site),
            Some(Root { kind: RootKind::Call(site), .. }) => trail.maker = self.action_span(site),
            Some(root) => {
                let span = self.data_span(&root);
                let path = if let RootKind::Value(path) = root.kind { Some(path) } else { None };
                trail.data =
                    span.map(|span| DataSource { span, path, value: root.value, is_serialized: root.is_serialized });
            }
            None => {}
        }
        trail
    }

    /// The span of a site in a template. A site in a string that `tpl` ran is followed to where that string was written.
    pub fn span(&self, mut site: Site) -> Option<Span> {
        loop {
            if let Some(path) = self.trace.file_of(site) {
                return Some(self.tree.file(&path.to_str())?.at(site.offset));
            }
            let trail = self.trace.trail_of_text(site);
            site = match &trail.root {
                Some(Root { kind: RootKind::Constant(outer) | RootKind::Call(outer), .. }) => *outer,
                Some(root) => return self.data_span(root),
                None => trail.writes.last()?.site,
            };
        }
    }

    /// As [`SourceMap::span`], up to the end of the pipeline that starts there.
    pub fn action_span(&self, site: Site) -> Option<Span> {
        let span = self.span(site)?;
        Some(if self.trace.file_of(site).is_some() { source::to_pipeline_end(&span) } else { span })
    }

    fn data_span(&self, root: &Root) -> Option<Span> {
        match &root.kind {
            RootKind::Value(path) => {
                let text = root.value.as_text().map_or(&[][..], Text::as_bytes);
                let before = root.offset.map(|offset| &text[..offset.min(text.len())]);
                self.values.locate(self.tree, path, before)
            }
            RootKind::File { chart, name } => {
                let chart = self.tree.chart(chart)?;
                let file = chart.loaded.files.iter().find(|file| file.name == *name)?;
                Some(chart.source(file).at(root.offset.unwrap_or(0)))
            }
            RootKind::Constant(_) | RootKind::Call(_) => None,
        }
    }
}
