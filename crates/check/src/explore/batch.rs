//! Packs attempts that do not disturb each other into one render.

use rustc_hash::{FxHashMap, FxHashSet};
use rutter_value::Text;
use rutter_yaml::Step;

use super::agenda::Attempt;
use super::scenario::{Path, Scenario, Setting};

#[derive(Default)]
pub(super) struct Batch {
    pub scenario: Scenario,
    pub attempts: Vec<Attempt>,
    /// The paths that no further attempt may set, since a value that is set or relied on lies at or within them.
    taken: FxHashSet<Path>,
    /// For each template, how many attempts there are, and how many they allow.
    crowds: FxHashMap<Text, (usize, usize)>,
}

fn starts_of(path: &[Step]) -> impl Iterator<Item = &[Step]> {
    (1..=path.len()).map(|len| &path[..len])
}

impl Batch {
    /// A render with no arm in mind.
    pub fn of(scenario: Scenario) -> Batch {
        Batch { scenario, ..Batch::default() }
    }

    pub fn crowd_in(&self, file: &Text) -> usize {
        self.crowds.get(file).map_or(0, |(count, _)| *count)
    }

    pub fn takes(&self, attempt: &Attempt) -> bool {
        let own = &attempt.scenario;
        let shared = &self.scenario;
        let (count, most) = self.crowds.get(&attempt.file).copied().unwrap_or((0, usize::MAX));
        let has_room = count < most.min(attempt.most_in_file)
            && self.attempts.len()
                < self.attempts.first().map_or(usize::MAX, |first| first.most_in_batch).min(attempt.most_in_batch);
        if !has_room || own.turns_upgrade() != shared.turns_upgrade() || own.kube_minor() != shared.kube_minor() {
            return false;
        }
        let is_agreed = |path: &[Step]| {
            let setting = Setting::Value(path.to_vec());
            shared.0.get(&setting).is_none_or(|choice| own.0.get(&setting).is_some_and(|it| it.data == choice.data))
        };
        let is_free = |path: &Path| !self.taken.contains(path) || shared.0.contains_key(&Setting::Value(path.clone()));
        own.values().all(|(path, _)| is_free(path) && starts_of(path).all(is_agreed))
            && attempt.guards.iter().all(|path| starts_of(path).all(is_agreed))
    }

    pub fn add(&mut self, attempt: Attempt) {
        self.scenario.0.extend(attempt.scenario.0.clone());
        let paths = attempt.scenario.values().map(|(path, _)| path).chain(attempt.guards.iter());
        self.taken.extend(paths.flat_map(|path| starts_of(path)).map(<[Step]>::to_vec));
        let (count, most) = self.crowds.entry(attempt.file.clone()).or_insert((0, usize::MAX));
        *count += 1;
        *most = attempt.most_in_file.min(*most);
        self.attempts.push(attempt);
    }
}
