//! The record of one render.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeSet;
use std::ops::Range;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use rutter_template::{Branch, Origin};
use rutter_value::{Text, Value};
use rutter_yaml::Step;

use crate::graph::{FrameId, Graph, Member, Node, Site};
use crate::offsets::IndentedLines;

/// What a [`Recorder`](crate::Recorder) saw of one render, whether or not that succeeded.
#[derive(Default)]
pub struct Trace {
    pub(crate) graph: Graph,
    pub(crate) texts: Vec<RunText>,
    pub(crate) frames: Vec<Frame>,
    /// The frame of each template file, by its path.
    pub(crate) files: FxHashMap<Text, FrameId>,
    pub(crate) arms: Vec<ArmRun>,
    /// Each site that read a member, the member's origin, and whether it was there. Each comes once.
    pub(crate) reads: Vec<(Site, Origin, bool)>,
    pub(crate) read_whole: FxHashSet<Origin>,
    pub(crate) failures: Vec<Failure>,
    pub(crate) called: FxHashSet<&'static str>,
    pub(crate) is_cut_short: bool,
    pub(crate) steps: u64,
    /// The YAML strings that trails went through, by the origin of the call that wrote or read each, so that many
    /// findings in one block parse it once.
    pub(crate) parsed: RefCell<FxHashMap<Origin, Vec<rutter_yaml::Node>>>,
    /// Likewise the lines of the strings that were indented.
    pub(crate) indented: RefCell<FxHashMap<Origin, IndentedLines>>,
}

/// The source of a program that ran.
pub(crate) struct RunText {
    pub source: Text,
    pub kind: TextKind,
    /// The text ran through `include` or `template`, and not only as the file that was being written.
    pub is_included: bool,
}

pub(crate) enum TextKind {
    /// A template file with this path.
    File(Text),
    /// A string of this origin that `tpl` was given.
    Evaluated(Origin),
}

/// One execution of a template: a file, an `include` or a `tpl`. A `template` action writes into its caller's.
#[derive(Default)]
#[non_exhaustive]
pub struct Frame {
    /// The pieces, in the order of the output.
    pub pieces: Vec<Piece>,
    /// The output, with any `<no value>` still in it.
    pub output: Text,
    /// Which of the trace's arms ran while it did.
    pub(crate) arms: Range<usize>,
    /// The actions that printed nothing, or only an indent or quotes, with the origins of their values.
    pub(crate) empty_prints: Vec<(Site, Origin)>,
    /// Where Helm deletes `<no value>`.
    pub(crate) deletions: OnceCell<Vec<usize>>,
}

/// A stretch of a frame's output: the template's own text, or what one action printed.
#[non_exhaustive]
pub struct Piece {
    /// Where it starts in the output.
    pub start: usize,
    pub site: Site,
    /// What the action printed, with its origin.
    pub(crate) printed: Option<(Value, Origin)>,
}

/// One run of an arm of an `if`, `with` or `range`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ArmRun {
    /// The start of its condition, which with `branch` finds it among its program's arms.
    pub site: Site,
    pub branch: Branch,
    /// The index of the innermost arm that was running, in this template or in one that called it.
    pub outer: Option<usize>,
    /// The frame of the template file that was being written.
    pub file: FrameId,
    pub(crate) condition: Origin,
}

/// What was going on when a template file failed.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Failure {
    /// The start of the text that `tpl` was running, or trying to compile.
    pub text: Option<Site>,
    /// The index of the innermost arm that was running.
    pub arm: Option<usize>,
    /// The paths of the values that the failed call was given, or else of the value that was read last.
    pub values: Vec<Vec<Step>>,
}

/// A template's read of one of the values.
#[derive(Clone, Copy)]
pub struct ValueRead<'t> {
    pub site: Site,
    pub is_present: bool,
    origin: Origin,
    graph: &'t Graph,
}

