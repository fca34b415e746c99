//! The variables of a template, from files and from `--set`.

use std::collections::HashMap;

use indexmap::IndexMap;
use minijinja::Value;
use rutter_value::{Data, DataMap, Text};
use rutter_yaml::Content;

use crate::python::{Dict, List, from_scalar, load_node, plain_text};

#[derive(Default)]
pub struct Variables {
    pub(crate) values: IndexMap<Value, Value>,
    /// The top-level scalars as they were written, which is what a placeholder gets.
    pub(crate) texts: IndexMap<String, String>,
}

impl Variables {
    /// Adds a file's top-level keys, in place of earlier ones. The caller has decoded the file.
    pub fn add_file(&mut self, text: &str) -> Result<(), String> {
        let source = &Text::from(text);
        let documents = rutter_yaml::read_nodes(source).map_err(|error| error.to_string())?;
        let [document] = &documents[..] else {
            return if documents.is_empty() { Ok(()) } else { Err("expected one YAML document".into()) };
        };
        let value = load_node(document, source)?;
        let Some(entries) = value.downcast_object_ref::<Dict>().map(Dict::entries) else {
            return if value.is_none() {
                Ok(())
            } else {
                Err("expected a map of variables, written as `name: value`".into())
            };
        };
        let mut spellings = HashMap::new();
        if let Content::Mapping(pairs) = &document.content {
            for (key, node) in pairs {
                spellings.insert(load_node(key, source)?, plain_text(node, source));
            }
        }
        for (key, value) in entries {
            let written = spellings.get(&key).copied().flatten().filter(|_| value.as_str().is_none());
            self.insert(key, value, written);
        }
        Ok(())
    }

    /// Lays values over the variables, merging maps.
    pub fn overlay(&mut self, values: &DataMap) {
        for (name, data) in values {
            let key = Value::from(name.to_string());
            let merged = merge(self.values.get(&key), data);
            self.insert(key, merged, None);
        }
    }

    fn insert(&mut self, key: Value, value: Value, written: Option<&str>) {
        if value.as_object().is_some() || value.is_none() {
            self.texts.swap_remove(&key.to_string());
        } else {
            let text = if value.as_str().is_some() { value.to_string() } else { value.to_string().to_lowercase() };
            self.texts.insert(key.to_string(), written.map_or(text, str::to_owned));
        }
        self.values.insert(key, value);
    }
}

fn merge(earlier: Option<&Value>, data: &Data) -> Value {
    match data {
        Data::Map(entries) => {
            let mut merged = earlier.and_then(Value::downcast_object_ref).map(Dict::entries).unwrap_or_default();
            for (name, data) in entries {
                let key = Value::from(name.to_string());
                merged.insert(key.clone(), merge(merged.get(&key), data));
            }
            Dict::value(merged)
        }
        Data::List(items) => List::value(items.iter().map(|item| merge(None, item))),
        scalar => from_scalar(scalar),
    }
}
