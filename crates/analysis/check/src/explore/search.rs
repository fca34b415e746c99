//! Runs the rounds of one exploration within its budget of renders.
//!
//! The candidates of one round are followed up while the next round is observed, since a long follow-up would leave the
//! other cores idle. What the follow-ups confirm or spend is taken off that round afterwards, as if they had come first.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::candidate::Candidate;
use super::explorer::Explorer;
use super::observation::{Base, Observation};
use super::observe::Known;
use super::trial::Trials;
use super::worklist::Worklist;
use crate::branch_coverage::BranchCoverage;
use crate::finding::{Cause, Finding};
use crate::reuse::KeptRuns;

/// How often a candidate is followed up, each time from another render that shows it.
const MAX_FOLLOW_UPS: usize = 3;
/// The budget is looked at after this many.
const FOLLOW_UPS_AT_ONCE: usize = 16;

#[derive(Default)]
pub(super) struct Search {
    pub found: Vec<Finding>,
    pub renders: usize,
    pub steps: u64,
    pub is_cut_short: bool,
    /// The causes that are reported already, or were followed up often enough.
    closed: FxHashSet<Cause>,
    follow_ups: FxHashMap<Cause, usize>,
    trials: Trials,
    pub unchecked_kinds: BTreeSet<String>,
    pub coverage: BranchCoverage,
    /// What the last round has shown, one for each cause.
    candidates: BTreeMap<Cause, Candidate>,
}

/// All that decides which batches come next.
#[derive(Default)]
pub(super) struct Rounds {
    worklist: Worklist,
    runs: KeptRuns,
    bases: Vec<Base>,
    has_begun: bool,
    has_varied: bool,
}

impl Search {
    /// Runs rounds until one has a candidate. Those need nothing of the chart's own checks, and so can run beside them.
    pub fn begin(explorer: &Explorer) -> (Search, Option<Rounds>) {
        let (mut search, mut rounds) = (Search::default(), Rounds::default());
        while search.candidates.is_empty() {
            if !search.run_round(explorer, &mut rounds) {
                return (search, None);
            }
        }
        (search, Some(rounds))
    }

    /// Runs the rounds that are left. `known` are the causes that need no witness from here.
    pub fn finish(&mut self, explorer: &Explorer, mut rounds: Rounds, known: FxHashSet<Cause>) {
        self.closed = known;
        while self.run_round(explorer, &mut rounds) {}
    }

    /// Returns whether there was anything left to render.
    fn run_round(&mut self, explorer: &Explorer, rounds: &mut Rounds) -> bool {
        let Rounds { worklist, runs, bases, has_begun, has_varied } = rounds;
        let candidates = self.take_candidates();
        let closed = self.closed.clone();
        let renders_left = self.renders_left(explorer);
        let next_round = || {
            let is_first = !std::mem::replace(has_begun, true);
            let mut batches = if is_first { explorer.first_batches() } else { worklist.next_batches() };
            // The variations come when the branches are reached, or with the last quarter of the budget.
            let is_due = batches.is_empty() || renders_left < explorer.settings.most_renders / 4;
            if is_due && explorer.settings.seeks_bugs() && !std::mem::replace(has_varied, true) {
                batches.extend(explorer.variations(bases));
            }
            let affordable = batches.par_iter().take(renders_left).with_max_len(1);
            let known = Known { worklist, closed: &closed, runs };
            let observations: Vec<_> = affordable.map(|batch| explorer.observe(batch, &known)).collect();
            (batches, observations)
        };
        let ((), (mut batches, observations)) = rayon::join(|| self.follow_up(explorer, &candidates, runs), next_round);
        let renders_left = self.renders_left(explorer);
        self.is_cut_short |= batches.len() > renders_left;
        batches.truncate(renders_left);
        let has_rendered = !batches.is_empty();
        for (batch, mut observation) in batches.into_iter().zip(observations) {
            observation.runs.drain(..).for_each(|run| runs.keep(run));
            observation.traced.iter().for_each(|path| runs.always_execute(path));
            bases.extend(observation.base.take());
            self.learn(&mut observation);
            worklist.learn(batch, observation);
        }
        has_rendered
    }

    /// No render is left once the steps are used up.
    fn renders_left(&self, explorer: &Explorer) -> usize {
        if self.steps >= explorer.max_steps() { 0 } else { explorer.settings.most_renders.saturating_sub(self.renders) }
    }

    fn learn(&mut self, observation: &mut Observation) {
        self.renders += observation.renders;
        self.steps += observation.steps;
        self.unchecked_kinds.append(&mut observation.unchecked_kinds);
        self.coverage.merge(std::mem::take(&mut observation.coverage));
        for candidate in observation.candidates.drain(..) {
            self.candidates.entry(candidate.finding.cause()).or_insert(candidate);
        }
    }

    /// The candidates to follow up.
    fn take_candidates(&mut self) -> Vec<Candidate> {
        let mut candidates = std::mem::take(&mut self.candidates);
        candidates.retain(|cause, _| !self.closed.contains(cause));
        for cause in candidates.keys() {
            let count = self.follow_ups.entry(cause.clone()).or_default();
            *count += 1;
            if *count == MAX_FOLLOW_UPS {
                self.closed.insert(cause.clone());
            }
        }
        candidates.into_values().collect()
    }

    fn follow_up(&mut self, explorer: &Explorer, candidates: &[Candidate], runs: &KeptRuns) {
        for some in candidates.chunks(FOLLOW_UPS_AT_ONCE) {
            if self.renders_left(explorer) == 0 {
                self.is_cut_short = true;
                return;
            }
            let (renders_before, steps_before) = self.trials.cost();
            let confirmed: Vec<_> = some
                .par_iter()
                .with_max_len(1)
                .filter_map(|each| explorer.follow_up(each, &self.trials, runs))
                .collect();
            let (renders, steps) = self.trials.cost();
            self.renders += renders - renders_before;
            self.steps += steps - steps_before;
            self.closed.extend(confirmed.iter().map(Finding::cause));
            self.found.extend(confirmed);
        }
    }
}
