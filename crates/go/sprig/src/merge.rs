//! `merge` as mergo does it, and `deepCopy` as copystructure does.

use rutter_template::{Error, Functions, Rest, Runtime};
use rutter_value::limits::{self, Exceeded};
use rutter_value::{Element, Kind, List, Map, Object, Text, Value};

use crate::error::Result;
use crate::semver::SemanticVersion;

pub(crate) fn register(functions: &mut Functions) {
    for (name, must_name, winner) in
        [("merge", "mustMerge", Winner::Target), ("mergeOverwrite", "mustMergeOverwrite", Winner::Source)]
    {
        for (name, swallows) in [(name, true), (must_name, false)] {
            functions.add(name, move |runtime: &mut Runtime, target: Map, sources: Rest<Map>| {
                match merge(runtime, target, &sources, winner) {
                    Ok(merged) => Ok(Value::Map(merged)),
                    Err(Failure::DifferentTypes) if swallows => Ok(Value::Str(Text::EMPTY)),
                    Err(Failure::DifferentTypes) => Err("src and dst must be of same type".into()),
                    Err(Failure::Fatal(error)) => Err(error),
                }
            });
        }
    }
    functions.add("deepCopy", deep_copy).add("mustDeepCopy", deep_copy);
}

/// Whose value stays under a key that both maps have.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Winner {
    /// Only what is absent or empty (`false` and `0` too) is filled in, and never with nil.
    Target,
    Source,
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
fn merge(runtime: &mut Runtime, mut target: Map, sources: &[Map], winner: Winner) -> Result<Map, Failure> {
    for source in sources {
        if target.is_nil() && !source.is_nil() {
            target = Map::new();
        }
        merge_maps(runtime, &target, source, winner, 0)?;
    }
    Ok(target)
}

fn merge_maps(runtime: &mut Runtime, target: &Map, source: &Map, winner: Winner, depth: usize) -> Result<(), Failure> {
    let overwrite = winner == Winner::Source;
    if target.is_nil() || target.address() == source.address() {
        return Ok(());
    }
    for (key, new) in source.entries() {
        limits::spend(2);
        let old = target.get(&key).unwrap_or_default();
        let replace = match (&old, &new) {
            (_, Value::Nil) => overwrite,
            (Value::Map(old), Value::Map(new)) => {
                limits::descend(depth, || merge_maps(runtime, old, new, winner, depth + 1))?;
                old.is_empty()
            }
            (Value::Object(old), _) => {
                check_object(old.as_ref(), &new, winner)?;
                overwrite || old.scalar().is_some_and(|scalar| !scalar.is_true())
            }
            _ => overwrite || !old.is_true(),
        };
        if replace {
            check_assignable(source.ty().element, target.ty().element)?;
            runtime.trace_copy(source, target, &key);
            target.insert(key, new);
        }
    }
    Ok(())
}

/// mergo cannot merge a map into a struct or a pointer.
fn check_object(old: &dyn Object, new: &Value, winner: Winner) -> Result<(), Failure> {
    let has_public_fields = || old.field_names().iter().any(|name| name.starts_with(char::is_uppercase));
    match (old.kind(), new.kind()) {
        (Kind::Struct, kind @ (Kind::Map | Kind::Pointer)) if has_public_fields() => {
            Err(Failure::Fatal(format!("reflect: call of reflect.Value.Field on {} Value", kind.name()).into()))
        }
        (Kind::Pointer, Kind::Map | Kind::Struct)
            if winner == Winner::Target && &old.type_name()[1..] != new.type_name() =>
        {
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
            let mut entries = map.entries();
            for (_, value) in &mut entries {
                *value = copy(std::mem::take(value), depth + 1)?;
            }
            Ok(Map::of_distinct(entries).with_type(map.ty()).into())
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
