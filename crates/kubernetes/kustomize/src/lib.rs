//! Builds a kustomization to the same objects as kustomize 5, with each value's place kept. What is not built here is refused
//! by name.
//!
//! `build` reads a kustomization and runs its steps in kustomize's order. `generators` makes ConfigMaps and Secrets. `fields`
//! holds the simple transformers, which edit the fields that `config` lists. `patch` applies a `merge` or a `json_patch` to
//! what `select` picks, and `replacements` copies values. At the end `references` follows each object to its new name.

mod build;
mod config;
mod fields;
mod generators;
mod images;
mod json_patch;
mod kinds;
mod merge;
mod patch;
mod references;
mod replacements;
mod resource;
mod select;

pub use build::{Builder, ChartInflater, find_kustomization};
pub use kinds::is_cluster_scoped;
