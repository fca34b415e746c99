//! Finds the changed lines of the templates that no render reached, and whose effect a diff therefore cannot show.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ops::Range;

use rutter_chart::{Chart, File, path};
use rutter_engine::{ReleaseTracer, Renderer, Request};
use rutter_template::{Branch, DotOrigins, Event, Origin, Tracer};
use rutter_value::limits::{Budget, Limits};
use rutter_value::{Text, Value};

use crate::sequence::hunks;

/// The lines of one version of a template that the other version lacks, and that never ran.
#[derive(Clone)]
pub(crate) struct UnrunLines {
    /// Starts with the chart's name.
    pub path: String,
    pub is_old: bool,
    pub source: Text,
    /// Counted from 1.
    pub lines: BTreeSet<usize>,
}

/// A tracer that notes which templates and branches run.
#[derive(Default)]
pub(crate) struct Runs {
    /// The paths of files, and the names of definitions.
    begun: HashSet<Text>,
    arms: HashSet<(Text, usize, Branch)>,
}

impl Tracer for Runs {
    fn observe(&mut self, event: Event) -> Origin {
        match event {
            Event::Began { name, .. } => _ = self.begun.insert(name.clone()),
            Event::Arm { site, branch, .. } => _ = self.arms.insert((site.file.clone(), site.offset, branch)),
            _ => {}
        }
        Origin::UNKNOWN
    }

    /// A repeated call runs nothing new.
    fn origins_of_dot(&mut self, _: &Value) -> Option<DotOrigins> {
        Some(DotOrigins { bytes: Vec::new(), is_literal: false })
    }

    fn repeatable_run(&mut self) -> Option<usize> {
        Some(0)
    }
}

impl ReleaseTracer for Runs {}

/// For the old and the new side: the lines that have not run so far.
#[derive(Default)]
pub(crate) struct ChangedLines<'a>([Option<(&'a Renderer, Vec<ChangedFile<'a>>)>; 2]);

struct ChangedFile<'a> {
    path: String,
    file: &'a File,
    /// Each line's number, with the offset of its first visible byte.
    lines: Vec<(usize, usize)>,
}

