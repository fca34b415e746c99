//! The one seam between rutter and the machine's files and programs.
//!
//! [`Files`] reads, lists and writes. Below it lies a [`Store`]: the disk, a git revision, or unsaved buffers over either.
//! A view can record what was read ([`Reads`]), and writes files whole or not at all ([`Staged`]).
//!
//! This crate also enforces the rule on trust. What the user names is trusted, and what a repository's file names is not.
//! A [`Bound`] is the part of the machine that such a file may reach, and [`Permissions`] are what the user adds to it.
//! Clippy keeps all other crates from using the file system and from starting programs.

#![allow(clippy::disallowed_methods, reason = "this crate is the one way to them")]

mod bound;
mod entry;
mod files;
mod interrupt;
mod memory;
pub mod native;
mod programs;
mod reads;
mod staged;
mod store;

pub use bound::{Bound, Permissions};
pub use entry::Entry;
pub use files::{Files, MAX_INPUT_SIZE, read_stream};
pub use interrupt::clean_up_on_interrupt;
pub use reads::Reads;
pub use staged::{Staged, is_staged_name};
pub use store::{Disk, Kind, Listed, Reader, Status, Store, not_found, resolve_below};
