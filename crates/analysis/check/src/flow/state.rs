//! The maps, paths and facts of one analysis, and the operations on shapes that need them.

use rustc_hash::FxHashSet;
use rutter_report::Span;
use rutter_value::Text;

use super::facts::Flow;
use super::paths::{PathId, Paths};
use super::shape::{Dict, Shape};

/// More alternatives than this are given up on, and count as read.
const MAX_ALTERNATIVES: usize = 64;
/// Maps can be merged into each other in a circle.
const MAX_MERGE_DEPTH: usize = 8;

#[derive(Default)]
pub(super) struct State {
    pub flow: Flow,
    pub dicts: Vec<Dict>,
    /// The paths of the `.Values` of all charts.
    pub scopes: FxHashSet<PathId>,
    /// The values that were named, and those that were used whole, in order. A guard takes its part of each.
    pub named: Vec<PathId>,
    pub used: Vec<PathId>,
    /// How many template calls are running.
    pub depth: usize,
    /// The action that is running.
    pub action: Option<Span>,
    /// A measure of the work so far.
    pub steps: usize,
}

impl State {
    pub fn new_dict(&mut self, dict: Dict) -> Shape {
        self.steps += dict.entries.len();
        self.dicts.push(Dict { depth: self.depth, ..dict });
        Shape::Dict(self.dicts.len() - 1)
    }

    pub fn either(&mut self, shapes: impl IntoIterator<Item = Shape>) -> Shape {
        let shape = Shape::either(shapes);
        self.steps += shape.alternatives().len();
        if shape.alternatives().len() > MAX_ALTERNATIVES {
            self.use_whole(&shape);
            return Shape::Unknown;
        }
        shape
    }

    /// Records that all within a shape is read, as by printing it or by a function that is not followed.
    pub fn use_whole(&mut self, shape: &Shape) {
        let mut pending = vec![shape.clone()];
        let mut seen_lists = FxHashSet::default();
        while let Some(shape) = pending.pop() {
            self.steps += 1;
            match shape {
                Shape::Root(path) | Shape::Value { path, .. } => {
                    if self.scopes.contains(&path) && self.flow.whole_values_use.is_none() {
                        self.flow.whole_values_use.clone_from(&self.action);
                    }
                    self.flow.paths.read_whole(path);
                    self.flow.printed.insert(path);
                    self.used.push(path);
                }
                Shape::Dict(index) if !std::mem::replace(&mut self.dicts[index].is_read_whole, true) => {
                    let Dict { entries, others, merged, .. } = &self.dicts[index];
                    // A dict that holds the root is a helper's argument, and is not printed.
                    let within = entries.values().chain(others).chain(merged);
                    pending.extend(within.filter(|inner| !matches!(inner, Shape::Root(_))).cloned());
                }
                Shape::List(items) | Shape::Either(items) if seen_lists.insert(items.as_ptr()) => {
                    pending.extend(items.iter().cloned())
                }
                _ => {}
            }
        }
    }

    /// The member under a key, or under any key or index if `key` is `None`.
    pub fn member(&mut self, shape: &Shape, key: Option<&Text>) -> Shape {
        self.member_within(shape, key, 0)
    }

    fn member_within(&mut self, shape: &Shape, key: Option<&Text>, merges: usize) -> Shape {
        self.steps += 1;
        match shape {
            Shape::Root(path) if key.is_none_or(|key| key == "Values") => {
                Shape::Value { path: *path, depth: self.depth }
            }
            Shape::Value { path, .. } => {
                // Each subchart has a copy of the top chart's globals.
                let is_global = self.scopes.contains(path) && key.is_some_and(|key| key == "global");
                let path = self.flow.paths.child(if is_global { Paths::ROOT } else { *path }, key);
                self.named.push(path);
                Shape::Value { path, depth: self.depth }
            }
            Shape::Dict(_) if merges > MAX_MERGE_DEPTH => {
                self.use_whole(shape);
                Shape::Unknown
            }
            Shape::Dict(index) => {
                let dict = &mut self.dicts[*index];
                let mut found = dict.others.clone();
                match key {
                    Some(key) => {
                        found.extend(dict.entries.get(key).cloned());
                        dict.asked.extend((!dict.asked.contains(key)).then(|| key.clone()));
                    }
                    None => {
                        found.extend(dict.entries.values().cloned());
                        dict.asked = dict.entries.keys().cloned().collect();
                    }
                }
                for merged in dict.merged.clone() {
                    found.push(self.member_within(&merged, key, merges + 1));
                }
                self.either(found)
            }
            Shape::List(items) => self.either(items.iter().cloned()),
            Shape::Either(all) => {
                let members = Vec::from_iter(all.iter().map(|each| self.member_within(each, key, merges)));
                self.either(members)
            }
            Shape::Nil => Shape::Nil,
            _ => Shape::Unknown,
        }
    }

    /// The member under a key that is itself a shape, as for `index`.
    pub fn member_by(&mut self, container: &Shape, key: &Shape) -> Shape {
        self.use_whole(key);
        let mut members = Vec::new();
        for key in key.alternatives() {
            for container in container.alternatives() {
                members.push(match (container, key) {
                    (Shape::List(items), Shape::Number(index)) => {
                        items.get(*index as usize).cloned().unwrap_or(Shape::Nil)
                    }
                    (_, Shape::String(key)) => self.member(container, Some(key)),
                    // Taking this for any key would make every value of the chart count as read.
                    (Shape::Value { path, .. }, _) if self.scopes.contains(path) => {
                        self.flow.has_computed_keys = true;
                        Shape::Unknown
                    }
                    _ => self.member(container, None),
                });
            }
        }
        self.either(members)
    }

    /// Puts a value into a map. With no key, the value is a map whose entries are merged in.
    pub fn insert(&mut self, map: &Shape, key: Option<&Shape>, value: &Shape) {
        key.into_iter().for_each(|key| self.use_whole(key));
        for map in map.alternatives() {
            match (map, key) {
                (Shape::Dict(index), _) if self.dicts[*index].is_read_whole => self.use_whole(value),
                (Shape::Dict(index), Some(Shape::String(key))) => {
                    let old = self.dicts[*index].entries.get(key).cloned();
                    let both = self.either(old.into_iter().chain([value.clone()]));
                    self.dicts[*index].entries.insert(key.clone(), both);
                }
                (Shape::Dict(index), Some(_)) => push_new(&mut self.dicts[*index].others, value),
                (Shape::Dict(index), None) if map != value => push_new(&mut self.dicts[*index].merged, value),
                (Shape::Dict(_) | Shape::Nil, _) => {}
                _ => {
                    map.path().into_iter().for_each(|path| self.flow.paths.change(path));
                    if !matches!(value, Shape::Root(_)) {
                        self.use_whole(value);
                    }
                }
            }
        }
    }
}

fn push_new(shapes: &mut Vec<Shape>, shape: &Shape) {
    if !shapes.contains(shape) {
        shapes.push(shape.clone());
    }
}
