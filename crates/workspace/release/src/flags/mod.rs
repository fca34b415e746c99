//! The flags of `helm template`, as data.
//!
//! The command defines its flags from [`FLAGS`], and [`parse`] reads the `flags:` of a listed release by the same table.

mod table;
mod words;

use rutter_error::Error;
use rutter_value::strconv::{parse_bool, quote};

use crate::{Origin, ReleaseOptions, Values};
pub use table::FLAGS;
pub use words::parse;

/// The groups of flags, as bits. A command takes whole groups.
pub mod group {
    pub const GLOBAL: u32 = 1;
    /// The release's name, its post-renderer and its chart's dependencies.
    pub const NAME: u32 = 1 << 1;
    pub const DEPENDENCIES: u32 = 1 << 2;
    pub const VALUES: u32 = 1 << 3;
    /// What templates see of a cluster.
    pub const CLUSTER: u32 = 1 << 4;
    pub const SCHEMAS: u32 = 1 << 5;
    pub const SEED: u32 = 1 << 6;
    pub const LIMITS: u32 = 1 << 7;
    /// Which version of which chart.
    pub const VERSION: u32 = 1 << 8;
    pub const KEYRING: u32 = 1 << 9;
    pub const PASS_CREDENTIALS: u32 = 1 << 10;
    pub const LOGIN: u32 = 1 << 11;
    pub const TLS: u32 = 1 << 12;
    /// Which documents are wanted.
    pub const DOCUMENTS: u32 = 1 << 13;
    pub const SKIP_TESTS: u32 = 1 << 14;
    pub const OUTPUT_FOLDER: u32 = 1 << 15;
    pub const IMAGES: u32 = 1 << 16;
    pub const INSTALL_ONLY: u32 = 1 << 17;

    pub const RENDER: u32 = CLUSTER | SCHEMAS | SEED | LIMITS;
    pub const ACCESS: u32 = LOGIN | TLS;
    pub const SOURCE: u32 = VERSION | KEYRING | PASS_CREDENTIALS | ACCESS;
    /// All that says which release of which chart is meant.
    pub const RELEASE: u32 = NAME | DEPENDENCIES | VALUES | RENDER | SOURCE;
    pub const TEMPLATE: u32 = RELEASE | DOCUMENTS | SKIP_TESTS | OUTPUT_FOLDER | IMAGES | INSTALL_ONLY;
}

pub struct Flag {
    pub name: &'static str,
    pub short: Option<char>,
    pub aliases: &'static [&'static str],
    pub group: u32,
    pub takes: Takes,
    /// A flag without help is hidden.
    pub help: &'static str,
    /// Whether a repository's file needs `--allow-programs` to give this flag.
    pub leads_to_programs: bool,
    apply: Apply,
}

/// What follows a flag's name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Takes {
    /// Nothing, or `=true` or `=false`.
    Switch,
    /// A value, which the help calls by this name.
    Value(&'static str),
    /// A value after `=`, or else this default.
    OptionalValue(&'static str),
}

type Apply = fn(&mut ReleaseOptions, Argument) -> Result<(), String>;

/// A flag's value, and who gave it.
#[derive(Clone, Copy)]
struct Argument<'a> {
    value: &'a str,
    origin: &'a Origin,
}

/// One flag with its value. A switch without one has `true`.
pub type Given = (&'static Flag, String);

impl Flag {
    pub fn named(name: &str) -> Option<&'static Flag> {
        FLAGS.iter().find(|flag| flag.name == name || flag.aliases.contains(&name))
    }

    /// Says why a value is invalid, if it is.
    pub fn validate(&self, value: &str) -> Result<(), String> {
        self.apply_to(&mut ReleaseOptions::default(), value, &Origin::User)
    }

    fn apply_to(&self, options: &mut ReleaseOptions, value: &str, origin: &Origin) -> Result<(), String> {
        if self.takes == Takes::Switch {
            switch_value(value)?;
        }
        (self.apply)(options, Argument { value, origin })
    }
}

/// The options that some flags give. Values are put into the order in which Helm applies them.
pub fn options_of(flags: &[Given], origin: &Origin) -> Result<ReleaseOptions, Error> {
    let mut options = ReleaseOptions::default();
    for (flag, value) in flags {
        flag.apply_to(&mut options, value, origin)
            .map_err(|cause| invalid_argument(flag.name, flag.short, value, &cause))?;
    }
    options.values.sort_by_key(|layer| if let Values::Input(input) = &layer.values { input.rank() } else { 0 });
    Ok(options)
}

/// Helm's words for a value that its flag refuses.
pub fn invalid_argument(name: &str, short: Option<char>, value: &str, cause: &str) -> String {
    let short = short.map(|short| format!("-{short}, ")).unwrap_or_default();
    format!("invalid argument {} for \"{short}--{name}\" flag: {cause}", quote(value))
}

pub fn switch_value(value: &str) -> Result<bool, String> {
    parse_bool(value.as_bytes()).ok_or_else(|| format!("strconv.ParseBool: parsing {}: invalid syntax", quote(value)))
}

/// The items of a flag that Helm reads as a line of CSV: `-f a.yaml,b.yaml`.
pub fn split_list(list: &str) -> Vec<String> {
    let mut is_quoted = false;
    let fields = list.split(|c| {
        is_quoted ^= c == '"';
        c == ',' && !is_quoted
    });
    let unquote = |field: &str| Some(field.strip_prefix('"')?.strip_suffix('"')?.replace("\"\"", "\""));
    fields.filter(|_| !list.is_empty()).map(|field| unquote(field).unwrap_or_else(|| field.to_owned())).collect()
}
