//! The values of CEL. Those of an object are borrowed from it.

use std::rc::Rc;

use kube_cel::cel;
use rutter_value::Data;

/// No string of JSON starts with this byte.
const UNKNOWN: u8 = 0xff;

/// A stand-in for a field that only a real cluster knows. An expression that depends on it has no verdict.
pub(crate) fn unknown(reason: &str) -> Data {
    Data::Str([&[UNKNOWN], reason.as_bytes()].concat().into())
}

#[derive(Clone)]
pub(crate) struct Value<'a> {
    pub kind: Kind<'a>,
    pub origin: Origin<'a>,
}

#[derive(Clone)]
pub(crate) enum Kind<'a> {
    Null,
    Bool(bool),
    Int(i64),
    Uint(u64),
    Double(f64),
    Str(&'a [u8]),
    NewStr(Rc<[u8]>),
    /// A list or a map.
    Data(&'a Data),
    List(Rc<Vec<Value<'a>>>),
    Map(Rc<Vec<(Value<'a>, Value<'a>)>>),
    Optional(Option<Rc<Value<'a>>>),
    Type(&'static str),
    /// Bytes, a time, a duration, or a type of Kubernetes' library.
    Library(Rc<cel::Value>),
}

/// The field of the judged object that decided a value. For a field that is absent, the map that lacks it.
#[derive(Clone, Copy, Default)]
pub(crate) struct Origin<'a> {
    pub field: Option<&'a Data>,
    pub depth: u32,
}

/// Why an expression has no value.
#[derive(Clone)]
pub(crate) enum Failure<'a> {
    /// The server fails here too.
    Error(String, Origin<'a>),
    /// The server may well have a value. The words continue a sentence about the expression.
    Unknown(String),
}

pub(crate) type Outcome<'a, T = Value<'a>> = Result<T, Box<Failure<'a>>>;

impl<'a> Failure<'a> {
    pub fn error<T>(message: impl Into<String>, origin: Origin<'a>) -> Outcome<'a, T> {
        Err(Box::new(Failure::Error(message.into(), origin)))
    }

    pub fn unknown<T>(reason: impl Into<String>) -> Outcome<'a, T> {
        Err(Box::new(Failure::Unknown(reason.into())))
    }

    pub fn no_overload<T>(origin: Origin<'a>) -> Outcome<'a, T> {
        Failure::error("no such overload", origin)
    }
}

impl<'a> Origin<'a> {
    /// The deeper of two fields is the more specific. Of equals, this one wins.
    pub fn or(self, other: Origin<'a>) -> Origin<'a> {
        if other.depth > self.depth { other } else { self }
    }
}

impl<'a> Kind<'a> {
    pub fn at(self, origin: Origin<'a>) -> Value<'a> {
        Value { kind: self, origin }
    }
}

impl<'a> From<Kind<'a>> for Value<'a> {
    fn from(kind: Kind<'a>) -> Value<'a> {
        kind.at(Origin::default())
    }
}

impl<'a> Value<'a> {
    /// The object whose fields are followed.
    pub fn judged(object: &'a Data) -> Value<'a> {
        Kind::Data(object).at(Origin { field: Some(object), depth: 1 })
    }

    pub fn of_data(data: &'a Data, origin: Origin<'a>) -> Outcome<'a> {
        let kind = match data {
            Data::Null => Kind::Null,
            Data::Bool(flag) => Kind::Bool(*flag),
            Data::Int(number) => Kind::Int(*number),
            Data::Float(number) => Kind::Double(*number),
            Data::Str(text) => match text.as_bytes() {
                [UNKNOWN, reason @ ..] => return Failure::unknown(String::from_utf8_lossy(reason)),
                text => Kind::Str(text),
            },
            Data::List(_) | Data::Map(_) => Kind::Data(data),
        };
        Ok(kind.at(origin))
    }

    pub fn of_library(value: cel::Value) -> Value<'a> {
        super::library::from_library(&value, Origin::default())
    }

    /// An item or a member of this value's data.
    fn child(&self, parent: &'a Data, child: &'a Data) -> Outcome<'a> {
        Value::of_data(child, self.origin_of_child(parent, child))
    }

    fn origin_of_child(&self, parent: &'a Data, child: &'a Data) -> Origin<'a> {
        match self.origin.field {
            Some(field) if std::ptr::eq(field, parent) => Origin { field: Some(child), depth: self.origin.depth + 1 },
            _ => self.origin,
        }
    }

    /// Takes another origin, if it has none.
    pub fn or_from(mut self, other: Origin<'a>) -> Value<'a> {
        if self.origin.field.is_none() {
            self.origin = other;
        }
        self
    }

    pub fn text(&self) -> Option<&[u8]> {
        match &self.kind {
            Kind::Str(text) => Some(text),
            Kind::NewStr(text) => Some(text),
            _ => None,
        }
    }

    pub fn flag(&self) -> Outcome<'a, bool> {
        if let Kind::Bool(flag) = self.kind { Ok(flag) } else { Failure::no_overload(self.origin) }
    }

    pub fn is_list(&self) -> bool {
        matches!(self.kind, Kind::List(_) | Kind::Data(Data::List(_)))
    }

    pub fn is_map(&self) -> bool {
        matches!(self.kind, Kind::Map(_) | Kind::Data(Data::Map(_)))
    }

    /// The number of items or entries.
    pub fn length(&self) -> Option<usize> {
        match &self.kind {
            Kind::List(items) => Some(items.len()),
            Kind::Map(entries) => Some(entries.len()),
            Kind::Data(Data::List(items)) => Some(items.len()),
            Kind::Data(Data::Map(entries)) => Some(entries.len()),
            _ => None,
        }
    }

    /// The item of a list, or the value of a map's entry, at a position below [`Value::length`].
    pub fn item(&self, index: usize) -> Outcome<'a> {
        match &self.kind {
            Kind::List(items) => Ok(items[index].clone()),
            Kind::Map(entries) => Ok(entries[index].1.clone()),
            Kind::Data(list @ Data::List(items)) => self.child(list, &items[index]),
            Kind::Data(map @ Data::Map(entries)) => self.child(map, &entries[index]),
            _ => Failure::no_overload(self.origin),
        }
    }

    /// The key of a map's entry, or else the position itself.
    pub fn key(&self, index: usize) -> Value<'a> {
        match &self.kind {
            Kind::Map(entries) => entries[index].0.clone(),
            Kind::Data(map @ Data::Map(entries)) if let Some((key, value)) = entries.get_index(index) => {
                Kind::Str(key).at(self.origin_of_child(map, value))
            }
            _ => Kind::Int(index as i64).into(),
        }
    }

    /// The value under a string, if this is a map that has it.
    pub fn member(&self, name: &[u8]) -> Option<Outcome<'a>> {
        match &self.kind {
            Kind::Data(map @ Data::Map(entries)) => Some(self.child(map, entries.get(name)?)),
            Kind::Map(entries) => entries.iter().rfind(|(key, _)| key.text() == Some(name)).map(|it| Ok(it.1.clone())),
            _ => None,
        }
    }

    pub fn type_name(&self) -> &'static str {
        match &self.kind {
            Kind::Null => "null_type",
            Kind::Bool(_) => "bool",
            Kind::Int(_) => "int",
            Kind::Uint(_) => "uint",
            Kind::Double(_) => "double",
            Kind::Str(_) | Kind::NewStr(_) => "string",
            Kind::List(_) | Kind::Data(Data::List(_)) => "list",
            Kind::Map(_) | Kind::Data(_) => "map",
            Kind::Optional(_) => "optional_type",
            Kind::Type(_) => "type",
            Kind::Library(value) => match **value {
                cel::Value::Bytes(_) => "bytes",
                cel::Value::Duration(_) => "google.protobuf.Duration",
                cel::Value::Timestamp(_) => "google.protobuf.Timestamp",
                _ => "opaque",
            },
        }
    }
}
