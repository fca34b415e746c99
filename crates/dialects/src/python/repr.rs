//! Python's `str` and `repr`.

use minijinja::Value;
use minijinja::value::ValueKind;
use rutter_value::{limits, utf8};

use super::budget::{Result, charge, descend, string_fits};
use super::values::{defined, entries, is_dict, is_list, items};

/// Python's `str`. Anything undefined in the value is an error.
pub(crate) fn text(value: &Value) -> Result<String> {
    let mut out = String::new();
    match value.as_str() {
        Some(text) => out += text,
        None => push(&mut out, value)?,
    }
    charge(out.len() / limits::BYTES_PER_STEP)?;
    Ok(out)
}

fn push(out: &mut String, value: &Value) -> Result<()> {
    let separate = |out: &mut String, index: usize| out.push_str(if index > 0 { ", " } else { "" });
    if let Some(text) = defined(value)?.as_str() {
        charge(text.len() / 2)?;
        push_quoted(out, text);
    } else if is_dict(value) {
        out.push('{');
        for (index, (key, value)) in entries(value)?.iter().enumerate() {
            separate(out, index);
            descend(|| push(out, key))?;
            out.push_str(": ");
            descend(|| push(out, value))?;
        }
        out.push('}');
    } else if is_list(value) {
        let items = items(value)?;
        out.push(if value.is_tuple() { '(' } else { '[' });
        for (index, item) in items.iter().enumerate() {
            separate(out, index);
            descend(|| push(out, item))?;
        }
        if value.is_tuple() && items.len() == 1 {
            out.push(',');
        }
        out.push(if value.is_tuple() { ')' } else { ']' });
    } else {
        out.push_str(&as_float(value).map_or_else(|| value.to_string(), float));
    }
    string_fits(out.len())
}

pub(super) fn as_float(value: &Value) -> Option<f64> {
    (value.kind() == ValueKind::Number && !value.is_integer()).then(|| f64::try_from(value.clone()).ok())?
}

pub(super) fn float(number: f64) -> String {
    if !number.is_finite() {
        return number.to_string().to_lowercase();
    }
    if number != 0.0 && !(1e-4..1e16).contains(&number.abs()) {
        return rutter_value::strconv::format_float(number, b'e', None);
    }
    if number.fract() == 0.0 { format!("{number}.0") } else { number.to_string() }
}

fn push_quoted(out: &mut String, text: &str) {
    let mark = if text.contains('\'') && !text.contains('"') { '"' } else { '\'' };
    out.push(mark);
    for c in text.chars() {
        match (c, u32::from(c)) {
            ('\n' | '\r' | '\t' | '\\', _) => out.extend(c.escape_default()),
            _ if c == mark => out.extend(['\\', c]),
            _ if utf8::is_print(c) => out.push(c),
            (_, code @ ..0x100) => out.push_str(&format!("\\x{code:02x}")),
            (_, code @ ..0x10000) => out.push_str(&format!("\\u{code:04x}")),
            (_, code) => out.push_str(&format!("\\U{code:08x}")),
        }
    }
    out.push(mark);
}
