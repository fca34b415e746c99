//! Aliases, tags and conditions.

use rustc_hash::{FxHashMap, FxHashSet};
use rutter_value::limits::Exceeded;
use rutter_value::{Data, Map, Text, Value, limits};
use rutter_yaml::Step;

use super::graph::{ChartId, ChartInGraph, Graph};
use crate::values::coalesce::{Coalescer, Defaults, GivenNull, KeyPath, copy_value};
use crate::values::path_value;
use crate::{Chart, Concern, Dependency, Error};

/// The values that conditions are read from.
///
/// For each subchart, Helm lays its parent's whole values over that subchart's defaults, at the top level. A layer
/// holds only the keys that this can change, which keeps the work linear in the number of subcharts.
pub(super) struct Layer<'a> {
    values: Map,
    changed: FxHashSet<Text>,
    outer: Option<&'a Layer<'a>>,
    keys_of_conditions: &'a Keys<'a>,
}

type Keys<'c> = FxHashSet<&'c [u8]>;

/// A chart with only those defaults that can decide a condition, or can clash with a value and so give a warning. They are
/// few, and copying the others for each render would be wasted.
struct Pruned<'a, 'c> {
    chart: ChartInGraph<'a, 'c>,
    keys_of_conditions: &'a Keys<'a>,
}

impl Defaults for Pruned<'_, '_> {
    fn name(&self) -> &str {
        self.chart.name()
    }

    fn defaults(&self, values: &Map) -> Result<Map, Exceeded> {
        let all = self.chart.graph.charts[self.chart.id].chart.values.as_map().into_iter().flatten();
        let needed = |(key, default): (&Text, &Data)| match self.keys_of_conditions.contains(key.as_bytes()) {
            true => Some((key.clone(), default.to_value())),
            false => Some((key.clone(), met_by(default, &values.get(key)?, 0))),
        };
        Ok(Map::of_distinct(all.filter_map(needed).collect()))
    }

    fn subcharts(&self) -> impl Iterator<Item = Self> {
        self.chart.subcharts().map(|chart| Pruned { chart, ..*self })
    }
}

/// A default without the keys that a given value lacks.
fn met_by(default: &Data, given: &Value, depth: usize) -> Value {
    let Data::Map(entries) = default else { return default.to_value() };
    let met = |(key, default): (&Text, &Data)| {
        let given = given.as_map()?.get(key)?;
        Some((key.clone(), limits::with_stack(depth, || met_by(default, &given, depth + 1))))
    };
    Map::of_distinct(entries.iter().filter_map(met).collect()).into()
}

/// Every key that can be on the way to a tag or a condition, or that a later [`Layer`] takes from an earlier one.
pub(super) fn keys_of_conditions(root: &Chart) -> Keys<'_> {
    let (mut keys, mut paths) = (Keys::default(), vec!["global", "tags"]);
    let mut pending = vec![root];
    while let Some(chart) = pending.pop() {
        paths.push(&chart.metadata.name);
        for dependency in chart.metadata.dependencies.iter().flatten() {
            paths.extend(dependency.condition.trim().split(',').chain([dependency.local_name()]));
        }
        if chart.metadata.dependencies.is_some() && !std::ptr::eq(chart, root) {
            keys.extend(chart.values.as_map().into_iter().flatten().map(|(key, _)| key.as_bytes()));
        }
        pending.extend(&chart.subcharts);
    }
    keys.extend(paths.into_iter().flat_map(|path| path.split('.').chain([path])).map(str::as_bytes));
    keys
}

impl<'a> Layer<'a> {
    pub fn root(values: Map, keys_of_conditions: &'a Keys) -> Layer<'a> {
        Layer { values, changed: FxHashSet::default(), outer: None, keys_of_conditions }
    }

    /// The values of the innermost layer that could have changed `key`.
    fn holder(&self, key: &[u8]) -> &Map {
        match self.outer {
            Some(outer) if !self.changed.contains(key) => outer.holder(key),
            _ => &self.values,
        }
    }

    fn path_value(&self, path: &str) -> Option<Value> {
        path_value(self.holder(path.split('.').next()?.as_bytes()), path.as_bytes()).ok()
    }
}

impl Graph<'_> {
    /// Applies the aliases of a chart, and drops its disabled subcharts; then the same for those that are left.
    /// `prefix` leads from the root's values to this chart's: `a.b.`.
    pub fn enable(&mut self, id: ChartId, outer: &Layer, prefix: &str, coalescer: &mut Coalescer) -> Result<(), Error> {
        let Some(mut listed) = self.listed(id).map(<[usize]>::to_vec) else { return Ok(()) };
        self.apply_aliases(id, &listed)?;
        let layer = self.layer(id, outer, coalescer)?;
        let mut disabled = FxHashSet::default();
        for &index in &listed {
            let dependency = &mut self.dependencies[index].listed;
            let tagged = by_tags(dependency, &layer, coalescer);
            dependency.enabled = by_condition(dependency, &layer, prefix, coalescer).or(tagged).unwrap_or(true);
            if !dependency.enabled {
                disabled.insert(dependency.name.clone());
            }
        }
        listed.retain(|&index| !disabled.contains(&self.dependencies[index].listed.name));
        let mut subcharts = self.charts[id].subcharts.clone();
        subcharts.retain(|&subchart| !disabled.contains(self.name(subchart)));
        for &subchart in &subcharts {
            let prefix = format!("{prefix}{}.", self.name(subchart));
            limits::with_stack(prefix.len(), || self.enable(subchart, &layer, &prefix, coalescer))?;
        }
        self.headers[self.charts[id].header].dependencies = Some(listed).filter(|listed| !listed.is_empty());
        self.set_subcharts(id, subcharts);
        Ok(())
    }

