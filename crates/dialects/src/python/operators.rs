//! Python's `+`, `-`, `*` and `%`, which ask the limits before they make anything.

use minijinja::value::ValueKind;
use minijinja::{Error, Value};
use rutter_value::limits::BYTES_PER_STEP;

use super::budget::{Result, charge, failure, list_fits, string_fits};
use super::containers::List;
use super::values::{STEPS_PER_ITEM, defined, integer, is_list, items, tuple};
use super::{datetime, format};

/// The operands, as the kind of number that their result has.
enum Numbers {
    Whole(i128, i128),
    Real(f64, f64),
}

impl Numbers {
    fn of(left: &Value, right: &Value) -> Option<Numbers> {
        let real =
            |value: &Value| whole(value).map(|number| number as f64).or_else(|| f64::try_from(value.clone()).ok());
        match (whole(left), whole(right)) {
            (Some(left), Some(right)) => Some(Numbers::Whole(left, right)),
            _ => Some(Numbers::Real(real(left)?, real(right)?)),
        }
    }
}

/// A boolean counts as a number.
fn whole(value: &Value) -> Option<i128> {
    let is_whole = value.is_integer() || value.kind() == ValueKind::Bool;
    if is_whole { i128::try_from(value.clone()).ok() } else { None }
}

fn exact(result: Option<i128>) -> Result {
    result.map(integer).ok_or_else(|| failure("the number needs more than 128 bits"))
}

fn unsupported(operator: char, left: &Value, right: &Value) -> Error {
    failure(format!("tried to use {operator} operator on unsupported types {} and {}", left.kind(), right.kind()))
}

pub(crate) fn add(left: &Value, right: &Value) -> Result {
    match Numbers::of(defined(left)?, defined(right)?) {
        Some(Numbers::Whole(left, right)) => return exact(left.checked_add(right)),
        Some(Numbers::Real(left, right)) => return Ok((left + right).into()),
        None => {}
    }
    if let (Some(left), Some(right)) = (left.as_str(), right.as_str()) {
        string_fits(left.len() + right.len())?;
        return Ok([left, right].concat().into());
    }
    if !is_list(left) || !is_list(right) || left.is_tuple() != right.is_tuple() {
        return datetime::add(left, right).unwrap_or_else(|| Err(unsupported('+', left, right)));
    }
    let more = items(right)?;
    if let Some(list) = left.downcast_object_ref::<List>() {
        return list.followed_by(more);
    }
    let mut all = items(left)?;
    list_fits(all.len() + more.len())?;
    all.extend(more);
    if left.is_tuple() { tuple(all) } else { Ok(List::value(all)) }
}

pub(crate) fn subtract(left: &Value, right: &Value) -> Result {
    match Numbers::of(defined(left)?, defined(right)?) {
        Some(Numbers::Whole(left, right)) => exact(left.checked_sub(right)),
        Some(Numbers::Real(left, right)) => Ok((left - right).into()),
        None => datetime::subtract(left, right).unwrap_or_else(|| Err(unsupported('-', left, right))),
    }
}

pub(crate) fn multiply(left: &Value, right: &Value) -> Result {
    match Numbers::of(defined(left)?, defined(right)?) {
        Some(Numbers::Whole(left, right)) => return exact(left.checked_mul(right)),
        Some(Numbers::Real(left, right)) => return Ok((left * right).into()),
        None => {}
    }
    let (repeated, times) = match (whole(left), whole(right)) {
        (_, Some(times)) => (left, times),
        (Some(times), None) => (right, times),
        (None, None) => return Err(unsupported('*', left, right)),
    };
    let times = usize::try_from(times.max(0)).unwrap_or(usize::MAX);
    if let Some(text) = repeated.as_str() {
        string_fits(text.len().saturating_mul(times))?;
        charge(text.len() * times / BYTES_PER_STEP)?;
        return Ok(text.repeat(times).into());
    }
    if !is_list(repeated) {
        return Err(unsupported('*', left, right));
    }
    let once = items(repeated)?;
    let len = once.len().saturating_mul(times);
    list_fits(len)?;
    charge(len * STEPS_PER_ITEM)?;
    let all = once.iter().cycle().take(len).cloned();
    if repeated.is_tuple() { tuple(all) } else { Ok(List::value(all)) }
}

/// Formats a string. Of numbers it is the remainder, which has the sign of the divisor.
pub(crate) fn remainder(left: &Value, right: &Value) -> Result {
    if let Some(pattern) = left.as_str() {
        let operands = if right.is_tuple() { items(right)? } else { vec![defined(right)?.clone()] };
        return format::percent(pattern, &operands);
    }
    match Numbers::of(defined(left)?, defined(right)?) {
        Some(Numbers::Whole(_, 0) | Numbers::Real(_, 0.0)) => Err(failure("modulo by zero")),
        Some(Numbers::Whole(left, right)) => {
            let rest = left.wrapping_rem(right);
            Ok(integer(if rest != 0 && (rest < 0) != (right < 0) { rest + right } else { rest }))
        }
        Some(Numbers::Real(left, right)) => {
            let rest = left % right;
            let floored = if rest != 0.0 && (rest < 0.0) != (right < 0.0) { rest + right } else { rest };
            Ok(floored.copysign(right).into())
        }
        None => Err(unsupported('%', left, right)),
    }
}
