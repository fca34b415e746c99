//! Walks a custom resource beside its schema: types, unknown and missing fields, nulls, and repeated items.

use rustc_hash::FxHashMap;
use rutter_value::Data;

use super::{Schemas, keywords, member, property, spelling, strings, text};
use crate::constraints::missing;
use crate::fault::{Fault, Problem};
use crate::field::Field;
use crate::walk::Walk;

const PRESERVES: &str = "x-kubernetes-preserve-unknown-fields";

/// Whether a map keeps the fields that its schema does not name because the list around it says so.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Unknown {
    AsDeclared,
    Preserved,
}

impl Schemas<'_> {
    pub fn check(&mut self, walk: &mut Walk, schema: &Data) {
        self.value(walk, walk.object, schema, Unknown::AsDeclared);
    }

    /// Returns whether the value has the shape that its schema gives, without which the server evaluates no rule.
    fn value<'n>(&mut self, walk: &mut Walk<'n>, field: Field<'n>, schema: &Data, unknown: Unknown) -> bool {
        if let Some(wanted) = keywords::other_type(field, schema) {
            walk.wrong_type(field, wanted);
            return false;
        }
        let unknown = if schema.is_set(PRESERVES) { Unknown::Preserved } else { unknown };
        let fault = self.patterns.value_fault(field, schema);
        let mut has_shape = fault.is_none();
        walk.faults.extend(fault);
        if field.is_map() {
            has_shape &= self.properties(walk, field, schema, unknown);
        } else if let Some(items) = schema.get("items") {
            walk.inside(field, None, |walk| {
                for item in field.items().filter(|item| !(item.is_null() && takes_null(items))) {
                    has_shape &= self.value(walk, item, items, unknown);
                }
            });
            walk.faults.extend(repeated_item(field, schema));
        }
        if schema.get("$ref").is_some() {
            self.rules_seen += 1;
            self.note_unevaluated(walk, "a schema refers to another with $ref");
        }
        if has_shape {
            walk.faults.extend(self.patterns.choice_fault(field, schema, Some(schema), 0));
            for rule in schema.get_list("x-kubernetes-validations") {
                self.rules_seen += 1;
                match self.rules.evaluate(rule, field, schema) {
                    Ok(fault) => walk.faults.extend(fault),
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
                    (_, Some(inner)) if entry.is_null() => walk.faults.extend(null_fault(entry, inner, schema)),
                    (_, Some(inner)) => has_shape &= self.value(walk, entry, inner, Unknown::AsDeclared),
                    (_, None) => undeclared.push(entry),
                }
            }
        });
        if !undeclared.is_empty() && unknown == Unknown::AsDeclared && !schema.is_set("additionalProperties") {
            unknown_fields(walk, owner, &undeclared, schema);
        }
        let absent = strings(schema, "required").filter(|name| keywords::is_absent(owner, name, Some(schema)));
        let faults: Vec<_> = absent.map(|name| missing(owner, &[name], format!("add `{name}`"))).collect();
        has_shape &= faults.is_empty();
        walk.derive(owner, faults);
        has_shape
    }
}

fn unknown_fields(walk: &mut Walk, owner: Field, unknown: &[Field], schema: &Data) {
    let properties = schema.get("properties").and_then(Data::as_map);
    let names: Vec<&str> =
        properties.iter().flat_map(|all| all.keys()).filter_map(|name| str::from_utf8(name).ok()).collect();
    let first = walk.faults.len();
    walk.unknown_fields(owner, unknown, &names, None);
    // Server-side apply takes anything into a map that declares nothing, and then drops it.
    for fault in &mut walk.faults[first..] {
        fault.is_tolerated = properties.is_none();
    }
}

fn takes_null(schema: &Data) -> bool {
    let has_type = schema.get("type").is_some() || schema.is_set("x-kubernetes-int-or-string");
    !has_type || schema.is_set("nullable") || schema.get("default").is_some()
}

/// A request to create the object drops such a null. One that is required is then missing, and reported as that.
fn null_fault(entry: Field, own: &Data, outer: &Data) -> Option<Fault> {
    if takes_null(own) || strings(outer, "required").any(|name| name == entry.name()) {
        return None;
    }
    let message = format!("`{}` is null and not nullable, which a server-side apply refuses", entry.name());
    Some(Fault::new(Problem::ServerSideApply, entry.offset(), message, "leave the field out when it has no value"))
}

/// The server fills in defaults before it compares the items.
fn repeated_item(list: Field, schema: &Data) -> Option<Fault> {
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
        Fault::new(Problem::DuplicateItem, second.start, message, "change or remove one of them").clashing(first.start),
    )
}
