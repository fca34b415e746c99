//! Checks one loaded chart: its sources, and a render for each set of values on each version of Kubernetes.

use std::cell::OnceCell;
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use rutter_engine::{Options, Renderer};
use rutter_lint::Linter;
use rutter_report::{Severity, SourceFile};

use crate::checker::{Checker, Platform};
use crate::definitions::ChartDefinitions;
use crate::fruitless::Fruitless;
use crate::manifests::{ObjectTemplates, Target};
use crate::outline::{self, Template};
use crate::reach::Reach;
use crate::record::Record;
use crate::traced::{TracedRender, Upgrade};
use crate::tree::ChartTree;
use crate::values::{self, Keys, Mentions, Reads, Schemas, UndefinedValues, UnusedValues, ValueSet};
use crate::{Finding, Report, Rule, ignore};

/// What the renders of one chart share.
pub(crate) struct ChartCheck<'a> {
    pub checker: &'a Checker,
    pub renderer: &'a Renderer,
    pub linter: &'a Linter,
    pub tree: &'a ChartTree<'a>,
    /// The first is the defaults, or what the user gave. The others are the chart's `ci/` files.
    pub sets: &'a [ValueSet],
    pub definitions: &'a ChartDefinitions<'a>,
    pub object_templates: &'a ObjectTemplates<'a>,
    pub undefined: &'a UndefinedValues<'a>,
    pub schemas: &'a Schemas<'a>,
    pub keys: &'a Keys<'a>,
    pub fruitless: &'a Fruitless,
    mentions: &'a Mentions<'a>,
    record: &'a Record<'a>,
    crd_reports: &'a CrdReports,
}

/// By the file's name and the minor version of Kubernetes.
type CrdReports = Mutex<FxHashMap<(String, u32), Report>>;

/// What is the same for every release of one chart, and costly.
pub(crate) struct Prepared<'a> {
    renderer: &'a Renderer,
    tree: &'a ChartTree<'a>,
    templates: Vec<Template<'a>>,
    all_compile: bool,
    definitions: ChartDefinitions<'a>,
    record: Record<'a>,
    crd_reports: CrdReports,
}

impl<'a> Prepared<'a> {
    pub fn new(checker: &Checker, renderer: &'a Renderer, tree: &'a ChartTree<'a>) -> Prepared<'a> {
        let (templates, all_compile) = outline::read(renderer, tree, checker.platforms[0].options.limits);
        let definitions = ChartDefinitions::new(renderer, tree, &templates);
        Prepared {
            renderer,
            tree,
            templates,
            all_compile,
            definitions,
            record: Record::new(tree),
            crd_reports: CrdReports::default(),
        }
    }
}

pub(crate) fn run(checker: &Checker, chart: &Prepared, sets: &[ValueSet]) -> Report {
    let Prepared { renderer, tree, ref templates, all_compile, ref definitions, ref record, ref crd_reports } = *chart;
    let keys = Keys::new(tree);
    let mut findings = in_files(tree, sets, templates);
    // They are needed only where somebody sets values: a user, or a chart for its subchart.
    let sets_values = tree.charts.len() > 1 || sets.iter().any(|set| !set.as_map().is_empty());
    let mut mentions = if sets_values { Mentions::new(templates, tree) } else { Mentions::default() };
    for (finding, meant) in values::unknown_conditions(tree, &keys, sets) {
        findings.push(finding);
        mentions.add(meant);
    }
    // Without its dependencies a chart lacks their helpers, and every call of one would be reported.
    if all_compile && renderer.chart().missing_dependencies().is_empty() {
        findings.extend(outline::undefined_templates(templates, tree));
    }
    let check = ChartCheck {
        checker,
        renderer,
        linter: &checker.linter,
        tree,
        sets,
        definitions,
        crd_reports,
        object_templates: &ObjectTemplates::new(templates),
        undefined: &UndefinedValues::new(tree, &keys, sets, templates),
        schemas: &Schemas::new(tree),
        keys: &keys,
        fruitless: &Fruitless::default(),
        mentions: &mentions,
        record,
    };
    findings.extend(check.undefined.in_sources());
    let (mut report, of_crds) = rayon::join(|| check.check_releases(), || check.check_crd_files());
    report.absorb(of_crds);
    report.findings.splice(..0, findings);
    if let Some(exploration) = &checker.exploration {
        exploration.add_plain_witnesses(&check, &mut report.findings);
    }
    report
}

/// What shows in the text of the files that somebody edits.
fn in_files(tree: &ChartTree, sets: &[ValueSet], templates: &[Template]) -> Vec<Finding> {
    let charts = || tree.charts.iter().filter(|chart| !chart.is_packed(tree));
    let values_files: Vec<_> =
        charts().map(|chart| &chart.values).chain(sets.iter().flat_map(|set| &set.files)).collect();
    let mut findings: Vec<_> = values_files.par_iter().flat_map_iter(|file| values::duplicate_keys(file)).collect();
    let chart_files: Vec<_> = charts().map(|chart| chart.descriptor("Chart.yaml")).collect();
    let sources = templates.iter().map(|template| &template.source).chain(values_files).chain(&chart_files);
    findings.extend(sources.flat_map(ignore::unknown_in_comments));
    findings
}

impl ChartCheck<'_> {
    /// A cluster serves the APIs of the chart's own `crds/` by the time that Helm renders.
    pub fn options(&self, platform: &Platform, set: &ValueSet) -> Options {
        let mut options = platform.options.clone();
        options.api_versions.extend(self.definitions.api_versions(set));
        options
    }

