//! Go's `time` package: its values, layouts and zones.

mod civil;
mod duration;
mod format;
mod instant;
mod layout;
mod location;
mod methods;
mod parse;
mod quote;

use rutter_template::Output;
use rutter_value::Value;

pub(crate) use duration::{Duration, HOUR, MICROSECOND, MILLISECOND, MINUTE, SECOND};
pub(crate) use instant::Time;
pub(crate) use location::Location;
pub(crate) use methods::register;
pub(crate) use parse::parse;

/// Go's `ParseInLocation`, in a zone of this name at no offset: a `time.Time` with all its methods, if the text fits.
pub fn parse_time(layout: &str, text: &str, zone: &str) -> Option<Value> {
    parse(layout.as_bytes(), text.as_bytes(), Location::fixed(zone.as_bytes(), 0)).into_result().ok()
}
