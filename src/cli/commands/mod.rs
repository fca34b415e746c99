//! A file for each command.

pub mod batch;
pub mod build;
pub mod bundle;
pub mod changed;
pub mod check;
pub mod completion;
pub mod dependency;
pub mod diff;
pub mod env;
pub mod images;
pub mod lint;
pub mod lsp;
pub mod package;
pub mod plugin;
pub mod pull;
pub mod push;
pub mod registry;
pub mod render;
pub mod repo;
pub mod search;
pub mod show;
pub mod template;
pub mod test;
pub mod values;
pub mod verify;
pub mod version;
