//! Runs the suites of a chart on all cores, and puts the outcomes in the order of the files.

mod test;

use std::collections::HashMap;
use std::path::Path;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use indexmap::IndexMap;
use rayon::prelude::*;
use rutter_chart::load;
use rutter_coverage::{ArmRuns, Coverage};
use rutter_engine::{KubeVersion, Renderer, is_release_name};
use rutter_value::limits;

use crate::discover::discover;
use crate::outcome::{ChartOutcome, SnapshotCounts, SuiteOutcome, Verdict};
use crate::render::Job;
use crate::settings::Settings;
use crate::snapshot::{self, Snapshots};
use crate::source::Remark;
use crate::suite::{Suite, Test};
use test::TestRun;

/// What Helm's library takes Kubernetes to be, unless it is built with another version stamped in.
const DEFAULT_KUBE_VERSION: [&str; 2] = ["1", "20"];

/// All the tests of a chart together may spend this many times the steps of one render.
const RENDERS_IN_TOTAL_BUDGET: u64 = 20;

/// Runs one chart after another.
pub struct Runner {
    settings: Settings,
    /// The plugin keeps the major and minor version of one test for all later ones that set none, across suites and
    /// charts. Suites have come to rely on that.
    kube_version: [String; 2],
}

/// A suite with those of its tests that are to run.
struct Plan<'a> {
    /// The suite's position among the chart's suites.
    index: usize,
    suite: &'a Suite,
    jobs: Vec<Job<'a>>,
}

struct SuiteRun<'a> {
    plan: &'a Plan<'a>,
    tests: Vec<TestRun>,
    counts: SnapshotCounts,
}

/// The steps that all the tests of a chart have spent, and how many they may.
struct TotalBudget {
    spent: AtomicU64,
    steps: u64,
}

impl TotalBudget {
    fn is_exceeded(&self) -> bool {
        self.spent.load(Relaxed) > self.steps
    }
}

impl Runner {
    pub fn new(settings: Settings) -> Runner {
        Runner { settings, kube_version: DEFAULT_KUBE_VERSION.map(str::to_owned) }
    }

    /// Reads a chart's suites and their values files, and runs nothing. Through a recording view, that tells what a run
    /// depends on beside the chart.
    pub fn read_inputs(settings: &Settings, folder: &str) {
        let Ok(chart) = load::from_path(Path::new(folder), &settings.load) else { return };
        let [major, minor] = DEFAULT_KUBE_VERSION;
        for suite in discover(&chart, folder, settings, &KubeVersion::from_parts(major, minor)).suites {
            for (name, files) in suite.tests.iter().flat_map(|test| suite.values_files(test)) {
                files.exists(name.as_ref());
            }
        }
    }

    /// `folder` may be an archive too.
    pub fn run_chart(&mut self, folder: &str) -> ChartOutcome {
        let Runner { settings, kube_version } = self;
        let mut outcome = ChartOutcome { path: folder.to_owned(), ..ChartOutcome::default() };
        let renderer = match load::from_path(Path::new(folder), &settings.load) {
            Ok(chart) => Renderer::new(chart, settings.load.helm),
            Err(error) => return ChartOutcome { errors: vec![Remark::of_error(folder, &error)], ..outcome },
        };
        let found =
            discover(renderer.chart(), folder, settings, &KubeVersion::from_parts(&kube_version[0], &kube_version[1]));
        outcome.name = renderer.chart().metadata.name.clone();
        outcome.errors = found.errors;
        outcome.warnings = found.warnings;
        outcome
            .warnings
            .extend(renderer.chart().warnings.iter().map(|warning| Remark::of_file(folder, warning.to_string())));

        let mut plans = Vec::new();
        for (index, suite) in found.suites.iter().enumerate() {
            let mut jobs = Vec::new();
            for test in &suite.tests {
                // Tests that the filter leaves out still pass their version on, so that it changes no verdict.
                let inherits_kube_version = pass_on_kube_version(kube_version, suite, test);
                if settings.filter.as_ref().is_none_or(|text| test.name.contains(text) || suite.name.contains(text)) {
                    let kube_version = KubeVersion::from_parts(&kube_version[0], &kube_version[1]);
                    jobs.push(Job {
                        settings,
                        renderer: &renderer,
                        folder,
                        suite,
                        test,
                        kube_version,
                        inherits_kube_version,
                    });
                }
            }
            plans.push(Plan { index, suite, jobs });
        }
        let steps = settings.render.limits.steps.saturating_mul(RENDERS_IN_TOTAL_BUDGET);
        let budget = TotalBudget { spent: AtomicU64::new(0), steps };
        let mut runs = run_suites(&plans, &budget, &mut outcome);
        if budget.is_exceeded() {
            // Which tests had run by then depends on the threads, so none is reported.
            runs.clear();
            let message = format!(
                "the tests together take more than {steps} steps (--max-steps raises the limit, and --filter runs fewer)"
            );
            outcome.errors.push(Remark::of_file(folder, message));
        }
        let arms = gather(runs, &mut outcome);
        let tests_run: usize = outcome.suites.iter().map(|suite| suite.tests.len()).sum();
        outcome.tests_not_run = found.suites.iter().map(|suite| suite.tests.len()).sum::<usize>() - tests_run;
        outcome.coverage =
            settings.measures_coverage.then(|| Coverage::new(&renderer, folder, &arms, settings.render.limits));
        outcome.warnings.sort();
        outcome.warnings.dedup();
        outcome
    }
}

