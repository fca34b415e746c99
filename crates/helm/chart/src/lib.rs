//! Loads charts, and works out which subcharts take part in a release and with which values.
//!
//! A [`Chart`] is immutable, and threads can share it. [`Resolved`] is one release's view of it: aliases applied,
//! disabled subcharts gone, values imported. [`values`] reads what the user passes. Everything that differs between
//! Helm's releases is a column of [`HelmVersion`].

mod api_versions;
mod chart;
pub mod find;
mod helm_version;
pub mod load;
mod metadata;
pub mod path;
mod pattern;
mod remote_schemas;
mod resolve;
pub mod shape;
pub mod values;
mod warning;

pub use chart::{Chart, File};
pub use helm_version::{HelmVersion, Nulls, PostRendering, RegistryLines, SchemaValidator, Splitting};
pub use load::LoadOptions;
pub use metadata::{Dependency, Maintainer, Metadata};
pub use pattern::Pattern;
pub use resolve::Resolved;
pub use rutter_error::{Error, ErrorKind, describe_io, explain_yaml};
pub use rutter_files::native;
pub use rutter_schema::path_of_copy as path_of_schema_copy;
pub use warning::{Concern, Warning};
