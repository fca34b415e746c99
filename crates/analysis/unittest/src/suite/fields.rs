//! Reads the fields of a map, with the conversions that the plugin's two decoders make.

use std::cell::RefCell;

use rutter_report::SourceFile;
use rutter_yaml::v3::{Node, Value};

use crate::source::{Remark, SourceFileExt};

/// What the maps of one suite are read with.
pub(super) struct Reading<'a> {
    pub source: &'a SourceFile,
    pub is_strict: bool,
    pub warnings: &'a RefCell<Vec<Remark>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Decoder {
    /// go-yaml takes any scalar as a string, and `yes` as a boolean.
    Yaml,
    /// The parameters of an assertion must be of their type, and their names may be in any case.
    Parameters,
}

/// A map whose keys have been checked. A null, or no node at all, is an empty one.
pub(super) struct Fields<'a> {
    pub reading: &'a Reading<'a>,
    entries: &'a [(Node, Node)],
    decoder: Decoder,
}

impl<'a> Reading<'a> {
    /// `what` names the map in messages.
    pub fn fields(&'a self, node: Option<&'a Node>, what: &str, known: &[&str]) -> Result<Fields<'a>, Remark> {
        self.checked(node, what, known, Decoder::Yaml)
    }

    pub fn parameters(&'a self, node: Option<&'a Node>, what: &str, known: &[&str]) -> Result<Fields<'a>, Remark> {
        self.checked(node, what, known, Decoder::Parameters)
    }

    fn checked(
        &'a self,
        node: Option<&'a Node>,
        what: &str,
        known: &[&str],
        decoder: Decoder,
    ) -> Result<Fields<'a>, Remark> {
        let entries = self.entries(node, what)?;
        for (key, _) in entries.iter().filter(|(key, _)| !known.iter().any(|name| decoder.is_name(key, name))) {
            let problem = format!("`{}` is not a field of {what}{}", key.spelling, suggestion(key, known));
            if self.is_strict && decoder == Decoder::Yaml {
                return Err(self.source.remark(key.offset, problem));
            }
            self.warn(key.offset, format!("{problem}; it is ignored"));
        }
        Ok(Fields { reading: self, entries, decoder })
    }

    /// The entries of a map that may have any keys.
    pub fn entries(&self, node: Option<&'a Node>, what: &str) -> Result<&'a [(Node, Node)], Remark> {
        match node {
            Some(node) if !matches!(node.value, Value::Map(_) | Value::Null) => {
                Err(self.wrong_type(node, what, "a map"))
            }
            _ => Ok(node.map_or(&[], Node::entries)),
        }
    }

    pub fn warn(&self, offset: usize, message: String) {
        self.warnings.borrow_mut().push(self.source.remark(offset, message));
    }

    fn wrong_type(&self, node: &Node, what: &str, wanted: &str) -> Remark {
        let found = match node.value {
            Value::List(_) => "a list".to_owned(),
            Value::Map(_) => "a map".to_owned(),
            Value::Str(_) => format!("the string {:?}", node.spelling.to_str()),
            _ => format!("`{}`", node.spelling),
        };
        self.source.remark(node.offset, format!("{what} must be {wanted}, not {found}"))
    }
}

/// Names the known word that an unknown key is a slip for, if there is one.
pub(super) fn suggestion(key: &Node, known: &[&str]) -> String {
    let nearest = rutter_kube::names::nearest(&key.spelling.to_str(), known.iter().copied());
    nearest.map(|name| format!(" (did you mean `{name}`?)")).unwrap_or_default()
}

impl Decoder {
    fn is_name(self, key: &Node, name: &str) -> bool {
        key.spelling == name || self == Decoder::Parameters && key.spelling.eq_ignore_ascii_case(name.as_bytes())
    }
}

impl<'a> Fields<'a> {
    /// A field, unless it is absent or null.
    pub fn get(&self, name: &str) -> Option<&'a Node> {
        let (_, value) = self.entries.iter().find(|(key, _)| self.decoder.is_name(key, name))?;
        Some(value).filter(|value| !value.is_null())
    }

    pub fn any(&self, name: &str) -> Node {
        self.get(name).cloned().unwrap_or_default()
    }

    pub fn section(&self, name: &str, known: &[&str]) -> Result<Fields<'a>, Remark> {
        self.reading.checked(self.get(name), &format!("`{name}`"), known, self.decoder)
    }

    pub fn entries(&self, name: &str) -> Result<&'a [(Node, Node)], Remark> {
        self.reading.entries(self.get(name), &format!("`{name}`"))
    }

    pub fn list(&self, name: &str) -> Result<&'a [Node], Remark> {
        match self.get(name) {
            Some(node) if !matches!(node.value, Value::List(_)) => Err(self.wrong_type(node, name, "a list")),
            node => Ok(node.map_or(&[], Node::items)),
        }
    }

    pub fn string(&self, name: &str) -> Result<String, Remark> {
        self.get(name).map_or(Ok(String::new()), |node| self.as_string(node, name))
    }

    pub fn strings(&self, name: &str) -> Result<Vec<String>, Remark> {
        self.list(name)?.iter().filter(|item| !item.is_null()).map(|item| self.as_string(item, name)).collect()
    }

    fn as_string(&self, node: &Node, name: &str) -> Result<String, Remark> {
        match &node.value {
            Value::Str(text) => Ok(text.to_string()),
            Value::List(_) | Value::Map(_) => Err(self.wrong_type(node, name, "a string")),
            _ if self.decoder == Decoder::Yaml => Ok(node.spelling.to_string()),
            _ => Err(self.wrong_type(node, name, "a string in quotes")),
        }
    }

    pub fn flag(&self, name: &str) -> Result<bool, Remark> {
        let Some(node) = self.get(name) else { return Ok(false) };
        match (&node.value, node.spelling.as_bytes()) {
            (Value::Bool(flag), _) => Ok(*flag),
            _ if self.decoder == Decoder::Parameters => Err(self.wrong_type(node, name, "true or false")),
            (_, b"y" | b"Y" | b"yes" | b"Yes" | b"YES" | b"on" | b"On" | b"ON") => Ok(true),
            (_, b"n" | b"N" | b"no" | b"No" | b"NO" | b"off" | b"Off" | b"OFF") => Ok(false),
            _ => Err(self.wrong_type(node, name, "true or false")),
        }
    }

    pub fn number(&self, name: &str) -> Result<Option<i64>, Remark> {
        let Some(node) = self.get(name) else { return Ok(None) };
        match node.value {
            Value::Int(number) => Ok(Some(number)),
            Value::Float(number) => Ok(Some(number as i64)),
            _ => Err(self.wrong_type(node, name, "a number")),
        }
    }

    fn wrong_type(&self, node: &Node, name: &str, wanted: &str) -> Remark {
        self.reading.wrong_type(node, &format!("`{name}`"), wanted)
    }
}
