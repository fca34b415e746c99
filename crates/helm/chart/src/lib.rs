//! Loads charts, and works out which subcharts take part in a release and with which values.
//!
//! A [`Chart`] is immutable, and threads can share it. [`Resolved`] is one release's view of it: aliases applied,
//! disabled subcharts gone, values imported. [`values`] reads what the user passes. Everything that differs between
//! Helm's releases is a column of [`HelmVersion`].

mod api_versions;
mod chart;
pub mod disk;
mod error;
mod explain;
mod helm_version;
pub mod load;
mod metadata;
pub mod native;
pub mod path;
mod pattern;
mod resolve;
pub mod shape;
pub mod values;
mod warning;

pub use chart::{Chart, File};
pub use error::{Error, ErrorKind, FaultyFile, describe_io};
pub use explain::{SavingFault, explain_yaml};
pub use helm_version::{HelmVersion, Nulls, PostRendering, RegistryLines, SchemaValidator, Splitting};
pub use load::LoadOptions;
pub use metadata::{Dependency, Maintainer, Metadata};
pub use pattern::Pattern;
pub use resolve::Resolved;
pub use warning::{Concern, Warning};
