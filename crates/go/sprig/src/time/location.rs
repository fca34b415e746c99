//! Time zones, read from the system's database on first use.

use std::cell::LazyCell;
use std::path::Path;
use std::rc::Rc;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use rustc_hash::FxHashMap;
use rutter_template::{Named, Runtime};
use rutter_value::{Object, Text, Value, limits};

use super::civil::{DAY, DAYS_PER_ERA};
use crate::environment::Environment;

const SYSTEM_ZONE: &str = "/etc/localtime";
const MAX_NAME: usize = 255;
const STEPS_TO_LOAD: usize = 5000;

/// A `*time.Location`.
pub(crate) struct Location(LazyCell<Rules, Box<dyn FnOnce() -> Rules>>);

struct Rules {
    name: Text,
    /// The zone's transitions. Without them, `offset` holds at all times.
    history: Option<TimeZone>,
    offset: i64,
}

/// What holds in a location at some time.
pub(super) struct Zone {
    pub name: Text,
    /// Seconds east of UTC.
    pub offset: i64,
    pub is_dst: bool,
}

#[derive(Default)]
struct Loaded(FxHashMap<Text, Rc<Location>>);

impl Location {
    fn new(rules: impl FnOnce() -> Rules + 'static) -> Rc<Location> {
        Rc::new(Location(LazyCell::new(Box::new(rules))))
    }

    pub fn utc() -> Rc<Location> {
        Location::new(Rules::utc)
    }

    pub(super) fn fixed(name: &[u8], offset: i64) -> Rc<Location> {
        let name = name.into();
        Location::new(move || Rules { name, history: None, offset })
    }

    pub fn local(runtime: &mut Runtime) -> Rc<Location> {
        Location::named(runtime, b"Local")
    }

    /// An unknown name gives UTC.
    pub fn named(runtime: &mut Runtime, name: &[u8]) -> Rc<Location> {
        if let Some(location) = runtime.state::<Loaded>().0.get(name) {
            return location.clone();
        }
        limits::spend(STEPS_TO_LOAD);
        let name = Text::from(name);
        let setting = runtime.state::<Environment>().zone.clone();
        let entry = runtime.state::<Loaded>().0.entry(name.clone());
        let load =
            move || if name == "Local" { Rules::local(setting.as_deref()) } else { Rules::named(&name.to_str()) };
        entry.or_insert(Location::new(move || load().unwrap_or_else(Rules::utc))).clone()
    }

    pub(super) fn zone_at(&self, seconds: i64) -> Zone {
        let Rules { name, history, offset } = &*self.0;
        let Some(history) = history else { return Zone { name: name.clone(), offset: *offset, is_dst: false } };
        // Rules repeat with the calendar, so a time too late for jiff has a twin in an earlier era.
        let era = DAYS_PER_ERA * DAY;
        let seconds = if seconds > 2 * era { era + seconds % era } else { seconds };
        let info = history.to_offset_info(Timestamp::from_second(seconds).unwrap_or(Timestamp::MIN));
        Zone { name: info.abbreviation().into(), offset: info.offset().seconds().into(), is_dst: info.dst().is_dst() }
    }

    /// The offset that goes by `name` here: at that time, or else the first that ever did.
    pub(super) fn offset_called(&self, name: &[u8], seconds: i64) -> Option<i64> {
        const MAX_CHANGES: usize = 400;
        let changes = self.0.history.as_ref()?.following(Timestamp::MIN).take(MAX_CHANGES);
        limits::spend(MAX_CHANGES * 10);
        let times = [seconds, i64::MIN].into_iter().chain(changes.map(|change| change.timestamp().as_second()));
        times.map(|time| self.zone_at(time)).find(|zone| zone.name == name).map(|zone| zone.offset)
    }
}

impl Rules {
    fn utc() -> Rules {
        Rules { name: Text::from_static("UTC"), history: None, offset: 0 }
    }

    fn local(setting: Option<&str>) -> Option<Rules> {
        #[cfg(windows)]
        if setting.is_none() {
            return Some(Rules { name: "Local".into(), history: Some(TimeZone::try_system().ok()?), offset: 0 });
        }
        match setting.map_or(SYSTEM_ZONE, |setting| setting.strip_prefix(':').unwrap_or(setting)) {
            SYSTEM_ZONE => Rules::read("Local", Path::new(SYSTEM_ZONE)),
            path if path.starts_with('/') => Rules::read(path, Path::new(path)),
            name => Rules::named(name),
        }
    }

    /// A template chooses the name, so it must not lead out of the database.
    fn named(name: &str) -> Option<Rules> {
        if matches!(name, "" | "UTC") || name.len() > MAX_NAME || name.contains("..") || name.starts_with(['/', '\\']) {
            return None;
        }
        Rules::in_database(name)
    }

    #[cfg(not(windows))]
    fn in_database(name: &str) -> Option<Rules> {
        /// Where Go looks.
        const DATABASES: [&str; 4] =
            ["/usr/share/zoneinfo", "/usr/share/lib/zoneinfo", "/usr/lib/locale/TZ", "/etc/zoneinfo"];
        DATABASES.iter().find_map(|database| Rules::read(name, &Path::new(database).join(name)))
    }

    /// Windows has no such database, so jiff builds one in. Unlike Go, it would take a name in any case.
    #[cfg(windows)]
    fn in_database(name: &str) -> Option<Rules> {
        let history = TimeZone::get(name).ok().filter(|zone| zone.iana_name() == Some(name))?;
        Some(Rules { name: name.into(), history: Some(history), offset: 0 })
    }

    fn read(name: &str, path: &Path) -> Option<Rules> {
        #[allow(clippy::disallowed_methods, reason = "a template can name only the system's own time zones")]
        let data = path.is_file().then(|| std::fs::read(path))?.ok()?;
        Some(Rules { name: name.into(), history: Some(TimeZone::tzif(name, &data).ok()?), offset: 0 })
    }
}

impl Named for Location {
    const TYPE_NAME: &'static str = "*time.Location";
}

impl Object for Location {
    fn type_name(&self) -> &'static str {
        Location::TYPE_NAME
    }

    fn field_names(&self) -> &'static [&'static str] {
        &["name", "offset"]
    }

    fn field(&self, name: &str) -> Option<Value> {
        match name {
            "name" => Some(self.0.name.clone().into()),
            "offset" => Some(Value::Int(self.0.offset)),
            _ => None,
        }
    }

    fn string(&self) -> Option<Text> {
        Some(self.0.name.clone())
    }
}
