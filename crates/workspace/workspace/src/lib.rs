//! Finds, selects, loads and runs the releases of a repository. The command, the crate `rutter` and the Python package are
//! its clients.
//!
//! A [`Workspace`] has the files, the settings and a [`Host`], which stands for the terminal and the environment. `plan`
//! turns what declares releases into [`Release`](rutter_release::Release)s, and holds the order in which options win.
//! `select` keeps those that `--since`, `--shard` and `--environment` ask for. `charts` finds and loads their charts, through
//! `network` if need be, and `run` goes over them on all cores. [`jobs`] has a module for each thing that is done to them.

mod charts;
mod definitions;
mod deployment;
mod error;
mod file_role;
mod host;
pub mod jobs;
mod manifests;
mod network;
mod plan;
mod remote_schemas;
mod run;
mod select;
mod stale;
mod workspace;

pub use charts::{Location, Purpose};
pub use error::{Cause, Error};
pub use file_role::{FileRole, chart_of_file, top_chart};
pub use host::{Host, ProgramSearch};
pub use plan::Planned;
pub use select::{Reason, Selection, Shard};
pub use workspace::{Caches, SettingsFile, Workspace, settings_schema};
