//! Ansible's filters that depend on the [`Host`]: its clock, its chance and its folders.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::SystemTime;

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use minijinja::value::{Rest, ValueOrKwargs};
use minijinja::{Environment, Value};

use super::table::add_filter;
use super::{jinja, paths};
use crate::host::Host;
use crate::python::{self, Arguments, DateTime, List, Random, Result, failure, text};

/// The host as one render sees it.
pub(crate) struct World {
    host: Host,
    local_zone: OnceLock<TimeZone>,
    /// For the calls that have no seed of their own. It is made on first use.
    random: Mutex<Option<Random>>,
}

type Filter = fn(&World, &Value, &Arguments) -> Result;

const FILTERS: [(&str, Filter); 7] = [
    ("expanduser", World::expand_user),
    ("realpath", |world, input, _| Ok(world.absolute(&text(input)?)?.into())),
    ("relpath", |world, input, arguments| {
        let start = world.absolute(&arguments.text(0, "start", ".")?)?;
        Ok(paths::relative(&world.absolute(&text(input)?)?, &start)?.into())
    }),
    ("strftime", World::strftime),
    ("to_datetime", |world, input, arguments| {
        let format = arguments.text(0, "format", "%Y-%m-%d %H:%M:%S")?;
        DateTime::parse(&text(input)?, &format, world.local_zone()).map(Value::from_object)
    }),
    ("random", World::choose),
    ("shuffle", |world, input, arguments| {
        let mut items = python::items(input)?;
        // Here, unlike in `random`, Ansible takes 0 and an empty string for no seed.
        world
            .with_random(arguments.get(0, "seed").filter(|seed| seed.is_true()), |random| random.shuffle(&mut items))?;
        Ok(List::value(items))
    }),
];

pub(super) fn add_to(environment: &mut Environment, world: &Arc<World>) {
    for (name, filter) in FILTERS {
        let world = world.clone();
        add_filter(environment, name.into(), move |input, arguments| filter(&world, input, arguments));
    }
    let world = world.clone();
    environment.add_function("now", move |rest: Rest<ValueOrKwargs>| world.now(&Arguments::from_rest(rest)?));
}

impl World {
    pub fn new(host: &Host) -> World {
        World { host: host.clone(), local_zone: OnceLock::new(), random: Mutex::default() }
    }

    fn absolute(&self, path: &str) -> Result<String> {
        paths::absolute(path, &self.host.working_folder)
    }

    fn expand_user(&self, input: &Value, _: &Arguments) -> Result {
        let path = text(input)?;
        let Some(rest) = path.strip_prefix('~') else { return Ok(path.into()) };
        match &self.host.home {
            Some(home) if rest.is_empty() || rest.starts_with('/') => {
                let expanded = format!("{}{rest}", home.trim_end_matches('/'));
                Ok(if expanded.is_empty() { "/".into() } else { expanded.into() })
            }
            _ => Err(failure(format!("expanduser does not know the home folder in {path}"))),
        }
    }

    /// As in C, a zone that cannot be found is UTC.
    fn local_zone(&self) -> TimeZone {
        let find = || match &self.host.time_zone {
            None => TimeZone::system(),
            Some(name) => {
                TimeZone::get(name.trim_start_matches(':')).or_else(|_| TimeZone::posix(name)).unwrap_or(TimeZone::UTC)
            }
        };
        self.local_zone.get_or_init(find).clone()
    }

    fn clock(&self) -> Result<Timestamp> {
        Timestamp::try_from(self.host.now.unwrap_or_else(SystemTime::now)).map_err(failure)
    }

    fn strftime(&self, format: &Value, arguments: &Arguments) -> Result {
        let time = match arguments.get(0, "second").filter(|second| !second.is_none()) {
            Some(second) => {
                let seconds =
                    jinja::number(python::defined(second)?).ok_or_else(|| failure("`second` must be a number"))?;
                SignedDuration::try_from_secs_f64(seconds.floor())
                    .and_then(Timestamp::from_duration)
                    .map_err(failure)?
            }
            None => self.clock()?,
        };
        // C's `gmtime` calls its zone GMT.
        let zone =
            if arguments.flag(1, "utc", false) { TimeZone::posix("GMT0").map_err(failure)? } else { self.local_zone() };
        Ok(python::strftime(&text(format)?, &time.to_zoned_datetime(zone))?.into())
    }

    fn now(&self, arguments: &Arguments) -> Result {
        let zone = if arguments.flag(0, "utc", false) { TimeZone::UTC } else { self.local_zone() };
        let now = DateTime::naive(zone.to_datetime(self.clock()?), self.local_zone());
        match arguments.get(1, "fmt").filter(|format| format.is_true()) {
            Some(format) => Ok(now.format(&text(format)?)?.into()),
            None => Ok(Value::from_object(now)),
        }
    }

    fn with_random<T>(&self, seed: Option<&Value>, draw: impl FnOnce(&mut Random) -> T) -> Result<T> {
        if let Some(seed) = seed.filter(|seed| !seed.is_none()) {
            return Ok(draw(&mut Random::seeded(python::defined(seed)?)?));
        }
        let mut shared = self.random.lock().unwrap_or_else(PoisonError::into_inner);
        let start = || self.host.seed.as_deref().map_or_else(Random::unpredictable, Random::from_text);
        Ok(draw(shared.get_or_insert_with(start)))
    }

    /// An item of a list or a string, or a number below the input.
    fn choose(&self, input: &Value, arguments: &Arguments) -> Result {
        let position_among = |count: u128| match count {
            0 => Err(failure("random has nothing to choose from")),
            _ => self.with_random(arguments.get(2, "seed"), |random| random.below(count)),
        };
        let start = i128::from(arguments.number(0, "start")?.unwrap_or(0));
        let step = arguments.number(1, "step")?.filter(|&step| step != 0).map(i128::from);
        if let Some(end) = input.as_i64().filter(|_| input.is_integer()) {
            let step = step.unwrap_or(1);
            let distance = (i128::from(end) - start) * step.signum();
            let count = distance.max(0).unsigned_abs().div_ceil(step.unsigned_abs());
            return Ok(python::integer(start + step * position_among(count)? as i128));
        }
        if start != 0 || step.is_some() {
            return Err(failure("start and step can only be used with integer values"));
        }
        let mut items = python::items(input)?;
        Ok(items.swap_remove(position_among(items.len() as u128)? as usize))
    }
}
