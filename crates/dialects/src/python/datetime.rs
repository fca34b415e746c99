//! Python's `datetime` and `timedelta`, as far as templates use them.

use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;

use jiff::fmt::strtime::{BrokenDownTime, Config, PosixCustom};
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, ZonedDateTime, civil};
use minijinja::value::{DynObject, Object, ObjectRepr};
use minijinja::{Error, ErrorKind, State, Value};

use super::arguments::Arguments;
use super::budget::{Result, charge, failure, string_fits};
use super::repr::text;

const MICROSECONDS_PER_DAY: i128 = 86_400_000_000;
/// No directive writes more, even at the greatest width that jiff takes.
const LONGEST_FIELD: usize = 256;

#[derive(Clone, Debug)]
pub(crate) struct DateTime {
    civil: civil::DateTime,
    /// A naive time has none.
    offset: Option<Offset>,
    /// Where `timestamp()` takes a naive time to be.
    local_zone: TimeZone,
}

#[derive(Debug)]
struct TimeDelta(SignedDuration);

/// C's `strftime`, in the C locale.
pub(crate) fn strftime(format: &str, time: &ZonedDateTime) -> Result<String> {
    format_fields(format, &BrokenDownTime::from(time))
}

fn format_fields(format: &str, fields: &BrokenDownTime) -> Result<String> {
    string_fits(format.matches('%').count() * LONGEST_FIELD)?;
    charge(100 + 4 * format.len())?;
    let config = Config::new().custom(PosixCustom::new()).lenient(true);
    fields.to_string_with_config(&config, format).map_err(failure)
}

/// A format with some of its directives replaced. `%%` is none.
fn replace_directives(format: &str, replacements: &[(&str, &str)]) -> String {
    let replace = |part: &str| replacements.iter().fold(part.to_owned(), |part, (old, new)| part.replace(old, new));
    format.split("%%").map(replace).collect::<Vec<_>>().join("%%")
}

impl DateTime {
    pub fn naive(civil: civil::DateTime, local_zone: TimeZone) -> DateTime {
        DateTime { civil, offset: None, local_zone }
    }

    /// Python's `strptime`. What the format leaves out is taken from the start of 1900.
    pub fn parse(text: &str, format: &str, local_zone: TimeZone) -> Result<DateTime> {
        charge(100 + 4 * format.len())?;
        let mismatch = |cause| failure(format!("time data {text:?} does not match format {format:?}: {cause}"));
        // jiff reads no name of a zone. Python knows only these two everywhere, and makes no use of them.
        let zone_name = if text.contains("GMT") { "GMT" } else { "UTC" };
        let parse =
            |offset| BrokenDownTime::parse(replace_directives(format, &[("%Z", zone_name), ("%z", offset)]), text);
        let fields =
            parse("%z").or_else(|first| parse("%:z").or_else(|_| parse("Z")).map_err(|_| first)).map_err(mismatch)?;
        let date = match fields.day_of_year() {
            Some(_) => fields.to_date(),
            None => {
                civil::Date::new(fields.year().unwrap_or(1900), fields.month().unwrap_or(1), fields.day().unwrap_or(1))
            }
        };
        let time = civil::Time::new(
            fields.hour().unwrap_or(0),
            fields.minute().unwrap_or(0),
            fields.second().unwrap_or(0),
            fields.subsec_nanosecond().unwrap_or(0),
        );
        let civil = date.map_err(mismatch)?.to_datetime(time.map_err(mismatch)?);
        let offset = fields.offset().or(format.contains("%z").then_some(Offset::UTC));
        Ok(DateTime { civil, offset, local_zone })
    }

    pub fn format(&self, format: &str) -> Result<String> {
        let mut fields = BrokenDownTime::from(self.civil);
        fields.set_offset(self.offset);
        fields.set_timestamp(self.in_zone().ok().map(|time| time.timestamp()));
        let (offset, zone_name) = match self.offset {
            None => ("", ""),
            Some(Offset::UTC) => ("%z", "UTC"),
            Some(_) => ("%z", "UTC%:z"),
        };
        format_fields(&replace_directives(format, &[("%f", "%6f"), ("%z", offset), ("%Z", zone_name)]), &fields)
    }

    fn iso_format(&self, separator: &str) -> Result<String> {
        let fraction = if self.microsecond() == 0 { "" } else { ".%f" };
        let offset = if self.offset.is_some() { "%:z" } else { "" };
        Ok([&self.format("%Y-%m-%d")?, separator, &self.format(&format!("%H:%M:%S{fraction}{offset}"))?].concat())
    }

    fn microsecond(&self) -> i32 {
        self.civil.subsec_nanosecond() / 1000
    }

    fn in_zone(&self) -> Result<ZonedDateTime> {
        let zone = self.offset.map_or_else(|| self.local_zone.clone(), TimeZone::fixed);
        self.civil.to_zoned_datetime(zone).map_err(failure)
    }

    fn since(&self, earlier: &DateTime) -> SignedDuration {
        let offset = |time: &DateTime| i64::from(time.offset.map_or(0, Offset::seconds));
        self.civil.duration_since(earlier.civil) - SignedDuration::from_secs(offset(self) - offset(earlier))
    }

