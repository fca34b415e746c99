//! Kubernetes objects that can be edited, and in which each value remembers where it was written.
//!
//! A [`Node`] keeps its [`Place`] through patches, generators and substitution. `read` makes nodes of a file. `write` makes a
//! generated [`SourceFile`](rutter_report::SourceFile) of nodes, whose locations lead back to those places, so code that
//! checks text needs to know nothing of this crate.

mod node;
mod object;
mod place;
mod read;
mod selector;
mod write;

pub use node::{Map, Node, Scalar, Value};
pub use object::ObjectId;
pub use place::{Error, Place};
pub use read::{Dialect, MAX_DEPTH, decoded, read, read_objects};
pub use selector::LabelSelector;
pub use write::{to_source_file, to_yaml};
