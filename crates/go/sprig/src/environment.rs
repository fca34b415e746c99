use std::time::SystemTime;

use rutter_semver::Dialect as SemverDialect;
use rutter_value::url;

use crate::SharedSecrets;

/// What the functions see of the world in one render. Set it through `Runtime::state` before executing anything.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Environment {
    /// Makes every random text, salt and key repeatable, so they are only as secret as the seed is.
    /// Without one, randomness comes from the operating system.
    pub seed: Option<String>,
    /// Every random call draws from the start of the same stream, so that adding one changes no other. Only for diffs.
    pub repeats_draws: bool,
    /// Stops the clock at this time.
    pub now: Option<SystemTime>,
    /// The local time zone, as the `TZ` variable names it. Without one, it is the system's.
    pub zone: Option<String>,
    /// Ed25519 keys stand in for those that take a search for primes, and bcrypt has its least cost. This is for output
    /// that nobody will use.
    pub quick_keys: bool,
    pub shared_secrets: Option<SharedSecrets>,
    pub semver: SemverDialect,
    pub url_rules: url::Rules,
    /// The key identifier of a generated authority is made with SHA-1, as before Go 1.25, and not with SHA-256.
    pub sha1_key_ids: bool,
}
