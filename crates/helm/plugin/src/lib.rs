//! Finds and runs a post-renderer: a program, or an installed Helm 4 plugin, that changes the manifests on their way out.
//!
//! This is the only crate that starts a program for a render. It reads no environment variable: the caller describes
//! the [`Surroundings`].

mod installed;
mod program;
mod surroundings;

pub use program::Program;
pub use surroundings::Surroundings;
