//! Go's `time.Time`: an instant, and the place whose clocks show it.

use std::rc::Rc;
use std::time::{Instant, SystemTime, UNIX_EPOCH};

use rutter_template::{Named, Output, Runtime};
use rutter_value::{Object, Text, Value, limits};

use super::civil::Civil;
use super::duration::{Duration, SECOND};
use super::format::format;
use super::location::Location;
use crate::environment::Environment;
use crate::error::Result;

/// Go's zero time, the start of year 1, in Unix seconds.
pub(super) const YEAR_ONE: i64 = -62_135_596_800;

/// A `time.Time`.
#[derive(Clone)]
pub(crate) struct Time {
    /// Since 1970.
    pub seconds: i64,
    pub(super) nanoseconds: u32,
    pub(super) location: Rc<Location>,
    /// Go's `Now` also reads a clock that starts with the process, and prints it as `m=+0.04`.
    monotonic: Option<i64>,
}

impl Time {
    pub fn new(seconds: i64, nanoseconds: u32, location: Rc<Location>) -> Time {
        Time { seconds, nanoseconds, location, monotonic: None }
    }

    pub fn zero() -> Time {
        Time::new(YEAR_ONE, 0, Location::utc())
    }

    pub fn now(runtime: &mut Runtime) -> Time {
        rutter_value::changes::note_unrepeatable();
        struct Start(Instant);
        let fixed = runtime.state::<Environment>().now;
        let since_1970 = match fixed.unwrap_or_else(SystemTime::now).duration_since(UNIX_EPOCH) {
            Ok(after) => after.as_nanos() as i128,
            Err(before) => -(before.duration().as_nanos() as i128),
        };
        let Start(start) = runtime.state::<Option<Start>>().get_or_insert_with(|| Start(Instant::now()));
        let monotonic = fixed.is_none().then(|| start.elapsed().as_nanos() as i64);
        Time { monotonic, ..Time::from_nanoseconds(since_1970, Location::local(runtime)) }
    }

    pub(super) fn from_nanoseconds(since_1970: i128, location: Rc<Location>) -> Time {
        Time::new(since_1970.div_euclid(SECOND.into()) as i64, since_1970.rem_euclid(SECOND.into()) as u32, location)
    }

    /// The time that the clocks of `location` show as `civil`.
    pub(super) fn from_civil(civil: &Civil, nanoseconds: u32, location: Rc<Location>) -> Time {
        let local = civil.to_seconds();
        let guess = local.wrapping_sub(location.zone_at(local).offset);
        Time::new(local.wrapping_sub(location.zone_at(guess).offset), nanoseconds, location)
    }

    pub(super) fn since_1970(&self) -> i128 {
        i128::from(self.seconds) * i128::from(SECOND) + i128::from(self.nanoseconds)
    }

    pub fn civil(&self) -> Civil {
        Civil::from_seconds(self.seconds.wrapping_add(self.location.zone_at(self.seconds).offset))
    }

    /// The same instant elsewhere.
    pub fn at(&self, location: Rc<Location>) -> Time {
        Time::new(self.seconds, self.nanoseconds, location)
    }

    pub fn add(&self, Duration(length): Duration) -> Time {
        let moved = Time::from_nanoseconds(self.since_1970() + i128::from(length), self.location.clone());
        Time { monotonic: self.monotonic.and_then(|reading| reading.checked_add(length)), ..moved }
    }

    pub fn since(&self, earlier: &Time) -> Duration {
        Duration::saturating(self.since_1970() - earlier.since_1970())
    }

    pub fn format(&self, layout: &[u8]) -> Result<Text> {
        format(&self.civil(), self.nanoseconds, &self.location.zone_at(self.seconds), layout)
    }

    fn print(&self, layout: &str) -> String {
        self.format(layout.as_bytes()).map(|text| text.to_string()).unwrap_or_default()
    }

    /// The time as Go's `MarshalText` formats it.
    pub(super) fn rfc_3339(&self) -> Result<String, &'static str> {
        match self.civil().year {
            0..=9999 => Ok(self.print("2006-01-02T15:04:05.999999999Z07:00")),
            _ => Err("year outside of range [0,9999]"),
        }
    }
}

impl Named for Time {
    const TYPE_NAME: &'static str = "time.Time";
}

impl Output for Time {
    fn into_result(self) -> Result<Value> {
        limits::spend(10);
        Ok(Value::object(self))
    }
}

impl Object for Time {
    fn type_name(&self) -> &'static str {
        Time::TYPE_NAME
    }

    fn field_names(&self) -> &'static [&'static str] {
        &["wall", "ext", "loc"]
    }

    fn field(&self, name: &str) -> Option<Value> {
        match name {
            "wall" => Some(Value::Uint64(self.nanoseconds.into())),
            "ext" => Some(Value::Int64(self.seconds.wrapping_sub(YEAR_ONE))),
            "loc" => Some(Value::Object(self.location.clone())),
            _ => None,
        }
    }

    fn string(&self) -> Option<Text> {
        let mut text = self.print("2006-01-02 15:04:05.999999999 -0700 MST");
        if let Some(reading) = self.monotonic {
            let sign = if reading < 0 { '-' } else { '+' };
            text += &format!(" m={sign}{}.{:09}", (reading / SECOND).abs(), (reading % SECOND).abs());
        }
        Some(text.into())
    }

    fn json(&self) -> Result<Value, String> {
        let context = "json: error calling MarshalJSON for type time.Time: Time.MarshalJSON";
        self.rfc_3339().map(Value::from).map_err(|cause| format!("{context}: {cause}"))
    }
}
