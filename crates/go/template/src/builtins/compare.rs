use std::cmp::Ordering;
use std::rc::Rc;

use rutter_value::{Kind, Object, Value, fmt, limits};

use super::{Reflected, underlying};
use crate::{Error, Functions, Rest};

const INVALID_TYPE: &str = "invalid type for comparison";

pub(super) fn register(functions: &mut Functions) {
    functions
        .add("eq", eq)
        .add("ne", |a: Reflected, b: Reflected| equal(&a.0, &b.0).map(|equal| !equal))
        .add("lt", |a: Reflected, b: Reflected| order(&a.0, &b.0).map(|order| order.is_some_and(Ordering::is_lt)))
        .add("le", |a: Reflected, b: Reflected| order(&a.0, &b.0).map(|order| order.is_some_and(Ordering::is_le)))
        // Go defines these two by negation, so they hold for NaN.
        .add("gt", |a: Reflected, b: Reflected| order(&a.0, &b.0).map(|order| order.is_none_or(Ordering::is_gt)))
        .add("ge", |a: Reflected, b: Reflected| order(&a.0, &b.0).map(|order| order.is_none_or(Ordering::is_ge)));
}

/// A value of one of the kinds that compare with each other.
#[derive(PartialEq)]
enum Basic<'a> {
    Bool(bool),
    Integer(i128),
    Float(f64),
    Complex(f64, f64),
    String(&'a [u8]),
}

#[inline]
fn basic(value: &Value) -> Option<Basic<'_>> {
    Some(match value {
        Value::Str(text) => {
            limits::spend(text.len() / 256);
            Basic::String(text)
        }
        Value::Bool(value) => Basic::Bool(*value),
        Value::Int(number) | Value::Int64(number) => Basic::Integer((*number).into()),
        Value::Uint8(number) => Basic::Integer((*number).into()),
        Value::Uint64(number) => Basic::Integer((*number).into()),
        Value::Float(number) => Basic::Float(*number),
        Value::Complex(real, imaginary) => Basic::Complex(*real, *imaginary),
        _ => return None,
    })
}

fn eq(first: Reflected, others: Rest<Reflected>) -> Result<bool, Error> {
    if others.is_empty() {
        return Err("missing argument for comparison".into());
    }
    for other in others.iter() {
        if equal(&first.0, &other.0)? {
            return Ok(true);
        }
    }
    Ok(false)
}

fn equal(a: &Value, b: &Value) -> Result<bool, Error> {
    match (basic(&underlying(a)), basic(&underlying(b))) {
        (Some(x), Some(y)) if std::mem::discriminant(&x) == std::mem::discriminant(&y) => Ok(x == y),
        (None, None) => equal_composites(a, b),
        _ if a.is_nil() || b.is_nil() => Ok(false),
        _ => Err(incompatible(a, b)),
    }
}

fn equal_composites(a: &Value, b: &Value) -> Result<bool, Error> {
    let is_nil = |value: &Value| match value {
        Value::Map(map) => map.is_nil(),
        Value::List(list) => list.is_nil(),
        Value::Bytes(blob) => blob.is_nil(),
        other => other.is_nil(),
    };
    let complaint =
        |format: &str, operands: &[Value]| Err(fmt::sprintf(format.as_bytes(), operands)?.to_string().into());
    match (a, b) {
        _ if a.kind() != b.kind() && !a.is_nil() && !b.is_nil() => {
            complaint("non-comparable types %[1]s: %[1]T, %[2]T: %[2]v", &[a.clone(), b.clone()])
        }
        _ if is_nil(a) || is_nil(b) => Ok(is_nil(a) == is_nil(b)),
        (Value::Object(x), Value::Object(y)) if x.kind() == Kind::Pointer => Ok(Rc::ptr_eq(x, y)),
        (Value::Object(x), Value::Object(y)) if is_comparable(b) => {
            Ok(x.type_name() == y.type_name() && equal_structs(x.as_ref(), y.as_ref()))
        }
        _ => complaint("non-comparable type %[1]s: %[1]T", std::slice::from_ref(b)),
    }
}

fn is_comparable(value: &Value) -> bool {
    match value {
        Value::Object(object) if object.kind() == Kind::Struct => {
            object.field_names().iter().filter_map(|name| object.field(name)).all(|field| is_comparable(&field))
        }
        _ => !matches!(value.kind(), Kind::Map | Kind::Slice),
    }
}

fn equal_structs(a: &dyn Object, b: &dyn Object) -> bool {
    let printed = |object: &dyn Object, name| object.field(name).and_then(|field| fmt::display(&field).ok());
    a.string() == b.string() && a.field_names().iter().all(|name| printed(a, name) == printed(b, name))
}

fn order(a: &Value, b: &Value) -> Result<Option<Ordering>, Error> {
    match (basic(&underlying(a)).ok_or(INVALID_TYPE)?, basic(&underlying(b)).ok_or(INVALID_TYPE)?) {
        (Basic::Integer(x), Basic::Integer(y)) => Ok(Some(x.cmp(&y))),
        (Basic::Float(x), Basic::Float(y)) => Ok(x.partial_cmp(&y)),
        (Basic::String(x), Basic::String(y)) => Ok(Some(x.cmp(y))),
        (Basic::Bool(_), Basic::Bool(_)) | (Basic::Complex(..), Basic::Complex(..)) => Err(INVALID_TYPE.into()),
        _ => Err(incompatible(a, b)),
    }
}

#[cold]
fn incompatible(a: &Value, b: &Value) -> Error {
    format!("incompatible types for comparison: {} and {}", a.type_name(), b.type_name()).into()
}
