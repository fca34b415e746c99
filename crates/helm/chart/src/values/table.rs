//! Dotted paths into values, as Helm's `Values` type follows them. Errors are in its words.

use rutter_value::strconv::quote;
use rutter_value::{Element, Map, MapType, Value};

/// The map at a path.
pub fn table(values: &Map, path: &[u8]) -> Result<Map, String> {
    path.split(|&byte| byte == b'.').try_fold(values.clone(), |table, key| match table.get(key) {
        Some(Value::Map(inner)) if inner.ty().element == Element::Any => Ok(inner),
        _ => Err(format!("{} is not a table", quote(key))),
    })
}

/// The value at a path, which must not be a map.
pub fn path_value(values: &Map, path: &[u8]) -> Result<Value, String> {
    if path.is_empty() {
        return Err("YAML path cannot be empty".into());
    }
    let (parent, key) = match path.iter().rposition(|&byte| byte == b'.') {
        Some(dot) => (table(values, &path[..dot]).ok(), &path[dot + 1..]),
        None => (Some(values.clone()), path),
    };
    let value = parent.and_then(|parent| parent.get(key));
    value
        .filter(|value| value.as_map().is_none_or(|map| map.ty() != MapType::ANY))
        .ok_or_else(|| format!("{} is not a value", quote(key)))
}
