//! minijinja's own filters and tests, where they could compare or make more than the limits allow.

use minijinja::formatting::FormatStyle;
use minijinja::value::{Rest, ValueOrKwargs};
use minijinja::{Environment, State, Value, filters, tests};

use crate::python::{self, Arguments, Result, failure};

/// Pays for a call, whose first argument is the input, or refuses it.
type Guard = fn(&[Value]) -> Result<()>;

pub(super) fn add_to(environment: &mut Environment) {
    let builtin_filters: [(&str, Value, Guard); 15] = [
        ("sort", Value::from_function(filters::sort), sorting),
        ("dictsort", Value::from_function(filters::dictsort), sorting),
        ("groupby", Value::from_function(filters::groupby), sorting),
        ("unique", Value::from_function(filters::unique), sorting),
        ("min", Value::from_function(filters::min), walking),
        ("max", Value::from_function(filters::max), walking),
        ("pprint", Value::from_function(filters::pprint), printing),
        ("urlencode", Value::from_function(filters::urlencode), printing),
        ("escape", Value::from_function(filters::escape), printing),
        ("e", Value::from_function(filters::escape), printing),
        ("batch", Value::from_function(filters::batch), grouping),
        ("slice", Value::from_function(filters::slice), grouping),
        ("split", Value::from_function(filters::split), splitting),
        ("lines", Value::from_function(filters::lines), splitting),
        ("format", Value::from_function(filters::format), formatting),
    ];
    for (name, filter, guard) in builtin_filters {
        environment.add_filter(name, move |state: &mut State, given: Rest<ValueOrKwargs>| {
            let given = given.into_values();
            guard(&given)?;
            filter.call(state, &given)
        });
    }
    // minijinja would print a list or dict for these by itself, however large it is.
    for (name, filter) in [
        ("title", Value::from_function(filters::title)),
        ("capitalize", Value::from_function(filters::capitalize)),
        ("trim", Value::from_function(filters::trim)),
        ("safe", Value::from_function(filters::safe)),
        ("striptags", Value::from_function(minijinja_contrib::filters::striptags)),
    ] {
        environment.add_filter(name, move |state: &mut State, given: Rest<Value>| {
            let as_text = |value: &Value| {
                if value.as_object().is_some() { python::text(value).map(Value::from) } else { Ok(value.clone()) }
            };
            filter.call(state, &given.iter().map(as_text).collect::<Result<Vec<_>>>()?)
        });
    }
    let comparisons: [(&[&str], Value); 7] = [
        (&["eq", "equalto", "=="], Value::from_function(tests::is_eq)),
        (&["ne", "!="], Value::from_function(tests::is_ne)),
        (&["lt", "lessthan", "<"], Value::from_function(tests::is_lt)),
        (&["le", "<="], Value::from_function(tests::is_le)),
        (&["gt", "greaterthan", ">"], Value::from_function(tests::is_gt)),
        (&["ge", ">="], Value::from_function(tests::is_ge)),
        (&["in"], Value::from_function(tests::is_in)),
    ];
    for (names, test) in comparisons {
        for &name in names {
            let test = test.clone();
            environment.add_test(name, move |state: &mut State, left: Value, right: Value| {
                python::weigh(&left)?;
                // A dict finds its key without comparing the others.
                if name != "in" || !python::is_dict(&right) {
                    python::weigh(&right)?;
                }
                Ok(test.call(state, &[left, right])?.is_true())
            });
        }
    }
}

fn walking(given: &[Value]) -> Result<()> {
    given.iter().try_for_each(|value| python::weigh(value).map(drop))
}

fn sorting(given: &[Value]) -> Result<()> {
    let Some((input, options)) = given.split_first() else { return Ok(()) };
    walking(options)?;
    let comparisons_per_item = input.len().unwrap_or(0).max(2).ilog2() as usize;
    python::charge(python::weigh(input)? * comparisons_per_item)
}

/// An escape takes up to six bytes.
fn printing(given: &[Value]) -> Result<()> {
    walking(given)?;
    given.iter().filter(|value| !value.is_undefined()).try_for_each(|value| python::charge(python::text(value)?.len()))
}

/// The second argument is a number of lists to make, or of items to fill one with.
fn grouping(given: &[Value]) -> Result<()> {
    let count = given.get(1).and_then(Value::as_usize).unwrap_or(0);
    rutter_value::limits::list_fits(count).map_err(failure)?;
    python::charge(20 * (count + given.first().and_then(Value::len).unwrap_or(0)))
}

fn splitting(given: &[Value]) -> Result<()> {
    python::check_split(given.first().and_then(Value::as_str).unwrap_or_default(), given.get(1))
}

fn formatting(given: &[Value]) -> Result<()> {
    let arguments = Arguments::new(given)?;
    let pattern = arguments.required(0, "value")?.as_str().unwrap_or_default();
    python::check_format(FormatStyle::Printf, pattern, &given[1..])
}
