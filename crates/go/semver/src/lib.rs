//! Versions and version ranges, read and compared as Masterminds/semver does for Helm.
//!
//! [`Version`] is lenient (`v1.2` is `1.2.0`), and [`Constraints`] knows comparisons, wildcards, `~`, `^`, hyphen
//! ranges and `||`. Both are scanned by hand, since compiling a regular expression would cost more than a render.
//! Errors have the library's wording, which differs by [`Dialect`].
//!
//! ```
//! use rutter_semver::{Constraints, Version};
//!
//! let range = Constraints::parse(">=1.21-0")?;
//! assert!(range.matches(&Version::parse("v1.28.3-gke.100")?));
//! # Ok::<(), rutter_semver::Error>(())
//! ```

mod constraints;
mod error;
mod scan;
mod version;

pub use constraints::Constraints;
pub use error::Error;
pub use version::{Segment, Version};

/// The release of Masterminds/semver to follow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dialect {
    /// As 3.4, but each condition of a range decides for itself whether it takes prereleases.
    V3_3,
    /// Takes long input, leaves a bad range unquoted in its error, and wraps around when incrementing.
    V3_4,
    /// Refuses versions over 256 bytes, and ranges over 512 bytes or 32 alternatives.
    #[default]
    V3_5,
}
