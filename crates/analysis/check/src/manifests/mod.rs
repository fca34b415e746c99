//! Judges YAML as the objects of one release.

mod changes;
mod document;
mod faults;
mod garbled;
mod hooks;
mod slipped;
mod switched_off;
mod target;

pub(crate) use document::{Document, Documents, Part};
pub(crate) use hooks::unknown_hook;
pub(crate) use switched_off::ObjectTemplates;
pub(crate) use target::Target;
