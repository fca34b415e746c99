//! Custom resources, by the OpenAPI schemas of their definitions.
//!
//! `definitions` holds the schemas. `structure` walks an object beside one, `keywords` judges single values and the
//! choices of `oneOf` and its like, and `rules` evaluates CEL.

mod cost;
mod definitions;
mod formats;
mod json_schema;
mod keywords;
mod parse;
mod rules;
mod schema;
mod structure;

pub use definitions::Definitions;
pub(crate) use schema::property;
pub(crate) use structure::Schemas;
