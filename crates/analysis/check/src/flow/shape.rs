//! What is known of a value without running the template.

use std::collections::BTreeMap;
use std::rc::Rc;

use rutter_value::Text;

use super::paths::PathId;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Shape {
    /// Anything. The values that it may hold count as read already.
    Unknown,
    /// The dot of a template file, whose `.Values` are at this path.
    Root(PathId),
    /// One of the values. `depth` is that of the template call which took it out of its map.
    Value {
        path: PathId,
        depth: usize,
    },
    /// A map that a template made, by its index among the interpreter's. Like a real map, it is shared and can change.
    Dict(usize),
    List(Rc<[Shape]>),
    String(Text),
    Number(f64),
    Bool(bool),
    Nil,
    /// One of several shapes, none of which is `Either`.
    Either(Rc<[Shape]>),
}

#[derive(Clone, Default)]
pub(super) struct Dict {
    pub entries: BTreeMap<Text, Shape>,
    /// The values under keys that are not known.
    pub others: Vec<Shape>,
    /// The maps that were merged into this one.
    pub merged: Vec<Shape>,
    /// The keys that were asked for, present or not.
    pub asked: Vec<Text>,
    pub is_read_whole: bool,
    /// The depth of the template call that made the map.
    pub depth: usize,
}

impl Shape {
    pub fn either(shapes: impl IntoIterator<Item = Shape>) -> Shape {
        let mut all = Vec::new();
        for shape in shapes {
            for each in shape.alternatives() {
                if !all.contains(each) {
                    all.push(each.clone());
                }
            }
        }
        match &all[..] {
            [] => Shape::Nil,
            [only] => only.clone(),
            _ => Shape::Either(all.into()),
        }
    }

    pub fn alternatives(&self) -> &[Shape] {
        match self {
            Shape::Either(all) => all,
            other => std::slice::from_ref(other),
        }
    }

    pub fn path(&self) -> Option<PathId> {
        if let Shape::Value { path, .. } = self { Some(*path) } else { None }
    }

    pub fn as_string(&self) -> Option<&Text> {
        if let Shape::String(text) = self { Some(text) } else { None }
    }
}
