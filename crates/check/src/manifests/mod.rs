//! Judges YAML as the objects of one release.

mod changes;
mod document;
mod faults;
mod hooks;
mod numbers;
mod target;

pub(crate) use document::{Documents, Part};
pub(crate) use hooks::unknown_hook;
pub(crate) use target::Target;
