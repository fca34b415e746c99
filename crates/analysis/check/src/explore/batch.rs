//! Packs attempts that do not disturb each other into one render.

use rustc_hash::FxHashMap;
use rutter_value::{Data, Text};
use rutter_yaml::Step;

use super::attempt::Attempt;
use crate::scenario::{Path, Scenario};

#[derive(Default)]
pub(super) struct Batch {
    pub scenario: Scenario,
    pub attempts: Vec<Attempt>,
    /// Its attempts have all reached their branches before, and are now tried in another mix.
    pub is_mix: bool,
    /// The variations that it joins, each by itself. They are rendered if more files fail than `known_failures`.
    pub parts: Vec<Scenario>,
    pub known_failures: usize,
    /// The paths at or within which a value is set or relied on, each with what it is set to itself. No further attempt
    /// may give them anything else.
    taken: FxHashMap<Path, Option<Data>>,
    /// For each template, how many attempts there are, and how many they allow.
    per_file: FxHashMap<Text, (usize, usize)>,
}

fn starts_of(path: &[Step]) -> impl Iterator<Item = &[Step]> {
    (1..=path.len()).map(|len| &path[..len])
}

impl Batch {
    /// A render with no branch in mind.
    pub fn of(scenario: Scenario) -> Batch {
        Batch { scenario, ..Batch::default() }
    }

    pub fn attempts_in(&self, file: &Text) -> usize {
        self.per_file.get(file).map_or(0, |(count, _)| *count)
    }

    pub fn takes(&self, attempt: &Attempt) -> bool {
        let own = &attempt.scenario;
        let shared = &self.scenario;
        let (count, most) = self.per_file.get(&attempt.file).copied().unwrap_or((0, usize::MAX));
        let has_room = count < most.min(attempt.max_in_file)
            && self.attempts.len()
                < self.attempts.first().map_or(usize::MAX, |first| first.max_in_batch).min(attempt.max_in_batch);
        if !has_room || own.turns_upgrade() != shared.turns_upgrade() || own.kube_minor() != shared.kube_minor() {
            return false;
        }
        // If a path is not taken, then no path within it is.
        let is_agreed = |path: &Path| {
            let mut taken = starts_of(path).map_while(|start| self.taken.get_key_value(start));
            taken.all(|(start, data)| data.as_ref().is_none_or(|data| own.value(start) == Some(data)))
        };
        let is_free = |path: &Path| self.taken.get(path).is_none_or(Option::is_some);
        own.values().all(|(path, _)| is_free(path) && is_agreed(path)) && attempt.guards.iter().all(is_agreed)
    }

    pub fn add(&mut self, attempt: Attempt) {
        self.scenario.0.extend(attempt.scenario.0.clone());
        let paths = attempt.scenario.values().map(|(path, _)| path).chain(attempt.guards.iter());
        for start in paths.flat_map(|path| starts_of(path)) {
            if !self.taken.contains_key(start) {
                self.taken.insert(start.to_vec(), None);
            }
        }
        self.taken.extend(attempt.scenario.values().map(|(path, choice)| (path.clone(), Some(choice.data.clone()))));
        let (count, most) = self.per_file.entry(attempt.file.clone()).or_insert((0, usize::MAX));
        *count += 1;
        *most = attempt.max_in_file.min(*most);
        self.attempts.push(attempt);
    }
}
