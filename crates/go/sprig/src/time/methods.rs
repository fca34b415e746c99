//! The methods that templates can call on times, durations, months, weekdays and locations.

use std::cmp::Ordering;

use rutter_template::{Functions, Handle, Int, Named, Runtime};
use rutter_value::{Blob, Object, Text, Value, fmt};

use super::civil::{Civil, MONTHS, WEEKDAYS};
use super::duration::{Duration, HOUR, MINUTE, SECOND};
use super::format::number;
use super::instant::{Time, YEAR_ONE};
use super::layout::Unit;
use super::location::Location;

const TIME: &str = Time::TYPE_NAME;
const DURATION: &str = Duration::TYPE_NAME;
const MONTH: &str = "time.Month";
const WEEKDAY: &str = "time.Weekday";

type This = Handle<Time>;

pub(crate) fn register(functions: &mut Functions) {
    for receiver in [TIME, DURATION, MONTH, WEEKDAY, Location::TYPE_NAME] {
        functions.add_method(receiver, "String", |this: Value| fmt::display(&this));
    }
    register_parts(functions);
    register_arithmetic(functions);
    register_durations(functions);
}

fn register_parts(functions: &mut Functions) {
    for (name, unit) in [
        ("Year", Unit::Year),
        ("Day", Unit::Day),
        ("YearDay", Unit::YearDay),
        ("Hour", Unit::Hour),
        ("Minute", Unit::Minute),
        ("Second", Unit::Second),
    ] {
        functions.add_method(TIME, name, move |this: This| number(&this.civil(), unit) as Int);
    }
    for (name, unit) in [("Unix", SECOND), ("UnixMilli", 1_000_000), ("UnixMicro", 1000), ("UnixNano", 1)] {
        functions.add_method(TIME, name, move |this: This| this.since_1970().div_euclid(unit.into()) as i64);
    }
    functions
        .add_method(TIME, "Month", |this: This| Value::object(Ordinal::Month(this.civil().month)))
        .add_method(TIME, "Weekday", |this: This| Value::object(Ordinal::Weekday(this.civil().weekday())))
        .add_method(TIME, "Nanosecond", |this: This| this.nanoseconds as Int)
        .add_method(TIME, "Location", |this: This| Value::Object(this.location.clone()))
        .add_method(TIME, "IsZero", |this: This| (this.seconds, this.nanoseconds) == (YEAR_ONE, 0))
        .add_method(TIME, "IsDST", |this: This| this.location.zone_at(this.seconds).is_dst)
        .add_method(TIME, "Format", |this: This, layout: Text| this.format(&layout))
        .add_method(TIME, "MarshalText", |this: This| {
            this.rfc_3339().map(Blob::new).map_err(|cause| format!("Time.MarshalText: {cause}"))
        })
        .add_method(TIME, "MarshalJSON", |this: This| {
            let quoted = this.rfc_3339().map(|text| Blob::new(format!("\"{text}\"")));
            quoted.map_err(|cause| format!("Time.MarshalJSON: {cause}"))
        });
}

fn register_arithmetic(functions: &mut Functions) {
    let order = |this: This, other: This| this.since_1970().cmp(&other.since_1970());
    for (name, wanted) in [("Before", Ordering::Less), ("Equal", Ordering::Equal), ("After", Ordering::Greater)] {
        functions.add_method(TIME, name, move |this: This, other: This| order(this, other) == wanted);
    }
    functions
        .add_method(TIME, "Compare", move |this: This, other: This| order(this, other) as Int)
        .add_method(TIME, "UTC", |this: This| this.at(Location::utc()))
        .add_method(TIME, "Local", |runtime: &mut Runtime, this: This| this.at(Location::local(runtime)))
        .add_method(TIME, "In", |this: This, location: Handle<Location>| this.at(location.0))
        .add_method(TIME, "Add", |this: This, length: Duration| this.add(length))
        .add_method(TIME, "AddDate", add_date)
        .add_method(TIME, "Sub", |this: This, earlier: This| this.since(&earlier))
        .add_method(TIME, "Truncate", |this: This, step: Duration| round(&this, step, 0))
        .add_method(TIME, "Round", |this: This, step: Duration| round(&this, step, step.0 / 2));
}

fn register_durations(functions: &mut Functions) {
    for (name, unit) in [("Hours", HOUR), ("Minutes", MINUTE), ("Seconds", SECOND)] {
        functions.add_method(DURATION, name, move |this: Duration| this.in_units(unit));
    }
    for (name, unit) in [("Milliseconds", 1_000_000), ("Microseconds", 1000), ("Nanoseconds", 1)] {
        functions.add_method(DURATION, name, move |this: Duration| this.0 / unit);
    }
    functions
        .add_method(DURATION, "Abs", |this: Duration| Duration(this.0.saturating_abs()))
        .add_method(DURATION, "Round", Duration::round)
        .add_method(DURATION, "Truncate", Duration::truncate);
}

fn add_date(this: This, years: Int, months: Int, days: Int) -> Time {
    let civil = this.civil();
    let [year, month, day] = [(civil.year, years), (civil.month, months), (civil.day, days)]
        .map(|(old, more)| old.wrapping_add(more as i64));
    Time::from_civil(&Civil { year, month, day, ..civil }, this.nanoseconds, this.location.clone())
}

/// Adds `bias`, then goes back to a multiple of `step` since the zero time.
fn round(time: &Time, Duration(step): Duration, bias: i64) -> Time {
    let biased = time.since_1970() + i128::from(bias.max(0));
    let excess = (biased - Time::zero().since_1970()).rem_euclid(step.max(1).into());
    Time::from_nanoseconds(biased - excess, time.location.clone())
}

/// A number that prints as a name.
enum Ordinal {
    Month(i64),
    Weekday(i64),
}

impl Object for Ordinal {
    fn type_name(&self) -> &'static str {
        if let Ordinal::Month(_) = self { MONTH } else { WEEKDAY }
    }

    fn string(&self) -> Option<Text> {
        Some(Text::from_static(match *self {
            Ordinal::Month(number) => MONTHS[number as usize - 1],
            Ordinal::Weekday(number) => WEEKDAYS[number as usize],
        }))
    }

    fn scalar(&self) -> Option<Value> {
        let (Ordinal::Month(number) | Ordinal::Weekday(number)) = *self;
        Some(Value::Int(number))
    }
}
