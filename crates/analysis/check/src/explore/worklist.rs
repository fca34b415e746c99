//! The branches that are yet to be reached, and what to try for each.

use std::collections::{BTreeMap, VecDeque};

use rustc_hash::{FxHashMap, FxHashSet};
use rutter_trace::InputChange;
use rutter_value::{Data, Text};

use super::attempt::Attempt;
use super::batch::Batch;
use super::observation::Observation;
use crate::reuse::ArmKey;
use crate::scenario::Scenario;

/// Enough to keep many cores busy, and few enough that each round profits from the last.
const BATCHES_IN_A_ROUND: usize = 8;
/// Switches that exclude each other need batches of their own in a mix. Those that fit in none of these are left out.
const BATCHES_IN_A_MIX: usize = 3;
/// After so many rounds in a row that reach no new branch, a branch is given up once so many changes have missed it.
const MAX_IDLE_ROUNDS: usize = 2;
const MAX_MISSES_WHEN_IDLE: usize = 2;
const MAX_CHANGES_FOR_AN_ARM: usize = 16;

#[derive(Default)]
struct Goal {
    waiting: VecDeque<Attempt>,
    /// The changes that were taken up, as text.
    changes: Vec<InputChange>,
    /// How many of them did not reach the branch.
    misses: usize,
}

#[derive(Default)]
pub(super) struct Worklist {
    goals: FxHashMap<ArmKey, Goal>,
    /// The branches that ran, with output that could then be judged.
    settled: FxHashSet<ArmKey>,
    /// The attempts that reached their branches by a switch, in each template.
    switches: BTreeMap<Text, Vec<Attempt>>,
    has_mixed: bool,
    /// The rounds since the last that reached a new branch.
    idle_rounds: usize,
    /// The scenarios that were rendered with others, which may have caused the failure that hid their output.
    doubtful: Vec<Scenario>,
}

impl Worklist {
    pub fn is_open(&self, arm: &ArmKey) -> bool {
        !self.settled.contains(arm)
            && self.goals.get(arm).is_none_or(|goal| goal.changes.len() < MAX_CHANGES_FOR_AN_ARM)
    }

    pub fn is_settled(&self, arm: &ArmKey) -> bool {
        self.settled.contains(arm)
    }

    pub fn has_tried(&self, arm: &ArmKey, input: &InputChange) -> bool {
        self.goals.get(arm).is_some_and(|goal| goal.changes.contains(input))
    }

    pub fn learn(&mut self, mut batch: Batch, observation: Observation) {
        let Observation { judged, ran, failed_files, proposals, has_failed_whole, .. } = observation;
        if !judged.is_empty() {
            self.idle_rounds = 0;
        }
        self.settled.extend(judged);
        if has_failed_whole || failed_files.len() > batch.known_failures {
            self.doubtful.append(&mut batch.parts);
        }
        let attempts = std::mem::take(&mut batch.attempts);
        let batch_size = attempts.len();
        for mut attempt in attempts {
            // A file outside the focus gets one try.
            if !attempt.is_in_focus {
                self.settled.insert(attempt.arm);
                continue;
            }
            let in_file = batch.attempts_in(&attempt.file);
            let has_file_failed = failed_files.contains(&attempt.file);
            let has_run = ran.contains(&attempt.arm);
            let has_condition_run = has_run || ran.contains(&attempt.arm.opposite());
            let may_be_disturbed = !has_condition_run || !has_run && attempt.max_in_batch == usize::MAX;
            if has_failed_whole && batch_size > 1 {
                attempt.max_in_batch = batch_size / 2;
            } else if in_file > 1 && attempt.max_in_file > 1 && (has_file_failed || !has_condition_run) {
                attempt.max_in_file = in_file.div_ceil(4);
            } else if has_file_failed && batch_size > 1 && may_be_disturbed {
                // Another file's attempt may have set a value that this file reads too.
                attempt.max_in_batch = batch_size.div_ceil(4);
            } else if has_run {
                self.settled.insert(attempt.arm);
                if has_file_failed && batch_size > 1 && !self.has_mixed && !self.doubtful.contains(&attempt.scenario) {
                    self.doubtful.push(attempt.scenario.clone());
                }
                if matches!(attempt.change.1.data, Data::Bool(_)) && !self.has_mixed {
                    self.switches.entry(attempt.file.clone()).or_default().push(attempt);
                }
                continue;
            } else if let Some(origin) = attempt.origin.take().filter(|_| !has_condition_run) {
                attempt.scenario = Scenario::clone(&origin);
                attempt.scenario.set(attempt.change.0.clone(), attempt.change.1.clone());
            } else {
                self.goals.entry(attempt.arm).or_default().misses += 1;
                continue;
            }
            self.goals.entry(attempt.arm).or_default().waiting.push_back(attempt);
        }
        // What a render has just shown to be the next step comes before the older ideas.
        for (input, attempt) in proposals.into_iter().rev().filter(|(_, it)| !self.settled.contains(&it.arm)) {
            let goal = self.goals.entry(attempt.arm).or_default();
            if !goal.changes.contains(&input) {
                goal.changes.push(input);
                goal.waiting.push_front(attempt);
            }
        }
    }

