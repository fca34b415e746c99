//! Runs Jinja on minijinja, with Python's meaning.
//!
//! `rewrite` finds a source's tags, `expression` rewrites what is in them, and `runtime` has the functions that the
//! result calls. `run` sets minijinja up, and renders.

mod errors;
mod expression;
mod files;
mod rewrite;
mod run;
mod runtime;

pub(crate) use errors::{cause, describe, is_undefined, note_missing, undefined_because};
pub(crate) use files::{Folders, decode, read_required};
pub(crate) use rewrite::Rewriter;
pub(crate) use run::{environment, render, syntax, write};
