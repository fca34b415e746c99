//! TOML's dates and times, as the `time.Time` that Helm makes of them in UTC.

use rutter_value::Value;

use crate::TomlEdition;

/// BurntSushi/toml marks the parts that a value has by the name of its zone.
pub(super) const LOCAL_DATETIME: &str = "datetime-local";
pub(super) const LOCAL_DATE: &str = "date-local";
pub(super) const LOCAL_TIME: &str = "time-local";

/// Go reads a fraction after seconds without being told.
const LAYOUTS: [(&str, &str); 7] = [
    ("2006-01-02T15:04:05Z07:00", "UTC"),
    ("2006-01-02T15:04Z07:00", "UTC"),
    ("2006-01-02T15:04:05", LOCAL_DATETIME),
    ("2006-01-02T15:04", LOCAL_DATETIME),
    ("2006-01-02", LOCAL_DATE),
    ("15:04:05", LOCAL_TIME),
    ("15:04", LOCAL_TIME),
];

/// Takes upper case only, with `T` between date and time.
pub(super) fn parse(written: &str, edition: TomlEdition) -> Option<Value> {
    // Go would take an hour of one digit.
    let is_known = |layout: &str| edition == TomlEdition::V1_1 || layout.contains("04") == layout.contains("05");
    let mut layouts = LAYOUTS.iter().filter(|(layout, _)| layout.find(':') == written.find(':') && is_known(layout));
    layouts.find_map(|(layout, zone)| rutter_sprig::parse_time(layout, written, zone))
}
