//! Runs the rounds of one exploration within its budget of renders.
//!
//! The candidates of one round are followed up while the next round is observed, since a long follow-up would leave the
//! other cores idle. What the follow-ups confirm or spend is taken off that round afterwards, as if they had come first.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::batch::Batch;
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
    bases: Vec<Base>,
    pub unchecked_kinds: BTreeSet<String>,
}

impl Search {
    /// `known` are the causes that need no witness from here.
    pub fn run(explorer: &Explorer, known: FxHashSet<Cause>, coverage: &mut BranchCoverage) -> Search {
        let mut search = Search { closed: known, ..Search::default() };
        let (mut worklist, mut runs) = (Worklist::default(), KeptRuns::default());
        let mut first_batches = Some(explorer.first_batches());
        let mut candidates = Vec::new();
        let (mut bases, mut has_varied) = (Vec::new(), false);
        loop {
            bases.append(&mut search.bases);
            let closed = search.closed.clone();
            let renders_left = search.renders_left(explorer);
            let next_round = || {
                let mut batches = first_batches.take().unwrap_or_else(|| worklist.next_batches());
                // The variations come when the branches are reached, or with the last quarter of the budget.
                let is_due = batches.is_empty() || renders_left < explorer.settings.most_renders / 4;
                if is_due && explorer.settings.seeks_bugs() && !std::mem::replace(&mut has_varied, true) {
                    batches.extend(explorer.variations(&bases));
                }
                let affordable = batches.par_iter().take(renders_left).with_max_len(1);
                let known = Known { worklist: &worklist, closed: &closed, runs: &runs };
                let observations: Vec<_> = affordable.map(|batch| explorer.observe(batch, &known)).collect();
                (batches, observations)
            };
            let ((), (mut batches, mut observations)) =
                rayon::join(|| search.follow_up(explorer, &candidates, &runs), next_round);
            let renders_left = search.renders_left(explorer);
            search.is_cut_short |= batches.len() > renders_left;
            batches.truncate(renders_left);
            if batches.is_empty() {
                return search;
            }
            for observation in &mut observations {
                observation.runs.drain(..).for_each(|run| runs.keep(run));
                observation.traced.iter().for_each(|path| runs.always_execute(path));
            }
            candidates = search.learn(batches.into_iter().zip(observations), &mut worklist, coverage);
        }
    }

    /// No render is left once the steps are used up.
    fn renders_left(&self, explorer: &Explorer) -> usize {
        if self.steps >= explorer.max_steps() { 0 } else { explorer.settings.most_renders.saturating_sub(self.renders) }
    }

    /// Returns the candidates to follow up, one for each cause.
    fn learn(
        &mut self,
        round: impl Iterator<Item = (Batch, Observation)>,
        worklist: &mut Worklist,
        coverage: &mut BranchCoverage,
    ) -> Vec<Candidate> {
        let mut candidates = BTreeMap::new();
        for (batch, mut observation) in round {
            self.renders += observation.renders;
            self.steps += observation.steps;
            self.bases.extend(observation.base.take());
            self.unchecked_kinds.append(&mut observation.unchecked_kinds);
            coverage.merge(std::mem::take(&mut observation.coverage));
            for candidate in observation.candidates.drain(..) {
                candidates.entry(candidate.finding.cause()).or_insert(candidate);
            }
            worklist.learn(batch, observation);
        }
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
