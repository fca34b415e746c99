//! Dates and durations. Where a date is of no type that Sprig knows, it stands for the present.

use rutter_template::{Functions, Handle, Runtime};
use rutter_value::{Text, Value};

use crate::convert::atoi;
use crate::error::Result;
use crate::time::{self, Duration, HOUR, Location, MINUTE, SECOND, Time};

const HTML_DATE: &[u8] = b"2006-01-02";
const LOCAL: &[u8] = b"Local";

pub(crate) fn register(functions: &mut Functions) {
    for [in_zone, modify, must_modify] in
        [["dateInZone", "dateModify", "mustDateModify"], ["date_in_zone", "date_modify", "must_date_modify"]]
    {
        functions
            .add(in_zone, |runtime: &mut Runtime, layout: Text, date: Value, zone: Text| {
                format(runtime, &layout, &date, &zone)
            })
            .add(modify, |by: Text, date: Handle<Time>| date.add(Duration::parse(&by).unwrap_or(Duration(0))))
            .add(must_modify, |by: Text, date: Handle<Time>| Duration::parse(&by).map(|by| date.add(by)));
    }
    functions
        .add("ago", ago)
        .add("date", |runtime: &mut Runtime, layout: Text, date: Value| format(runtime, &layout, &date, LOCAL))
        .add("duration", duration)
        .add("durationRound", duration_round)
        .add("htmlDate", |runtime: &mut Runtime, date: Value| format(runtime, HTML_DATE, &date, LOCAL))
        .add("htmlDateInZone", |runtime: &mut Runtime, date: Value, zone: Text| {
            format(runtime, HTML_DATE, &date, &zone)
        })
        .add("mustToDate", parse)
        .add("now", Time::now)
        .add("toDate", |runtime: &mut Runtime, layout: Text, text: Text| {
            parse(runtime, layout, text).unwrap_or_else(|_| Time::zero())
        })
        .add("unixEpoch", |date: Handle<Time>| date.seconds.to_string());
}

/// Numbers from a values file are floats, and so mean the present too.
fn to_time(runtime: &mut Runtime, date: &Value) -> Time {
    match date {
        Value::Int(seconds) | Value::Int64(seconds) => Time::new(*seconds, 0, Location::utc()),
        _ => date.downcast().cloned().unwrap_or_else(|| Time::now(runtime)),
    }
}

fn format(runtime: &mut Runtime, layout: &[u8], date: &Value, zone: &[u8]) -> Result<Text> {
    to_time(runtime, date).at(Location::named(runtime, zone)).format(layout)
}

fn parse(runtime: &mut Runtime, layout: Text, text: Text) -> Result<Time> {
    time::parse(&layout, &text, Location::local(runtime))
}

fn ago(runtime: &mut Runtime, date: Value) -> String {
    let then = to_time(runtime, &date);
    Time::now(runtime).since(&then).round(Duration(SECOND)).to_string()
}

/// Takes a string or an `int64`; an `int` counts as zero.
fn duration(seconds: Value) -> String {
    let seconds = match seconds {
        Value::Str(text) => atoi(text) as i64,
        Value::Int64(seconds) => seconds,
        _ => 0,
    };
    Duration(seconds.wrapping_mul(SECOND)).to_string()
}

/// The largest unit that the duration exceeds, so `60m` stays `60m`.
fn duration_round(runtime: &mut Runtime, value: Value) -> String {
    const DAY: i64 = 24 * HOUR;
    let Duration(length) = match &value {
        Value::Str(text) => Duration::parse(text).unwrap_or(Duration(0)),
        Value::Int64(nanoseconds) => Duration(*nanoseconds),
        other => other.downcast().map_or(Duration(0), |then| Time::now(runtime).since(then)),
    };
    let units = [(365 * DAY, "y"), (30 * DAY, "mo"), (DAY, "d"), (HOUR, "h"), (MINUTE, "m"), (SECOND, "s")];
    let unit = units.into_iter().find(|&(size, _)| length.unsigned_abs() > size as u64);
    unit.map_or("0s".into(), |(size, name)| format!("{}{name}", (length / size).abs()))
}
