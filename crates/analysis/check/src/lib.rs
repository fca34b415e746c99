//! Finds the mistakes in a chart, each at the place that a person must edit.
//!
//! A [`Checker`] lints a chart's files (`chart_files`), reads what its templates name (`outline`), and has the engine
//! render it with each set of values under a tracer (`chart_check`, `traced`). `judge` applies the `rules` to each
//! render, and has `manifests` check its documents as Kubernetes objects. `source_map` follows a byte of output back to
//! the files that it came through, and `checked_file` picks the line to edit among them. The same trace tells which
//! values were read (`values`), and which further values would reach more of the templates (`explore`). For a
//! chart's author, `flow` also follows the values through every branch without a render, and `static_rules` judges that.
//! `advice` tries each finding's edits before they are offered, and [`fix()`] applies those that it can prove right. An
//! [`Inspection`] answers an editor's questions from the same parts.
//!
//! A [`Finding`] is data until `formats` writes the [`Report`]. No logic reads a message, and no module imports one that
//! imports it.

mod advice;
mod baseline;
mod branch_coverage;
mod chart_check;
mod chart_digests;
mod chart_files;
mod checked_file;
mod checker;
mod clean_documents;
mod context;
mod declaration;
mod definitions;
mod discover;
mod document;
mod edits;
mod explore;
mod finding;
mod fix;
mod flow;
mod formats;
mod ignore;
mod inspect;
mod judge;
mod manifests;
mod names;
mod outline;
mod platform;
mod policies;
mod report;
mod reuse;
mod rule;
mod rules;
mod scenario;
mod secrets;
mod source;
mod source_map;
mod static_rules;
#[cfg(test)]
mod testing;
mod traced;
mod tree;
mod trimmed_newline;
mod values;
mod version_bump;

pub use baseline::Baseline;
pub use checker::{ChartUse, Checker};
pub use declaration::{Declaration, with_authors};
pub use definitions::read_json_schema;
pub use explore::{Combination, Exploration, ExploredInput};
pub use finding::{Excerpt, Finding, ObjectId, Origin, Role, Witness};
pub use fix::{FixedFile, Fixes, RenderLog, Texts, fix};
pub use formats::Format;
pub use inspect::{Inspection, Occurrence, Rendered, Symbol, ValueNotes};
pub use judge::explain_invalid_yaml;
pub use report::Report;
pub use rule::Rule;
pub use rules::{rule_schema_entries, rules_page};
pub use rutter_kube::PodSecurity;
pub use rutter_report::{Edit, Location, Severity};
pub use version_bump::VersionBump;