impl<'t> ValueRead<'t> {
    /// The path within the top chart's values. It is built on demand, since most of a render's many reads are passed over.
    pub fn path(&self) -> Vec<Step> {
        self.graph.path_to(self.origin).1
    }

    /// The last step of the path, if that is a key.
    pub fn key(&self) -> Option<&'t Text> {
        match self.graph.node(self.graph.chosen(self.origin)) {
            Node::Member(_, Member::Key(key)) => Some(key),
            _ => None,
        }
    }
}

impl RunText {
    fn path(&self) -> Option<&Text> {
        if let TextKind::File(path) = &self.kind { Some(path) } else { None }
    }
}

impl Piece {
    pub fn is_action(&self) -> bool {
        self.printed.is_some()
    }
}

impl Trace {
    /// Whether the render was too large to record to its end. What came after that has no origins.
    pub fn is_cut_short(&self) -> bool {
        self.is_cut_short
    }

    /// How many steps of its budget the render took.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    pub fn frame(&self, id: FrameId) -> &Frame {
        &self.frames[id.0]
    }

    /// The frame that wrote the file of a path, as `# Source:` lines give it.
    pub fn frame_of_file(&self, path: &str) -> Option<FrameId> {
        self.files.get(path.as_bytes()).copied()
    }

    /// The whole text that a site lies in.
    pub fn source_of(&self, site: Site) -> &Text {
        &self.texts[site.text].source
    }

    /// The path of the template file that a site lies in. A string that `tpl` ran has none.
    pub fn file_of(&self, site: Site) -> Option<&Text> {
        self.texts[site.text].path()
    }

    /// The path of each source that ran, if it is a file.
    pub fn sources(&self) -> impl Iterator<Item = Option<&Text>> {
        self.texts.iter().map(RunText::path)
    }

    /// The paths of the files whose text ran while another file was written. A few others may be among them.
    pub fn included_files(&self) -> impl Iterator<Item = &Text> {
        self.texts.iter().filter(|text| text.is_included).filter_map(RunText::path)
    }

    /// One for each template file that failed, in order.
    pub fn failures(&self) -> &[Failure] {
        &self.failures
    }

    /// Every template file that began, by its path.
    pub fn files(&self) -> impl Iterator<Item = (&Text, FrameId)> {
        self.files.iter().map(|(path, frame)| (path, *frame))
    }

    /// The actions that printed nothing, or only an indent or quotes.
    pub fn empty_prints(&self) -> impl Iterator<Item = Site> {
        self.frames.iter().flat_map(|frame| &frame.empty_prints).map(|(site, _)| *site)
    }

    /// Each run of an action that printed anything, with what it printed.
    pub fn prints(&self) -> impl Iterator<Item = (Site, &[u8])> {
        self.frames.iter().flat_map(|Frame { pieces, output, .. }| {
            let ends = pieces.iter().skip(1).map(|next| next.start).chain([output.len()]);
            let actions = pieces.iter().zip(ends).filter(|(piece, _)| piece.is_action());
            actions.filter_map(|(piece, end)| Some((piece.site, output.get(piece.start..end)?)))
        })
    }

    pub fn has_called(&self, function: &str) -> bool {
        self.called.contains(function)
    }

    /// Every arm that ran, in order, as often as it did.
    pub fn arms(&self) -> &[ArmRun] {
        &self.arms
    }

    /// The paths of the values that an arm's condition read, through variables, functions and helpers. They need not be
    /// set. Where a helper made the condition, the conditions within that helper count too.
    pub fn values_in_condition(&self, arm: &ArmRun) -> BTreeSet<Vec<Step>> {
        self.values_behind(vec![arm.condition])
    }

    /// The paths of the values that went into some bytes of the file that a frame wrote, through any function.
    pub fn values_printed_in(
        &self,
        file: FrameId,
        spans: impl IntoIterator<Item = Range<usize>>,
    ) -> BTreeSet<Vec<Step>> {
        let mut origins = Vec::new();
        for span in spans.into_iter().filter(|span| !span.is_empty()) {
            // The first byte leads into a helper that wrote the whole object. Its other actions are not part of the span.
            let innermost = self
                .trail(file, span.start)
                .writes
                .into_iter()
                .rfind(|write| write.offset + span.len() <= self.frame(write.frame).output.len());
            let Some(write) = innermost else { continue };
            let pieces = self.frame(write.frame).pieces[write.piece..].iter();
            let within = pieces.take_while(|piece| piece.start < write.offset + span.len());
            origins.extend(within.filter_map(|piece| Some(piece.printed.as_ref()?.1)));
        }
        self.values_behind(origins)
    }

    pub(crate) fn values_behind(&self, mut pending: Vec<Origin>) -> BTreeSet<Vec<Step>> {
        let mut paths = BTreeSet::new();
        let mut seen = FxHashSet::default();
        while let Some(origin) = pending.pop() {
            if !seen.insert(origin) {
                continue;
            }
            match self.graph.node(origin) {
                Node::Unknown | Node::Files(_) | Node::BuiltIn(_) | Node::Constant(_) => {}
                Node::Values => _ = paths.insert(Vec::new()),
                Node::Member(container, _) => match self.graph.value_path(origin) {
                    Some(path) => _ = paths.insert(path),
                    None => pending.push(*container),
                },
                Node::KeyOf(inner) | Node::Entry { value: inner, .. } => pending.push(*inner),
                Node::Choice { operands, .. } => pending.extend(operands),
                Node::Call(call) => match call.frame.map(|id| self.frame(id)) {
                    None => pending.extend(&call.origins),
                    Some(frame) => {
                        pending.extend(call.origins.first());
                        pending.extend(frame.pieces.iter().filter_map(|piece| Some(piece.printed.as_ref()?.1)));
                        pending.extend(self.arms[frame.arms.clone()].iter().map(|inner| inner.condition));
                    }
                },
            }
        }
        paths
    }

    /// The values that were read by name: as a field, or with `index`, `get`, `dig` or `hasKey`.
    pub fn reads(&self) -> impl Iterator<Item = ValueRead<'_>> {
        let of_values = self.reads.iter().filter(|(_, origin, _)| self.graph.is_value(*origin));
        of_values.map(|&(site, origin, is_present)| ValueRead { site, is_present, origin, graph: &self.graph })
    }

    /// The paths of the values that were read and were there, each once, whose last steps pass a test.
    pub fn present_values(&self, is_wanted: impl Fn(&Text) -> bool) -> impl Iterator<Item = Vec<Step>> {
        let has_key = move |origin: &Origin| matches!(self.graph.node(*origin), Node::Member(_, Member::Key(key)) if is_wanted(key));
        let mut seen = FxHashSet::default();
        let origins = self.reads.iter().filter(|(.., is_present)| *is_present).map(|(_, origin, _)| *origin);
        origins.filter(has_key).filter(move |origin| seen.insert(*origin)).filter_map(|it| self.graph.value_path(it))
    }

    /// The reads, with those of one value together.
    pub fn reads_by_value(&self) -> impl Iterator<Item = (Vec<Step>, Vec<ValueRead<'_>>)> {
        let mut by_origin = IndexMap::<Origin, Vec<ValueRead>, FxBuildHasher>::default();
        self.reads().for_each(|read| by_origin.entry(read.origin).or_default().push(read));
        by_origin.into_values().map(|reads| (reads[0].path(), reads))
    }

    /// The maps and lists of the values that were used whole, as by `range` or `toYaml`, so that all within was read.
    pub fn read_whole(&self) -> impl Iterator<Item = Vec<Step>> {
        // The path of each map within a deep one would take memory for the square of the depth.
        let is_outermost = |origin: &&Origin| !matches!(self.graph.node(**origin), Node::Member(container, _) if self.read_whole.contains(container));
        self.read_whole.iter().filter(is_outermost).filter_map(|&origin| self.graph.value_path(origin))
    }
}
