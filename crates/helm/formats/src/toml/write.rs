//! Writes TOML: in each table the plain keys first, then the tables, indented by their depth.

use std::io::Write;

use rutter_value::strconv::format_float;
use rutter_value::{List, Map, MapType, Object, Text, Value, fmt, limits};

use super::datetime::{LOCAL_DATE, LOCAL_DATETIME, LOCAL_TIME};
use super::is_bare;
use crate::{Failure, TomlEdition};

/// The letters of escapes, with their bytes.
pub(super) const ESCAPES: [(u8, u8); 7] =
    [(b'"', b'"'), (b'\\', b'\\'), (b'n', b'\n'), (b't', b'\t'), (b'r', b'\r'), (b'b', 0x08), (b'f', 0x0c)];

pub(crate) fn write(value: &Value, edition: TomlEdition) -> Result<Text, Failure> {
    let mut writer = Writer { out: Vec::new(), path: Vec::new(), edition };
    if let Value::Complex(..) = value {
        return Err(Failure::Returned("unsupported type for key '': complex128".into()));
    }
    match shape(value)? {
        _ if value.is_nil() => return Err(Failure::Fatal("reflect: call of reflect.Value.Type on zero Value".into())),
        Shape::Table(map) => writer.body(&map)?,
        Shape::Tables(_) => return Err(Failure::Returned("toml: top-level values must be Go maps or structs".into())),
        Shape::Nil if matches!(value, Value::Map(_)) => {}
        Shape::Nil | Shape::Inline => writer.inline(value, 0)?,
    }
    Ok(writer.out.into())
}

enum Shape {
    Nil,
    Inline,
    Table(Map),
    Tables(List),
}

fn shape(value: &Value) -> Result<Shape, Failure> {
    let Value::List(list) = value else { return outer_shape(value) };
    let mut are_tables = !list.is_empty();
    for item in list.iter() {
        match outer_shape(&item)? {
            Shape::Nil => return Err(Failure::Returned("toml: cannot encode array with nil element".into())),
            shape => are_tables &= matches!(shape, Shape::Table(_)),
        }
    }
    if are_tables { Ok(Shape::Tables(list.clone())) } else { outer_shape(value) }
}

/// Does not look into lists.
fn outer_shape(value: &Value) -> Result<Shape, Failure> {
    Ok(match value {
        Value::Missing | Value::Nil => Shape::Nil,
        Value::List(list) if list.is_nil() => Shape::Nil,
        Value::Bytes(blob) if blob.is_nil() => Shape::Nil,
        Value::Map(map) if map.is_nil() => Shape::Nil,
        Value::Map(map) => Shape::Table(map.clone()),
        Value::Complex(..) => return Err(Failure::Returned("unsupported type: complex128".into())),
        Value::Object(object) => match object.json() {
            Ok(Value::Map(_)) => Shape::Table(fields(object.as_ref())),
            Ok(list @ Value::List(_)) => shape(&list)?,
            Ok(other) => outer_shape(&other)?,
            Err(_) => Shape::Inline,
        },
        _ => Shape::Inline,
    })
}

/// A struct's exported fields, with those of an embedded struct in its place.
fn fields(object: &dyn Object) -> Map {
    let mut fields = Vec::new();
    for name in object.field_names().iter().filter(|name| name.starts_with(char::is_uppercase)) {
        match object.field(name) {
            Some(Value::Object(inner)) if is_embedded(inner.as_ref(), object) => {
                fields.extend(inner.field_names().iter().filter_map(|name| Some((*name, inner.field(name)?))));
            }
            Some(value) => fields.push((*name, value)),
            None => {}
        }
    }
    fields.into_iter().collect::<Map>().with_type(MapType::RECORD)
}

/// A struct answers for the fields of an embedded one, though it does not list them.
fn is_embedded(inner: &dyn Object, outer: &dyn Object) -> bool {
    inner.field_names().first().is_some_and(|name| !outer.field_names().contains(name) && outer.field(name).is_some())
}

/// A table's entries in the order in which they are written.
fn entries(map: &Map) -> Result<Vec<(Text, Value, Shape)>, Failure> {
    let shaped = map.sorted().into_iter().map(|(key, value)| shape(&value).map(|shape| (key, value, shape)));
    let mut entries = shaped.collect::<Result<Vec<_>, _>>()?;
    entries.sort_by_key(|(.., shape)| matches!(shape, Shape::Table(_) | Shape::Tables(_)));
    Ok(entries)
}

struct Writer {
    out: Vec<u8>,
    path: Vec<Text>,
    edition: TomlEdition,
}

impl Writer {
    fn body(&mut self, map: &Map) -> Result<(), Failure> {
        limits::descend(self.path.len(), || {
            for (key, value, shape) in entries(map)? {
                self.path.push(key.clone());
                match shape {
                    Shape::Nil => {}
                    Shape::Inline => {
                        self.indent();
                        self.pair(&key, &value, self.path.len())?;
                        self.out.push(b'\n');
                    }
                    Shape::Table(map) => self.table(&map, 1)?,
                    Shape::Tables(list) => list.iter().try_for_each(|item| match outer_shape(&item)? {
                        Shape::Table(map) => self.table(&map, 2),
                        _ => Ok(()),
                    })?,
                }
                self.path.pop();
            }
            Ok(())
        })
    }

