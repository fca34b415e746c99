//! Values and flags to apply over those that the user gave.

use std::collections::BTreeMap;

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

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Scenario(pub BTreeMap<Setting, Choice>);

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
        let mut scenario = Scenario::default();
        let mut pending = vec![(Path::new(), set.as_map())];
        while let Some((parent, map)) = pending.pop() {
            for (key, value) in map {
                let path = [&parent[..], &[Step::key(key.to_str())]].concat();
                match value {
                    Data::Map(inner) if !inner.is_empty() && path.len() < MAX_DEPTH => pending.push((path, inner)),
                    _ => {
                        let choice = Choice { is_example: value.as_text().is_some(), ..Choice::offered(value.clone()) };
                        scenario.set(Setting::Value(path), choice);
                    }
                }
            }
        }
        scenario
    }

    /// A value replaces those within it.
    pub fn set(&mut self, setting: Setting, choice: Choice) {
        if let Setting::Value(path) = &setting {
            let within = self.0.range(&setting..).map(|(other, _)| other);
            let within = within.take_while(|other| matches!(other, Setting::Value(inner) if inner.starts_with(path)));
            for other in within.cloned().collect::<Vec<_>>() {
                self.0.remove(&other);
            }
        }
        self.0.insert(setting, choice);
    }

    pub fn values(&self) -> impl Iterator<Item = (&Path, &Choice)> {
        self.0.iter().filter_map(
            |(setting, choice)| if let Setting::Value(path) = setting { Some((path, choice)) } else { None },
        )
    }

    pub fn value(&self, path: &[Step]) -> Option<&Data> {
        self.0.get(&Setting::Value(path.to_vec())).map(|choice| &choice.data)
    }

    /// The flags, and the values that pass a test.
    pub fn keeping(&self, is_kept: impl Fn(&Path, &Choice) -> bool) -> Scenario {
        let kept = self.0.iter().filter(|(setting, choice)| match setting {
            Setting::Value(path) => is_kept(path, choice),
            _ => true,
        });
        Scenario(kept.map(|(setting, choice)| (setting.clone(), choice.clone())).collect())
    }

    pub fn turns_upgrade(&self) -> bool {
        self.0.contains_key(&Setting::Upgrade)
    }

    pub fn has_long_name(&self) -> bool {
        self.0.contains_key(&Setting::LongName)
    }

    pub fn kube_minor(&self) -> Option<u32> {
        if let Data::Float(minor) = self.0.get(&Setting::KubeVersion)?.data { Some(minor as u32) } else { None }
    }

    pub fn api_versions(&self) -> impl Iterator<Item = &str> {
        self.0
            .keys()
            .filter_map(|setting| if let Setting::ApiVersion(api) = setting { Some(api.as_str()) } else { None })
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
