//! The rules of `helm lint`, with its words and in its order.
//!
//! A [`LintTarget`] is a chart's folder, archive or files, loaded once if it loads at all. [`Linter::lint`] runs every rule
//! on it: those for `Chart.yaml`, the values, the templates, the dependencies and `crds/`, a module for each.
//! [`Linter::lint_paths`] is one whole run of the command, and its [`Summary`] has what that prints.

mod addresses;
mod chart_file;
mod crds;
mod dependencies;
mod documents;
mod linter;
mod manifests;
mod message;
mod summary;
mod target;
mod templates;
mod values;

pub use linter::Linter;
pub use message::{ChartFileProblem, Message, Report, Severity, Topic};
pub use summary::Summary;
pub use target::{LintTarget, nested_charts};
