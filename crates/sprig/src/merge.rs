//! `merge` as mergo does it, and `deepCopy` as copystructure does.

use rutter_template::{Error, Functions, Rest};
use rutter_value::limits::{self, Exceeded};
use rutter_value::{Element, Kind, List, Map, Object, Text, Value};

use crate::error::Result;
use crate::semver::SemanticVersion;

pub(crate) fn register(functions: &mut Functions) {
    for (name, overwrite, must) in [
        ("merge", false, false),
        ("mergeOverwrite", true, false),
        ("mustMerge", false, true),
        ("mustMergeOverwrite", true, true),
    ] {
        functions.add(name, move |target: Map, sources: Rest<Map>| match merge(target, &sources, overwrite) {
            Ok(merged) => Ok(Value::Map(merged)),
            Err(Failure::DifferentTypes) if must => Err("src and dst must be of same type".into()),
            Err(Failure::DifferentTypes) => Ok(Value::Str(Text::EMPTY)),
            Err(Failure::Fatal(error)) => Err(error),
        });
    }
    functions.add("deepCopy", deep_copy).add("mustDeepCopy", deep_copy);
}

enum Failure {
    /// The one error that mergo returns, which the plain forms swallow.
    DifferentTypes,
    Fatal(Error),
}

impl From<Exceeded> for Failure {
    fn from(limit: Exceeded) -> Failure {
        Failure::Fatal(limit.into())
    }
}

/// Writes into `target`, which then shares nested maps with the sources.
fn merge(mut target: Map, sources: &[Map], overwrite: bool) -> Result<Map, Failure> {
    for source in sources {
        if target.is_nil() && !source.is_nil() {
            target = Map::new();
        }
        merge_maps(&target, source, overwrite, 0)?;
    }
    Ok(target)
}

/// Without `overwrite`, only what is absent or empty (`false` and `0` too) is filled in, and never with nil.
fn merge_maps(target: &Map, source: &Map, overwrite: bool, depth: usize) -> Result<(), Failure> {
    if target.is_nil() || target.address() == source.address() {
        return Ok(());
    }
    for (key, new) in source.entries() {
        limits::spend(2);
        let old = target.get(&key).unwrap_or_default();
        let replace = match (&old, &new) {
            (_, Value::Nil) => overwrite,
            (Value::Map(old), Value::Map(new)) => {
                limits::descend(depth, || merge_maps(old, new, overwrite, depth + 1))?;
                old.is_empty()
            }
            (Value::Object(old), _) => {
                check_object(old.as_ref(), &new, overwrite)?;
                overwrite || old.scalar().is_some_and(|scalar| !scalar.is_true())
            }
            _ => overwrite || !old.is_true(),
        };
        if replace {
            check_assignable(source.ty().element, target.ty().element)?;
            target.insert(key, new);
        }
    }
    Ok(())
}

/// mergo cannot merge a map into a struct or a pointer.
fn check_object(old: &dyn Object, new: &Value, overwrite: bool) -> Result<(), Failure> {
    let has_public_fields = || old.field_names().iter().any(|name| name.starts_with(char::is_uppercase));
    match (old.kind(), new.kind()) {
        (Kind::Struct, kind @ (Kind::Map | Kind::Pointer)) if has_public_fields() => {
            Err(Failure::Fatal(format!("reflect: call of reflect.Value.Field on {} Value", kind.name()).into()))
        }
        (Kind::Pointer, Kind::Map | Kind::Struct) if !overwrite && &old.type_name()[1..] != new.type_name() => {
            Err(Failure::DifferentTypes)
        }
        _ => Ok(()),
    }
}

fn check_assignable(from: Element, to: Element) -> Result<(), Failure> {
    if to == Element::Any || from == to {
        return Ok(());
    }
    let [from, to] = [from, to].map(|ty| if ty == Element::Any { "interface {}" } else { ty.zero().type_name() });
    let panic = format!("reflect.Value.SetMapIndex: value of type {from} is not assignable to type {to}");
    Err(Failure::Fatal(panic.into()))
}

fn deep_copy(value: Value) -> Result<Value> {
    if value.is_nil() {
        return Err("reflect: call of reflect.Value.Type on zero Value".into());
    }
    Ok(copy(value, 0)?)
}

fn copy(value: Value, depth: usize) -> Result<Value, Exceeded> {
    match &value {
        Value::Map(map) if !map.is_nil() => limits::descend(depth, || {
            let copied = Map::with_capacity(map.len()).with_type(map.ty());
            for (key, value) in map.entries() {
                copied.insert(key, copy(value, depth + 1)?);
            }
            Ok(copied.into())
        }),
        Value::List(list) if !list.is_nil() => limits::descend(depth, || {
            let mut items = list.to_vec();
            for item in &mut items {
                *item = copy(std::mem::take(item), depth + 1)?;
            }
            Ok(List::typed(list.ty(), items).into())
        }),
        // copystructure leaves out private fields, and a version has no others.
        Value::Object(object) => {
            Ok(value.downcast().map(SemanticVersion::zeroed).or_else(|| object.exported_copy()).unwrap_or(value))
        }
        _ => Ok(value),
    }
}