    fn moved_by(&self, duration: SignedDuration) -> Result {
        let civil = self.civil.checked_add(duration).map_err(failure)?;
        Ok(Value::from_object(DateTime { civil, ..self.clone() }))
    }
}

/// `None` unless both are times or durations that Python can add.
pub(super) fn add(left: &Value, right: &Value) -> Option<Result> {
    match right.downcast_object_ref::<TimeDelta>() {
        Some(TimeDelta(duration)) => plus_duration(left, *duration),
        None => plus_duration(right, left.downcast_object_ref::<TimeDelta>()?.0),
    }
}

/// `None` unless both are times or durations that Python can subtract.
pub(super) fn subtract(left: &Value, right: &Value) -> Option<Result> {
    if let Some(TimeDelta(duration)) = right.downcast_object_ref() {
        return plus_duration(left, duration.checked_neg()?);
    }
    let later = left.downcast_object_ref::<DateTime>()?;
    let earlier = right.downcast_object_ref::<DateTime>()?;
    if later.offset.is_some() != earlier.offset.is_some() {
        return Some(Err(failure("cannot subtract a time that has an offset and one that has none")));
    }
    Some(Ok(Value::from_object(TimeDelta(later.since(earlier)))))
}

fn plus_duration(value: &Value, duration: SignedDuration) -> Option<Result> {
    if let Some(time) = value.downcast_object_ref::<DateTime>() {
        return Some(time.moved_by(duration));
    }
    let sum = value.downcast_object_ref::<TimeDelta>()?.0.checked_add(duration);
    Some(sum.map(|sum| Value::from_object(TimeDelta(sum))).ok_or_else(|| failure("the duration is too long")))
}

impl Object for DateTime {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn is_true(self: &Arc<Self>) -> bool {
        true
    }

    fn get_value(self: &Arc<Self>, name: &Value) -> Option<Value> {
        Some(match name.as_str()? {
            "year" => self.civil.year().into(),
            "month" => self.civil.month().into(),
            "day" => self.civil.day().into(),
            "hour" => self.civil.hour().into(),
            "minute" => self.civil.minute().into(),
            "second" => self.civil.second().into(),
            "microsecond" => self.microsecond().into(),
            _ => return None,
        })
    }

    fn call_method(self: &Arc<Self>, _: &mut State, name: &str, given: &[Value]) -> Result {
        let arguments = Arguments::new(given)?;
        Ok(match name {
            "strftime" => self.format(&text(arguments.required(0, "format")?)?)?.into(),
            "isoformat" => self.iso_format(&arguments.text(0, "sep", "T")?)?.into(),
            "timestamp" => (self.in_zone()?.timestamp().as_microsecond() as f64 / 1e6).into(),
            "weekday" => self.civil.weekday().to_monday_zero_offset().into(),
            "isoweekday" => self.civil.weekday().to_monday_one_offset().into(),
            _ => return Err(Error::from(ErrorKind::UnknownMethod)),
        })
    }

    fn custom_cmp(self: &Arc<Self>, other: &DynObject) -> Option<Ordering> {
        Some(self.since(other.downcast_ref()?).cmp(&SignedDuration::ZERO))
    }

    fn render(self: &Arc<Self>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Formatting fails only once the budget is spent, which the next step reports.
        f.write_str(&self.iso_format(" ").unwrap_or_default())
    }
}

impl TimeDelta {
    /// As in Python, only the days can be negative.
    fn days(&self) -> i64 {
        self.0.as_micros().div_euclid(MICROSECONDS_PER_DAY) as i64
    }

    fn seconds(&self) -> i64 {
        (self.0.as_micros().rem_euclid(MICROSECONDS_PER_DAY) / 1_000_000) as i64
    }

    fn microseconds(&self) -> i64 {
        self.0.as_micros().rem_euclid(1_000_000) as i64
    }
}

impl Object for TimeDelta {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn is_true(self: &Arc<Self>) -> bool {
        !self.0.is_zero()
    }

    fn get_value(self: &Arc<Self>, name: &Value) -> Option<Value> {
        match name.as_str()? {
            "days" => Some(self.days().into()),
            "seconds" => Some(self.seconds().into()),
            "microseconds" => Some(self.microseconds().into()),
            _ => None,
        }
    }

    fn call_method(self: &Arc<Self>, _: &mut State, name: &str, _: &[Value]) -> Result {
        match name {
            "total_seconds" => Ok((self.0.as_micros() as f64 / 1e6).into()),
            _ => Err(Error::from(ErrorKind::UnknownMethod)),
        }
    }

    fn custom_cmp(self: &Arc<Self>, other: &DynObject) -> Option<Ordering> {
        Some(self.0.cmp(&other.downcast_ref::<TimeDelta>()?.0))
    }

    fn render(self: &Arc<Self>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.days() {
            0 => {}
            days @ (1 | -1) => write!(f, "{days} day, ")?,
            days => write!(f, "{days} days, ")?,
        }
        let seconds = self.seconds();
        write!(f, "{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)?;
        if self.microseconds() != 0 {
            write!(f, ".{:06}", self.microseconds())?;
        }
        Ok(())
    }
}
