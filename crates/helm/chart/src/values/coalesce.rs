//! Lays values over the defaults of a chart and its subcharts.
//!
//! Helm does this in place, and shares maps between charts where it does not copy them. Templates can see that
//! sharing, so the same maps are shared here.

use rustc_hash::FxHashSet;
use rutter_value::limits::{self, Exceeded};
use rutter_value::{List, Map, Text, Value, fmt};
use rutter_yaml::Step;

use crate::{Concern, Error, HelmVersion, Nulls, Warning};

const GLOBAL: &str = "global";

/// A chart as coalescing sees it.
pub(crate) trait Defaults: Sized {
    fn name(&self) -> &str;
    /// A fresh copy, to fill `values` with.
    fn defaults(&self, values: &Map) -> Result<Map, Exceeded>;
    fn subcharts(&self) -> impl Iterator<Item = Self>;
}

/// What a given null does when it meets a default.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum GivenNull {
    /// Both go, by the rule of the release's [`Nulls`].
    Removes,
    /// The null stays in place of the default, to remove another default in a later pass.
    Stays,
}

/// Lays values over defaults by the rules of one release of Helm, and collects its warnings.
pub(crate) struct Coalescer<'a> {
    pub helm: &'a HelmVersion,
    pub warnings: &'a mut Vec<Warning>,
}

/// The keys that lead to a map, for warnings.
#[derive(Clone, Copy)]
pub(crate) struct KeyPath<'a> {
    key: &'a [u8],
    outer: Option<&'a KeyPath<'a>>,
    depth: usize,
}

impl<'a> KeyPath<'a> {
    pub const ROOT: KeyPath<'static> = KeyPath { key: b"", outer: None, depth: 0 };

    fn down(&'a self, key: &'a [u8]) -> KeyPath<'a> {
        KeyPath { key, outer: Some(self), depth: self.depth + 1 }
    }

    /// The first is the name of the top chart.
    fn keys(&self) -> Vec<String> {
        let steps = std::iter::successors(Some(self), |step| step.outer).take(self.depth);
        let mut keys: Vec<_> = steps.map(|step| String::from_utf8_lossy(step.key).into_owned()).collect();
        keys.reverse();
        keys
    }

    /// The value under a key of this map, as what a warning is about.
    fn concern(&self, key: &[u8]) -> Concern {
        Concern::Value(self.down(key).keys().into_iter().skip(1).map(Step::Key).collect())
    }
}

impl std::fmt::Display for KeyPath<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.keys().join("."))
    }
}

