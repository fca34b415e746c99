//! The functions and filters that rewritten expressions call.

use minijinja::value::{Rest, ValueOrKwargs};
use minijinja::{Environment, State, Value};

use super::errors;
use crate::python::{self, Arguments, Dict, List, Result, operators};

/// Takes the items of a list literal.
pub(super) const LIST: &str = "__list";
/// Takes the keys and values of a dict literal, by turns.
pub(super) const DICT: &str = "__dict";
/// Takes a base, a key, and the expression as it was written.
pub(super) const ITEM: &str = "__item";
/// Takes the operands of a chain of `~`.
pub(super) const CONCAT: &str = "__concat";
/// A filter for what minijinja made: see [`python::adopt`].
pub(super) const ADOPT: &str = "__adopt";
/// A filter for an operand of a comparison: see [`python::weigh`].
pub(super) const COMPARED: &str = "__compared";
/// A filter for the right side of `in`.
pub(super) const SEARCHED: &str = "__searched";

pub(super) const ADD: &str = "__add";
pub(super) const SUBTRACT: &str = "__subtract";
pub(super) const MULTIPLY: &str = "__multiply";
pub(super) const REMAINDER: &str = "__remainder";

type Operator = fn(&Value, &Value) -> Result;

const STEPS_PER_NAMESPACE: usize = 200;

pub(super) fn add_to(environment: &mut Environment) {
    environment.add_function(LIST, |items: &Value| python::items(items).map(List::value));
    environment.add_function(DICT, dict_literal);
    environment.add_function(ITEM, item);
    environment.add_function(CONCAT, concatenate);
    environment.add_filter(ADOPT, python::adopt);
    environment.add_filter(COMPARED, compared);
    // A dict finds its key without comparing the others.
    environment.add_filter(SEARCHED, |value: Value| if python::is_dict(&value) { Ok(value) } else { compared(value) });
    let arithmetic: [(&str, Operator); 4] = [
        (ADD, operators::add),
        (SUBTRACT, operators::subtract),
        (MULTIPLY, operators::multiply),
        (REMAINDER, operators::remainder),
    ];
    for (name, operator) in arithmetic {
        environment.add_filter(name, move |state: &State, left: &Value, right: &Value| {
            refuse_undefined(state, left)?;
            refuse_undefined(state, right)?;
            operator(left, right)
        });
    }
    environment
        .add_function("dict", |rest: Rest<ValueOrKwargs>| python::pairs(&Arguments::from_rest(rest)?).map(Dict::value));
    environment.add_function("namespace", namespace);
    // Jinja has no such function, and it would print values that contain themselves.
    environment.remove_global("debug");
}

fn dict_literal(members: &Value) -> Result {
    let members = python::items(members)?;
    let (pairs, odd) = members.as_chunks();
    if !odd.is_empty() {
        return Err(python::failure("a key in a dict has no value"));
    }
    Dict::checked(pairs.iter().map(|[key, value]| (key.clone(), value.clone())).collect())
}

fn item(base: Value, key: Value, written: &str) -> Value {
    match base.get_item(&key) {
        Ok(found) if !found.is_undefined() => found,
        _ => errors::undefined_member(&base, written),
    }
}

/// Only minijinja knows what an undefined value was called, and whether it is the harmless one of `x if false`.
fn refuse_undefined(state: &State, value: &Value) -> Result<()> {
    if value.is_undefined() { minijinja::filters::string(state, value).map(drop) } else { Ok(()) }
}

fn concatenate(state: &State, operands: &Value) -> Result {
    let mut joined = String::new();
    for operand in operands.try_iter()? {
        refuse_undefined(state, &operand)?;
        if operand.is_undefined() {
            continue;
        }
        let text = python::text(&operand)?;
        python::string_fits(joined.len() + text.len())?;
        joined += &text;
    }
    Ok(joined.into())
}

fn compared(value: Value) -> Result {
    python::weigh(&value)?;
    Ok(value)
}

/// Only minijinja's own namespace can be assigned to. It would free a long chain of them by recursion, so none is ever
/// freed, and the budget bounds how many there are.
fn namespace(defaults: Option<ValueOrKwargs>) -> Result {
    python::charge(STEPS_PER_NAMESPACE)?;
    let namespace = minijinja::functions::namespace(defaults)?;
    python::charge(10 * namespace.len().unwrap_or(0))?;
    std::mem::forget(namespace.clone());
    Ok(namespace)
}
