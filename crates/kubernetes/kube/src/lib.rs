//! Tells which objects Kubernetes would refuse, and which it would take but could not run, with no cluster.
//!
//! A [`Cluster`] stands for one release of Kubernetes. It walks each object beside its type (`walk`, or `custom` for a
//! definition's schema), applies the rules for single fields (`constraints`) and for several (`relations`), and then
//! compares the objects with each other (`release`). `upgrade` compares two revisions of a release, and `pod_security`
//! has the Pod Security Standards. `admission` applies a cluster's own policies, whose expressions `cel` evaluates.
//! Types, kinds, rules and removals are text tables in `data/`, and only the lines that
//! are needed are ever parsed.

mod admission;
mod applier;
mod cel;
mod cluster;
mod constraints;
mod custom;
mod duplicates;
mod field;
mod formats;
mod identity;
pub mod image_reference;
mod json_path;
mod kinds;
mod lifecycle;
pub mod names;
mod object;
mod pod_security;
mod relations;
mod release;
pub mod samples;
pub mod secrets;
mod settings;
pub mod stored;
mod table;
mod types;
mod unknown;
mod upgrade;
mod verdict;
mod violation;
mod walk;

pub use admission::Policies;
pub use applier::Applier;
pub use cluster::Cluster;
pub use custom::{Definitions, Loaded, SchemaLocation};
pub use duplicates::duplicate_keys;
pub use formats::parse_quantity;
pub use json_path::JsonPath;
pub use lifecycle::Deprecation;
pub use pod_security::PodSecurity;
pub use settings::Settings;
pub use upgrade::{ImmutableChange, immutable_changes, immutable_paths, with_immutable_fields};
pub use verdict::{ObjectName, Unresolved, Verdict};
pub use violation::{Blame, Correction, Problem, Violation};