/// Returns whether the test gets a version that is neither its own nor the default.
fn pass_on_kube_version(current: &mut [String; 2], suite: &Suite, test: &Test) -> bool {
    let own = [suite.setting(test, |setup| &setup.kube_major), suite.setting(test, |setup| &setup.kube_minor)];
    let is_rendered = suite.skip_reason(test).is_none()
        && suite.setting(test, |setup| &setup.release_name).is_none_or(is_release_name);
    let mut inherits = false;
    for ((current, own), default) in current.iter_mut().zip(own).zip(DEFAULT_KUBE_VERSION) {
        match own {
            Some(own) if is_rendered => *current = own.to_owned(),
            Some(_) => {}
            None => inherits |= current != default,
        }
    }
    inherits
}

/// The suites of one snapshot file, in order, with what the file holds.
struct FileRun<'a> {
    file: String,
    plans: Vec<&'a Plan<'a>>,
    stored: Snapshots,
    suites: Vec<SuiteRun<'a>>,
}

/// Suites that share a snapshot file run one after the other, since each sees the snapshots that the earlier ones added.
fn run_suites<'a>(plans: &'a [Plan<'a>], budget: &TotalBudget, outcome: &mut ChartOutcome) -> Vec<FileRun<'a>> {
    let mut by_file = IndexMap::<String, Vec<&Plan>>::new();
    for plan in plans {
        by_file.entry(snapshot::file_of(plan.suite)).or_default().push(plan);
    }
    let last_to_run = AtomicUsize::new(usize::MAX);
    let run_file = |(file, plans): (String, Vec<&'a Plan>)| {
        let stored = Snapshots::read(&plans[0].suite.files, &file)?;
        let mut current = stored.clone();
        let mut suites = Vec::new();
        for plan in plans.iter().filter(|plan| !plan.jobs.is_empty() && plan.index <= last_to_run.load(Relaxed)) {
            let mut run = plan.run(&current, budget);
            if plan.jobs[0].settings.fails_fast && run.tests.iter().any(|test| test.outcome.has_failed()) {
                last_to_run.fetch_min(plan.index, Relaxed);
            }
            run.counts = run.record_in(&mut current);
            suites.push(run);
        }
        Ok(FileRun { file, plans, stored, suites })
    };
    let mut runs = Vec::new();
    for result in
        Vec::from_iter(by_file).into_par_iter().with_max_len(1).map(run_file).collect::<Vec<Result<_, Remark>>>()
    {
        match result {
            Ok(run) => runs.push(run),
            Err(error) => outcome.errors.push(error),
        }
    }
    // Later suites may have begun before the failure came, which must not show.
    runs.iter_mut().for_each(|run| run.suites.retain(|suite| suite.plan.index <= last_to_run.load(Relaxed)));
    runs
}

impl<'a> Plan<'a> {
    fn run(&'a self, stored: &Snapshots, budget: &TotalBudget) -> SuiteRun<'a> {
        let run_test = |job| {
            let (run, steps) = limits::total(|| test::run(job, stored));
            _ = budget.spent.fetch_update(Relaxed, Relaxed, |spent| Some(spent.saturating_add(steps)));
            run
        };
        let affordable = self.jobs.par_iter().with_max_len(1).filter(|_| !budget.is_exceeded());
        let mut tests: Vec<TestRun> = affordable.map(run_test).collect();
        let fails_fast = self.jobs[0].settings.fails_fast;
        if let Some(failed) = tests.iter().position(|test| fails_fast && test.outcome.has_failed()) {
            tests.truncate(failed + 1);
        }
        SuiteRun { plan: self, tests, counts: SnapshotCounts::default() }
    }
}

impl SuiteRun<'_> {
    fn updates_snapshots(&self) -> bool {
        self.plan.jobs[0].settings.updates_snapshots
    }

    fn record_in(&self, snapshots: &mut Snapshots) -> SnapshotCounts {
        let mut counts = SnapshotCounts::default();
        for test in &self.tests {
            snapshots.record(&test.outcome.name, &test.taken, self.updates_snapshots(), &mut counts);
        }
        counts
    }
}

impl FileRun<'_> {
    /// Adds the snapshot file to the outcome, if it changes.
    ///
    /// The plugin removes unused snapshots in every run, among them those of a test that failed to render and those of
    /// the file's other suites. Here only `-u` removes any, and never those of a test that did not run to its end.
    fn settle_snapshots(&mut self, outcome: &mut ChartOutcome) {
        let mut snapshots = self.stored.clone();
        // By name: how many tests have yet to finish, and the most snapshots that one took.
        let mut usage = HashMap::<&str, (usize, usize)>::new();
        for test in self.plans.iter().flat_map(|plan| &plan.suite.tests) {
            usage.entry(&test.name).or_default().0 += 1;
        }
        for suite in &self.suites {
            suite.record_in(&mut snapshots);
            for test in suite.tests.iter().filter(|test| matches!(test.outcome.verdict, Verdict::Passed)) {
                let (unfinished, taken) = usage.entry(&test.outcome.name).or_default();
                (*unfinished, *taken) = (*unfinished - 1, test.taken.len().max(*taken));
            }
        }
        let is_used = |test: &str, number: i64| {
            usage.get(test).is_some_and(|&(unfinished, taken)| unfinished > 0 || (1..=taken as i64).contains(&number))
        };
        let Some(last) = self.suites.last() else { return };
        let mut removed = 0;
        if last.updates_snapshots() {
            removed = snapshots.remove_unused(is_used);
        } else if let Some(first) = snapshots.first_unused(is_used) {
            let message = format!("some snapshots are no longer used, such as one of {first:?}; -u removes them");
            outcome.warnings.push(Remark::of_file(&self.file, message));
        }
        if removed > 0 || self.suites.iter().any(|suite| suite.counts.written > 0) {
            match snapshots.to_bytes() {
                Ok(bytes) => outcome.snapshot_files.push((self.file.clone(), bytes)),
                Err(cause) => outcome.errors.push(Remark::of_file(&self.file, cause)),
            }
        }
        self.suites[0].counts.removed = removed;
    }
}

/// Moves the runs into the outcome, and returns the arms that they ran.
fn gather(mut runs: Vec<FileRun>, outcome: &mut ChartOutcome) -> ArmRuns {
    runs.iter_mut().for_each(|run| run.settle_snapshots(outcome));
    let mut suites = Vec::from_iter(runs.into_iter().flat_map(|run| run.suites));
    suites.sort_by_key(|run| run.plan.index);
    let mut arms = ArmRuns::default();
    for SuiteRun { plan: Plan { suite, .. }, tests, counts } in suites {
        let file = &suite.source.name;
        outcome.warnings.extend(
            suite.selection.unmatched().map(|path| Remark::of_file(file, format!("no template matches {path}"))),
        );
        let mut outcomes = Vec::new();
        for test in tests {
            arms.merge(test.arms);
            outcome.warnings.extend(test.warnings);
            outcomes.push(test.outcome);
        }
        outcome.suites.push(SuiteOutcome {
            name: suite.name.clone(),
            file: file.clone(),
            tests: outcomes,
            snapshots: counts,
        });
    }
    arms
}
