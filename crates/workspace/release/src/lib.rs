//! A Helm release as a plain type.
//!
//! Whatever declares a release fills in a [`ReleaseOptions`]: the command line and a list's `flags:` through the table in
//! [`flags`], `rutter.yaml`, or a program. [`ReleaseOptions::over`] is the one rule for which of two wins.
//! [`Release::new`] checks the result and fills in the defaults, and [`Release::request`] reads its values.
//!
//! Each path is a [`Named`], which knows who named it. That decides where it starts from, and what it may reach.

pub mod flags;
mod install_only;
mod limits;
mod options;
mod origin;
mod release;
mod values;

pub use install_only::InstallOnly;
pub use limits::LimitOptions;
pub use options::{
    AccessOptions, ImageOptions, MirrorRule, MirrorRules, NetworkOptions, OutputOptions, ReleaseOptions,
    SavedObjectsInput, SourceOptions,
};
pub use origin::{DeclaringFile, Named, Origin};
pub use release::{ChartKey, ChartSource, Release};
pub use values::{InlineValues, ReadNamed, ValueLayer, Values, read_values};
