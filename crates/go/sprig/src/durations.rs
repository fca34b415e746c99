//! Helm's own functions for durations. They are here because they share Sprig's `time.Duration`.

use rutter_template::Functions;
use rutter_value::strconv::{parse_float, quote};
use rutter_value::{Value, fmt, limits, utf8};

use crate::convert::{to_int, truncate};
use crate::error::Result;
use crate::time::{Duration, HOUR, MICROSECOND, MILLISECOND, MINUTE, SECOND};

/// Adds `mustToDuration`, `durationSeconds` and their kin, which Helm has had since 4.3.
///
/// Each takes a duration, a string such as `1h30m`, or a number of seconds. Only `mustToDuration` fails on anything else.
pub fn register_durations(functions: &mut Functions) {
    for (name, unit) in
        [("durationNanoseconds", 1), ("durationMicroseconds", MICROSECOND), ("durationMilliseconds", MILLISECOND)]
    {
        functions.add(name, move |value: Value| or_zero(&value).0 / unit);
    }
    for (name, unit) in [("durationSeconds", SECOND), ("durationMinutes", MINUTE), ("durationHours", HOUR)] {
        functions.add(name, move |value: Value| or_zero(&value).in_units(unit));
    }
    functions
        .add("durationDays", |value: Value| or_zero(&value).in_units(HOUR) / 24.0)
        .add("durationWeeks", |value: Value| or_zero(&value).in_units(HOUR) / 24.0 / 7.0)
        // A step of zero leaves a duration as it is.
        .add("durationRoundTo", |value: Value, step: Value| or_zero(&value).round(or_zero(&step)))
        .add("durationTruncateTo", |value: Value, step: Value| or_zero(&value).truncate(or_zero(&step)))
        .add("mustToDuration", |value: Value| to_duration(&value));
}

/// A limit that was met is not lost here: it stays met, and stops the render at its next step.
fn or_zero(value: &Value) -> Duration {
    to_duration(value).unwrap_or(Duration(0))
}

fn to_duration(value: &Value) -> Result<Duration> {
    if let Some(duration) = value.downcast::<Duration>() {
        return Ok(*duration);
    }
    match value {
        Value::Nil | Value::Missing => Err("invalid duration".into()),
        Value::Str(text) => from_text(text),
        Value::Float(seconds) => from_fractional_seconds(*seconds),
        Value::Int(seconds) | Value::Int64(seconds) => from_seconds((*seconds).into()),
        Value::Uint8(seconds) => from_seconds((*seconds).into()),
        Value::Uint64(seconds) => from_seconds((*seconds).into()),
        // Months and weekdays are numbers in Go.
        Value::Object(object) if object.scalar().is_some() => from_seconds(to_int(value).into()),
        _ => Err(format!("unsupported duration type {}", value.type_name()).into()),
    }
}

fn from_text(text: &[u8]) -> Result<Duration> {
    limits::charge(text.len())?;
    let trimmed = utf8::trim_space(text);
    if trimmed.is_empty() {
        return Err("empty duration".into());
    }
    if let Ok(duration) = Duration::parse(trimmed) {
        return Ok(duration);
    }
    match parse_float(trimmed) {
        Ok(seconds) => from_fractional_seconds(seconds),
        Err(_) => Err(format!("could not parse duration {}", quote(text)).into()),
    }
}

fn from_seconds(seconds: i128) -> Result<Duration> {
    match i64::try_from(seconds * i128::from(SECOND)) {
        Ok(nanoseconds) => Ok(Duration(nanoseconds)),
        Err(_) => Err(format!("duration seconds overflow: {seconds}").into()),
    }
}

fn from_fractional_seconds(seconds: f64) -> Result<Duration> {
    let error = if !seconds.is_finite() {
        "invalid duration seconds"
    } else if seconds.abs() > i64::MAX as f64 / SECOND as f64 {
        "duration seconds overflow"
    } else {
        return Ok(Duration(truncate(seconds * SECOND as f64)));
    };
    Err(format!("{error}: {}", fmt::display(&Value::Float(seconds))?).into())
}
