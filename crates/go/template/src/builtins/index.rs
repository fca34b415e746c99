use rutter_value::{Blob, Value};

use super::{Reflected, pointee_type, underlying};
use crate::{Error, Functions, Int, Rest};

pub(super) fn register(functions: &mut Functions) {
    functions.add("index", index).add("len", len).add("slice", slice);
}

fn sequence_len(value: &Value) -> Option<usize> {
    match value {
        Value::Str(text) => Some(text.len()),
        Value::Bytes(blob) => Some(blob.bytes().len()),
        Value::List(list) => Some(list.len()),
        _ => None,
    }
}

fn len(Reflected(value): Reflected) -> Result<Int, Error> {
    match &value {
        Value::Missing => Err("reflect: call of reflect.Value.Type on zero Value".into()),
        Value::Nil => Err("len of nil pointer".into()),
        Value::Map(map) => Ok(map.len() as Int),
        _ => Ok(sequence_len(&value).ok_or_else(|| format!("len of type {}", pointee_type(&value)))? as Int),
    }
}

fn index(Reflected(mut item): Reflected, keys: Rest<Reflected>) -> Result<Value, Error> {
    if item.is_nil() {
        return Err("index of untyped nil".into());
    }
    for Reflected(key) in keys {
        item = match (&item, &key) {
            (Value::Map(map), Value::Str(key)) => map.get(key).unwrap_or_else(|| map.ty().element.zero()),
            (Value::Map(_), Value::Missing | Value::Nil) => return Err("value is nil; should be of type string".into()),
            (Value::Map(_), _) => return Err(format!("value has type {}; should be string", key.type_name()).into()),
            (Value::Nil, _) => return Err("index of nil pointer".into()),
            _ => element(&item, &key)?,
        };
    }
    Ok(item)
}

fn element(sequence: &Value, key: &Value) -> Result<Value, Error> {
    let len = sequence_len(sequence).ok_or_else(|| format!("can't index item of type {}", pointee_type(sequence)))?;
    // Go lets the length itself through, and `reflect` then panics.
    let at = bound(key, len)?;
    let (found, kind) = match sequence {
        Value::Str(text) => (text.get(at).copied().map(Value::Uint8), "string"),
        Value::Bytes(blob) => (blob.bytes().get(at).copied().map(Value::Uint8), "slice"),
        _ => (sequence.as_list().and_then(|list| list.get(at)), "slice"),
    };
    found.ok_or_else(|| format!("reflect: {kind} index out of range").into())
}

/// An index from 0 to `len`, both included.
fn bound(key: &Value, len: usize) -> Result<usize, Error> {
    let number = match *underlying(key) {
        Value::Int(number) | Value::Int64(number) => number,
        Value::Uint8(number) => number.into(),
        Value::Uint64(number) => number as i64,
        Value::Missing | Value::Nil => return Err("cannot index slice/array with nil".into()),
        _ => return Err(format!("cannot index slice/array with type {}", key.type_name()).into()),
    };
    usize::try_from(number).ok().filter(|&at| at <= len).ok_or_else(|| format!("index out of range: {number}").into())
}

fn slice(Reflected(item): Reflected, indexes: Rest<Reflected>) -> Result<Value, Error> {
    match (&item, indexes.len()) {
        (Value::Missing | Value::Nil, _) => return Err("slice of untyped nil".into()),
        (_, count @ 4..) => return Err(format!("too many slice indexes: {count}").into()),
        (Value::Str(_), 3) => return Err("cannot 3-index slice a string".into()),
        _ => {}
    }
    let len = sequence_len(&item).ok_or_else(|| format!("can't slice item of type {}", pointee_type(&item)))?;
    let mut bounds = [0, len, len];
    for (slot, index) in bounds.iter_mut().zip(indexes) {
        *slot = bound(&index.0, len)?;
    }
    if let Some([low, high]) = bounds.array_windows().find(|[low, high]| low > high) {
        return Err(format!("invalid slice index: {low} > {high}").into());
    }
    let range = bounds[0]..bounds[1];
    Ok(match item {
        Value::Str(text) => text.slice(range).into(),
        Value::Bytes(blob) => Blob::new(blob.bytes().slice(range)).into(),
        other => other.as_list().and_then(|list| list.slice(range)).map_or(Value::Nil, Value::List),
    })
}
