//! The keywords of a schema that judge a value, and those that choose among other schemas.

use rustc_hash::FxHashMap;
use rutter_regex::Regex;
use rutter_value::Data;
use rutter_value::limits::with_stack;

use super::formats;
use super::schema::{member, property, spelling, strings, text};
use crate::constraints::{invalid, missing, not_among, range_violation};
use crate::field::Field;
use crate::violation::{Problem, Violation};
use crate::walk::Expected;

/// The patterns that were compiled. One that does not compile would have kept its definition out of the cluster.
#[derive(Default)]
pub(super) struct Patterns(FxHashMap<String, Option<Regex>>);

/// The type that the schema wants, if the value has another.
pub(super) fn other_type(field: Field, schema: &Data) -> Option<Expected> {
    let (is_right, wanted) = match text(schema, "type") {
        _ if schema.is_set("x-kubernetes-int-or-string") => {
            (field.is_integer() || field.text().is_some(), Expected::IntegerOrString)
        }
        "string" => (field.text().is_some(), Expected::String),
        "integer" => (field.is_integer(), Expected::Integer),
        "number" => (field.number().is_some(), Expected::Number),
        "boolean" => (field.flag().is_some(), Expected::Boolean),
        "array" => (field.is_list(), Expected::List),
        "object" => (field.is_map(), Expected::Map),
        "null" => (field.is_null(), Expected::Null),
        _ => return None,
    };
    (!is_right).then_some(wanted)
}

/// Whether a map lacks a field once the server has dropped its nulls and filled in its defaults.
pub(super) fn is_absent(owner: Field, name: &str, structure: Option<&Data>) -> bool {
    let own = structure.and_then(|structure| property(structure, name));
    let keeps_null = own.is_none_or(|own| own.is_set("nullable"));
    own.and_then(|own| own.get("default")).is_none()
        && owner.find(name).is_none_or(|field| field.is_null() && !keeps_null)
}

fn number(schema: &Data, keyword: &str) -> Option<f64> {
    if let Data::Float(number) = schema.get(keyword)? { Some(*number) } else { None }
}

fn bounds(schema: &Data, least: &str, most: &str) -> (f64, f64) {
    (number(schema, least).unwrap_or(f64::NEG_INFINITY), number(schema, most).unwrap_or(f64::INFINITY))
}

impl Patterns {
    pub fn value_violation(&mut self, field: Field, schema: &Data) -> Option<Violation> {
        let choices: Vec<String> = schema.get_list("enum").iter().filter_map(spelling).collect();
        if field.node.as_scalar().is_some()
            && !choices.is_empty()
            && !choices.iter().any(|each| *each == field.spelling())
        {
            return Some(not_among(field, &choices.iter().map(String::as_str).collect::<Vec<_>>()));
        }
        match (field.number(), field.text()) {
            (Some(value), _) => number_violation(field, value, schema),
            (_, Some(value)) => {
                size_violation(field, value.chars().count(), "characters", bounds(schema, "minLength", "maxLength"))
                    .or_else(|| self.text_violation(field, value, schema))
            }
            _ if field.is_list() => {
                size_violation(field, field.node.items().len(), "items", bounds(schema, "minItems", "maxItems"))
            }
            _ if field.is_map() && (schema.get("minProperties").is_some() || schema.get("maxProperties").is_some()) => {
                size_violation(
                    field,
                    count_fields(field, schema),
                    "fields",
                    bounds(schema, "minProperties", "maxProperties"),
                )
            }
            _ => None,
        }
    }

    fn text_violation(&mut self, field: Field, value: &str, schema: &Data) -> Option<Violation> {
        let format = text(schema, "format");
        if !formats::fits(format, value) {
            return Some(invalid(field, "is not valid", format!("write it in the format {format}")));
        }
        let pattern = Some(text(schema, "pattern")).filter(|pattern| !pattern.is_empty())?;
        let regex = self.0.entry(pattern.to_owned()).or_insert_with(|| Regex::new(pattern.as_bytes()).ok()).as_ref()?;
        let matches = regex.is_match(value.as_bytes()).ok()?;
        (!matches).then(|| invalid(field, "is not valid", format!("make it match {pattern}")))
    }

