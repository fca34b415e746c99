//! Applies the rules to one render.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use rutter_chart::native;
use rutter_chart::values::UserValues;
use rutter_engine::{Document, Options, Renderer, Rendering};
use rutter_report::{Secrets, Severity, SourceFile};

use crate::checked_file::CheckedFile;
use crate::clean_documents::{CleanDocumentCache, Digest};
use crate::context::ChartContext;
use crate::document::{Documents, RawDocument};
use crate::finding::Finding;
use crate::platform::Platform;
use crate::report::Report;
use crate::rule::Rule;
use crate::rules::immutable_field::Installed;
use crate::rules::{
    helm_warning, inconsistent_namespace, invalid_embedded_file, render_error, unknown_hook, version_as_number,
};
use crate::source_map::SourceMap;
use crate::traced::TracedRender;
use crate::tree::ChartTree;
use crate::values::set::ValueSet;
use crate::{chart_files, formats, secrets};

/// To check the next upgrade takes a second render.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Upgrade {
    Checked,
    Skipped,
}

/// The files of one render, by their paths, each with the way back to what wrote it.
struct RenderedFiles<'a>(FxHashMap<&'a str, CheckedFile<'a>>);

/// Finds what stopped a render, or else what is wrong with its objects and with their next upgrade.
pub(crate) fn judge(release: &TracedRender, chart: &ChartContext, platform: &Platform, upgrade: Upgrade) -> Report {
    let map = release.source_map(chart.tree);
    let of_output = |rendering| judge_output(rendering, release.options, &map, chart, platform, upgrade);
    let mut report = release.rendering().map(of_output).unwrap_or_default();
    if let Err(error) = &release.result {
        let blocking = |finding: Finding| Finding { is_blocking: finding.severity == Severity::Error, ..finding };
        let findings = render_error::of_error(error, &map, &release.options.name, chart.renderer.helm());
        report.findings.extend(findings.into_iter().map(blocking));
    }
    report.findings.extend(version_as_number::find(&map));
    if release.trace.is_cut_short() {
        let span = chart.tree.root().descriptor("Chart.yaml").at(0);
        let message = "the render is too large to trace whole, so values and later lines were not followed";
        report.findings.push(Finding::new(Rule::NotChecked, &span, message, "check a smaller release too"));
    }
    if !report.findings.is_empty() && !report.secrets.is_empty() {
        let secrets = Arc::new(report.secrets.clone());
        report.findings.iter_mut().for_each(|finding| finding.secrets = Some(secrets.clone()));
    }
    report
}

fn judge_output(
    rendering: &Rendering,
    options: &Options,
    map: &SourceMap,
    chart: &ChartContext,
    platform: &Platform,
    upgrade: Upgrade,
) -> Report {
    let files = RenderedFiles::new(rendering, map);
    let manifests = &rendering.manifests;
    let documents = files.documents(rendering, chart.cache);
    let mut checker = chart.object_checker(platform);
    checker.settings.release_name = Some(&options.name);
    let mut report = checker.check(&documents, Some(chart.object_templates));
    report.secrets = secrets::of_documents(&documents);
    let findings = &mut report.findings;
    if let Some(rejected) = manifests.rejected.first() {
        mark_refused(&files.part(&rejected.document), &rejected.cause, findings);
    }
    findings.extend(manifests.dropped.iter().map(|document| unknown_hook::finding(&files.part(document))));
    let warnings = rendering.warnings.iter().chain(&map.values.warnings);
    findings.extend(warnings.filter_map(|warning| helm_warning::finding(warning, map)));
    findings.extend(chart.undefined.blanks(map, files.0.values().filter_map(|file| Some(file.map?.1))));
    findings.extend(documents.valid.iter().flat_map(|document| invalid_embedded_file::find(document, chart.cache)));
    findings.extend(inconsistent_namespace::find(
        &documents.valid,
        chart.tree,
        &options.namespace,
        chart.is_for_author,
    ));
    let own_templates = native::join(&chart.tree.root().folder, "templates");
    for file in rendering.files.iter().filter_map(|file| files.0.get(file.path.as_str())) {
        if file.source.name.starts_with(&own_templates) {
            let has_refused = !manifests.rejected.is_empty();
            let digest = Digest::of((&file.source.name, &file.text, has_refused));
            let lint = || chart_files::lint_rendered(chart.environment.linter, file, has_refused);
            findings.extend(chart.cache.search(digest, lint));
        }
    }
    if upgrade == Upgrade::Checked && manifests.rejected.is_empty() && rendering.failures.is_empty() {
        let installed = Installed { renderer: chart.renderer, options, rendering, documents: &documents, map };
        findings.extend(match chart.environment.argo_cd() {
            Some(declaration) => crate::rules::random_at_each_sync::find(&installed, declaration),
            None => installed.check_upgrade(&checker.settings),
        });
    }
    report
}

