//! Values and flags to apply over those that the user gave.

use std::ops::Range;
use std::sync::Arc;

use rutter_value::{Data, DataMap};
use rutter_yaml::Step;

use crate::rule::Rule;
use crate::tree::ChartTree;
use crate::values::set::ValueSet;

pub(crate) const LONG_NAME: &str = "a-release-whose-name-is-as-long-as-helm-lets-it-be-53";
/// A deeper map counts as one value, so that memory does not grow with the square of the depth.
const MAX_DEPTH: usize = 32;

/// From the values of the top chart.
pub(crate) type Path = Vec<Step>;

/// One thing that can be set.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Setting {
    Value(Path),
    /// `--is-upgrade`, or its absence if the user gave it.
    Upgrade,
    ApiVersion(String),
    /// The choice for this setting is the minor version.
    KubeVersion,
    /// The longest name that Helm allows a release.
    LongName,
}

/// Where a value came from, which says how far a finding that depends on it can be trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Provenance {
    /// The chart offers it: a boolean, a string that a template compares with, or a value in `ci/`.
    Offered,
    /// The value is of a sort that users give, as a tag with a digest is. It is trusted for findings of these rules.
    Usual(&'static [Rule]),
    /// The value is made up, in the shape that the chart expects.
    Sample,
    /// The value is a list or a map, as its empty default is, but its contents are made up.
    Filler,
    /// The value is made up, and even its shape may be wrong.
    Guess,
    /// A default was emptied or removed.
    Emptied,
    /// The value is made up, since a template would not go on without it.
    Demanded,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Choice {
    pub data: Data,
    pub provenance: Provenance,
    /// The value is the chart's own example, from a comment or a file in `ci/`.
    pub is_example: bool,
}

/// A search makes very many scenarios out of the parts of others, so they share their entries.
pub(crate) type Entry = Arc<(Setting, Choice)>;

/// The entries are in the order of their settings, and so the values come first.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Scenario(Vec<Entry>);

impl Setting {
    pub fn path(&self) -> Option<&Path> {
        if let Setting::Value(path) = self { Some(path) } else { None }
    }
}

impl Choice {
    pub fn new(data: Data, provenance: Provenance) -> Choice {
        Choice { data, provenance, is_example: false }
    }

    /// Whether a variation chose it.
    pub fn is_varied(&self) -> bool {
        matches!(self.provenance, Provenance::Usual(_))
    }

    pub fn offered(data: Data) -> Choice {
        Choice::new(data, Provenance::Offered)
    }
}

pub(crate) fn is_container(data: &Data) -> bool {
    matches!(data, Data::List(_) | Data::Map(_))
}

/// As `if` takes it.
pub(crate) fn is_true(data: &Data) -> bool {
    match data {
        Data::Null => false,
        Data::Bool(flag) => *flag,
        Data::Int(number) => *number != 0,
        Data::Float(number) => *number != 0.0,
        Data::Str(text) => !text.is_empty(),
        Data::List(items) => !items.is_empty(),
        Data::Map(entries) => !entries.is_empty(),
    }
}

/// Whether one path is the other, or lies within it.
pub(crate) fn overlap(a: &[Step], b: &[Step]) -> bool {
    a.starts_with(b) || b.starts_with(a)
}

impl Scenario {
    /// Makes a setting of each leaf of the set, so that they can be kept or left out one by one.
    pub fn of_set(set: &ValueSet) -> Scenario {
        let mut leaves = Vec::new();
        let mut pending = vec![(Path::new(), set.as_map())];
        while let Some((parent, map)) = pending.pop() {
            for (key, value) in map {
                let path = [&parent[..], &[Step::key(key.to_str())]].concat();
                match value {
                    Data::Map(inner) if !inner.is_empty() && path.len() < MAX_DEPTH => pending.push((path, inner)),
                    _ => {
                        let choice = Choice { is_example: value.as_text().is_some(), ..Choice::offered(value.clone()) };
                        leaves.push((Setting::Value(path), choice));
                    }
                }
            }
        }
        Scenario::from_iter(leaves)
    }

    pub fn entries(&self) -> &[Entry] {
        &self.0
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn position(&self, setting: &Setting) -> Result<usize, usize> {
        self.0.binary_search_by(|entry| entry.0.cmp(setting))
    }

    pub fn get(&self, setting: &Setting) -> Option<&Choice> {
        Some(&self.0[self.position(setting).ok()?].1)
    }

    /// The positions of the values at a path and within it. That at the path itself comes first.
    fn within(&self, path: &[Step]) -> Range<usize> {
        let start = self.0.partition_point(|entry| entry.0.path().is_some_and(|own| own[..] < *path));
        let is_within = |entry: &Entry| entry.0.path().is_some_and(|own| own.starts_with(path));
        start..start + self.0[start..].iter().take_while(|entry| is_within(entry)).count()
    }

    fn position_of_value(&self, path: &[Step]) -> Option<usize> {
        let compare = |entry: &Entry| entry.0.path().map_or(std::cmp::Ordering::Greater, |own| own[..].cmp(path));
        self.0.binary_search_by(compare).ok()
    }

    /// Adds an entry, or replaces that of the same setting.
    pub fn insert(&mut self, entry: Entry) {
        match self.position(&entry.0) {
            Ok(index) => self.0[index] = entry,
            Err(index) => self.0.insert(index, entry),
        }
    }

    pub fn without(&self, part: &[Entry]) -> Scenario {
        let is_left = |entry: &&Entry| part.binary_search_by(|other| other.0.cmp(&entry.0)).is_err();
        Scenario(self.0.iter().filter(is_left).cloned().collect())
    }

    /// The flags, and the values that give the wanted ones what they have. Those within a wanted one count if
    /// `is_filled_by_them` says so of it.
    pub fn giving<'p>(
        &self,
        wanted: impl Iterator<Item = &'p Path>,
        is_filled_by_them: impl Fn(&Path) -> bool,
    ) -> Scenario {
        let mut positions = Vec::from_iter(self.0.partition_point(|entry| entry.0.path().is_some())..self.0.len());
        for path in wanted {
            positions.extend((1..=path.len()).filter_map(|len| self.position_of_value(&path[..len])));
            let within = self.within(path);
            if self.0[within.clone()].last().is_some_and(|last| last.0.path() != Some(path)) && is_filled_by_them(path)
            {
                positions.extend(within);
            }
        }
        positions.sort_unstable();
        positions.dedup();
        Scenario(positions.into_iter().map(|index| self.0[index].clone()).collect())
    }

    /// A value replaces those within it.
    pub fn set(&mut self, setting: Setting, choice: Choice) {
        if let Setting::Value(path) = &setting {
            self.0.drain(self.within(path));
        }
        self.insert(Arc::new((setting, choice)));
    }

    pub fn values(&self) -> impl Iterator<Item = (&Path, &Choice)> {
        self.0.iter().map_while(|entry| Some((entry.0.path()?, &entry.1)))
    }

    /// Whether a variation chose any of the settings.
    pub fn is_varied(&self) -> bool {
        self.0.iter().any(|entry| entry.1.is_varied())
    }

    pub fn value(&self, path: &[Step]) -> Option<&Data> {
        Some(&self.0[self.position_of_value(path)?].1.data)
    }

    /// The flags, and the values that pass a test.
    pub fn keeping(&self, is_kept: impl Fn(&Path, &Choice) -> bool) -> Scenario {
        Scenario(
            self.0.iter().filter(|entry| entry.0.path().is_none_or(|path| is_kept(path, &entry.1))).cloned().collect(),
        )
    }

    pub fn turns_upgrade(&self) -> bool {
        self.get(&Setting::Upgrade).is_some()
    }

    pub fn has_long_name(&self) -> bool {
        self.get(&Setting::LongName).is_some()
    }

    pub fn kube_minor(&self) -> Option<u32> {
        if let Data::Float(minor) = self.get(&Setting::KubeVersion)?.data { Some(minor as u32) } else { None }
    }

    pub fn api_versions(&self) -> impl Iterator<Item = &str> {
        self.0
            .iter()
            .filter_map(|entry| if let Setting::ApiVersion(api) = &entry.0 { Some(api.as_str()) } else { None })
    }

    /// Sets the scenario's values in a map. Helm replaces a list whole, so one with a changed item is first copied from `base`.
    pub fn applied_to(&self, map: DataMap, base: &ValueSet, tree: &ChartTree) -> Data {
        let mut root = Data::Map(map);
        for (path, choice) in self.values() {
            if let Some(place) = make_place(&mut root, path, |list| base.effective(tree, list).cloned()) {
                *place = choice.data.clone();
            }
        }
        root
    }
}

impl Extend<(Setting, Choice)> for Scenario {
    fn extend<I: IntoIterator<Item = (Setting, Choice)>>(&mut self, entries: I) {
        entries.into_iter().for_each(|entry| self.insert(Arc::new(entry)));
    }
}

/// No setting may come twice.
impl FromIterator<(Setting, Choice)> for Scenario {
    fn from_iter<I: IntoIterator<Item = (Setting, Choice)>>(entries: I) -> Scenario {
        let mut entries = Vec::from_iter(entries.into_iter().map(Arc::new));
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        Scenario(entries)
    }
}

fn make_place<'d>(
    root: &'d mut Data,
    path: &[Step],
    list_at: impl Fn(&[Step]) -> Option<Data>,
) -> Option<&'d mut Data> {
    let mut place = root;
    for (depth, step) in path.iter().enumerate() {
        match step {
            Step::Key(_) if place.as_map().is_none() => *place = Data::Map(DataMap::default()),
            Step::Index(_) if place.as_list().is_none() => *place = list_at(&path[..depth])?,
            _ => {}
        }
        place = match (step, place) {
            (Step::Key(key), Data::Map(entries)) => entries.entry(key.as_str().into()).or_default(),
            (Step::Index(index), Data::List(items)) => items.get_mut(*index)?,
            _ => return None,
        };
    }
    Some(place)
}