    /// The violation in `allOf`, `anyOf`, `oneOf` or `not`. `structure` is the schema that has the value's defaults.
    pub fn choice_violation(
        &mut self,
        field: Field,
        schema: &Data,
        structure: Option<&Data>,
        depth: usize,
    ) -> Option<Violation> {
        let mut violation_by =
            |part: &Data| with_stack(depth, || self.first_violation(field, part, structure, depth + 1));
        if let Some(violation) = schema.get_list("allOf").iter().find_map(&mut violation_by) {
            return Some(violation);
        }
        let conflict = |complaint: &str, fix: &str| {
            let subject = if field.name().is_empty() { "the object".into() } else { format!("`{}`", field.name()) };
            let offset = if field.is_map() { field.start } else { field.offset() };
            Violation::new(Problem::InvalidValue, offset, format!("{subject} {complaint}"), fix)
        };
        for keyword in ["anyOf", "oneOf"] {
            let parts = schema.get_list(keyword);
            let violations: Vec<Violation> = parts.iter().filter_map(&mut violation_by).collect();
            if !violations.is_empty() && violations.len() == parts.len() {
                let causes: Vec<&str> = violations.iter().take(3).map(|violation| violation.message.as_str()).collect();
                let fix = format!("fix one of these: {}", causes.join("; "));
                return Some(conflict("has none of the forms that its schema allows", &fix));
            }
            if keyword == "oneOf" && parts.len() - violations.len() > 1 {
                return Some(conflict("has several forms that exclude each other", "keep the fields of only one"));
            }
        }
        let is_forbidden = violation_by(schema.get("not")?).is_none();
        is_forbidden.then(|| conflict("has a form that its schema forbids", "see `not` in the definition"))
    }

    /// Judges a value by one part of a choice.
    fn first_violation(
        &mut self,
        field: Field,
        part: &Data,
        structure: Option<&Data>,
        depth: usize,
    ) -> Option<Violation> {
        if let Some(wanted) = other_type(field, part) {
            let wanted = wanted.name();
            return Some(invalid(field, &format!("is not {wanted}"), format!("write {wanted}")));
        }
        if let Some(name) = strings(part, "required").find(|name| field.is_map() && is_absent(field, name, structure)) {
            return Some(missing(field, &[name], format!("add `{name}`")));
        }
        let own = self.value_violation(field, part).or_else(|| self.choice_violation(field, part, structure, depth));
        let mut inner = |value: Field, part: Option<&Data>, structure: Option<&Data>| {
            let part = part.filter(|_| !value.is_null())?;
            with_stack(depth, || self.first_violation(value, part, structure, depth + 1))
        };
        own.or_else(|| {
            let of_items = structure.and_then(|structure| structure.get("items"));
            field.items().find_map(|item| inner(item, part.get("items"), of_items))
        })
        .or_else(|| {
            field.entries().into_iter().find_map(|entry| {
                let name = entry.name();
                inner(entry, property(part, &name), structure.and_then(|structure| member(structure, &name)))
            })
        })
    }
}

fn count_fields(map: Field, schema: &Data) -> usize {
    let declared = schema.get("properties").and_then(Data::as_map).into_iter().flat_map(|all| all.keys());
    let present = declared.filter(|name| !is_absent(map, &name.to_str(), Some(schema))).count();
    present + map.entries().iter().filter(|entry| property(schema, &entry.name()).is_none()).count()
}

fn number_violation(field: Field, value: f64, schema: &Data) -> Option<Violation> {
    let (least, most) = bounds(schema, "minimum", "maximum");
    if value == least && schema.is_set("exclusiveMinimum") || value == most && schema.is_set("exclusiveMaximum") {
        return Some(invalid(field, "is just out of range", "stay inside the bound"));
    }
    range_violation(field, least, most).or_else(|| {
        let factor = number(schema, "multipleOf").filter(|factor| *factor > 0.0)?;
        let times = value / factor;
        // The server allows for the error of a division too.
        let is_multiple = (times - times.round()).abs() <= 1e-9 * times.abs();
        (!is_multiple).then(|| invalid(field, "is not valid", format!("use a multiple of {factor}")))
    })
}

fn size_violation(field: Field, size: usize, unit: &str, (least, most): (f64, f64)) -> Option<Violation> {
    let fix = match size as f64 {
        size if size < least => format!("give it at least {least}"),
        size if size > most => format!("give it at most {most}"),
        _ => return None,
    };
    Some(Violation::new(Problem::InvalidValue, field.offset(), format!("`{}` has {size} {unit}", field.name()), fix))
}
