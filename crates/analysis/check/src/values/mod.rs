//! Sets of values, where each value was written, and the slips on both sides: in the values, and in the templates.

mod conditions;
mod files;
mod keys;
mod schemas;
mod set;
mod undefined;
mod unused;
mod usage;

pub(crate) use conditions::unknown_conditions;
pub(crate) use files::{duplicate_keys, versions_as_numbers};
pub(crate) use keys::Keys;
pub(crate) use schemas::Schemas;
pub(crate) use set::ValueSet;
pub(crate) use undefined::UndefinedValues;
pub(crate) use unused::UnusedValues;
pub(crate) use usage::{Mentions, Reads};
