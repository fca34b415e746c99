use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::{List, Map, Text, Value, heap, limits};

/// Entries in the order of the file.
pub type DataMap = IndexMap<Text, Data, FxBuildHasher>;

/// A parsed document: a tree that threads can share. Parsers bound its depth.
#[derive(Debug, Default, PartialEq)]
pub enum Data {
    #[default]
    Null,
    Bool(bool),
    /// Becomes an `int64`.
    Int(i64),
    Float(f64),
    Str(Text),
    List(Vec<Data>),
    Map(DataMap),
}

impl Data {
    /// A fresh copy for templates to use and change.
    pub fn to_value(&self) -> Value {
        self.thaw(0)
    }

    fn thaw(&self, depth: usize) -> Value {
        match self {
            Data::Null => Value::Nil,
            Data::Bool(value) => Value::Bool(*value),
            Data::Int(value) => Value::Int64(*value),
            Data::Float(value) => Value::Float(*value),
            Data::Str(text) => Value::Str(text.clone()),
            Data::List(items) => limits::with_stack(depth, || {
                Value::List(items.iter().map(|item| item.thaw(depth + 1)).collect::<List>())
            }),
            Data::Map(entries) => limits::with_stack(depth, || {
                Map::of_distinct(entries.iter().map(|(key, value)| (key.clone(), value.thaw(depth + 1))).collect())
                    .into()
            }),
        }
    }

    fn copy(&self, depth: usize) -> Data {
        match self {
            Data::Null => Data::Null,
            Data::Bool(value) => Data::Bool(*value),
            Data::Int(value) => Data::Int(*value),
            Data::Float(value) => Data::Float(*value),
            Data::Str(text) => Data::Str(text.clone()),
            Data::List(items) => {
                limits::with_stack(depth, || Data::List(items.iter().map(|item| item.copy(depth + 1)).collect()))
            }
            Data::Map(entries) => limits::with_stack(depth, || {
                Data::Map(entries.iter().map(|(key, value)| (key.clone(), value.copy(depth + 1))).collect())
            }),
        }
    }

    /// The value of a key, if this is a map that has it.
    pub fn get(&self, key: impl AsRef<[u8]>) -> Option<&Data> {
        self.as_map()?.get(key.as_ref())
    }

    /// The string under a key, or an empty one.
    pub fn get_string(&self, key: &str) -> String {
        self.get(key).and_then(Data::as_text).map(Text::to_string).unwrap_or_default()
    }

    /// The items of the list under a key, or none.
    pub fn get_list(&self, key: &str) -> &[Data] {
        self.get(key).and_then(Data::as_list).unwrap_or_default()
    }

    /// Whether a key holds `true`.
    pub fn is_set(&self, key: &str) -> bool {
        matches!(self.get(key), Some(Data::Bool(true)))
    }

    pub fn as_text(&self) -> Option<&Text> {
        if let Data::Str(text) = self { Some(text) } else { None }
    }

    pub fn as_list(&self) -> Option<&[Data]> {
        if let Data::List(items) = self { Some(items) } else { None }
    }

    pub fn as_map(&self) -> Option<&DataMap> {
        if let Data::Map(entries) = self { Some(entries) } else { None }
    }

    /// The entries, if this is a map. (`Data` has a destructor, so a pattern cannot move them out.)
    pub fn into_map(mut self) -> Option<DataMap> {
        if let Data::Map(entries) = &mut self { Some(std::mem::take(entries)) } else { None }
    }
}

impl Clone for Data {
    fn clone(&self) -> Data {
        self.copy(0)
    }
}

impl Drop for Data {
    #[inline]
    fn drop(&mut self) {
        match self {
            Data::List(items) => heap::drop_contents(std::mem::take(items)),
            Data::Map(entries) => heap::drop_contents(std::mem::take(entries)),
            _ => {}
        }
    }
}
