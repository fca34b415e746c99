use std::time::SystemTime;

use rutter_semver::Dialect as SemverDialect;
use rutter_value::url;

/// What the functions see of the world in one render. Set it through `Runtime::state` before executing anything.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Environment {
    /// Makes every random text, salt and key repeatable, so they are only as secret as the seed is.
    /// Without one, randomness comes from the operating system.
    pub seed: Option<String>,
    /// Stops the clock at this time.
    pub now: Option<SystemTime>,
    /// The local time zone, as the `TZ` variable names it. Without one, `/etc/localtime` is read.
    pub zone: Option<String>,
    pub semver: SemverDialect,
    pub go: GoRelease,
}

/// The `go` line in the `go.mod` of the Helm release to follow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum GoRelease {
    V1_24,
    /// A URL's bracketed host must be an IPv6 address, and a certificate's key identifier is made with SHA-256.
    V1_25,
    /// The host of an HTTP URL has one colon at most.
    #[default]
    V1_26,
}

impl GoRelease {
    pub(crate) fn url_rules(self) -> url::Rules {
        let brackets =
            if self >= GoRelease::V1_25 { url::Brackets::AroundAddress } else { url::Brackets::AroundAnything };
        url::Rules { brackets, one_colon_in_http_host: self >= GoRelease::V1_26 }
    }

    /// The nearest to Go 1.`minor`.
    pub fn from_minor(minor: u32) -> GoRelease {
        match minor {
            ..=24 => GoRelease::V1_24,
            25 => GoRelease::V1_25,
            _ => GoRelease::V1_26,
        }
    }
}
