//! Runs the suites of a chart on all cores, and puts the outcomes in the order of the files.

mod test;

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use indexmap::IndexMap;
use rayon::prelude::*;
use rutter_chart::load;
use rutter_coverage::{ArmRuns, Coverage};
use rutter_engine::{KubeVersion, Renderer, is_release_name};

use crate::discover::discover;
use crate::outcome::{ChartOutcome, SnapshotCounts, SuiteOutcome};
use crate::render::Job;
use crate::settings::Settings;
use crate::snapshot::{self, Snapshots};
use crate::source::Remark;
use crate::suite::{Suite, Test};
use test::TestRun;

/// What Helm's library takes Kubernetes to be, unless it is built with another version stamped in.
const DEFAULT_KUBE_VERSION: [&str; 2] = ["1", "20"];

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
    /// What its snapshot file holds afterwards, if that is not what it held before the run.
    snapshots: Option<Snapshots>,
}

impl Runner {
    pub fn new(settings: Settings) -> Runner {
        Runner { settings, kube_version: DEFAULT_KUBE_VERSION.map(str::to_owned) }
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
        let runs = run_suites(&plans, &mut outcome);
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

/// Suites that share a snapshot file run one after the other, since each reads what the one before it left.
fn run_suites<'a>(plans: &'a [Plan<'a>], outcome: &mut ChartOutcome) -> Vec<SuiteRun<'a>> {
    let mut by_file = IndexMap::<String, Vec<&Plan>>::new();
    for plan in plans {
        by_file.entry(snapshot::file_of(plan.suite)).or_default().push(plan);
    }
    let last_to_run = AtomicUsize::new(usize::MAX);
    let run_file = |(file, plans): (String, Vec<&'a Plan>)| {
        let on_disk = Snapshots::read(&file)?;
        // With a filter, the suite that a snapshot belongs to may not run at all.
        let filtered_out: Vec<&str> = plans.iter().flat_map(|plan| plan.filtered_out()).collect();
        let mut runs: Vec<SuiteRun> = Vec::new();
        for plan in plans.into_iter().filter(|plan| !plan.jobs.is_empty() && plan.index <= last_to_run.load(Relaxed)) {
            let stored = runs.last().and_then(|run| run.snapshots.as_ref()).unwrap_or(&on_disk);
            let mut run = plan.run(stored, &filtered_out);
            if plan.jobs[0].settings.fails_fast && run.tests.iter().any(|test| test.outcome.has_failed()) {
                last_to_run.fetch_min(plan.index, Relaxed);
            }
            run.snapshots.take_if(|snapshots| *snapshots == on_disk);
            runs.push(run);
        }
        Ok(runs)
    };
    let mut runs = Vec::new();
    for result in
        Vec::from_iter(by_file).into_par_iter().with_max_len(1).map(run_file).collect::<Vec<Result<_, Remark>>>()
    {
        match result {
            Ok(of_file) => runs.extend(of_file),
            Err(error) => outcome.errors.push(error),
        }
    }
    // Later suites may have begun before the failure came, which must not show.
    runs.retain(|run| run.plan.index <= last_to_run.load(Relaxed));
    runs.sort_by_key(|run| run.plan.index);
    runs
}

impl<'a> Plan<'a> {
    fn filtered_out(&self) -> impl Iterator<Item = &'a str> {
        let mut planned = self.jobs.iter().peekable();
        let left_out =
            self.suite.tests.iter().filter(move |test| planned.next_if(|job| std::ptr::eq(job.test, *test)).is_none());
        left_out.map(|test| test.name.as_str())
    }

    fn run(&'a self, stored: &Snapshots, filtered_out: &[&str]) -> SuiteRun<'a> {
        let settings = self.jobs[0].settings;
        let mut tests: Vec<TestRun> = self.jobs.par_iter().with_max_len(1).map(|job| test::run(job, stored)).collect();
        if let Some(failed) = tests.iter().position(|test| settings.fails_fast && test.outcome.has_failed()) {
            tests.truncate(failed + 1);
        }
        // The plugin removes the snapshots of a test that fails to render, and so passes the next run unseen.
        let failed = tests.iter().filter(|test| test.outcome.has_failed() && !settings.updates_snapshots);
        let cut_off = self.jobs[tests.len()..].iter().map(|job| job.test.name.as_str());
        let spared: Vec<&str> =
            failed.map(|test| test.outcome.name.as_str()).chain(cut_off).chain(filtered_out.iter().copied()).collect();
        let taken: Vec<_> = tests.iter().map(|test| (test.outcome.name.as_str(), &test.taken[..])).collect();
        let (snapshots, counts) = stored.after(&taken, &spared, settings.updates_snapshots);
        SuiteRun { plan: self, tests, counts, snapshots: Some(snapshots) }
    }
}

/// Moves the runs into the outcome, and returns the arms that they ran.
fn gather(runs: Vec<SuiteRun>, outcome: &mut ChartOutcome) -> ArmRuns {
    let mut arms = ArmRuns::default();
    let mut files = IndexMap::new();
    for SuiteRun { plan: Plan { suite, .. }, tests, counts, snapshots } in runs {
        let file = &suite.source.name;
        if files.insert(snapshot::file_of(suite), snapshots).is_some() && counts.compared + counts.removed > 0 {
            let message = "as in helm-unittest, the suites of one file remove each other's snapshots, which are then \
                never compared; give each suite a `snapshotId`";
            outcome.warnings.push(Remark::of_file(file, message));
        }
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
    for (file, snapshots) in files {
        match snapshots.map(|snapshots| snapshots.to_bytes()) {
            Some(Ok(bytes)) => outcome.snapshot_files.push((file, bytes)),
            Some(Err(cause)) => outcome.errors.push(Remark::of_file(&file, cause)),
            None => {}
        }
    }
    arms
}
