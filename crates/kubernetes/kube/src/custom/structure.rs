//! Walks a custom resource beside its schema: types, unknown and missing fields, nulls, and repeated items.

use rustc_hash::FxHashMap;
use rutter_value::Data;

use super::definitions::{Definitions, Served};
use super::schema::{member, property, spelling, strings, text};
use super::{keywords, rules};
use crate::constraints::missing;
use crate::field::Field;
use crate::kinds::group;
use crate::violation::{Problem, Violation, quoted};
use crate::walk::Walk;

const PRESERVES: &str = "x-kubernetes-preserve-unknown-fields";

/// Whether a map keeps the fields that its schema does not name because the list around it says so.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Unknown {
    AsDeclared,
    Preserved,
}

/// Judges the custom resources of one release, and keeps what it has looked up or compiled for them.
pub(crate) struct Schemas<'d> {
    definitions: &'d [&'d Definitions],
    /// By `apiVersion` and kind.
    found: FxHashMap<(String, String), Option<Served<'d>>>,
    patterns: keywords::Patterns,
    rules: rules::Evaluator,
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
            unevaluated: Vec::new(),
        }
    }

    /// Fails if the kind is defined, but not in this version.
    pub fn find(&mut self, api_version: Field, kind: &str) -> Result<Option<&'d Data>, Box<Violation>> {
        let spelling = api_version.spelling();
        let version = spelling.rsplit('/').next().unwrap_or_default();
        let search = || self.definitions.iter().find_map(|each| each.find(group(&spelling), version, kind));
        match self.found.entry((spelling.to_string(), kind.to_owned())).or_insert_with(search) {
            None => Ok(None),
            Some(Served::With(schema)) => Ok(*schema),
            Some(Served::Unreadable(cause)) => {
                let message =
                    format!("the schema for {} cannot be used: {cause}", quoted(&format!("{spelling} {kind}")));
                let fix = "mend the schema, or give the kind's definition with --crds";
                Err(Violation::new(Problem::UnreadableSchema, api_version.offset(), message, fix).into())
            }
            Some(Served::OnlyAs(versions)) => {
                let message = format!("the kind's definition does not serve {}", quoted(&spelling));
                let fix = format!("use the version {}", versions.join(" or "));
                Err(Violation::new(Problem::UnknownKind, api_version.offset(), message, fix).into())
            }
        }
    }

    /// Returns whether every rule was evaluated, with an outcome that no other object could change.
    pub fn check(&mut self, walk: &mut Walk, schema: &Data) -> bool {
        let unevaluated_before = self.unevaluated.len();
        self.rules.begin_object();
        self.value(walk, walk.object, schema, Unknown::AsDeclared);
        self.unevaluated.len() == unevaluated_before && !self.rules.has_used_own_steps()
    }

    /// Returns whether the value has the shape that its schema gives, without which the server evaluates no rule.
    fn value<'n>(&mut self, walk: &mut Walk<'n>, field: Field<'n>, schema: &Data, unknown: Unknown) -> bool {
        if let Some(wanted) = keywords::other_type(field, schema) {
            walk.wrong_type(field, wanted);
            return false;
        }
        let unknown = if schema.is_set(PRESERVES) { Unknown::Preserved } else { unknown };
        let violation = self.patterns.value_violation(field, schema);
        let mut has_shape = violation.is_none();
        walk.violations.extend(violation);
        if field.is_map() {
            has_shape &= self.properties(walk, field, schema, unknown);
        } else if let Some(items) = schema.get("items") {
            walk.inside(field, None, |walk| {
                for item in field.items().filter(|item| !(item.is_null() && takes_null(items))) {
                    has_shape &= self.value(walk, item, items, unknown);
                }
            });
            walk.violations.extend(repeated_item(field, schema));
        }
        if schema.get("$ref").is_some() {
            self.note_unevaluated(walk, "a schema refers to another with $ref");
        }
        if has_shape {
            walk.violations.extend(self.patterns.choice_violation(field, schema, Some(schema), 0));
            for rule in schema.get_list("x-kubernetes-validations") {
                match self.rules.evaluate(rule, field, schema) {
                    Ok(violation) => walk.violations.extend(violation),
                    Err(reason) => self.note_unevaluated(walk, &reason),
                }
            }
        }
        has_shape
    }

    fn note_unevaluated(&mut self, walk: &Walk, reason: &str) {
        self.unevaluated.push(format!("{}: {reason}", walk.object.text_at("kind")));
    }

    fn properties<'n>(&mut self, walk: &mut Walk<'n>, owner: Field<'n>, schema: &Data, unknown: Unknown) -> bool {
        let is_root = std::ptr::eq(owner.node, walk.object.node);
        let is_object = is_root || schema.is_set("x-kubernetes-embedded-resource");
        let mut undeclared = Vec::new();
        let mut has_shape = true;
        walk.inside(owner, None, |walk| {
            for entry in owner.entries() {
                match (&*entry.name(), member(schema, &entry.name())) {
                    ("apiVersion" | "kind", _) if is_object => {}
                    ("metadata", _) if is_object => walk.value(entry, "meta.v1.ObjectMeta"),
                    // The server drops a status that has an address of its own.
                    ("status", Some(_)) if is_root => {}
                    (_, Some(inner)) if entry.is_null() => walk.violations.extend(null_violation(entry, inner, schema)),
                    (_, Some(inner)) => has_shape &= self.value(walk, entry, inner, Unknown::AsDeclared),
                    (_, None) => undeclared.push(entry),
                }
            }
        });
        if !undeclared.is_empty() && unknown == Unknown::AsDeclared && !schema.is_set("additionalProperties") {
            unknown_fields(walk, owner, &undeclared, schema);
        }
        let absent = strings(schema, "required").filter(|name| keywords::is_absent(owner, name, Some(schema)));
        let violations: Vec<_> = absent.map(|name| missing(owner, &[name], format!("add `{name}`"))).collect();
        has_shape &= violations.is_empty();
        walk.derive(owner, violations);
        has_shape
    }
}

