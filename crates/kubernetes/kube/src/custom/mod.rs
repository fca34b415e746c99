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
mod structure;

use rustc_hash::FxHashMap;
use rutter_value::Data;

use crate::fault::{Fault, Problem, shown};
use crate::field::Field;
use crate::kinds::group;
pub use definitions::Definitions;
use definitions::Served;

/// Judges the custom resources of one release, and keeps what it has looked up or compiled for them.
pub(crate) struct Schemas<'d> {
    definitions: &'d [&'d Definitions],
    /// By `apiVersion` and kind.
    found: FxHashMap<(String, String), Option<Served<'d>>>,
    patterns: keywords::Patterns,
    rules: rules::Evaluator,
    /// Evaluated or not, and `$ref` among them.
    pub rules_seen: usize,
    /// For each rule that could not be evaluated, the kind and the reason.
    pub unevaluated: Vec<String>,
}

impl<'d> Schemas<'d> {
    pub fn new(definitions: &'d [&'d Definitions]) -> Schemas<'d> {
        Schemas {
            definitions,
            found: FxHashMap::default(),
            patterns: keywords::Patterns::default(),
            rules: rules::Evaluator::default(),
            rules_seen: 0,
            unevaluated: Vec::new(),
        }
    }

    /// Fails if the kind is defined, but not in this version.
    pub fn find(&mut self, api_version: Field, kind: &str) -> Result<Option<&'d Data>, Box<Fault>> {
        let spelling = api_version.spelling();
        let version = spelling.rsplit('/').next().unwrap_or_default();
        let search = || self.definitions.iter().find_map(|each| each.find(group(&spelling), version, kind));
        match self.found.entry((spelling.to_string(), kind.to_owned())).or_insert_with(search) {
            None => Ok(None),
            Some(Served::With(schema)) => Ok(*schema),
            Some(Served::OnlyAs(versions)) => {
                let message = format!("the kind's definition does not serve {}", shown(&spelling));
                let fix = format!("use the version {}", versions.join(" or "));
                Err(Fault::new(Problem::UnknownKind, api_version.offset(), message, fix).into())
            }
        }
    }
}

/// The schema of a named property.
pub(crate) fn property<'d>(schema: &'d Data, name: &str) -> Option<&'d Data> {
    schema.get("properties")?.get(name)
}

/// The schema of a named property, or else that of all others.
fn member<'d>(schema: &'d Data, name: &str) -> Option<&'d Data> {
    property(schema, name).or(schema.get("additionalProperties").filter(|other| other.as_map().is_some()))
}

fn text<'d>(data: &'d Data, key: &str) -> &'d str {
    data.get(key).and_then(|value| str::from_utf8(value.as_text()?).ok()).unwrap_or_default()
}

fn strings<'d>(data: &'d Data, key: &str) -> impl Iterator<Item = &'d str> + use<'d> {
    data.get_list(key).iter().filter_map(|item| str::from_utf8(item.as_text()?).ok())
}

/// A scalar as [`Field::spelling`] gives it.
fn spelling(data: &Data) -> Option<String> {
    match data {
        Data::Str(text) => Some(text.to_string()),
        Data::Bool(flag) => Some(flag.to_string()),
        Data::Float(number) => Some(number.to_string()),
        _ => None,
    }
}
