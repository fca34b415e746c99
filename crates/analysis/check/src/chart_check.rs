//! Checks one loaded chart: its sources, and a render for each set of values on each version of Kubernetes.

use std::cell::OnceCell;
use std::sync::{Mutex, OnceLock, PoisonError};

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use rutter_engine::Renderer;
use rutter_report::{Severity, SourceFile};
use rutter_value::limits::Limits;

use crate::advice;
use crate::branch_coverage::BranchCoverage;
use crate::clean_documents::CleanDocumentCache;
use crate::context::ChartContext;
use crate::definitions::ChartDefinitions;
use crate::explore::{self, Exploration};
use crate::finding::Finding;
use crate::flow::Flow;
use crate::judge::{self, Upgrade};
use crate::manifests::ObjectChecker;
use crate::outline::{self, Template};
use crate::platform::{Environment, Platform};
use crate::report::Report;
use crate::rule::Rule;
use crate::rules::dangling_reference::ObjectTemplates;
use crate::rules::release_size::ReleaseRecord;
use crate::rules::undefined_value::UndefinedValues;
use crate::rules::unused_value::UnusedValues;
use crate::rules::{
    duplicate_key, duplicate_template, lost_value, undefined_template, unknown_condition, unknown_rule,
};
use crate::static_rules;
use crate::traced::TracedRender;
use crate::tree::ChartTree;
use crate::values::keys::Keys;
use crate::values::schemas::Schemas;
use crate::values::set::ValueSet;
use crate::values::usage::{Mentions, Reads};

/// The check of one chart for one release.
struct ChartCheck<'a> {
    chart: &'a ChartContext<'a>,
    exploration: Option<&'a Exploration>,
    templates: &'a [Template<'a>],
    mentions: &'a Mentions<'a>,
    record: &'a ReleaseRecord<'a>,
    crd_reports: &'a CrdReports,
}

/// The reports on files in `crds/`, by the file's name and the minor version of Kubernetes.
type CrdReports = Mutex<FxHashMap<(String, u32), Report>>;

/// What is the same for every release of one chart, and costly.
pub(crate) struct Prepared<'a> {
    renderer: &'a Renderer,
    tree: &'a ChartTree<'a>,
    templates: Vec<Template<'a>>,
    all_compile: bool,
    definitions: ChartDefinitions<'a>,
    record: ReleaseRecord<'a>,
    crd_reports: CrdReports,
    flow: OnceLock<Flow>,
}

impl<'a> Prepared<'a> {
    pub fn new(limits: Limits, renderer: &'a Renderer, tree: &'a ChartTree<'a>) -> Prepared<'a> {
        let ((templates, all_compile), definitions) =
            rayon::join(|| outline::read(renderer, tree, limits), || ChartDefinitions::new(renderer, tree));
        Prepared {
            renderer,
            tree,
            templates,
            all_compile,
            definitions,
            record: ReleaseRecord::new(tree),
            crd_reports: CrdReports::default(),
            flow: OnceLock::new(),
        }
    }
}

pub(crate) fn run(
    environment: Environment,
    exploration: Option<&Exploration>,
    chart: &Prepared,
    sets: &[ValueSet],
) -> Report {
    let Prepared { renderer, tree, ref templates, all_compile, ref definitions, ref record, ref crd_reports, ref flow } =
        *chart;
    let keys = Keys::new(tree);
    // Mentions are needed only where somebody sets values: a user, or a chart for its subchart.
    let sets_values = tree.charts.len() > 1 || sets.iter().any(|set| !set.as_map().is_empty());
    let read_sources = || {
        let mentions = if sets_values { Mentions::new(templates, tree) } else { Mentions::default() };
        (in_files(tree, sets, templates), mentions)
    };
    // The first render would wait for the APIs of large definitions, which are kept.
    let ((mut findings, mut mentions), _) = rayon::join(read_sources, || definitions.api_versions(&sets[0]));
    for (finding, meant) in unknown_condition::find(tree, &keys, sets) {
        findings.push(finding);
        mentions.add(meant);
    }
    // Without its dependencies a chart lacks their helpers, and every call of one would be reported.
    let is_whole = all_compile && renderer.chart().missing_dependencies().is_empty();
    if is_whole {
        findings.extend(undefined_template::find(templates, tree));
    }
    let chart = &ChartContext {
        environment,
        renderer,
        tree,
        sets,
        definitions,
        object_templates: &ObjectTemplates::new(templates),
        undefined: &UndefinedValues::new(tree, &keys, sets, templates),
        schemas: &Schemas::new(tree),
        keys: &keys,
        is_for_author: exploration.is_some_and(|settings| settings.seeks_bugs()) && tree.root().is_own(tree),
        cache: &CleanDocumentCache::default(),
    };
    let check = ChartCheck { chart, exploration, templates, mentions: &mentions, record, crd_reports };
    let check_sources = || {
        findings.extend(chart.undefined.in_sources());
        findings.extend(lost_value::ignored_nulls(renderer, tree));
        findings.extend(duplicate_template::find(templates, tree));
        check.check_crd_files()
    };
    let read_templates = || {
        let for_author = chart.is_for_author.then(|| static_rules::for_author(chart, templates));
        (static_rules::for_user(chart, templates, flow), for_author.unwrap_or_default())
    };
    let (mut report, (of_crds, of_templates)) =
        rayon::join(|| check.check_releases(), || rayon::join(check_sources, || is_whole.then(read_templates)));
    report.absorb(of_crds);
    report.findings.splice(..0, findings);
    if let Some((for_user, for_author)) = of_templates {
        report.findings.extend(for_user);
        let for_author = for_author.beside(&report.findings);
        report.findings.extend(for_author);
    }
    if let Some(exploration) = exploration {
        explore::add_plain_witnesses(exploration, chart, &mut report.findings);
    }
    report
}

/// What shows in the text of the files that somebody edits.
fn in_files(tree: &ChartTree, sets: &[ValueSet], templates: &[Template]) -> Vec<Finding> {
    let charts = || tree.charts.iter().filter(|chart| !chart.is_packed(tree));
    let values_files: Vec<_> =
        charts().map(|chart| &chart.values).chain(sets.iter().flat_map(|set| &set.files)).collect();
    let mut findings: Vec<_> =
        values_files.par_iter().flat_map_iter(|file| duplicate_key::in_values_file(file)).collect();
    let chart_files: Vec<_> = charts().map(|chart| chart.descriptor("Chart.yaml")).collect();
    let sources = templates.iter().map(|template| &template.source).chain(values_files).chain(&chart_files);
    findings.extend(sources.flat_map(unknown_rule::in_comments));
    findings
}

impl ChartCheck<'_> {
    fn check_crd_files(&self) -> Report {
        let files = self.chart.definitions.installed_files(self.chart.sets);
        let on_platform = |platform: &Platform| {
            // The reports are kept whole, so no document needs a digest.
            let checker = ObjectChecker { cache: None, ..self.chart.object_checker(platform) };
            let reports: Vec<_> = files.par_iter().map(|file| self.check_crd_file(file, &checker)).collect();
            self.chart.environment.on_platform(platform, Report::sum(reports))
        };
        Report::sum(self.chart.environment.platforms.iter().map(on_platform))
    }

