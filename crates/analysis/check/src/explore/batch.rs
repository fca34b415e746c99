//! Packs attempts that do not disturb each other into one render.

use rustc_hash::FxHashMap;
use rutter_value::Text;
use rutter_yaml::Step;

use super::attempt::Attempt;
use crate::scenario::{Entry, Scenario};

#[derive(Default)]
pub(super) struct Batch {
    pub scenario: Scenario,
    pub attempts: Vec<Attempt>,
    /// Its attempts have all reached their branches before, and are now tried in another mix.
    pub is_mix: bool,
    /// The variations that it joins, each by itself. They are rendered if more files fail than `known_failures`.
    pub parts: Vec<Scenario>,
    pub known_failures: usize,
    taken: TakenPaths,
    /// For each template, how many attempts there are, and how many they allow.
    per_file: FxHashMap<Text, (usize, usize)>,
}

/// The tree of the paths at or within which a value is set or relied on. No further attempt may give them anything else.
#[derive(Default)]
struct TakenPaths {
    /// The index of each node by its last step, among those of one parent. The root is 0.
    children: Vec<FxHashMap<Step, usize>>,
    /// What the path of a node is set to itself.
    entries: FxHashMap<usize, Entry>,
}

impl TakenPaths {
    /// The node of each start of the path, as far as those are taken.
    fn along(&self, path: &[Step]) -> impl Iterator<Item = usize> {
        path.iter().scan(0, |node, step| {
            *node = *self.children.get(*node)?.get(step)?;
            Some(*node)
        })
    }

    fn take(&mut self, path: &[Step]) -> usize {
        self.children.resize_with(self.children.len().max(1), FxHashMap::default);
        let (known, mut node) = self.along(path).fold((0, 0), |(len, _), node| (len + 1, node));
        for step in &path[known..] {
            let child = self.children.len();
            self.children[node].insert(step.clone(), child);
            self.children.push(FxHashMap::default());
            node = child;
        }
        node
    }

    /// Whether a scenario leaves all that is set on the way to a path as it is. To set the path itself, nothing within it
    /// may be taken either.
    fn agree_with(&self, scenario: &Scenario, path: &[Step], is_set: bool) -> bool {
        self.along(path).zip(1..).all(|(node, len)| match self.entries.get(&node) {
            Some(entry) => scenario.value(&path[..len]) == Some(&entry.1.data),
            None => !is_set || len < path.len(),
        })
    }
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
        own.values().all(|(path, _)| self.taken.agree_with(own, path, true))
            && attempt.guards.iter().all(|path| self.taken.agree_with(own, path, false))
    }

    pub fn add(&mut self, attempt: Attempt) {
        for entry in attempt.scenario.entries() {
            self.scenario.insert(entry.clone());
            if let Some(node) = entry.0.path().map(|path| self.taken.take(path)) {
                self.taken.entries.insert(node, entry.clone());
            }
        }
        attempt.guards.iter().for_each(|path| _ = self.taken.take(path));
        let (count, most) = self.per_file.entry(attempt.file.clone()).or_insert((0, usize::MAX));
        *count += 1;
        *most = attempt.max_in_file.min(*most);
        self.attempts.push(attempt);
    }
}
