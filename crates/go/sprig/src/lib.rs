//! The functions of Sprig 3.3 that Helm offers, with Go's result types, aliasing and error messages.
//!
//! [`register`] adds them all, a module for each family. Left out are `env` and `expandenv`, which Helm removes, and
//! `toJson`, `mustToJson` and `fromJson`, which it replaces. Where Go panics, the function fails with the panic's text,
//! which is all that a template sees; so most `must` forms are plain aliases. `keys` and `values` are sorted.
//!
//! Randomness, the clock and the local time zone come from the render's [`Environment`].
//!
//! ```
//! use rutter_sprig::Environment;
//! use rutter_template::{Functions, Runtime, TemplateSet};
//! use rutter_value::Value;
//!
//! let mut functions = Functions::new();
//! rutter_sprig::register(&mut functions);
//! let mut set = TemplateSet::new("example", functions.into());
//! set.parse("year", r#"{{ dateInZone "2006" now "UTC" | quote }}"#)?;
//!
//! let mut runtime = Runtime::new(&set);
//! runtime.state::<Environment>().now = Some(std::time::UNIX_EPOCH);
//! assert_eq!(runtime.execute("year", Value::Nil)?, r#""1970""#);
//! # Ok::<(), rutter_template::Error>(())
//! ```

mod case;
mod convert;
mod crypto;
mod dates;
mod decimal;
mod defaults;
mod dicts;
mod durations;
mod encoding;
mod environment;
mod equal;
mod error;
mod lists;
mod math;
mod merge;
mod paths;
mod prose;
mod random;
mod regex;
mod semver;
mod strings;
mod time;
mod url;

pub use crypto::SharedSecrets;
pub use durations::register_durations;
pub use environment::Environment;
pub use rutter_semver::Dialect as SemverDialect;
pub use time::parse_time;

use rutter_template::Functions;

/// Adds Sprig's functions, and the methods of the values that they return. Like Sprig, it replaces Go's `slice`.
pub fn register(functions: &mut Functions) {
    case::register(functions);
    convert::register(functions);
    crypto::register(functions);
    dates::register(functions);
    decimal::register(functions);
    defaults::register(functions);
    dicts::register(functions);
    encoding::register(functions);
    lists::register(functions);
    math::register(functions);
    merge::register(functions);
    paths::register(functions);
    prose::register(functions);
    random::register(functions);
    regex::register(functions);
    semver::register(functions);
    strings::register(functions);
    time::register(functions);
    url::register(functions);
}

/// Go's `time.ParseDuration`, in nanoseconds. The error is in Go's words.
pub fn parse_duration(text: &[u8]) -> Result<i64, String> {
    time::Duration::parse(text).map(|duration| duration.0).map_err(|error| error.to_string())
}
