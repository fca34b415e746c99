//! An explanation, for people and for programs.

use std::fmt;

use rutter_value::{Data, List, Map, Value, json};
use rutter_yaml::show_path;

use crate::Explanation;
use crate::layers::{Layer, Role};

/// A longer value, flag or line is cut short in the text.
const WIDEST: usize = 100;

impl Explanation {
    /// The same as data, in which nothing is cut short.
    pub fn to_value(&self) -> Value {
        let number = |line: usize| Value::Int(line as i64);
        let layers = self.layers.iter().map(|layer| {
            map([
                ("layer", Some(layer.role.name().into())),
                ("source", Some(layer.source.as_str().into())),
                ("line", layer.line.map(number)),
                ("key", Some(show_path(&layer.key).as_str().into())),
                ("value", Some(layer.value.to_value())),
            ])
        });
        let readers = self.readers.iter().map(|reader| {
            map([
                ("file", reader.file.as_deref().map(Value::from)),
                ("line", Some(number(reader.line))),
                ("text", Some(reader.text.as_str().into())),
                ("through", reader.through.as_deref().map(|key| show_path(key).as_str().into())),
            ])
        });
        map([
            ("key", Some(show_path(&self.key).as_str().into())),
            ("value", self.value.clone()),
            ("setBy", Some(layers.collect::<List>().into())),
            ("readBy", Some(readers.collect::<List>().into())),
            ("notes", Some(self.notes.iter().map(|note| Value::from(note.as_str())).collect::<List>().into())),
        ])
    }

    fn describe(&self, layer: &Layer) -> String {
        let value = shown(&layer.value.to_value());
        let is_elsewhere = layer.is_above || matches!(layer.role, Role::Import | Role::Global);
        let setting = if is_elsewhere { format!("{}: {value}", one_line(&show_path(&layer.key))) } else { value };
        // What a null does depends on the Helm release and on where it stands, so the result tells.
        let is_last = self.layers.last().is_some_and(|last| std::ptr::eq(last, layer));
        match layer.value {
            Data::Null if is_last && self.value.as_ref().is_some_and(|value| !value.is_nil()) => {
                format!("{setting}, which Helm passes over")
            }
            Data::Null if self.value.is_none() && is_last => format!("{setting}, which removes it"),
            _ if layer.is_above => format!("{setting}, which lacks it"),
            _ => setting,
        }
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let key = show_path(&self.key);
        match &self.value {
            Some(value) => writeln!(f, "{key} is {}", shown(value))?,
            None => writeln!(f, "{key} is not set")?,
        }
        let layers = self.layers.iter().map(|layer| {
            let place = layer.line.map_or_else(|| one_line(&layer.source), |line| format!("{}:{line}", layer.source));
            (place, format!("{:7}  {}", layer.role.name(), self.describe(layer)))
        });
        section(f, "Set by these, of which a later one wins:", "Nothing sets it.", layers.collect())?;
        let readers = self.readers.iter().map(|reader| {
            let place =
                reader.file.as_ref().map_or("(a text that tpl runs)".into(), |file| format!("{file}:{}", reader.line));
            let through = reader.through.as_deref().map(|key| format!("  (as part of {})", show_path(key)));
            (place, one_line(&reader.text) + &through.unwrap_or_default())
        });
        section(f, "Read by:", "No line names it in this render.", readers.collect())?;
        self.notes.iter().try_for_each(|note| writeln!(f, "\n{note}"))
    }
}

fn section(f: &mut fmt::Formatter<'_>, title: &str, if_empty: &str, rows: Vec<(String, String)>) -> fmt::Result {
    writeln!(f, "\n{}", if rows.is_empty() { if_empty } else { title })?;
    let width = rows.iter().map(|(place, _)| place.chars().count()).max().unwrap_or_default();
    rows.iter()
        .try_for_each(|(place, rest)| writeln!(f, "  {place}{}  {rest}", " ".repeat(width - place.chars().count())))
}

fn map<const N: usize>(fields: [(&str, Option<Value>); N]) -> Value {
    fields.into_iter().filter_map(|(name, value)| Some((name, value?))).collect::<Map>().into()
}

fn shown(value: &Value) -> String {
    match json::encode(value, json::Style::Raw) {
        Ok(text) => one_line(String::from_utf8_lossy(&text).trim_end()),
        Err(error) => format!("({error})"),
    }
}

fn one_line(text: &str) -> String {
    let mut line: String = text.chars().take(WIDEST).map(|c| if c.is_control() { ' ' } else { c }).collect();
    if text.chars().nth(WIDEST).is_some() {
        line.push('…');
    }
    line
}
