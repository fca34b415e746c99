//! Python's `json` module.

use minijinja::Value;
use minijinja::value::ValueKind;

use super::budget::{Result, charge, descend, failure, string_fits};
use super::literal::literal;
use super::repr::{as_float, float};
use super::values::{defined, entries, is_dict, is_list, items};

pub(crate) struct JsonStyle {
    pub indent: Option<usize>,
    pub sort_keys: bool,
    pub ascii: bool,
    /// Between items, and after a key.
    pub separators: Option<(String, String)>,
}

pub(crate) fn to_json(value: &Value, style: &JsonStyle) -> Result<String> {
    let mut out = String::new();
    style.push(&mut out, value, 0)?;
    charge(out.len() / 2)?;
    Ok(out)
}

/// JSON is a Python expression but for its strings, and that keeps whole numbers apart from floats.
pub(crate) fn from_json(text: &str) -> Result {
    charge(text.len().saturating_mul(2))?;
    rutter_value::json::decode(&text.into()).map_err(|error| failure(format!("not JSON: {error}")))?;
    let value = literal(&text.replace("\\\\", "\\u005c").replace("\\/", "/"));
    // A limit that the reader met is the better reason.
    rutter_value::limits::check().map_err(failure)?;
    value.ok_or_else(|| failure("the JSON is nested too deep"))
}

impl JsonStyle {
    fn push(&self, out: &mut String, value: &Value, depth: usize) -> Result<()> {
        if let Some(text) = defined(value)?.as_str() {
            self.push_string(out, text);
        } else if is_dict(value) {
            let mut entries = entries(value)?;
            if self.sort_keys {
                entries.sort_keys();
            }
            self.push_all(
                out,
                ['{', '}'],
                entries.into_iter().map(|(key, value)| (Some(key), value)).collect(),
                depth,
            )?;
        } else if is_list(value) {
            self.push_all(out, ['[', ']'], items(value)?.into_iter().map(|item| (None, item)).collect(), depth)?;
        } else {
            out.push_str(&scalar(value));
        }
        string_fits(out.len())
    }

    fn push_all(
        &self,
        out: &mut String,
        [open, close]: [char; 2],
        members: Vec<(Option<Value>, Value)>,
        depth: usize,
    ) -> Result<()> {
        string_fits(self.indent.unwrap_or_default().saturating_mul(depth + 1))?;
        let default = (if self.indent.is_some() { "," } else { ", " }, ": ");
        let (comma, colon) = self.separators.as_ref().map_or(default, |(comma, colon)| (comma, colon));
        let line =
            |depth: usize| self.indent.map(|indent| format!("\n{}", " ".repeat(indent * depth))).unwrap_or_default();
        out.push(open);
        for (index, (key, value)) in members.iter().enumerate() {
            out.extend([if index > 0 { comma } else { "" }, &line(depth + 1)]);
            if let Some(key) = key {
                self.push_string(out, &key.as_str().map_or_else(|| scalar(key), str::to_owned));
                out.push_str(colon);
            }
            descend(|| self.push(out, value, depth + 1))?;
        }
        out.extend((!members.is_empty()).then(|| line(depth)));
        out.push(close);
        Ok(())
    }

    fn push_string(&self, out: &mut String, text: &str) {
        out.push('"');
        for c in text.chars() {
            match c {
                '"' | '\\' | '\n' | '\r' | '\t' => out.extend(c.escape_default()),
                '\x08' => out.push_str("\\b"),
                '\x0c' => out.push_str("\\f"),
                _ if c < ' ' || self.ascii && c > '~' => {
                    out.extend(c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")))
                }
                _ => out.push(c),
            }
        }
        out.push('"');
    }
}

fn scalar(value: &Value) -> String {
    match (value.kind(), as_float(value)) {
        (_, Some(number)) => float(number).replace("inf", "Infinity").replace("nan", "NaN"),
        (ValueKind::None, _) => "null".into(),
        _ => value.to_string().to_lowercase(),
    }
}