    pub fn target<'t>(&'t self, platform: &'t Platform) -> Target<'t> {
        let mut target = self.checker.target(platform);
        target.fruitless = Some(self.fruitless);
        target.settings.release_name = Some(&platform.options.name);
        target.settings.definitions.splice(..0, self.definitions.all());
        target
    }

    fn check_crd_files(&self) -> Report {
        let files = self.definitions.installed_files(self.sets);
        let on_platform = |platform: &Platform| {
            let target = self.target(platform);
            let reports: Vec<_> = files.par_iter().map(|file| self.check_crd_file(file, &target)).collect();
            self.checker.naming(platform, Report::sum(reports))
        };
        Report::sum(self.checker.platforms.iter().map(on_platform))
    }

    fn check_crd_file(&self, file: &SourceFile, target: &Target) -> Report {
        let known = || self.crd_reports.lock().unwrap_or_else(PoisonError::into_inner);
        let key = (file.name.clone(), target.cluster.minor());
        if let Some(report) = known().get(&key) {
            return report.clone();
        }
        let report = self.checker.check_files(&[file], target);
        known().insert(key, report.clone());
        report
    }

    fn check_releases(&self) -> Report {
        let mut reach = Reach::default();
        let mut report = Report::default();
        for platform in &self.checker.platforms {
            let check = |(index, set)| self.check_release(set, platform, index == 0);
            let (mut reports, reaches): (Vec<Report>, Vec<Reach>) = self.sets.par_iter().enumerate().map(check).unzip();
            if let [of_defaults, others @ ..] = &mut reports[..]
                && others.iter().any(|other| other.failed_renders == 0)
            {
                excuse_demands(of_defaults);
            }
            reaches.into_iter().for_each(|each| reach.merge(each));
            let mut on_platform = Report::sum(reports);
            if let Some(exploration) = &self.checker.exploration {
                exploration.run(self, platform, &mut on_platform, &mut reach);
            }
            report.absorb(self.checker.naming(platform, on_platform));
        }
        reach.add_to(&mut report, self);
        report
    }

    /// What the top chart sets for its subcharts is the same in every render, so only the first looks at it.
    fn check_release(&self, set: &ValueSet, platform: &Platform, is_first: bool) -> (Report, Reach) {
        let options = self.options(platform, set);
        let release = TracedRender::render(self.renderer, set, &options);
        let rendering = release.rendering();
        let mut oversize = None;
        // A trace cannot leave its thread, so another measures the record meanwhile.
        let mut report = rayon::in_place_scope(|scope| {
            scope.spawn(|_| oversize = rendering.and_then(|rendering| self.record.check(rendering, set)));
            release.judge(self, &self.target(platform), Upgrade::Checked)
        });
        report.renders = usize::from(release.has_started());
        report.failed_renders = usize::from(rendering.is_none() && !self.renderer.chart().is_library());
        report.findings.splice(..0, self.undefined.in_render(&release.source_map(self.tree)));
        report.findings.extend(oversize);
        let has_subcharts = is_first && self.tree.charts.len() > 1;
        if release.has_started() && !release.trace.is_cut_short() && (has_subcharts || !set.as_map().is_empty()) {
            let unused = UnusedValues {
                tree: self.tree,
                mentions: self.mentions,
                keys: self.keys,
                fields_in_texts: OnceCell::new(),
                reads: &Reads::new(&release.trace, self.tree),
                set,
                is_complete: rendering.is_some(),
            };
            report.findings.extend(unused.given_values());
            if has_subcharts {
                report.findings.extend(unused.values_for_subcharts());
            }
        }
        if !set.files.is_empty() {
            let names = set.files.iter().map(|file| file.name.as_str()).collect::<Vec<_>>().join(", ");
            report.findings.iter_mut().for_each(|finding| finding.values = Some(names.clone()));
        }
        (report, Reach::of(&release))
    }
}

/// A chart may demand values on purpose. Where its `ci/` files give them, the defaults are not meant to render.
fn excuse_demands(of_defaults: &mut Report) {
    for finding in &mut of_defaults.findings {
        if matches!(finding.rule, Rule::RequiredValue | Rule::ValuesSchema) {
            finding.severity = Severity::Note;
            finding.is_blocking = false;
            finding.fix = "nothing, if it is meant so: the files in ci/ give what it asks for, and were checked".into();
        }
    }
}
