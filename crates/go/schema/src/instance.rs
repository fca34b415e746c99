//! Values as JSON Schema sees them.

use std::hash::{BuildHasher, Hash};

use rustc_hash::{FxBuildHasher, FxHashMap};
use rutter_value::limits::{self, Exceeded};
use rutter_value::{List, Value};

use crate::options::SchemaValidator;

/// JSON's types, in the order in which errors list them.
pub(crate) const TYPES: [&str; 7] = ["null", "boolean", "number", "integer", "string", "array", "object"];

pub(crate) fn type_of(value: &Value) -> Option<&'static str> {
    match value {
        Value::Missing | Value::Nil => Some("null"),
        Value::Bool(_) => Some("boolean"),
        Value::Str(_) => Some("string"),
        Value::List(_) => Some("array"),
        Value::Map(_) => Some("object"),
        _ => number(value).map(|_| "number"),
    }
}

pub(crate) fn number(value: &Value) -> Option<f64> {
    match *value {
        Value::Float(number) => Some(number),
        Value::Int(number) | Value::Int64(number) => Some(number as f64),
        Value::Uint64(number) => Some(number as f64),
        Value::Uint8(number) => Some(number.into()),
        _ => None,
    }
}

/// Divides decimal digits, not floats: 0.3 is a multiple of 0.1.
pub(crate) fn is_multiple(value: &Value, divisor: f64) -> bool {
    let decimal = |scientific: String| {
        let (digits, exponent) = scientific.trim_start_matches('-').split_once('e')?;
        let digits = digits.replace('.', "");
        Some((digits.parse::<u128>().ok()?, exponent.parse::<i32>().ok()? - digits.len() as i32))
    };
    let dividend = match value {
        Value::Int(number) | Value::Int64(number) => format!("{number:e}"),
        _ => format!("{:e}", number(value).unwrap_or_default()),
    };
    let (Some((a, a_scale)), Some((b @ 1.., b_scale))) = (decimal(dividend), decimal(format!("{divisor:e}"))) else {
        return false;
    };
    // Neither ends in zero, so a dividend with finer digits than the divisor cannot be a multiple.
    a == 0 || a_scale >= b_scale && (b_scale..a_scale).fold(a % b, |rest, _| rest * 10 % b) == 0
}

pub(crate) fn equal(a: &Value, b: &Value, depth: usize) -> Result<bool, Exceeded> {
    let pairs: Vec<(Value, Option<Value>)> = match (a, b) {
        (Value::List(a), Value::List(b)) if a.len() == b.len() => a.iter().zip(b.iter().map(Some)).collect(),
        (Value::Map(a), Value::Map(b)) if a.len() == b.len() => {
            a.entries().into_iter().map(|(key, value)| (value, b.get(key))).collect()
        }
        (Value::Bool(a), Value::Bool(b)) => return Ok(a == b),
        (Value::Str(a), Value::Str(b)) => return Ok(a == b),
        (Value::Int64(a), Value::Int64(b)) => return Ok(a == b),
        _ => return Ok(a.is_nil() && b.is_nil() || number(a).is_some_and(|a| Some(a) == number(b))),
    };
    limits::descend(depth, || {
        for (a, b) in &pairs {
            let Some(b) = b else { return Ok(false) };
            if !equal(a, b, depth + 1)? {
                return Ok(false);
            }
        }
        Ok(true)
    })
}

/// Whether the value is a number, and `text` a string that spells it.
pub(crate) fn is_spelt_by(value: &Value, text: &Value) -> bool {
    match (number(value), text) {
        (Some(number), Value::Str(text)) => text.to_str().parse() == Ok(number),
        _ => false,
    }
}

/// The first item that equals an earlier one, after that one.
pub(crate) fn duplicates(list: &List, validator: SchemaValidator) -> Result<Option<(usize, usize)>, Exceeded> {
    let items = list.to_vec();
    // Version 6.0.2 compares the items of a short list in pairs, and hashes those of a longer one.
    let takes_digits = validator == SchemaValidator::V6_0_2 && items.len() <= 20;
    let mut earlier: FxHashMap<u64, Vec<usize>> = FxHashMap::default();
    for (index, item) in items.iter().enumerate() {
        let alike = earlier.entry(digest(item, 0)?).or_default();
        limits::charge(alike.len())?;
        for &other in alike.iter() {
            if equal(&items[other], item, 0)? {
                return Ok(Some((other, index)));
            }
        }
        alike.push(index);
        if takes_digits && let Some(other) = items[..index].iter().position(|other| is_spelt_by(item, other)) {
            return Ok(Some((other, index)));
        }
    }
    Ok(None)
}

/// The same for equal values.
fn digest(value: &Value, depth: usize) -> Result<u64, Exceeded> {
    fn sum<K: Hash>(members: impl IntoIterator<Item = (K, Value)>, depth: usize) -> Result<u64, Exceeded> {
        let add =
            |sum: u64, (key, value)| Ok(sum.wrapping_add(FxBuildHasher.hash_one((key, digest(&value, depth + 1)?))));
        limits::descend(depth, || members.into_iter().try_fold(0, add))
    }
    match value {
        Value::List(list) => sum(list.iter().enumerate(), depth),
        Value::Map(map) => sum(map.entries(), depth),
        Value::Str(text) => limits::charge(text.len() / 32).map(|()| FxBuildHasher.hash_one(text)),
        // Adding zero turns -0 into 0, which it equals.
        _ => Ok(FxBuildHasher.hash_one(number(value).map(|number| (number + 0.0).to_bits()))),
    }
}