    /// One attempt for each branch, as far as there is room. None are left when this is empty.
    pub fn next_batches(&mut self) -> Vec<Batch> {
        let mut batches: Vec<Batch> = Vec::new();
        if self.idle_rounds >= MAX_IDLE_ROUNDS {
            let hopeless = self.goals.values_mut().filter(|goal| goal.misses >= MAX_MISSES_WHEN_IDLE);
            hopeless.for_each(|goal| goal.waiting.clear());
        }
        self.idle_rounds += 1;
        self.goals.retain(|arm, _| !self.settled.contains(arm));
        let mut open = Vec::from_iter(self.goals.iter_mut().filter(|(_, goal)| !goal.waiting.is_empty()));
        // The attempts that allow the largest batches are the cheapest, and go first.
        open.sort_by_cached_key(|(arm, goal)| {
            (goal.waiting.front().map(|next| std::cmp::Reverse((next.max_in_batch, next.max_in_file))), **arm)
        });
        for (_, goal) in open {
            let Some(attempt) = goal.waiting.pop_front() else { continue };
            match batches.iter().position(|batch| batch.takes(&attempt)) {
                Some(index) => batches[index].add(attempt),
                None if batches.len() < BATCHES_IN_A_ROUND => batches.push_mut(Batch::default()).add(attempt),
                None => goal.waiting.push_front(attempt),
            }
        }
        if batches.is_empty() && !std::mem::replace(&mut self.has_mixed, true) {
            batches = self.mixes();
        }
        // Doubtful attempts show the least for a render, so they get what is left of the budget.
        if batches.is_empty() {
            batches.extend(self.doubtful.drain(..).map(Batch::of));
        }
        batches
    }

    /// Two switches that were turned in one batch can hide a bug, as when a mount went away with its volume. These
    /// batches turn each switch of a template without each other one, by the bits of their numbers.
    fn mixes(&self) -> Vec<Batch> {
        let most = self.switches.values().map(Vec::len).max().unwrap_or(0);
        let mut all = Vec::new();
        for (bit, wanted) in (0..most.next_power_of_two().ilog2()).flat_map(|bit| [(bit, 0), (bit, 1)]) {
            let mut batches: Vec<Batch> = Vec::new();
            let numbered =
                self.switches.values().filter(|each| each.len() > 1 << bit).flat_map(|each| each.iter().enumerate());
            for (_, attempt) in numbered.filter(|(number, _)| number >> bit & 1 == wanted) {
                let attempt = Attempt { max_in_file: usize::MAX, max_in_batch: usize::MAX, ..attempt.clone() };
                match batches.iter().position(|batch| batch.takes(&attempt)) {
                    Some(index) => batches[index].add(attempt),
                    None if batches.len() < BATCHES_IN_A_MIX => batches.push_mut(Batch::default()).add(attempt),
                    None => {}
                }
            }
            batches.iter_mut().for_each(|batch| batch.is_mix = true);
            all.append(&mut batches);
        }
        all
    }
}