fn unknown_fields(walk: &mut Walk, owner: Field, unknown: &[Field], schema: &Data) {
    let properties = schema.get("properties").and_then(Data::as_map);
    let names: Vec<&str> =
        properties.iter().flat_map(|all| all.keys()).filter_map(|name| str::from_utf8(name).ok()).collect();
    let first = walk.violations.len();
    walk.unknown_fields(owner, unknown, &names, None);
    // Server-side apply takes anything into a map that declares nothing, and then drops it.
    for violation in &mut walk.violations[first..] {
        violation.is_tolerated = properties.is_none();
    }
}

fn takes_null(schema: &Data) -> bool {
    let has_type = schema.get("type").is_some() || schema.is_set("x-kubernetes-int-or-string");
    !has_type || schema.is_set("nullable") || schema.get("default").is_some()
}

/// A request to create the object drops such a null. One that is required is then missing, and reported as that.
fn null_violation(entry: Field, own: &Data, outer: &Data) -> Option<Violation> {
    if takes_null(own) || strings(outer, "required").any(|name| name == entry.name()) {
        return None;
    }
    let message = format!("`{}` is null and not nullable, which a server-side apply refuses", entry.name());
    Some(Violation::new(Problem::ServerSideApply, entry.offset(), message, "leave the field out when it has no value"))
}

/// The server fills in defaults before it compares the items.
fn repeated_item(list: Field, schema: &Data) -> Option<Violation> {
    let key_of = |item: Field, key: &str| match item.find(key).filter(|value| !value.is_null()) {
        Some(value) => Some(value.spelling().into_owned()),
        None => spelling(property(schema.get("items")?, key)?.get("default")?),
    };
    let identity = |item: Field| match text(schema, "x-kubernetes-list-type") {
        "set" => item.node.as_scalar().map(|_| vec![item.spelling().into_owned()]),
        "map" => strings(schema, "x-kubernetes-list-map-keys").map(|key| key_of(item, key)).collect(),
        _ if schema.is_set("uniqueItems") => item.node.as_scalar().map(|_| vec![item.spelling().into_owned()]),
        _ => None,
    };
    let mut seen = FxHashMap::default();
    let (first, second) = list.items().find_map(|item| Some((seen.insert(identity(item)?, item)?, item)))?;
    let message = format!("`{}` has this item twice", list.name());
    Some(
        Violation::new(Problem::DuplicateItem, second.start, message, "change or remove one of them")
            .conflicting_with(first.start),
    )
}
