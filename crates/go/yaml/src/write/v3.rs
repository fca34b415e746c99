//! Writes the typed nodes of [`crate::v3`].

use std::cmp::Ordering;

use rutter_value::limits;

use super::{After, Library, Place, WriteError, Writer, float, order};
use crate::v3::{Node, Value};

/// What go-yaml v3 encodes with an indentation of two, with the final line break.
pub fn write(node: &Node) -> Result<Vec<u8>, WriteError> {
    let mut writer = Writer::new(Library::V3);
    writer.typed_node(node, Place::ROOT)?;
    Ok(writer.page.finish())
}

/// Entries in the order in which they are written: booleans and numbers by their value, and then the strings.
pub fn sorted(entries: &[(Node, Node)]) -> Vec<&(Node, Node)> {
    let (strings, mut others): (Vec<_>, Vec<_>) = entries.iter().partition(|(key, _)| key.as_text().is_some());
    others.sort_by(|(a, _), (b, _)| by_number(a, b));
    let mut strings: Vec<_> = strings.into_iter().map(|entry| (entry.0.spelling.clone(), Some(entry))).collect();
    order::sort(&mut strings, Library::V3);
    others.extend(strings.into_iter().filter_map(|(_, entry)| entry));
    others
}

fn by_number(a: &Node, b: &Node) -> Ordering {
    let number = |key: &Node| match key.value {
        Value::Bool(flag) => f64::from(u8::from(flag)),
        Value::Int(number) => number as f64,
        Value::Uint(number) => number as f64,
        Value::Float(number) => number,
        _ => f64::INFINITY,
    };
    number(a).total_cmp(&number(b))
}

impl Writer {
    fn typed_node(&mut self, node: &Node, place: Place) -> Result<(), WriteError> {
        match &node.value {
            Value::Null => self.word(b"null"),
            Value::Bool(flag) => self.word(flag.to_string().as_bytes()),
            Value::Int(number) => self.word(number.to_string().as_bytes()),
            Value::Uint(number) => self.word(number.to_string().as_bytes()),
            Value::Float(number) => self.word(float(*number).as_bytes()),
            Value::Time(time) => self.word(time),
            Value::Str(text) => self.page.string(text, place.indent.max(2))?,
            Value::List(items) if items.is_empty() => self.word(b"[]"),
            Value::Map(entries) if entries.is_empty() => self.word(b"{}"),
            Value::List(items) => {
                for (position, item) in items.iter().enumerate() {
                    self.entry(position, place)?;
                    self.page.indicator(b'-');
                    self.typed_node(item, place.inside(After::Indicator))?;
                }
            }
            Value::Map(entries) => {
                for (position, (key, value)) in sorted(entries).into_iter().enumerate() {
                    self.entry(position, place)?;
                    let after = self.typed_key(key, place)?;
                    self.typed_node(value, place.inside(after))?;
                }
            }
        }
        Ok(limits::string_fits(self.page.len())?)
    }

    fn typed_key(&mut self, key: &Node, place: Place) -> Result<After, WriteError> {
        if let Some(text) = key.as_text() {
            return Ok(self.page.key(text, place.indent)?);
        }
        self.typed_node(key, place)?;
        self.page.indicator(b':');
        Ok(After::Key)
    }
}
