//! One traced render, and the faults in what it gave.

use rustc_hash::FxHashMap;
use rutter_chart::native;
use rutter_chart::values::UserValues;
use rutter_engine::{Document, Error, Options, Renderer, Rendering, Stage};
use rutter_report::{Severity, SourceFile};
use rutter_trace::{Recorder, Trace};

use crate::blame::CheckedFile;
use crate::chart_check::ChartCheck;
use crate::fruitless::{Digest, Fruitless};
use crate::manifests::{self, Documents, Part, Target};
use crate::source_map::SourceMap;
use crate::tree::ChartTree;
use crate::upgrade::Installed;
use crate::values::{ValueSet, versions_as_numbers};
use crate::{Finding, Report, Rule, chart_files, failures, report};

/// A render with its trace, whether or not it succeeded.
pub(crate) struct TracedRender<'a> {
    pub set: &'a ValueSet,
    pub options: &'a Options,
    pub result: Result<Rendering, Error>,
    pub trace: Trace,
}

/// To check the next upgrade takes a second render.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Upgrade {
    Checked,
    Skipped,
}

/// The files of one render, by their paths, each with the way back to what wrote it.
struct RenderedFiles<'a>(FxHashMap<&'a str, CheckedFile<'a>>);

impl<'a> TracedRender<'a> {
    pub fn render(renderer: &Renderer, set: &'a ValueSet, options: &'a Options) -> TracedRender<'a> {
        let mut recorder = Recorder::default();
        let result = renderer.render(set.as_map(), options, Some(&mut recorder));
        TracedRender { set, options, result, trace: recorder.into_trace() }
    }

    /// What the templates wrote, even if Helm refuses some of it.
    pub fn rendering(&self) -> Option<&Rendering> {
        match &self.result {
            Ok(rendering) => Some(rendering),
            Err(Error::Manifest(rendering)) => Some(rendering),
            Err(_) => None,
        }
    }

    /// Whether Helm takes the chart at all.
    pub fn has_started(&self) -> bool {
        !matches!(self.result, Err(Error::Refused { stage: Stage::Chart, .. }))
    }

    pub fn source_map<'m>(&'m self, tree: &'m ChartTree) -> SourceMap<'m> {
        SourceMap { trace: &self.trace, tree, values: self.set }
    }

    /// What stopped the render, or else the faults of its objects and of their next upgrade.
    pub fn judge(&self, chart: &ChartCheck, target: &Target, upgrade: Upgrade) -> Report {
        let map = self.source_map(chart.tree);
        let rendering = self.rendering();
        let mut report =
            rendering.map(|rendering| self.judge_output(rendering, &map, chart, target, upgrade)).unwrap_or_default();
        if let Err(error) = &self.result {
            let blocking = |finding: Finding| Finding { is_blocking: finding.severity == Severity::Error, ..finding };
            report.findings.extend(failures::of_error(error, &map, &self.options.name).into_iter().map(blocking));
        }
        report.findings.extend(versions_as_numbers(&map));
        if self.trace.is_cut_short() {
            let spot = chart.tree.root().descriptor("Chart.yaml").at(0);
            let message = "the render is too large to trace whole, so values and later lines were not followed";
            report.findings.push(Finding::new(Rule::NotChecked, &spot, message, "check a smaller release too"));
        }
        report
    }

    fn judge_output(
        &self,
        rendering: &Rendering,
        map: &SourceMap,
        chart: &ChartCheck,
        target: &Target,
        upgrade: Upgrade,
    ) -> Report {
        let files = RenderedFiles::new(rendering, map);
        let manifests = &rendering.manifests;
        let refused = manifests.rejected.iter().map(|rejected| &rejected.document);
        let mut parts: Vec<&Document> = manifests.documents.iter().chain(refused).collect();
        parts.sort_by_key(|document| (&document.path, document.offset));
        let documents = Documents::read(parts.into_iter().map(|document| files.part(document)), chart.fruitless);
        let mut report = target.check(&documents, Some(chart.object_templates));
        let findings = &mut report.findings;
        if let Some(rejected) = manifests.rejected.first() {
            mark_refused(&files.part(&rejected.document), &rejected.cause, findings);
        }
        findings.extend(manifests.dropped.iter().map(|document| manifests::unknown_hook(&files.part(document))));
        let warnings = rendering.warnings.iter().chain(&self.set.warnings);
        findings.extend(warnings.filter_map(|warning| failures::of_warning(warning, map)));
        findings.extend(chart.undefined.blanks(map, files.0.values().filter_map(|file| Some(file.map?.1))));
        let own_templates = native::join(&chart.tree.root().folder, "templates");
        for file in rendering.files.iter().filter_map(|file| files.0.get(file.path.as_str())) {
            if file.source.name.starts_with(&own_templates) {
                let has_refused = !manifests.rejected.is_empty();
                let digest = Digest::of((&file.source.name, &file.text, has_refused));
                let lint = || chart_files::lint_rendered(chart.linter, file, has_refused);
                findings.extend(chart.fruitless.search(digest, lint));
            }
        }
        if upgrade == Upgrade::Checked && manifests.rejected.is_empty() && rendering.failures.is_empty() {
            let installed =
                Installed { renderer: chart.renderer, options: self.options, rendering, documents: &documents, map };
            findings.extend(installed.check_upgrade(target));
        }
        report
    }
}

/// Helm stops at a document that it cannot read. The rules for objects say why in better words, where they know the kind.
fn mark_refused(Part { file, base, .. }: &Part, cause: &rutter_chart::Error, findings: &mut Vec<Finding>) {
    if findings.iter().any(|finding| finding.is_blocking) {
        return;
    }
    if let Some(error) = findings.iter_mut().find(|finding| finding.rule == Rule::WrongType) {
        error.is_blocking = true;
        return;
    }
    let spot = file.author(base + cause.offset().unwrap_or(0));
    let message = format!("Helm refuses this document: {cause}");
    let finding = Finding::new(Rule::WrongType, &spot, message, "write an object, with strings in its metadata");
    findings.push(Finding { is_blocking: true, ..finding });
}

impl<'a> RenderedFiles<'a> {
    fn new(rendering: &'a Rendering, map: &'a SourceMap<'a>) -> RenderedFiles<'a> {
        let mut files = FxHashMap::default();
        for file in rendering.files.iter().filter(|file| !file.is_notes()) {
            let source =
                map.tree.file(&file.path).cloned().unwrap_or_else(|| SourceFile::new(&file.path, file.text.clone()));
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
    let release = TracedRender::render(renderer, &set, &options);
    let rendering = release.rendering()?;
    let tree = ChartTree::new(renderer.chart(), folder);
    let map = release.source_map(&tree);
    let files = RenderedFiles::new(rendering, &map);
    let refused = files.part(&rendering.manifests.rejected.first()?.document);
    Documents::read([refused], &Fruitless::default()).invalid.first().map(report::excerpt)
}
