//! The tree of one document.

use std::borrow::Cow;
use std::sync::LazyLock;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use rutter_value::{Data, Text};

use crate::{Error, Place};

/// Entries in the order of the file.
pub type Map = IndexMap<Text, Node, FxBuildHasher>;

/// A value and its place. Nodes are equal if their values are.
#[derive(Clone, Debug)]
pub struct Node {
    pub value: Value,
    pub place: Place,
}

#[derive(Clone, Debug)]
pub enum Value {
    /// With its spelling, which is what kustomize takes where it expects a string.
    Scalar(Scalar, Text),
    List(Vec<Node>),
    Map(Map),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scalar {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    /// kustomize keeps a field's quotes when it replaces the value, which makes a string of a number.
    Str {
        is_quoted: bool,
    },
}

/// Stands for a field that is not there, so that paths can be followed without a test at each step.
static ABSENT: LazyLock<Node> = LazyLock::new(|| Node::null(&Place::of_stand_in()));

impl Node {
    pub fn new(value: Value, place: &Place) -> Node {
        Node { value, place: place.clone() }
    }

    pub fn null(place: &Place) -> Node {
        Node::new(Value::Scalar(Scalar::Null, Text::EMPTY), place)
    }

    pub fn string(text: impl Into<Text>, place: &Place) -> Node {
        Node::new(Value::Scalar(Scalar::Str { is_quoted: false }, text.into()), place)
    }

    pub fn map(place: &Place) -> Node {
        Node::new(Value::Map(Map::default()), place)
    }

    pub fn list(items: Vec<Node>, place: &Place) -> Node {
        Node::new(Value::List(items), place)
    }

    /// All of the data gets the one place.
    pub fn of_data(data: &Data, place: &Place) -> Node {
        let value = match data {
            Data::Null => Value::Scalar(Scalar::Null, "null".into()),
            Data::Bool(value) => Value::Scalar(Scalar::Bool(*value), value.to_string().into()),
            Data::Int(value) => Value::Scalar(Scalar::Int(*value), value.to_string().into()),
            Data::Float(value) => Value::Scalar(Scalar::Float(*value), value.to_string().into()),
            Data::Str(text) => return Node::string(text.clone(), place),
            Data::List(items) => Value::List(items.iter().map(|item| Node::of_data(item, place)).collect()),
            Data::Map(entries) => {
                Value::Map(entries.iter().map(|(key, value)| (key.clone(), Node::of_data(value, place))).collect())
            }
        };
        Node::new(value, place)
    }

    pub fn to_data(&self) -> Data {
        match &self.value {
            Value::Scalar(Scalar::Null, _) => Data::Null,
            Value::Scalar(Scalar::Bool(value), _) => Data::Bool(*value),
            Value::Scalar(Scalar::Int(value), _) => Data::Int(*value),
            Value::Scalar(Scalar::Float(value), _) => Data::Float(*value),
            Value::Scalar(Scalar::Str { .. }, text) => Data::Str(text.clone()),
            Value::List(items) => Data::List(items.iter().map(Node::to_data).collect()),
            Value::Map(entries) => Data::Map(entries.iter().map(|(key, node)| (key.clone(), node.to_data())).collect()),
        }
    }

    pub fn error(&self, message: impl Into<String>) -> Error {
        self.place.error(message)
    }

    /// Also true of a field that is absent.
    pub fn is_null(&self) -> bool {
        matches!(self.value, Value::Scalar(Scalar::Null, _))
    }

    pub fn is_true(&self) -> bool {
        matches!(self.value, Value::Scalar(Scalar::Bool(true), _))
    }

    pub fn is_false(&self) -> bool {
        matches!(self.value, Value::Scalar(Scalar::Bool(false), _))
    }

    pub fn is_scalar(&self) -> bool {
        matches!(self.value, Value::Scalar(..))
    }

    pub fn is_map(&self) -> bool {
        matches!(self.value, Value::Map(_))
    }

    pub fn is_list(&self) -> bool {
        matches!(self.value, Value::List(_))
    }

    pub fn as_string(&self) -> Option<&Text> {
        if let Value::Scalar(Scalar::Str { .. }, text) = &self.value { Some(text) } else { None }
    }

    /// The spelling of a scalar of any type. Empty for null and for a collection.
    pub fn text(&self) -> Cow<'_, str> {
        match &self.value {
            Value::Scalar(scalar, text) if *scalar != Scalar::Null => text.to_str(),
            _ => Cow::Borrowed(""),
        }
    }

