//! JSON that is also safe to print.

use rutter_value::Data;
use rutter_value::limits::with_stack;
pub use serde_json::{Value, json};

use crate::terminal::{break_log_commands, is_unsafe};

/// The writer recurses, so what lies deeper in a value is replaced by a note.
const MAX_DEPTH: usize = 200;
/// Above this, a float may not be the whole number that it looks like.
const MAX_EXACT_FLOAT: f64 = (1u64 << 53) as f64;

/// An indented document, with a final line break.
pub fn pretty(value: &Value) -> String {
    escaped(&format!("{value:#}\n"))
}

/// As [`pretty`], for a struct whose fields keep their order.
pub fn pretty_struct(value: &impl serde::Serialize) -> String {
    escaped(&(serde_json::to_string_pretty(value).unwrap_or_default() + "\n"))
}

/// A document on one line, without a line break.
pub fn compact(value: &Value) -> String {
    escaped(&value.to_string())
}

/// JSON allows C1 controls and bidirectional overrides in a string, but a terminal obeys them.
fn escaped(json: &str) -> String {
    let mut safe = String::with_capacity(json.len());
    for c in json.chars() {
        if c != '\n' && is_unsafe(c) { safe += &format!("\\u{:04x}", u32::from(c)) } else { safe.push(c) }
    }
    break_log_commands(&safe, "\\u0023")
}

/// Converts YAML or Helm values. A whole number has no fraction, as in Go's JSON.
pub fn from_data(data: &Data) -> Value {
    convert(data, 0)
}

fn convert(data: &Data, depth: usize) -> Value {
    with_stack(depth, || match data {
        _ if depth > MAX_DEPTH => "(too deep to show)".into(),
        Data::Null => Value::Null,
        Data::Bool(flag) => (*flag).into(),
        Data::Int(number) => (*number).into(),
        Data::Float(number) if number.fract() == 0.0 && number.abs() < MAX_EXACT_FLOAT => (*number as i64).into(),
        Data::Float(number) => (*number).into(),
        Data::Str(text) => text.to_str().into(),
        Data::List(items) => items.iter().map(|item| convert(item, depth + 1)).collect(),
        Data::Map(entries) => entries.iter().map(|(key, item)| (key.to_string(), convert(item, depth + 1))).collect(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_keep_the_value() {
        let value = json!(["\u{9b}\u{202e}\n ##[error]", from_data(&Data::Float(2.0))]);
        assert_eq!(compact(&value), r#"["\u009b\u202e\n #\u0023[error]",2]"#);
        assert_eq!(serde_json::from_str::<Value>(&pretty(&value)).unwrap(), value);
    }
}
