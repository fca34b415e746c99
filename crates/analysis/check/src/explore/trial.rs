//! Tries whether a plain check of a scenario has a finding.
//!
//! The candidates of one render often lead to the same scenarios, so each is rendered once.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;

use super::explorer::{Confirm, Explorer, Judged, Purpose};
use super::remedy::{Remedy, RemedyScope};
use crate::finding::Finding;
use crate::reuse::KeptRuns;
use crate::scenario::Scenario;
use crate::traced::TracedRender;

pub(super) enum Outcome {
    Shown(Box<Finding>),
    NotShown,
    /// A template fails first, and these settings may get past it.
    Blocked(Vec<Remedy>),
}

/// What one render showed.
struct Trial {
    steps: u64,
    failures: Vec<Obstacle>,
    /// The findings in the output of the other templates that may be bugs of the chart.
    findings: Vec<Finding>,
}

/// A template that failed.
struct Obstacle {
    file: Option<String>,
    /// Present if the failure may be a bug of the chart.
    finding: Option<Finding>,
    remedy: Option<Remedy>,
}

/// The trials that were made, by their scenario and purpose.
#[derive(Default)]
pub(super) struct Trials(Mutex<FxHashMap<String, Arc<Trial>>>);

impl Trials {
    fn known(&self) -> MutexGuard<'_, FxHashMap<String, Arc<Trial>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The renders and the steps that all trials took.
    /// Two threads may make the same render at once. That counts as one, so that the count is the same on any machine.
    pub fn cost(&self) -> (usize, u64) {
        let known = self.known();
        (known.len(), known.values().map(|trial| trial.steps).sum())
    }

    /// A plain check stops at the first failure, and then looks at no output.
    pub fn outcome(&self, explorer: &Explorer, runs: &KeptRuns, scenario: &Scenario, wanted: &Finding) -> Outcome {
        let Trial { failures, findings, .. } = &*self.trial(explorer, runs, scenario, Confirm::of(wanted.rule));
        let is_wanted = |finding: &&Finding| finding.rule == wanted.rule && finding.cause() == wanted.cause();
        let own = failures.iter().position(|failure| failure.finding.as_ref().is_some_and(|it| is_wanted(&it)));
        let obstacles = &failures[..own.unwrap_or(failures.len())];
        let found = failures.iter().flat_map(|failure| &failure.finding).chain(findings).find(is_wanted);
        let may_hide_it = |obstacle: &Obstacle| {
            let mut places = wanted.locations();
            places.any(|at| obstacle.file.as_ref() == Some(&at.file))
        };
        match found {
            Some(finding) if obstacles.is_empty() => Outcome::Shown(Box::new(finding.clone())),
            None if !obstacles.iter().any(may_hide_it) => Outcome::NotShown,
            _ => Outcome::Blocked(obstacles.iter().filter_map(|obstacle| obstacle.remedy.clone()).collect()),
        }
    }

    fn trial(&self, explorer: &Explorer, runs: &KeptRuns, scenario: &Scenario, confirm: Confirm) -> Arc<Trial> {
        let key = format!("{confirm:?} {scenario:?}");
        if let Some(trial) = self.known().get(&key) {
            return trial.clone();
        }
        let read =
            |release: &TracedRender, judged: Judged| Trial::read(explorer, scenario, release, judged.report.findings);
        let trial = Arc::new(explorer.render(scenario, Purpose::Confirm(confirm), &[runs], read));
        self.known().insert(key, trial.clone());
        trial
    }
}

impl Trial {
    fn read(explorer: &Explorer, scenario: &Scenario, release: &TracedRender, mut findings: Vec<Finding>) -> Trial {
        let is_chart_bug = |finding: &Finding| {
            explorer.may_be_chart_bug(finding, release, scenario) && !explorer.is_declared_invalid(release)
        };
        findings.retain(is_chart_bug);
        let paths = release.rendering().into_iter().flat_map(|rendering| &rendering.failures).map(|(path, _)| path);
        let remedies = explorer.remedies(release, scenario, RemedyScope::Any);
        let mut failures = Vec::new();
        for ((path, finding), remedy) in paths.zip(explorer.failures(release, scenario)).zip(remedies) {
            let file = explorer.chart.tree.file(path).map(|file| file.name.clone());
            failures.push(Obstacle { file, finding: Some(finding).filter(is_chart_bug), remedy });
        }
        Trial { steps: release.trace.steps(), failures, findings }
    }
}
