use indexmap::IndexMap;
use minijinja::value::{Rest, ValueOrKwargs};
use minijinja::{Error, ErrorKind, Value};

use super::budget::{Result, failure};
use super::repr::text;
use super::values::{defined, entries};

/// The arguments of a call, each found by its position or its name.
pub(crate) struct Arguments {
    pub positional: Vec<Value>,
    pub named: IndexMap<Value, Value>,
}

impl Arguments {
    pub fn new(values: &[Value]) -> Result<Arguments> {
        Ok(match values {
            [positional @ .., named] if named.is_kwargs() => {
                Arguments { positional: positional.to_vec(), named: entries(named)? }
            }
            _ => Arguments { positional: values.to_vec(), named: IndexMap::new() },
        })
    }

    pub fn from_rest(rest: Rest<ValueOrKwargs>) -> Result<Arguments> {
        Arguments::new(&rest.into_values())
    }

    pub fn named(&self, name: &str) -> Option<&Value> {
        self.named.get(&Value::from(name))
    }

    pub fn get(&self, position: usize, name: &str) -> Option<&Value> {
        self.positional.get(position).or_else(|| self.named(name))
    }

    pub fn required(&self, position: usize, name: &str) -> Result<&Value> {
        defined(self.get(position, name).ok_or_else(|| Error::new(ErrorKind::MissingArgument, name.to_owned()))?)
    }

    pub fn flag(&self, position: usize, name: &str, default: bool) -> bool {
        self.get(position, name).map_or(default, Value::is_true)
    }

    pub fn text(&self, position: usize, name: &str, default: &str) -> Result<String> {
        self.get(position, name).map_or_else(|| Ok(default.to_owned()), text)
    }

    /// `None` where it is not given, or is None.
    pub fn number(&self, position: usize, name: &str) -> Result<Option<i64>> {
        let given = self.get(position, name).filter(|value| !value.is_none());
        given
            .map(|value| defined(value)?.as_i64().ok_or_else(|| failure(format!("`{name}` must be an integer"))))
            .transpose()
    }
}

/// The position of an argument that can only be named.
pub(crate) const NAMED: usize = usize::MAX;
