//! The language server, as a client of the [`Workspace`](rutter_workspace::Workspace).
//!
//! The server is two processes of one binary. The `supervisor` talks to the editor and keeps the open `documents`. The `worker` does
//! all the work, and is started again if it dies, so that a panic or a lack of memory costs one answer.
//!
//! The worker keeps no model of a chart. Each check and each request opens a `project` on a `snapshot` of the documents, and
//! loads and renders anew, which takes milliseconds. An edit cancels the renders of the snapshot before it. The `schedule` runs
//! the checks and explorations, whose `diagnostics` it publishes. `requests` has a module for each thing that an editor asks,
//! and `cursor` reads the text around a position, whether or not it parses.

mod cursor;
mod diagnostics;
mod documents;
mod lines;
mod project;
mod requests;
mod schedule;
mod snapshot;
mod supervisor;
mod uri;
mod worker;

pub use snapshot::Config;
pub use supervisor::supervise;
pub use worker::work;