impl Coalescer<'_> {
    /// Fills `values` with the defaults of a chart and of its subcharts.
    pub fn chart(
        &mut self,
        chart: &impl Defaults,
        values: &Map,
        outer: &KeyPath,
        null: GivenNull,
    ) -> Result<(), Error> {
        let path = outer.down(chart.name().as_bytes());
        let subcharts: Vec<_> = chart.subcharts().collect();
        let names: FxHashSet<&[u8]> = subcharts.iter().map(|subchart| subchart.name().as_bytes()).collect();
        for (key, default) in chart.defaults(values)?.entries() {
            match (values.get(&key), &default) {
                (None, _) => self.add_default(values, key, default, null)?,
                (Some(Value::Nil), _) if null == GivenNull::Removes => _ = values.remove(&key),
                (Some(Value::Map(given)), Value::Map(default)) => {
                    // A null under a subchart's key must live on, to remove that subchart's own default.
                    let is_for_subchart = self.helm.passes_nulls_to_subcharts && names.contains(key.as_bytes());
                    let null = if is_for_subchart { GivenNull::Stays } else { null };
                    if self.strips_defaults(null) {
                        strip_nulls(default, 0)?;
                    }
                    self.tables(&given, default, &path.down(&key), null)?;
                }
                (Some(Value::Map(_)), other) if !other.is_nil() => {
                    self.warn(path.concern(&key), format!("skipped value for {path}.{key}: Not a table."))
                }
                _ => {}
            }
        }
        for subchart in &subcharts {
            let inner = match values.get(subchart.name()) {
                None => Map::new(),
                Some(Value::Map(inner)) => inner,
                Some(other) => {
                    return Err(Error::invalid(
                        fmt::sprintf(b"type mismatch on %s: %t", &[subchart.name().into(), other])?.to_string(),
                    ));
                }
            };
            values.insert(subchart.name(), inner.clone());
            self.globals(&inner, values, &path)?;
            limits::descend(path.depth * 4, || self.chart(subchart, &inner, &path, null))?;
        }
        Ok(())
    }

    fn strips_defaults(&self, null: GivenNull) -> bool {
        self.helm.nulls == Nulls::StripDefaults && null == GivenNull::Removes
    }

    fn add_default(&self, values: &Map, key: Text, default: Value, null: GivenNull) -> Result<(), Exceeded> {
        if self.strips_defaults(null) {
            match &default {
                Value::Nil => return Ok(()),
                Value::Map(default) => strip_nulls(default, 0)?,
                _ => {}
            }
        }
        values.insert(key, default);
        Ok(())
    }

    /// Fills `given` with what only `defaults` has.
    pub fn tables(&mut self, given: &Map, defaults: &Map, path: &KeyPath, null: GivenNull) -> Result<(), Exceeded> {
        let nulls = self.helm.nulls;
        let mut entries = defaults.entries();
        if nulls != Nulls::RemoveAnyDefault {
            // These releases write the given nulls into the defaults, which shows where those are shared.
            for (key, null) in given.entries_with(Value::is_nil) {
                defaults.insert(key, null);
            }
        }
        if nulls == Nulls::RemoveAll {
            entries = defaults.entries();
        }
        for (key, default) in entries {
            match (given.get(&key), &default) {
                (None, _) => given.insert(key, default),
                (Some(Value::Nil), _)
                    if null == GivenNull::Removes && (!default.is_nil() || nulls.removes_null_default()) =>
                {
                    given.remove(&key);
                }
                (Some(Value::Nil), _) | (_, Value::Nil) => {}
                (Some(Value::Map(inner)), Value::Map(default)) => {
                    limits::descend(path.depth, || self.tables(&inner, default, &path.down(&key), null))?;
                }
                (_, Value::Map(_)) => {
                    self.warn(path.concern(&key), format!("cannot overwrite table with non table for {path}.{key}"))
                }
                (Some(Value::Map(_)), _) => self.warn(
                    path.concern(&key),
                    format!("destination for {path}.{key} is a table. Ignoring non-table value"),
                ),
                _ => {}
            }
        }
        Ok(())
    }

    /// Gives a subchart its parent's globals, which win. Only their top two levels are copied.
    fn globals(&mut self, inner: &Map, outer: &Map, path: &KeyPath) -> Result<(), Exceeded> {
        let globals_of = |values: &Map| match values.get(GLOBAL) {
            None => Some(Map::new()),
            Some(globals) => globals.as_map().cloned(),
        };
        let (Some(own), Some(inherited)) = (globals_of(inner), globals_of(outer)) else {
            self.warn(path.concern(GLOBAL.as_bytes()), "skipping globals because global is not a table.".into());
            return Ok(());
        };
        for (key, value) in inherited.entries() {
            match (&value, own.get(&key)) {
                (Value::Map(table), None) => own.insert(key, table.shallow_copy()),
                (Value::Map(table), Some(Value::Map(defaults))) => {
                    let merged = table.shallow_copy();
                    self.tables(&merged, &defaults, &path.down(&key), GivenNull::Stays)?;
                    own.insert(key, merged);
                }
                (Value::Map(_), _) | (_, Some(Value::Map(_))) => {
                    let concern = path.down(GLOBAL.as_bytes()).concern(&key);
                    self.warn(concern, format!("skipped global {key}: it is a table in only one chart"))
                }
                _ => own.insert(key, value),
            }
        }
        inner.insert(GLOBAL, own);
        limits::check()
    }

    /// Keeps each warning once, since values are coalesced several times in one render.
    pub fn warn(&mut self, concern: Concern, message: String) {
        const MOST: usize = 100;
        if self.warnings.len() < MOST && self.warnings.iter().all(|warning| warning.message != message) {
            self.warnings.push(Warning::new(concern, message));
        }
    }
}

fn strip_nulls(map: &Map, depth: usize) -> Result<(), Exceeded> {
    for (key, value) in map.entries_with(|value| matches!(value, Value::Nil | Value::Map(_))) {
        match value {
            Value::Nil => _ = map.remove(key),
            Value::Map(inner) => limits::descend(depth, || strip_nulls(&inner, depth + 1))?,
            _ => {}
        }
    }
    Ok(())
}

/// A copy that shares no map or list with the original.
pub(crate) fn copy_map(map: &Map, depth: usize) -> Result<Map, Exceeded> {
    let mut entries = map.entries();
    for (_, value) in entries.iter_mut().filter(|(_, value)| matches!(value, Value::Map(_) | Value::List(_))) {
        *value = copy_value(std::mem::take(value), depth + 1)?;
    }
    Ok(Map::of_distinct(entries).with_type(map.ty()))
}

pub(crate) fn copy_value(value: Value, depth: usize) -> Result<Value, Exceeded> {
    match &value {
        Value::Map(map) => limits::descend(depth, || copy_map(map, depth)).map(Value::Map),
        Value::List(list) => {
            limits::descend(depth, || list.iter().map(|item| copy_value(item, depth + 1)).collect::<Result<List, _>>())
                .map(Value::List)
        }
        _ => Ok(value),
    }
}
