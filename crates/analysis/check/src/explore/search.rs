//! Runs the rounds of one exploration within its budget of renders.
//!
//! The suspects of one round are followed up while the next round is observed, since a long follow-up would leave the
//! other cores idle. What the follow-ups confirm or spend is taken off that round afterwards, as if they had come first.

use std::collections::BTreeMap;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Explorer;
use super::agenda::Agenda;
use super::batch::Batch;
use super::observe::{Cause, Observation, Suspect};
use super::trial::Trials;
use crate::Finding;
use crate::reach::Reach;

/// How often a suspect is followed up, each time from another render that shows it.
const MOST_FOLLOW_UPS: usize = 3;
/// The budget is looked at after this many.
const FOLLOW_UPS_AT_ONCE: usize = 16;

#[derive(Default)]
pub(super) struct Search {
    pub found: Vec<Finding>,
    pub renders: usize,
    pub is_cut_short: bool,
    /// The causes that are reported already, or were followed up often enough.
    closed: FxHashSet<Cause>,
    follow_ups: FxHashMap<Cause, usize>,
    trials: Trials,
}

impl Search {
    /// `known` are the causes that need no witness from here.
    pub fn run(explorer: &Explorer, known: FxHashSet<Cause>, reach: &mut Reach) -> Search {
        let most_renders = explorer.settings.most_renders;
        let mut search = Search { closed: known, ..Search::default() };
        let mut agenda = Agenda::default();
        let mut first_batches = Some(explorer.first_batches());
        let mut suspects = Vec::new();
        loop {
            let closed = search.closed.clone();
            let renders_left = most_renders.saturating_sub(search.renders);
            let next_round = || {
                let batches = first_batches.take().unwrap_or_else(|| agenda.next_batches());
                let affordable = batches.par_iter().take(renders_left).with_max_len(1);
                let observations: Vec<_> = affordable.map(|batch| explorer.observe(batch, &agenda, &closed)).collect();
                (batches, observations)
            };
            let ((), (mut batches, observations)) = rayon::join(|| search.follow_up(explorer, &suspects), next_round);
            let renders_left = most_renders.saturating_sub(search.renders);
            search.is_cut_short |= batches.len() > renders_left;
            batches.truncate(renders_left);
            if batches.is_empty() {
                return search;
            }
            suspects = search.learn(batches.into_iter().zip(observations), &mut agenda, reach);
        }
    }

    /// Returns the suspects to follow up, one for each cause.
    fn learn(
        &mut self,
        round: impl Iterator<Item = (Batch, Observation)>,
        agenda: &mut Agenda,
        reach: &mut Reach,
    ) -> Vec<Suspect> {
        let mut suspects = BTreeMap::new();
        for (batch, mut observation) in round {
            self.renders += observation.renders;
            reach.merge(std::mem::take(&mut observation.reach));
            for suspect in observation.suspects.drain(..) {
                suspects.entry(suspect.finding.cause()).or_insert(suspect);
            }
            agenda.learn(batch, observation);
        }
        suspects.retain(|cause, _| !self.closed.contains(cause));
        for cause in suspects.keys() {
            let count = self.follow_ups.entry(cause.clone()).or_default();
            *count += 1;
            if *count == MOST_FOLLOW_UPS {
                self.closed.insert(cause.clone());
            }
        }
        suspects.into_values().collect()
    }

    fn follow_up(&mut self, explorer: &Explorer, suspects: &[Suspect]) {
        for some in suspects.chunks(FOLLOW_UPS_AT_ONCE) {
            if self.renders >= explorer.settings.most_renders {
                self.is_cut_short = true;
                return;
            }
            let tried_before = self.trials.renders();
            let confirmed: Vec<_> =
                some.par_iter().with_max_len(1).filter_map(|each| explorer.follow_up(each, &self.trials)).collect();
            self.renders += self.trials.renders() - tried_before;
            self.closed.extend(confirmed.iter().map(Finding::cause));
            self.found.extend(confirmed);
        }
    }
}
