//! Custom resources, by the OpenAPI schemas of their definitions.
//!
//! `definitions` holds the schemas. `structure` walks an object beside one, `keywords` judges single values and the
//! choices of `oneOf` and its like, and `rules` evaluates CEL.

mod definitions;
mod formats;
mod json_schema;
mod keywords;
mod rules;
mod schema;
mod structure;

pub use definitions::{Definitions, Loaded};
pub use json_schema::SchemaLocation;
pub(crate) use schema::{property, text};
pub(crate) use structure::Schemas;