    /// `brackets` is 1 for a table, and 2 for an item in an array of tables.
    fn table(&mut self, map: &Map, brackets: usize) -> Result<(), Failure> {
        let is_set_off = brackets == 2 || self.path.len() == 1;
        if is_set_off && !self.out.is_empty() {
            self.out.push(b'\n');
        }
        self.indent();
        let path = path(self.path.iter());
        limits::spend(path.len());
        self.out.extend([&b"[["[..brackets], &path, &b"]]"[..brackets], b"\n"].concat());
        limits::string_fits(self.out.len())?;
        self.body(map)
    }

    fn indent(&mut self) {
        limits::spend_bytes(2 * self.path.len());
        self.out.resize(self.out.len() + 2 * (self.path.len() - 1), b' ');
    }

    fn pair(&mut self, key: &[u8], value: &Value, depth: usize) -> Result<(), Failure> {
        push_name(&mut self.out, key);
        self.out.extend_from_slice(b" = ");
        self.inline(value, depth)
    }

    fn inline(&mut self, value: &Value, depth: usize) -> Result<(), Failure> {
        let before = self.out.len();
        match value {
            Value::Str(text) => push_quoted(&mut self.out, text),
            Value::Float(number) => self.out.extend_from_slice(float(*number, self.edition).as_bytes()),
            Value::Bytes(blob) => return self.array(blob.bytes().iter().map(|&byte| Value::Uint8(byte)), depth),
            Value::List(list) => return shape(value).and_then(|_| self.array(list.iter(), depth)),
            Value::Map(map) => return limits::descend(depth, || self.inline_table(map, depth + 1)),
            Value::Object(object) => return self.object(object.as_ref(), depth),
            _ => fmt::push(&mut self.out, value)?,
        }
        limits::spend(6 + (self.out.len() - before) / 4);
        Ok(limits::string_fits(self.out.len())?)
    }

    fn array(&mut self, items: impl Iterator<Item = Value>, depth: usize) -> Result<(), Failure> {
        self.out.push(b'[');
        for (position, item) in items.enumerate() {
            if position > 0 {
                self.out.extend(b", ");
            }
            limits::descend(depth, || self.inline(&item, depth + 1))?;
        }
        self.out.push(b']');
        Ok(())
    }

    /// A nil value is left out, but not the comma before it.
    fn inline_table(&mut self, map: &Map, depth: usize) -> Result<(), Failure> {
        let entries = entries(map)?;
        self.out.push(b'{');
        for (position, (key, value, shape)) in entries.iter().enumerate() {
            if !matches!(shape, Shape::Nil) {
                self.pair(key, value, depth)?;
                if position + 1 < entries.len() {
                    self.out.extend(b", ");
                }
            }
        }
        self.out.push(b'}');
        Ok(limits::string_fits(self.out.len())?)
    }

    fn object(&mut self, object: &dyn Object, depth: usize) -> Result<(), Failure> {
        let printed = object.string().unwrap_or_default();
        match (object.type_name(), object.json().map_err(Failure::Returned)?) {
            ("time.Time", Value::Str(time)) => {
                let time = time.to_str();
                let (date, clock) = time.trim_end_matches('Z').split_once('T').unwrap_or_default();
                self.out.extend_from_slice(match printed.to_str().rsplit(' ').next() {
                    Some(LOCAL_DATETIME) => time.trim_end_matches('Z').as_bytes(),
                    Some(LOCAL_DATE) => date.as_bytes(),
                    Some(LOCAL_TIME) => clock.as_bytes(),
                    _ => time.as_bytes(),
                });
                Ok(())
            }
            ("time.Duration", _) => self.inline(&printed.into(), depth),
            (_, Value::Map(_)) => self.inline(&fields(object).into(), depth),
            (_, other) => self.inline(&other, depth),
        }
    }
}

fn float(number: f64, edition: TomlEdition) -> String {
    if number == f64::INFINITY && edition == TomlEdition::V1_0WithPlusInf {
        return "+inf".into();
    }
    if !number.is_finite() {
        let sign = if number.is_sign_negative() { "-" } else { "" };
        return format!("{sign}{}", if number.is_nan() { "nan" } else { "inf" });
    }
    let digits = format_float(number, if edition == TomlEdition::V1_1 { b'g' } else { b'f' }, None);
    if digits.contains(['.', 'e']) { digits } else { digits + ".0" }
}

/// A dotted key.
pub(super) fn path<'a>(names: impl Iterator<Item = &'a Text>) -> Vec<u8> {
    let mut out = Vec::new();
    for name in names {
        if !out.is_empty() {
            out.push(b'.');
        }
        push_name(&mut out, name);
    }
    out
}

fn push_name(out: &mut Vec<u8>, name: &[u8]) {
    limits::spend_bytes(name.len());
    if !name.is_empty() && name.iter().all(|&byte| is_bare(char::from(byte))) {
        out.extend_from_slice(name);
    } else {
        push_quoted(out, name);
    }
}

fn push_quoted(out: &mut Vec<u8>, text: &[u8]) {
    out.push(b'"');
    for &byte in text {
        match ESCAPES.iter().find(|(_, escaped)| *escaped == byte) {
            Some(&(letter, _)) => out.extend([b'\\', letter]),
            None if byte.is_ascii_control() => _ = write!(out, "\\u{byte:04x}"),
            None => out.push(byte),
        }
    }
    out.push(b'"');
}
