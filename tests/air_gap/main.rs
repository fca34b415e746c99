//! The commands around `template`, run as a user runs them, against servers on 127.0.0.1.
//!
//! The ignored tests need other programs; `.ci/end-to-end` installs those and runs them.
#![cfg(unix)]

mod bundles;
mod certificates;
mod confined;
mod create;
mod crowded;
mod guide;
mod library;
mod logins;
mod offline;
mod real;
mod registries;
mod releases;
mod repositories;
#[path = "../support/mod.rs"]
mod support;
mod transport;