    /// Puts a copy for each dependency in place of the subcharts that satisfy one. The others stay as they are.
    fn apply_aliases(&mut self, id: ChartId, listed: &[usize]) -> Result<(), Error> {
        let present = self.charts[id].subcharts.clone();
        let mut by_name = FxHashMap::<String, Vec<ChartId>>::default();
        for &subchart in &present {
            by_name.entry(self.name(subchart).to_owned()).or_default().push(subchart);
        }
        let mut claimed = FxHashSet::default();
        let mut copies = Vec::new();
        for &index in listed {
            let dependency = &mut self.dependencies[index].listed;
            let mut satisfying = by_name.get(&dependency.name).cloned().unwrap_or_default();
            limits::charge(50 * satisfying.len())?;
            satisfying.retain(|&subchart| {
                self.helm.is_in_range(&self.charts[subchart].chart.metadata.version, &dependency.version)
            });
            dependency.name = dependency.local_name().to_owned();
            let name = dependency.name.clone();
            if let Some(&first) = satisfying.first() {
                copies.push(self.alias(first, name)?);
            }
            claimed.extend(satisfying);
        }
        self.set_subcharts(
            id,
            present.into_iter().filter(|subchart| !claimed.contains(subchart)).chain(copies).collect(),
        );
        Ok(())
    }

    fn layer<'a>(&self, id: ChartId, outer: &'a Layer, coalescer: &mut Coalescer) -> Result<Layer<'a>, Error> {
        let node = &self.charts[id];
        let own_keys = node.chart.values.as_map().into_iter().flat_map(|defaults| defaults.keys().cloned());
        let subcharts = node.subcharts.iter().map(|&subchart| self.name(subchart).into());
        let changed: FxHashSet<Text> = own_keys.chain(subcharts).chain(["global".into()]).collect();
        let values = Map::with_capacity(changed.len());
        for key in &changed {
            if let Some(value) = outer.holder(key).get(key) {
                values.insert(key.clone(), copy_value(value, 0)?);
            }
        }
        let Layer { keys_of_conditions, .. } = *outer;
        let chart = Pruned { chart: ChartInGraph { graph: self, id }, keys_of_conditions };
        coalescer.chart(&chart, &values, &KeyPath::ROOT, GivenNull::Removes)?;
        Ok(Layer { values, changed, outer: Some(outer), keys_of_conditions })
    }
}

/// The first path of the condition that leads to a boolean decides.
fn by_condition(dependency: &Dependency, layer: &Layer, prefix: &str, coalescer: &mut Coalescer) -> Option<bool> {
    dependency.condition.trim().split(',').filter(|path| !path.is_empty()).find_map(|path| {
        match layer.path_value(&[prefix, path].concat())? {
            Value::Bool(enabled) => Some(enabled),
            _ => {
                let concern = Concern::Value([prefix, path].concat().split('.').map(Step::key).collect());
                coalescer.warn(concern, format!("condition {path} of chart {} is not a boolean", dependency.name));
                None
            }
        }
    })
}

/// One true tag enables a dependency. Without one, a false tag disables it.
fn by_tags(dependency: &Dependency, layer: &Layer, coalescer: &mut Coalescer) -> Option<bool> {
    let Value::Map(tags) = layer.holder(b"tags").get("tags")? else { return None };
    let mut enabled = None;
    for tag in dependency.tags.iter().flatten() {
        match tags.get(tag) {
            None => {}
            Some(Value::Bool(is_on)) => enabled = Some(is_on || enabled == Some(true)),
            Some(_) => {
                let concern = Concern::Value(vec![Step::key("tags"), Step::key(tag.as_str())]);
                coalescer.warn(concern, format!("tag {tag} of chart {} is not a boolean", dependency.name));
            }
        }
    }
    enabled
}
