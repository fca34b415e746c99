//! Maps. `set` and `unset` change their argument, which every holder of the map sees.

use rutter_template::{Functions, Rest};
use rutter_value::{List, ListType, Map, MapType, Text, Value, limits};

use crate::convert::{string_list, to_text};
use crate::error::Result;

pub(crate) fn register(functions: &mut Functions) {
    functions
        .add("dict", dict)
        .add("dig", dig)
        .add("get", |map: Map, key: Text| map.get(key).unwrap_or(Value::Str(Text::EMPTY)))
        .add("hasKey", |map: Map, key: Text| map.contains(key))
        .add("keys", |maps: Rest<Map>| string_list(maps.iter().flat_map(Map::sorted).map(|(key, _)| key)))
        .add("omit", omit)
        .add("pick", |map: Map, keys: Rest<Text>| Map::from_iter(keys.into_iter().filter_map(|key| entry(&map, key))))
        .add("pluck", |key: Text, maps: Rest<Map>| List::from_iter(maps.iter().filter_map(|map| map.get(&key))))
        .add("set", set)
        .add("unset", unset)
        .add("values", values);
}

fn entry(map: &Map, key: Text) -> Option<(Text, Value)> {
    map.get(&key).map(|value| (key, value))
}

/// A key without a value gets an empty string.
fn dict(arguments: Rest<Value>) -> Result<Map> {
    let map = Map::with_capacity(arguments.len().div_ceil(2));
    let mut arguments = arguments.into_iter();
    while let Some(key) = arguments.next() {
        map.insert(to_text(key)?, arguments.next().unwrap_or(Value::Str(Text::EMPTY)));
    }
    Ok(map)
}

fn set(map: Map, key: Text, value: Value) -> Result<Map> {
    if map.is_nil() {
        return Err("assignment to entry in nil map".into());
    }
    limits::spend(key.len() / 64);
    map.insert(key, value);
    Ok(map)
}

fn unset(map: Map, key: Text) -> Map {
    map.remove(key);
    map
}

fn omit(map: Map, keys: Rest<Text>) -> Map {
    let copy = map.shallow_copy();
    keys.iter().for_each(|key| _ = copy.remove(key));
    copy
}

fn values(map: Map) -> List {
    List::typed(ListType::ANY, map.sorted().into_iter().map(|(_, value)| value).collect())
}

/// Sprig asserts each type, so a named map such as `.Values` is refused.
fn dig(arguments: Rest<Value>) -> Result<Value> {
    let [keys @ .., fallback, root] = &arguments[..] else { return Err(TOO_FEW_TO_DIG.into()) };
    if keys.is_empty() {
        return Err(TOO_FEW_TO_DIG.into());
    }
    assert_type(root, MapType::ANY.name)?;
    keys.iter().try_for_each(|key| assert_type(key, "string"))?;
    let mut found = root.clone();
    for key in keys.iter().filter_map(Value::as_text) {
        assert_type(&found, MapType::ANY.name)?;
        match found.as_map().and_then(|map| map.get(key)) {
            Some(inner) => found = inner,
            None => return Ok(fallback.clone()),
        }
    }
    Ok(found)
}

const TOO_FEW_TO_DIG: &str = "dig needs at least three arguments";

fn assert_type(value: &Value, wanted: &str) -> Result<()> {
    match if value.is_nil() { "nil" } else { value.type_name() } {
        actual if actual == wanted => Ok(()),
        actual => Err(format!("interface conversion: interface {{}} is {actual}, not {wanted}").into()),
    }
}