    /// The node itself, unless it is null or the empty string.
    pub fn given(&self) -> Option<&Node> {
        (!self.is_scalar() || !self.text().is_empty()).then_some(self)
    }

    /// Empty unless this is a list.
    pub fn items(&self) -> &[Node] {
        if let Value::List(items) = &self.value { items } else { &[] }
    }

    pub fn items_mut(&mut self) -> Option<&mut Vec<Node>> {
        if let Value::List(items) = &mut self.value { Some(items) } else { None }
    }

    /// Empty unless this is a map.
    pub fn entries(&self) -> impl Iterator<Item = (&Text, &Node)> {
        if let Value::Map(entries) = &self.value { Some(entries) } else { None }.into_iter().flatten()
    }

    pub fn entries_mut(&mut self) -> Option<&mut Map> {
        if let Value::Map(entries) = &mut self.value { Some(entries) } else { None }
    }

    /// The items of a list, or the values of a map.
    pub fn children(&self) -> impl Iterator<Item = &Node> {
        self.items().iter().chain(self.entries().map(|(_, node)| node))
    }

    pub fn children_mut(&mut self) -> impl Iterator<Item = &mut Node> {
        let (items, entries) = match &mut self.value {
            Value::Scalar(..) => (None, None),
            Value::List(items) => (Some(items), None),
            Value::Map(entries) => (None, Some(entries.values_mut())),
        };
        items.into_iter().flatten().chain(entries.into_iter().flatten())
    }

    pub fn get(&self, key: impl AsRef<[u8]>) -> Option<&Node> {
        if let Value::Map(entries) = &self.value { entries.get(key.as_ref()) } else { None }
    }

    pub fn get_mut(&mut self, key: impl AsRef<[u8]>) -> Option<&mut Node> {
        self.entries_mut()?.get_mut(key.as_ref())
    }

    /// The node at a dotted path, or null.
    pub fn at(&self, path: &str) -> &Node {
        path.split('.').try_fold(self, Node::get).unwrap_or_else(|| &ABSENT)
    }

    pub fn at_mut(&mut self, path: &str) -> Option<&mut Node> {
        path.split('.').try_fold(self, Node::get_mut)
    }

    /// The place of the node at a dotted path, or else of the last node on the way.
    pub fn place_at(&self, path: &str) -> &Place {
        let mut node = self;
        for key in path.split('.') {
            let Some(inner) = node.get(key) else { break };
            node = inner;
        }
        &node.place
    }

    /// The value of a key, which is null if it is new. A node that is no map becomes one.
    pub fn entry(&mut self, key: impl Into<Text>) -> &mut Node {
        if !self.is_map() {
            self.value = Value::Map(Map::default());
        }
        let Node { value: Value::Map(entries), place } = self else { unreachable!("it was just made a map") };
        entries.entry(key.into()).or_insert_with(|| Node::null(place))
    }

    /// Sets the node at a dotted path, and makes the maps on the way.
    pub fn set(&mut self, path: &str, node: Node) {
        *path.split('.').fold(self, |map, key| map.entry(key.to_owned())) = node;
    }

    pub fn remove(&mut self, key: impl AsRef<[u8]>) -> Option<Node> {
        self.entries_mut()?.shift_remove(key.as_ref())
    }

    /// Merges as Helm's values do: maps deeply, while all else replaces.
    pub fn merge(&mut self, over: &Node) {
        if !self.is_map() || !over.is_map() {
            return self.clone_from(over);
        }
        over.entries().for_each(|(key, node)| self.entry(key.clone()).merge(node));
    }

    /// Whether this node or one inside it passes a test.
    pub fn any(&self, test: &impl Fn(&Node) -> bool) -> bool {
        test(self) || self.children().any(|child| child.any(test))
    }

    /// About how many bytes the node takes.
    pub fn size(&self) -> usize {
        let text = if let Value::Scalar(_, text) = &self.value { text.len() } else { 0 };
        size_of::<Node>() + text + self.children().map(Node::size).sum::<usize>()
    }

    /// 0 for a scalar.
    pub fn depth(&self) -> usize {
        self.children().map(|child| child.depth() + 1).max().unwrap_or(0)
    }
}

impl PartialEq for Node {
    fn eq(&self, other: &Node) -> bool {
        match (&self.value, &other.value) {
            (Value::List(own), Value::List(others)) => own == others,
            (Value::Map(own), Value::Map(others)) => own == others,
            (Value::Scalar(..), Value::Scalar(..)) => self.to_data() == other.to_data(),
            _ => false,
        }
    }
}
