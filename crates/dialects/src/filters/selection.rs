//! The filters that take an attribute's path, a filter or a test: `map`, `select` and their relatives, and `sum`.

use minijinja::value::{Kwargs, Rest, ValueOrKwargs};
use minijinja::{Environment, Error, ErrorKind, State, Value};

use crate::python::{self, Arguments, List, Result, operators};

const STEPS_PER_ITEM: usize = 10;

/// What a test is applied to.
#[derive(Clone, Copy, PartialEq)]
enum Subject {
    Item,
    /// The first argument names it.
    Attribute,
}

pub(super) fn add_to(environment: &mut Environment) {
    environment.add_filter("map", map);
    environment.add_filter("sum", |input: &Value, rest: Rest<ValueOrKwargs>| sum(input, &Arguments::from_rest(rest)?));
    for (name, subject, kept_verdict) in [
        ("select", Subject::Item, true),
        ("reject", Subject::Item, false),
        ("selectattr", Subject::Attribute, true),
        ("rejectattr", Subject::Attribute, false),
    ] {
        environment.add_filter(name, move |state: &mut State, input: &Value, rest: Rest<ValueOrKwargs>| {
            select(state, input, &rest.into_values(), subject, kept_verdict)
        });
    }
}

/// The value at a path such as `net.ports.0`. It is undefined if any part is missing.
pub(super) fn attribute(item: &Value, path: &Value) -> Result {
    let Some(path) = path.as_str() else { return Ok(item.get_item(path).unwrap_or_default()) };
    python::charge(path.len())?;
    let mut found = item.clone();
    for part in path.split('.') {
        let key = part.parse::<u64>().map_or_else(|_| Value::from(part), Value::from);
        found = found.get_item(&key).unwrap_or_default();
    }
    Ok(found)
}

/// As in Jinja, `None` has no items, and is no error.
fn items(input: &Value) -> Result<Vec<Value>> {
    let items = if input.is_none() { Vec::new() } else { python::items(input)? };
    python::charge(items.len() * STEPS_PER_ITEM)?;
    Ok(items)
}

/// A filter's or test's name, without the collection that all built-in ones are in.
fn short_name(name: &Value) -> Result<String> {
    Ok(python::text(name)?.trim_start_matches("ansible.builtin.").trim_start_matches("ansible.legacy.").to_owned())
}

/// minijinja's error for a name that it is given as a string leaves the name out.
fn naming(error: Error, name: &str) -> Error {
    match error.kind() {
        kind @ ErrorKind::UnknownTest if error.detail().is_none() => {
            Error::new(kind, format!("test {name} is unknown"))
        }
        kind @ ErrorKind::UnknownFilter if error.detail().is_none() => {
            Error::new(kind, format!("filter {name} is unknown"))
        }
        _ => error,
    }
}

fn with_input(input: Value, arguments: &[Value]) -> Vec<Value> {
    [input].into_iter().chain(arguments.iter().cloned()).collect()
}

fn map(state: &mut State, input: &Value, rest: Rest<ValueOrKwargs>) -> Result {
    let given = rest.into_values();
    let mut mapped = Vec::new();
    match &given[..] {
        [] => return Err(python::failure("map needs a filter or an attribute")),
        [named] if named.is_kwargs() => {
            let named = Kwargs::try_from(named.clone())?;
            let path: Value = named.get("attribute")?;
            let default: Option<Value> = named.get("default")?;
            named.assert_all_used()?;
            for item in items(input)? {
                let found = attribute(&item, &path)?;
                mapped.push(if found.is_undefined() { default.clone().unwrap_or(found) } else { found });
            }
        }
        [name, arguments @ ..] => {
            let name = short_name(name)?;
            for item in items(input)? {
                let result =
                    state.apply_filter(&name, &with_input(item, arguments)).map_err(|error| naming(error, &name))?;
                python::charge(result.as_str().map_or(0, str::len) / rutter_value::limits::BYTES_PER_STEP)?;
                mapped.push(python::adopt(result)?);
            }
        }
    }
    Ok(List::value(mapped))
}

fn select(state: &mut State, input: &Value, given: &[Value], subject: Subject, kept_verdict: bool) -> Result {
    let (path, test) = match (subject, given) {
        (Subject::Item, test) => (None, test),
        (Subject::Attribute, [path, test @ ..]) => (Some(path), test),
        (Subject::Attribute, []) => return Err(Error::new(ErrorKind::MissingArgument, "attribute")),
    };
    let mut kept = Vec::new();
    for item in items(input)? {
        let tested = match path {
            Some(path) => attribute(&item, path)?,
            None => item.clone(),
        };
        let verdict = match test {
            [] => tested.is_true(),
            [name, arguments @ ..] => {
                let name = short_name(name)?;
                state.perform_test(&name, &with_input(tested, arguments)).map_err(|error| naming(error, &name))?
            }
        };
        if verdict == kept_verdict {
            kept.push(item);
        }
    }
    Ok(List::value(kept))
}

fn sum(input: &Value, arguments: &Arguments) -> Result {
    let mut total = arguments.get(1, "start").cloned().unwrap_or(0.into());
    if total.as_str().is_some() {
        return Err(python::failure("sum cannot add strings; use join"));
    }
    for item in items(input)? {
        let term = match arguments.get(0, "attribute").filter(|path| !path.is_none()) {
            Some(path) => attribute(&item, path)?,
            None => item,
        };
        total = operators::add(&total, &term)?;
    }
    Ok(total)
}
