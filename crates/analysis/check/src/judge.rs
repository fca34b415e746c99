//! Applies the rules to one render.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use rutter_chart::native;
use rutter_chart::values::UserValues;
use rutter_engine::{Document, Options, Renderer, Rendering};
use rutter_report::{Secrets, Severity, SourceFile};
use rutter_value::Text;

use crate::checked_file::CheckedFile;
use crate::clean_documents::{CleanDocumentCache, Digest};
use crate::context::ChartContext;
use crate::document::{Documents, KeptDocument, RawDocument};
use crate::finding::Finding;
use crate::manifests::ObjectChecker;
use crate::platform::Platform;
use crate::report::Report;
use crate::reuse::KeptRun;
use crate::rule::Rule;
use crate::rules::immutable_field::Installed;
use crate::rules::{
    helm_warning, inconsistent_namespace, invalid_embedded_file, invalid_label, random_at_each_sync,
    regenerated_secret, render_error, unknown_hook, version_as_number,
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
    /// Checked only if a pod with a volume takes a password from a Secret.
    ForPasswords,
    Skipped,
}

/// The files of one render, by their paths, each with the way back to what wrote it.
struct RenderedFiles<'a> {
    by_path: FxHashMap<&'a str, CheckedFile<'a>>,
    rendering: &'a Rendering,
    reused: &'a [Arc<KeptRun>],
}

/// What exploration keeps of the files that the rules have seen.
#[derive(Default)]
pub(crate) struct JudgedFiles {
    /// The files whose traces a rule has asked for. If one of them was reused, the findings are not complete.
    pub needing_trace: FxHashSet<String>,
    /// The documents of the files that were executed.
    pub documents: FxHashMap<String, Vec<KeptDocument>>,
}

/// Finds what stopped a render, or else what is wrong with its objects and with their next upgrade.
pub(crate) fn judge(release: &TracedRender, chart: &ChartContext, platform: &Platform, upgrade: Upgrade) -> Report {
    judge_and_keep(release, chart, platform, upgrade, None)
}

pub(crate) fn judge_and_keep(
    release: &TracedRender,
    chart: &ChartContext,
    platform: &Platform,
    upgrade: Upgrade,
    judged: Option<&mut JudgedFiles>,
) -> Report {
    let map = release.source_map(chart.tree);
    let of_output = |rendering| {
        let files = RenderedFiles::new(rendering, &release.reused, &map);
        let documents = files.documents(chart.cache);
        let report = judge_output(&files, &documents, release.options, &map, chart, platform, upgrade);
        judged.into_iter().for_each(|judged| *judged = files.judged(&documents));
        report
    };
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
    files: &RenderedFiles,
    documents: &Documents,
    options: &Options,
    map: &SourceMap,
    chart: &ChartContext,
    platform: &Platform,
    upgrade: Upgrade,
) -> Report {
    let RenderedFiles { rendering, reused, .. } = *files;
    let mut checker = chart.object_checker(platform);
    checker.settings.release_name = Some(&options.name);
    let judge_install = || judge_install(files, documents, options, map, chart, &checker);
    let has_passwords =
        || documents.valid.iter().any(|each| !regenerated_secret::stored_passwords(&each.root).is_empty());
    let checks_upgrade = upgrade == Upgrade::Checked || upgrade == Upgrade::ForPasswords && has_passwords();
    if !checks_upgrade || !rendering.manifests.rejected.is_empty() {
        return judge_install();
    }
    let failed = rendering.failures.iter().map(|(path, _)| path.as_str());
    let left_out = reused.iter().map(|kept| kept.run.path.as_str()).chain(failed).collect();
    let mut installed = Installed { renderer: chart.renderer, options, rendering, documents, map, left_out };
    if let Some(declaration) = chart.environment.argo_cd() {
        let mut report = judge_install();
        report.findings.extend(random_at_each_sync::find(&installed, declaration));
        report.absorb(checker.check_updates(documents, &[]));
        return report;
    }
    let mut upgraded = Ok(Vec::new());
    let mut report = if map.values.is_explored {
        let report = judge_install();
        // The chart's own values have shown whether every file renders as an upgrade. A policy may judge any object.
        if report.policies.iter().all(|(why_not_judged, _)| why_not_judged.is_some()) {
            installed.left_out.extend(files.safe_to_upgrade(documents, &checker));
        }
        upgraded = installed.upgrade_job()();
        report
    } else {
        let render_upgrade = installed.upgrade_job();
        rayon::in_place_scope(|scope| {
            scope.spawn(|_| upgraded = render_upgrade());
            judge_install()
        })
    };
    report.absorb(installed.check_upgrade(upgraded, &checker));
    report
}

