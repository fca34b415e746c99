//! Salt's paths into data.

use minijinja::Value;

use super::table::Filter;
use crate::python::{self, Result, is_dict, is_list};

pub(super) const SALT: &[(&str, Filter)] = &[("traverse", |input, arguments| {
    let found = traverse(input, &python::text(arguments.required(0, "key")?)?, &arguments.text(2, "delimiter", ":")?)?;
    Ok(found.or_else(|| arguments.get(1, "default").cloned()).unwrap_or(().into()))
})];

/// The value at a path such as `a:b:0`. A name in a list finds the first dict that has it.
pub(crate) fn traverse(data: &Value, path: &str, delimiter: &str) -> Result<Option<Value>> {
    let member = |data: &Value, key: &Value| data.get_item(key).ok().filter(|found| !found.is_undefined());
    let mut current = data.clone();
    for key in path.split(delimiter) {
        python::charge(10)?;
        let by_name = if is_list(&current) {
            python::items(&current)?.iter().filter(|item| is_dict(item)).find_map(|item| member(item, &key.into()))
        } else if is_dict(&current) {
            member(&current, &key.into())
        } else {
            return Ok(None);
        };
        // A key such as `0` or `true` may stand for a number or a boolean.
        let Some(found) = by_name.or_else(|| member(&current, &python::resolve(key)?)) else { return Ok(None) };
        current = found;
    }
    Ok(Some(current))
}