/// A failed render has no Secrets, but its findings may quote a value that is meant for one. This renders again, past
/// the schema and past each template that fails.
pub(crate) fn secrets_behind_failure(failed: &TracedRender, chart: &ChartContext) -> Secrets {
    if failed.trace.steps() >= failed.options.limits.steps / 10 {
        return Secrets::default();
    }
    let mut options = failed.options.clone();
    (options.skip_schema_validation, options.keeps_going) = (true, true);
    let release = TracedRender::render(chart.renderer, failed.set, &options);
    let map = release.source_map(chart.tree);
    let of_rendering =
        |rendering| secrets::of_documents(&RenderedFiles::new(rendering, &map).documents(rendering, chart.cache));
    release.rendering().map(of_rendering).unwrap_or_default()
}

/// Helm stops at a document that it cannot read. The rules for objects say why in better words, where they know the kind.
fn mark_refused(
    RawDocument { file, base, .. }: &RawDocument,
    cause: &rutter_chart::Error,
    findings: &mut Vec<Finding>,
) {
    if findings.iter().any(|finding| finding.is_blocking) {
        return;
    }
    if let Some(error) = findings.iter_mut().find(|finding| finding.rule == Rule::WrongType) {
        error.is_blocking = true;
        return;
    }
    let span = file.author(base + cause.offset().unwrap_or(0));
    let message = format!("Helm refuses this document: {cause}");
    let finding = Finding::new(Rule::WrongType, &span, message, "write an object, with strings in its metadata");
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

    /// Includes the documents that Helm refuses.
    fn documents(&self, rendering: &Rendering, cache: &CleanDocumentCache) -> Documents<'_> {
        let refused = rendering.manifests.rejected.iter().map(|rejected| &rejected.document);
        let mut all: Vec<&Document> = rendering.manifests.documents.iter().chain(refused).collect();
        all.sort_by_key(|document| (&document.path, document.offset));
        Documents::read(all.into_iter().map(|document| self.part(document)), cache)
    }

    fn part(&self, document: &Document) -> RawDocument<'_> {
        RawDocument { file: &self.0[document.path.as_str()], base: document.offset, text: document.text.clone() }
    }
}

/// Renders again, and shows the template line behind the document that Helm refuses as YAML, with the rendered lines.
/// `folder` is the chart's path as the user gave it. The values of Secrets are masked, unless `shows_secrets` is set.
pub fn explain_invalid_yaml(
    renderer: &Renderer,
    folder: &str,
    values: &UserValues,
    options: &Options,
    shows_secrets: bool,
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
    let documents = files.documents(rendering, &CleanDocumentCache::default());
    let (_, finding) =
        documents.invalid.iter().find(|(raw, _)| std::ptr::eq(raw.file, refused.file) && raw.base == refused.base)?;
    let mut report =
        Report { findings: vec![finding.clone()], secrets: secrets::of_documents(&documents), ..Report::default() };
    report.mask_secrets(shows_secrets);
    report.findings.first().map(formats::excerpt)
}