pub(crate) fn kind_of(data: Option<&Data>) -> &'static str {
    match data {
        None | Some(Data::Null) => "invalid",
        Some(Data::Bool(_)) => "bool",
        Some(Data::Int(_)) => "int64",
        Some(Data::Float(_)) => "float64",
        Some(Data::Str(_)) => "string",
        Some(Data::List(_)) => "slice",
        Some(Data::Map(_)) => "map",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_values_that_give_others_lie_above_them_or_fill_them() {
        for seed in 0..300 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut path =
                || Vec::from_iter((0..random.usize(1..4)).map(|_| Step::key(["a", "b", "c"][random.usize(..3)])));
            let mut scenario = Scenario::default();
            let settings = (0..8).map(|_| Setting::Value(path())).chain([Setting::Upgrade]);
            scenario.extend(settings.map(|setting| (setting, Choice::offered(Data::Null))));
            let wanted = [path(), path()];
            let is_filled = |path: &Path| path[0] != Step::key("a");
            let gives = |own: &Path, path: &Path| path.starts_with(own) || own.starts_with(path) && is_filled(path);
            let expected = scenario.keeping(|own, _| wanted.iter().any(|path| gives(own, path)));
            assert_eq!(scenario.giving(wanted.iter(), is_filled), expected, "seed {seed}");
        }
    }
}