fn judge_install(
    files: &RenderedFiles,
    documents: &Documents,
    options: &Options,
    map: &SourceMap,
    chart: &ChartContext,
    checker: &ObjectChecker,
) -> Report {
    let (rendering, manifests) = (files.rendering, &files.rendering.manifests);
    let mut report = checker.check(documents, Some(chart.object_templates));
    report.secrets = secrets::of_documents(documents);
    let findings = &mut report.findings;
    if let Some(rejected) = manifests.rejected.first() {
        mark_refused(&files.part(&rejected.document), &rejected.cause, findings);
    }
    findings.extend(manifests.dropped.iter().map(|document| unknown_hook::finding(&files.part(document))));
    let warnings = rendering.warnings.iter().chain(&map.values.warnings);
    findings.extend(warnings.filter_map(|warning| helm_warning::finding(warning, map)));
    findings.extend(chart.undefined.blanks(map, files.by_path.values().filter_map(|file| Some(file.map?.1))));
    let executed = documents.valid.iter().filter(|document| !document.file.is_reused());
    findings.extend(executed.flat_map(|document| invalid_embedded_file::find(document, chart.cache)));
    findings.extend(inconsistent_namespace::find(
        &documents.valid,
        chart.tree,
        &options.namespace,
        chart.is_for_author,
    ));
    if chart.is_for_author && !map.values.is_explored {
        findings.extend(invalid_label::with_plus_in_version(&documents.valid, chart.tree));
    }
    let own_templates = native::join(&chart.tree.root().folder, "templates");
    for file in rendering.files.iter().filter_map(|file| files.by_path.get(file.path.as_str())) {
        if file.source.name.starts_with(&own_templates) {
            let has_refused = !manifests.rejected.is_empty();
            let digest = Digest::of((&file.source.name, &file.text, has_refused));
            let lint = || chart_files::lint_rendered(chart.environment.linter, file, has_refused);
            findings.extend(chart.cache.search(digest, lint));
        }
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
        |rendering| secrets::of_documents(&RenderedFiles::new(rendering, &[], &map).documents(chart.cache));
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
    fn new(rendering: &'a Rendering, reused: &'a [Arc<KeptRun>], map: &'a SourceMap<'a>) -> RenderedFiles<'a> {
        let untraced = |path: &str, text: &Text| {
            let source = map.tree.file(path).cloned().unwrap_or_else(|| SourceFile::new(path, text.clone()));
            CheckedFile::untraced(text.clone(), source)
        };
        let mut by_path = FxHashMap::default();
        for file in rendering.files.iter().filter(|file| !file.is_notes()) {
            let map = map.trace.frame_of_file(&file.path).map(|frame| (map, frame));
            by_path.insert(file.path.as_str(), CheckedFile { map, ..untraced(&file.path, &file.text) });
        }
        for KeptRun { run, results } in reused.iter().map(Arc::as_ref).filter(|kept| !kept.results.documents.is_empty())
        {
            by_path.insert(
                run.path.as_str(),
                CheckedFile { reused_from: Some(results.kube_minor), ..untraced(&run.path, &run.text) },
            );
        }
        RenderedFiles { by_path, rendering, reused }
    }

    /// In the order of their paths. Includes the documents that Helm refuses.
    fn documents(&self, cache: &CleanDocumentCache) -> Documents<'_> {
        let manifests = &self.rendering.manifests;
        let refused = manifests.rejected.iter().map(|rejected| &rejected.document);
        let mut all: Vec<&Document> = manifests.documents.iter().chain(refused).collect();
        all.sort_by_key(|document| (&document.path, document.offset));
        let mut documents = Documents::read(all.into_iter().map(|document| self.part(document)), cache, &[]);
        if !self.reused.is_empty() {
            for KeptRun { run, results } in self.reused.iter().map(Arc::as_ref) {
                documents
                    .valid
                    .extend(results.documents.iter().map(|kept| kept.in_file(&self.by_path[run.path.as_str()])));
            }
            let paths = self.paths_by_address();
            documents.valid.sort_by_cached_key(|document| paths[&address(document.file)]);
        }
        documents
    }

    /// The paths of the executed files that have no Secret and no immutable field, and write to no value.
    fn safe_to_upgrade(&self, documents: &Documents, checker: &ObjectChecker) -> impl Iterator<Item = &'a str> {
        let executed = Vec::from_iter(documents.valid.iter().filter(|document| !document.file.is_reused()));
        let definitions = documents.definitions();
        let roots = Vec::from_iter(executed.iter().map(|document| &**document.root));
        let with_fields = rutter_kube::with_immutable_fields(&roots, &checker.with(&definitions).settings);
        let secrets = executed.iter().filter(|it| it.root.get("kind").is_some_and(|kind| kind.spelling() == "Secret"));
        let at_risk = with_fields.into_iter().map(|index| &executed[index]).chain(secrets);
        let at_risk = FxHashSet::from_iter(at_risk.map(|document| address(document.file)));
        let is_at_risk = move |path: &str| self.by_path.get(path).is_some_and(|file| at_risk.contains(&address(file)));
        let Rendering { files, writers, .. } = self.rendering;
        let others = files.iter().map(|file| &file.path).filter(move |path| !is_at_risk(path));
        others.filter(|path| !writers.contains(path)).map(String::as_str)
    }

    fn part(&self, document: &Document) -> RawDocument<'_> {
        RawDocument { file: &self.by_path[document.path.as_str()], base: document.offset, text: document.text.clone() }
    }

    fn paths_by_address(&self) -> FxHashMap<usize, &'a str> {
        self.by_path.iter().map(|(path, file)| (address(file), *path)).collect()
    }

    fn judged(&self, documents: &Documents) -> JudgedFiles {
        let needing_trace = self.by_path.iter().filter(|(_, file)| file.needs_trace.get());
        let mut judged = JudgedFiles {
            needing_trace: needing_trace.map(|(path, _)| (*path).to_owned()).collect(),
            documents: FxHashMap::default(),
        };
        let paths = self.paths_by_address();
        for document in documents.valid.iter().filter(|document| !document.file.is_reused()) {
            judged.documents.entry(paths[&address(document.file)].to_owned()).or_default().push(document.kept());
        }
        judged
    }
}

fn address(file: &CheckedFile) -> usize {
    std::ptr::from_ref(file).addr()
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
    let files = RenderedFiles::new(rendering, &[], &map);
    let refused = files.part(&rendering.manifests.rejected.first()?.document);
    let documents = files.documents(&CleanDocumentCache::default());
    let (_, finding) =
        documents.invalid.iter().find(|(raw, _)| std::ptr::eq(raw.file, refused.file) && raw.base == refused.base)?;
    let mut report =
        Report { findings: vec![finding.clone()], secrets: secrets::of_documents(&documents), ..Report::default() };
    report.mask_secrets(shows_secrets);
    report.findings.first().map(formats::excerpt)
}