    fn check_crd_file(&self, file: &SourceFile, checker: &ObjectChecker) -> Report {
        // Releases in different environments have different policies.
        if self.chart.environment.policies.has_bindings() {
            return self.chart.environment.check_files(&[file], checker);
        }
        let known = || self.crd_reports.lock().unwrap_or_else(PoisonError::into_inner);
        let key = (file.name.clone(), checker.cluster.minor());
        if let Some(report) = known().get(&key) {
            return report.clone();
        }
        let report = self.chart.environment.check_files(&[file], checker);
        known().insert(key, report.clone());
        report
    }

    fn check_releases(&self) -> Report {
        let mut coverage = BranchCoverage::default();
        let mut report = Report::default();
        for platform in self.chart.environment.platforms {
            let check_own_sets = || self.check_own_sets(platform);
            let (on_platform, reached) = match self.exploration {
                Some(exploration) => explore::run(exploration, self.chart, self.templates, platform, check_own_sets),
                None => check_own_sets(),
            };
            coverage.merge(reached);
            report.absorb(self.chart.environment.on_platform(platform, on_platform));
        }
        coverage.add_to(&mut report, self.chart);
        report
    }

    fn check_own_sets(&self, platform: &Platform) -> (Report, BranchCoverage) {
        let check = |(index, set)| self.check_release(set, platform, index);
        let (mut reports, coverages): (Vec<Report>, Vec<BranchCoverage>) =
            self.chart.sets.par_iter().enumerate().map(check).unzip();
        if let [of_defaults, others @ ..] = &mut reports[..]
            && others.iter().any(|other| other.failed_renders == 0)
        {
            excuse_demands(of_defaults);
        }
        let mut coverage = BranchCoverage::default();
        coverages.into_iter().for_each(|each| coverage.merge(each));
        (Report::sum(reports), coverage)
    }

    /// What the top chart sets for its subcharts is the same in every render, so only the first looks at it.
    fn check_release(&self, set: &ValueSet, platform: &Platform, index: usize) -> (Report, BranchCoverage) {
        let options = self.chart.options(platform, set);
        self.chart.environment.inputs.iter().for_each(|log| log.add_own(index, set, &options, platform.cluster));
        let release = TracedRender::render(self.chart.renderer, set, &options);
        self.chart.environment.inputs.iter().for_each(|log| log.add_render(&release));
        let rendering = release.rendering();
        let mut oversize = None;
        // A trace cannot leave its thread, so another measures the record meanwhile.
        let mut report = rayon::in_place_scope(|scope| {
            scope.spawn(|_| oversize = rendering.and_then(|rendering| self.record.check(rendering, set)));
            judge::judge(&release, self.chart, platform, Upgrade::Checked)
        });
        advice::verify(&mut report.findings, &release, self.chart, platform);
        report.renders = usize::from(release.has_started());
        report.failed_renders = usize::from(rendering.is_none() && !self.chart.renderer.chart().is_library());
        report.findings.splice(..0, self.chart.undefined.in_render(&release.source_map(self.chart.tree)));
        report.findings.extend(oversize);
        if rendering.is_none() && release.has_started() {
            report.secrets.merge(judge::secrets_behind_failure(&release, self.chart));
        }
        let has_subcharts = index == 0 && self.chart.tree.charts.len() > 1;
        if release.has_started() && !release.trace.is_cut_short() && (has_subcharts || !set.as_map().is_empty()) {
            let unused = UnusedValues {
                tree: self.chart.tree,
                mentions: self.mentions,
                keys: self.chart.keys,
                fields_in_texts: OnceCell::new(),
                reads: &Reads::new(&release.trace, self.chart.tree),
                set,
                is_complete: rendering.is_some(),
            };
            report.findings.extend(unused.given_values());
            if has_subcharts {
                report.findings.extend(unused.values_for_subcharts());
            }
        }
        for finding in &mut report.findings {
            finding.origin.values_files = set.files.iter().map(|file| file.name.clone()).collect();
            finding.origin.value_set = index;
        }
        (report, BranchCoverage::of(&release))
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
