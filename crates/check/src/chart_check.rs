//! Renders one chart with each set of values, and judges what comes out.

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use rutter_chart::path;
use rutter_chart::values::UserValues;
use rutter_engine::{Document, Error, Options, Renderer, Rendering, Stage};
use rutter_lint::Linter;
use rutter_trace::{Recorder, Trace};

use crate::blame::CheckedFile;
use crate::manifests::{self, Documents, Part, Target};
use crate::outline::{self, Template};
use crate::source::Source;
use crate::source_map::SourceMap;
use crate::tree::ChartTree;
use crate::values::{Mentions, Reads, UndefinedValues, UnusedValues, ValueSet};
use crate::{Finding, Report, Rule, Severity, chart_files, failures, report};

/// What the renders of one chart share.
pub(crate) struct ChartCheck<'a> {
    pub renderer: &'a Renderer,
    pub options: &'a Options,
    pub linter: &'a Linter,
    pub tree: &'a ChartTree<'a>,
    pub target: &'a Target<'a>,
    pub sets: &'a [ValueSet],
}

/// The files of one render, by their paths, each with the way back to what wrote it.
struct RenderedFiles<'a>(FxHashMap<&'a str, CheckedFile<'a>>);

impl ChartCheck<'_> {
    pub fn run(&self) -> Report {
        let (templates, all_compile) = outline::read(self.renderer, self.tree, self.options.limits);
        let mentions = self.mentions(&templates);
        let check_set = |(index, set): (usize, &ValueSet)| self.check_release(set, &mentions, index == 0);
        let mut report = Report::sum(self.sets.par_iter().enumerate().map(check_set).collect::<Vec<_>>());
        // Without its dependencies a chart lacks their helpers, and every call of one would be reported.
        if all_compile && self.renderer.chart().missing_dependencies().is_empty() {
            report.findings.extend(outline::undefined_templates(&templates, self.tree));
        }
        report.findings.extend(self.undefined_values().in_sources(&templates));
        report
    }

    /// They are needed only where somebody sets values: a user, or a chart for its subchart.
    fn mentions<'t>(&'t self, templates: &'t [Template]) -> Mentions<'t> {
        let is_needed = self.tree.charts.len() > 1 || self.sets.iter().any(|set| !set.as_map().is_empty());
        if is_needed { Mentions::new(templates, self.tree) } else { Mentions::default() }
    }

    fn undefined_values(&self) -> UndefinedValues<'_> {
        UndefinedValues { tree: self.tree, sets: self.sets }
    }

    /// What the top chart sets for its subcharts is the same in every render, so only the first looks at it.
    fn check_release(&self, set: &ValueSet, mentions: &Mentions, is_first: bool) -> Report {
        let (result, trace) = traced_render(self.renderer, set, self.options);
        let map = SourceMap { trace: &trace, tree: self.tree, values: set };
        let rendering = rendering_of(&result);
        let mut report = rendering.map(|rendering| self.check_rendering(rendering, &map)).unwrap_or_default();
        if let Err(error) = &result {
            report.findings.extend(failures::of_error(error, &map, &self.options.name));
        }
        let has_started = !matches!(result, Err(Error::Refused { stage: Stage::Chart, .. }));
        report.renders = usize::from(has_started);
        report.findings.extend(self.undefined_values().in_render(&map));
        let has_subcharts = is_first && self.tree.charts.len() > 1;
        if has_started && !trace.is_cut_short() && (has_subcharts || !set.as_map().is_empty()) {
            let reads = Reads::new(&trace, self.tree);
            let unused =
                UnusedValues { tree: self.tree, mentions, reads: &reads, set, is_complete: rendering.is_some() };
            report.findings.extend(unused.given_values());
            if has_subcharts {
                report.findings.extend(unused.values_for_subcharts());
            }
        }
        if !set.files.is_empty() {
            let names = set.files.iter().map(|file| file.name.as_str()).collect::<Vec<_>>().join(", ");
            report.findings.iter_mut().for_each(|finding| finding.values = Some(names.clone()));
        }
        report
    }

    fn check_rendering(&self, rendering: &Rendering, map: &SourceMap) -> Report {
        let files = RenderedFiles::new(rendering, map);
        let manifests = &rendering.manifests;
        let refused = manifests.rejected.iter().map(|rejected| &rejected.document);
        let mut documents: Vec<&Document> = manifests.documents.iter().chain(refused).collect();
        documents.sort_by_key(|document| (&document.path, document.offset));
        let mut report = self.target.check(Documents::read(documents.into_iter().map(|document| files.part(document))));
        let findings = &mut report.findings;
        // The rules for objects say it better, where they know the kind.
        if let Some(rejected) = manifests.rejected.first()
            && findings.iter().all(|finding| finding.severity != Severity::Error)
        {
            let Part { file, base, .. } = files.part(&rejected.document);
            let spot = file.author(base + rejected.cause.offset().unwrap_or(0));
            let message = format!("Helm refuses this document: {}", rejected.cause);
            findings.push(Finding::new(
                Rule::WrongType,
                &spot,
                message,
                "write an object, with strings in its metadata",
            ));
        }
        findings.extend(manifests.dropped.iter().map(|document| manifests::unknown_hook(&files.part(document))));
        findings.extend(rendering.warnings.iter().filter_map(|warning| failures::of_warning(warning, map)));
        let own_templates = path::join(&self.tree.root().folder, "templates");
        for file in rendering.files.iter().filter_map(|file| files.0.get(file.path.as_str())) {
            if file.source.name.starts_with(&own_templates) {
                findings.extend(chart_files::lint_rendered(self.linter, file, !manifests.rejected.is_empty()));
            }
        }
        report
    }
}

