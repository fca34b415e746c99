//! Finds the mistakes in a chart, each at the place that a person must edit.
//!
//! A [`Checker`] lints a chart's files (`chart_files`), reads what its templates name (`outline`), and has the engine
//! render it with each set of values under a tracer (`chart_check`, `traced`). What stops a render is placed by
//! `failures`. What was rendered is judged as YAML (`syntax`), as Kubernetes objects (`manifests`), and as a release that
//! Helm stores and upgrades (`record`, `upgrade`). `source_map` follows a faulty byte back to the files that it came
//! through, and `blame` picks the line to edit among them. The same trace tells which values were read (`values`), and
//! which further values would reach more of the templates (`explore`). Finding is kept apart from `report`ing.

mod baseline;
mod blame;
mod chart_check;
mod chart_files;
mod checker;
mod definitions;
mod discover;
mod explore;
mod failures;
mod finding;
mod fruitless;
mod ignore;
mod joins;
mod manifests;
mod names;
mod outline;
mod reach;
mod record;
mod report;
mod rule;
mod source;
mod source_map;
mod syntax;
mod traced;
mod tree;
mod upgrade;
mod values;
mod version_bump;

pub use baseline::Baseline;
pub use checker::{ChartUse, Checker, Input};
pub use discover::{find_charts, find_inputs};
pub use explore::Exploration;
pub use finding::{Excerpt, Finding, Witness};
pub use report::{Format, Report};
pub use rule::{Rule, rule_schema_entries};
pub use rutter_kube::PodSecurity;
pub use rutter_report::{Edit, Location, Severity};
pub use traced::explain_invalid_yaml;
pub use version_bump::VersionBump;
