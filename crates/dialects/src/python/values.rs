//! Looks into any of minijinja's values as Python would, and pays for it.

use indexmap::IndexMap;
use minijinja::value::{Tuple, ValueKind};
use minijinja::{ErrorKind, Value};

use super::budget::{Result, charge, descend, failure, list_fits};

/// An item of a list takes 24 bytes.
pub(super) const STEPS_PER_ITEM: usize = 3;
/// Comparing or hashing is quicker than allocating.
const BYTES_COMPARED_PER_STEP: usize = 64;

pub(crate) fn defined(value: &Value) -> Result<&Value> {
    if value.is_undefined() { Err(ErrorKind::UndefinedError.into()) } else { Ok(value) }
}

pub(crate) fn integer(number: i128) -> Value {
    i64::try_from(number).map_or_else(|_| number.into(), Value::from)
}

pub(crate) fn is_list(value: &Value) -> bool {
    matches!(value.kind(), ValueKind::Seq | ValueKind::Iterable)
}

pub(crate) fn is_dict(value: &Value) -> bool {
    value.kind() == ValueKind::Map
}

pub(crate) fn items(value: &Value) -> Result<Vec<Value>> {
    if defined(value)?.is_none() {
        return Err(failure("None is not iterable"));
    }
    list_fits(value.len().unwrap_or(0))?;
    let mut items = Vec::new();
    for item in value.try_iter()? {
        charge(STEPS_PER_ITEM)?;
        list_fits(items.len() + 1)?;
        items.push(item);
    }
    Ok(items)
}

pub(crate) fn entries(value: &Value) -> Result<IndexMap<Value, Value>> {
    if !is_dict(defined(value)?) {
        return Err(failure(format!("expected a dict, not {}", value.kind())));
    }
    let entry = |key: Value| {
        weigh(&key)?;
        let found = value.get_item(&key)?;
        Ok((key, found))
    };
    items(value)?.into_iter().map(entry).collect()
}

pub(crate) fn tuple(items: impl IntoIterator<Item = Value>) -> Result {
    let tuple = Value::from(Tuple::from(items.into_iter().collect::<Vec<_>>()));
    check_nesting(&tuple)?;
    Ok(tuple)
}

/// Refuses tuples that are nested too deep for minijinja to free, which it does by recursion.
pub(super) fn check_nesting(value: &Value) -> Result<()> {
    if !value.is_tuple() {
        return Ok(());
    }
    descend(|| items(value)?.iter().try_for_each(check_nesting))
}

/// As in Python, a list or dict is no key.
pub(crate) fn hashable(key: &Value) -> Result<&Value> {
    let is_scalar = |key: &Value| key.as_object().is_none();
    if !(is_scalar(key) || key.is_tuple() && items(key)?.iter().all(is_scalar)) {
        return Err(failure("a list or dict cannot be a key"));
    }
    weigh(key)?;
    defined(key)
}

/// Pays for comparing a value with another, and returns the price.
///
/// minijinja compares, sorts and hashes by plain recursion, and cannot be stopped halfway. That is safe only for a
/// value that this walk has got through: it is finite, not too deep, and holds nothing that has no order.
pub(crate) fn weigh(value: &Value) -> Result<usize> {
    let members = match value.kind() {
        ValueKind::Map if value.try_iter().is_err() => return Err(failure("this object cannot be compared")),
        ValueKind::Map => entries(value)?.into_values().collect(),
        ValueKind::Seq | ValueKind::Iterable => items(value)?,
        ValueKind::Invalid => return Err(failure(value)),
        _ => {
            let steps = 1 + value.as_str().map_or(0, str::len) / BYTES_COMPARED_PER_STEP;
            charge(steps)?;
            return Ok(steps);
        }
    };
    descend(|| members.iter().try_fold(1, |sum, member| Ok(sum + weigh(member)?)))
}
