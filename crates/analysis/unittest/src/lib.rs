//! Runs the suites of helm-unittest, with that plugin's verdicts, snapshots and reports.
//!
//! A [`Runner`] loads a chart once, finds its suites (`discover`, `suite`), and runs their tests on all cores (`run`).
//! A test lays its `values` together, has the engine render the templates that its suite selects (`render`), and holds
//! the documents against its assertions (`assert`, `path`, `snapshot`). A failure is traced back to the line that wrote
//! the value (`origin`). What comes out is data, a [`ChartOutcome`], which `report` writes in several forms. Files are
//! read here, but none is written.
//!
//! The plugin is the specification, also where it surprises, except where it would let a failing test pass or lose a
//! snapshot. A comment marks each such place, and docs/test.md lists them.

mod assert;
mod discover;
mod excerpt;
mod glob;
mod kubernetes;
mod origin;
mod outcome;
mod parts;
mod path;
mod plugin_release;
mod provider;
mod render;
mod report;
mod run;
mod secrets;
mod selection;
mod settings;
mod snapshot;
mod source;
mod suite;
mod values;

pub use outcome::{ChartOutcome, Detail, Failure, Mismatch, SnapshotCounts, SuiteOutcome, TestOutcome, Verdict};
pub use plugin_release::PluginRelease;
pub use report::{XmlFormat, chart_text, github_commands, summary_text, xml};
pub use run::Runner;
pub use rutter_report::terminal::{Colours, printable, printable_lines};
pub use settings::{FindPostRenderer, Settings};
pub use source::{Place, Remark};
