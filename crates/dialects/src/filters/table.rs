//! Most filters and tests are rows of a table: a name, and a function of the input and the arguments.

use minijinja::value::{Rest, ValueOrKwargs};
use minijinja::{Environment, Value};

use crate::python::{self, Arguments, Result};

pub(super) type Filter = fn(&Value, &Arguments) -> Result;
pub(super) type Test = fn(&Value, &Arguments) -> Result<bool>;

const STEPS_PER_CALL: usize = 20;

/// Adds a filter that refuses an undefined input, and pays for a pass over the text that it gets.
pub(super) fn add_filter(
    environment: &mut Environment,
    name: String,
    filter: impl Fn(&Value, &Arguments) -> Result + Send + Sync + 'static,
) {
    environment.add_filter(name, move |input: &Value, rest: Rest<ValueOrKwargs>| {
        python::charge(STEPS_PER_CALL + input.as_str().map_or(0, str::len) / 4)?;
        filter(python::defined(input)?, &Arguments::from_rest(rest)?)
    });
}

pub(super) fn add_filters(environment: &mut Environment, filters: &[(&'static str, Filter)]) {
    for &(name, filter) in filters {
        add_filter(environment, name.into(), filter);
    }
}

pub(super) fn add_tests(environment: &mut Environment, tests: &[(&'static str, Test)]) {
    for &(name, test) in tests {
        environment
            .add_test(name, move |input: &Value, rest: Rest<ValueOrKwargs>| test(input, &Arguments::from_rest(rest)?));
    }
}
