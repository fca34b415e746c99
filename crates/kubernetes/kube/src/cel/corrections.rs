//! The calls for which `kube-cel` has no result, or another one than the API server.

use std::sync::Arc;

use chrono::{DateTime, FixedOffset};
use kube_cel::cel::Value;
use kube_cel::cel::objects::OptionalValue;
use rutter_value::strconv::format_float;

/// The server's result, for a call that the library must not get.
pub(super) fn result(name: &str, operands: &[Value]) -> Option<Value> {
    Some(match (name, operands) {
        ("string", [Value::Bool(flag)]) => flag.to_string().into(),
        ("string", [Value::Float(number)]) => format_float(*number, b'g', None).into(),
        ("string", [Value::Duration(duration)]) => format!("{}s", duration.as_seconds_f64()).into(),
        ("string", [Value::Timestamp(time)]) => rfc3339_nano(time).into(),
        ("int", [Value::Timestamp(time)]) => Value::Int(time.timestamp()),
        ("timestamp", [Value::Int(seconds)]) => Value::Timestamp(DateTime::from_timestamp(*seconds, 0)?.into()),
        ("timestamp", [same @ Value::Timestamp(_)])
        | ("duration", [same @ Value::Duration(_)])
        | ("bytes", [same @ Value::Bytes(_)]) => same.clone(),
        ("split", [Value::String(text), Value::String(separator), limit @ ..]) if separator.is_empty() => match limit {
            [] => characters(text, usize::MAX),
            [Value::Int(limit)] => characters(text, usize::try_from(*limit).unwrap_or(usize::MAX)),
            _ => return None,
        },
        _ => return None,
    })
}

/// The server takes the parts of a time in UTC, and the library in the time's own zone.
pub(super) fn operand(name: &str, operand: Value) -> Value {
    match operand {
        Value::Timestamp(time) if name.starts_with("get") => Value::Timestamp(time.to_utc().into()),
        other => other,
    }
}

/// The server's `format.named` gives an optional, and the library's a format or null.
pub(super) fn returned(name: &str, value: Value) -> Value {
    match (name, value) {
        ("format.named", Value::Null) => Value::Opaque(Arc::new(OptionalValue::none())),
        ("format.named", format) => Value::Opaque(Arc::new(OptionalValue::of(format))),
        (_, other) => other,
    }
}

/// As Go's `time.RFC3339Nano`, which drops trailing zeros and writes UTC as `Z`.
fn rfc3339_nano(time: &DateTime<FixedOffset>) -> String {
    let digits = time.format("%Y-%m-%dT%H:%M:%S%.9f").to_string();
    let zone = if time.offset().local_minus_utc() == 0 { "Z".to_owned() } else { time.offset().to_string() };
    digits.trim_end_matches('0').trim_end_matches('.').to_owned() + &zone
}

/// At most `limit` parts, of which the last holds the rest.
fn characters(text: &str, limit: usize) -> Value {
    let starts = Vec::from_iter(text.char_indices().map(|(start, _)| start).take(limit).chain([text.len()]));
    Value::List(Arc::new(starts.windows(2).map(|pair| text[pair[0]..pair[1]].into()).collect()))
}