impl<'a> ChangedLines<'a> {
    /// A chart that is new or gone has no changed lines.
    pub fn between(renderers: [Option<&'a Renderer>; 2]) -> ChangedLines<'a> {
        let [Some(old), Some(new)] = renderers else { return ChangedLines::default() };
        let templates = [old, new].map(|renderer| templates(renderer.chart()));
        let mut changed = [Vec::new(), Vec::new()];
        for path in BTreeSet::from_iter(templates.iter().flat_map(BTreeMap::keys)) {
            let files = templates.each_ref().map(|side| side.get(path).copied());
            let sources = files.map(|file| file.map_or(&[][..], |file| file.text()));
            if sources[0] == sources[1] {
                continue;
            }
            let lines = sources.map(|source| Vec::from_iter(source.split(|&byte| byte == b'\n')));
            let hunks = hunks(&lines[0], &lines[1]);
            for (side, file) in files.into_iter().enumerate() {
                let Some(file) = file else { continue };
                // Lines that are replaced are reported once, on the new side.
                let removed = hunks
                    .iter()
                    .filter(|hunk| hunk.new.is_empty() || files[1].is_none())
                    .flat_map(|hunk| hunk.old.clone());
                let indexes: Vec<usize> = if side == 0 {
                    removed.collect()
                } else {
                    hunks.iter().flat_map(|hunk| hunk.new.clone()).collect()
                };
                let visible = indexes.into_iter().map(|index| (index + 1, lines[side][index].trim_ascii_start()));
                let offset = |line: &[u8]| line.as_ptr().addr() - sources[side].as_ptr().addr();
                let lines = visible.filter(|(_, line)| !line.is_empty()).map(|(number, line)| (number, offset(line)));
                let path = path::join(&new.chart().metadata.name, path);
                changed[side].push(ChangedFile { path, file, lines: lines.collect() });
            }
        }
        let [in_old, in_new] = changed;
        ChangedLines([Some((old, in_old)), Some((new, in_new))])
    }

    pub fn has_unrun(&self, side: usize) -> bool {
        self.0[side].iter().flat_map(|(_, files)| files).any(|file| !file.lines.is_empty())
    }

    /// Renders a side once more to see what runs, if any of its changed lines has yet to.
    pub fn trace(&mut self, side: usize, request: Option<&Request>) {
        let (Some((renderer, _)), Some(request)) = (&self.0[side], request) else { return };
        if self.has_unrun(side) {
            let (mut runs, mut options) = (Runs::default(), request.options.clone());
            options.post_renderer = None;
            // The same render has just succeeded without the tracer.
            _ = renderer.render(request.values.as_map(), &options, Some(&mut runs));
            self.add_runs(side, &runs);
        }
    }

    pub fn add_runs(&mut self, side: usize, runs: &Runs) {
        let Some((renderer, files)) = &mut self.0[side] else { return };
        files.iter_mut().filter(|file| !file.lines.is_empty()).for_each(|file| file.remove_run(renderer, runs));
    }

    pub fn into_unrun(self) -> Vec<UnrunLines> {
        let files = self.0.into_iter().zip([true, false]).flat_map(|(side, is_old)| {
            side.into_iter().flat_map(|(_, files)| files).map(move |ChangedFile { path, file, lines }| UnrunLines {
                path,
                is_old,
                source: file.text().clone(),
                lines: lines.into_iter().map(|(number, _)| number).collect(),
            })
        });
        files.collect()
    }
}

/// By their paths below the top chart. A subchart is named by its name, since its archive's changes with its version.
fn templates(root: &Chart) -> BTreeMap<String, &File> {
    let (mut templates, mut pending) = (BTreeMap::new(), vec![(String::new(), root)]);
    while let Some((folder, chart)) = pending.pop() {
        templates.extend(chart.templates.iter().map(|file| (format!("{folder}{}", file.name), file)));
        pending.extend(chart.subcharts.iter().map(|inner| (format!("{folder}charts/{}/", inner.metadata.name), inner)));
    }
    templates
}

impl ChangedFile<'_> {
    fn remove_run(&mut self, renderer: &Renderer, runs: &Runs) {
        let _budget = Budget::begin(Limits::DEFAULT);
        let Ok(program) = renderer.program(self.file.text()) else { return };
        // Of the equal copies of a library's file, only one supplies the definitions.
        let base = path::base(&self.file.name).as_bytes();
        let is_own = |path: &Text| {
            path.ends_with(base)
                && renderer.chart().locate(&path.to_str()).is_some_and(|(_, file)| file.text() == self.file.text())
        };
        let arms_run = HashSet::<_>::from_iter(
            runs.arms.iter().filter(|(path, ..)| is_own(path)).map(|&(_, at, branch)| (at, branch)),
        );
        let definitions = program.definition_spans();
        let arms = program.arms().into_iter().filter(|arm| !arms_run.contains(&(arm.condition.start, arm.branch)));
        let uncalled = definitions.iter().filter(|(name, _)| !runs.begun.contains(name)).map(|(_, span)| span.clone());
        let unrun = Spans::of(arms.map(|arm| arm.body).chain(uncalled));
        // Outside its definitions, a partial has only comments.
        let has_file_run = base.starts_with(b"_") || runs.begun.iter().any(is_own);
        let defined = Spans::of(definitions.into_iter().map(|(_, span)| span));
        self.lines.retain(|&(_, offset)| unrun.contains(offset) || !has_file_run && !defined.contains(offset));
    }
}

/// Sorted ranges that do not overlap.
struct Spans(Vec<Range<usize>>);

impl Spans {
    /// Of two ranges that overlap, one must hold the other.
    fn of(nested: impl Iterator<Item = Range<usize>>) -> Spans {
        let mut spans = Vec::from_iter(nested);
        spans.sort_by_key(|span| (span.start, std::cmp::Reverse(span.end)));
        spans.dedup_by(|inner, outer| inner.end <= outer.end);
        Spans(spans)
    }

    fn contains(&self, offset: usize) -> bool {
        self.0.get(self.0.partition_point(|span| span.end <= offset)).is_some_and(|span| span.contains(&offset))
    }
}