impl<'a> RenderedFiles<'a> {
    fn new(rendering: &'a Rendering, map: &'a SourceMap<'a>) -> RenderedFiles<'a> {
        let mut files = FxHashMap::default();
        for file in rendering.files.iter().filter(|file| !file.is_notes()) {
            let source =
                map.tree.file(&file.path).cloned().unwrap_or_else(|| Source::new(&file.path, file.text.clone()));
            let frame = map.trace.frame_of_file(&file.path);
            files.insert(
                file.path.as_str(),
                CheckedFile { text: file.text.clone(), source, map: frame.map(|frame| (map, frame)) },
            );
        }
        RenderedFiles(files)
    }

    fn part(&self, document: &Document) -> Part<'_> {
        Part { file: &self.0[document.path.as_str()], base: document.offset, text: document.text.clone() }
    }
}

fn traced_render(renderer: &Renderer, set: &ValueSet, options: &Options) -> (Result<Rendering, Error>, Trace) {
    let mut recorder = Recorder::default();
    let result = renderer.render(set.as_map(), options, Some(&mut recorder));
    (result, recorder.into_trace())
}

/// What the templates wrote, even if Helm refuses some of it.
fn rendering_of(result: &Result<Rendering, Error>) -> Option<&Rendering> {
    match result {
        Ok(rendering) => Some(rendering),
        Err(Error::Manifest(rendering)) => Some(rendering),
        Err(_) => None,
    }
}

/// Renders again, and shows the template line behind the document that Helm refuses as YAML, with the rendered lines.
/// `folder` is the chart's path as the user gave it.
pub fn explain_invalid_yaml(
    renderer: &Renderer,
    folder: &str,
    values: &UserValues,
    options: &Options,
) -> Option<String> {
    let mut options = options.clone();
    // What a post-renderer wrote has no template line, and it should not run twice.
    options.post_renderer = None;
    let set = ValueSet::new(values);
    let (result, trace) = traced_render(renderer, &set, &options);
    let rendering = rendering_of(&result)?;
    let tree = ChartTree::new(renderer.chart(), folder);
    let map = SourceMap { trace: &trace, tree: &tree, values: &set };
    let files = RenderedFiles::new(rendering, &map);
    let refused = files.part(&rendering.manifests.rejected.first()?.document);
    Documents::read([refused]).invalid.first().map(report::excerpt)
}
