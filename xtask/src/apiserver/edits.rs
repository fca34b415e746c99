//! Makes the edits that a pull request might make to an object, at random and with no knowledge of `diff`'s rules.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use serde_json::{Value, json};

/// Fields that name the object, or that only the server writes.
const UNTOUCHED: [&str; 10] = [
    "/apiVersion",
    "/kind",
    "/status",
    "/metadata/name",
    "/metadata/namespace",
    "/metadata/uid",
    "/metadata/generation",
    "/metadata/resourceVersion",
    "/metadata/managedFields",
    "/metadata/creationTimestamp",
];
pub const KINDS_OF_EDIT: [&str; 8] = [
    "set",
    "add",
    "remove",
    "reorder",
    "spell out a default",
    "empty a string",
    "add an empty field",
    "respell a quantity",
];

/// The values that the corpus has in each field, by the kind and the field's path without indexes.
#[derive(Default)]
pub struct SeenValues(BTreeMap<String, BTreeMap<String, BTreeSet<String>>>);

/// Each value in an object, with its JSON pointer.
fn places(object: &Value) -> Vec<(String, &Value)> {
    let mut places = vec![(String::new(), object)];
    let mut next = 0;
    while let Some((pointer, value)) = places.get(next).cloned() {
        next += 1;
        let keys = value
            .as_object()
            .into_iter()
            .flatten()
            .map(|(key, inner)| (key.replace('~', "~0").replace('/', "~1"), inner));
        let items = value.as_array().into_iter().flatten().enumerate().map(|(index, inner)| (index.to_string(), inner));
        let inner = keys.chain(items).map(|(step, inner)| (format!("{pointer}/{step}"), inner));
        places.extend(inner.filter(|(pointer, _)| !UNTOUCHED.contains(&pointer.as_str())));
    }
    places
}

fn field_path(object: &Value, pointer: &str) -> String {
    let steps = pointer.split('/').filter(|step| step.parse::<usize>().is_err());
    format!("{}{}", object["kind"], Vec::from_iter(steps).join("/"))
}

impl SeenValues {
    pub fn add(&mut self, object: &Value) {
        for (pointer, value) in places(object) {
            let Some(fields) = value.as_object() else { continue };
            let known = self.0.entry(field_path(object, &pointer)).or_default();
            for (name, value) in fields.iter().filter(|(name, _)| !UNTOUCHED.contains(&&*format!("{pointer}/{name}"))) {
                known.entry(name.clone()).or_default().insert(value.to_string());
            }
        }
    }

    /// A field that other objects have in the map at this pointer, with one of its values.
    fn draw(&self, object: &Value, pointer: &str, random: &mut Rng) -> Option<(String, Value)> {
        let (name, values) = random.choice(self.0.get(&field_path(object, pointer))?)?;
        Some((name.clone(), serde_json::from_str(random.choice(values)?).ok()?))
    }
}

/// The edited object, and where it was edited. `stored` is the object as the server has it. `None` if the edit does not
/// apply to the place that was drawn.
pub fn edit(
    kind: &str,
    object: &Value,
    stored: &Value,
    seen: &SeenValues,
    random: &mut Rng,
) -> Option<(Value, String)> {
    let fits = |(pointer, value): &(String, &Value)| match kind {
        "reorder" => value.as_array().is_some_and(|items| items.len() > 1),
        "empty a string" => value.is_string(),
        "respell a quantity" => ["/cpu", "/memory", "/storage"].iter().any(|end| pointer.ends_with(end)),
        "spell out a default" => object.pointer(pointer).is_none(),
        "remove" => !matches!(pointer.as_str(), "" | "/metadata"),
        "set" => !value.is_array(),
        _ => value.is_object(),
    };
    let source = if kind == "spell out a default" { stored } else { object };
    let (pointer, value) = random.choice(Vec::from_iter(places(source).into_iter().filter(fits)))?;
    let (parent, step) = pointer.rsplit_once('/').unwrap_or_default();
    let key = step.replace("~1", "/").replace("~0", "~");
    let mut edited = object.clone();
    let mut place = pointer.clone();
    match (kind, value) {
        ("remove", _) => match edited.pointer_mut(parent)? {
            Value::Array(items) => _ = items.remove(step.parse().ok()?),
            map => _ = map.as_object_mut()?.remove(&key),
        },
        ("spell out a default", _) => _ = edited.pointer_mut(parent)?.as_object_mut()?.insert(key, value.clone()),
        ("reorder", _) => random.shuffle(edited.pointer_mut(&pointer)?.as_array_mut()?),
        (_, Value::Object(fields)) => {
            let (name, drawn) = seen.draw(object, &pointer, random)?;
            let drawn = if kind == "add an empty field" { emptied(&drawn, random) } else { drawn };
            place = format!("{pointer}/{name}");
            (fields.contains_key(&name) == (kind == "set") && place != "/metadata").then_some(())?;
            edited.pointer_mut(&pointer)?[name] = drawn;
        }
        ("empty a string", _) => *edited.pointer_mut(&pointer)? = json!(""),
        ("respell a quantity", _) => *edited.pointer_mut(&pointer)? = respelt(value)?,
        (_, Value::Bool(flag)) => *edited.pointer_mut(&pointer)? = json!(!flag),
        (_, Value::Number(number)) => *edited.pointer_mut(&pointer)? = json!(number.as_i64()? + 1),
        _ => *edited.pointer_mut(&pointer)? = json!(format!("{}{}", value.as_str()?, random.choice(["x", "\n"])?)),
    }
    (edited != *object).then_some((edited, place))
}

fn emptied(value: &Value, random: &mut Rng) -> Value {
    match value {
        _ if random.u8(..5) == 0 => Value::Null,
        Value::Bool(_) => json!(false),
        Value::Number(_) => json!(0),
        Value::Array(_) => json!([]),
        Value::Object(_) => json!({}),
        _ => json!(""),
    }
}

/// The same amount in the next smaller unit, or as a fraction.
fn respelt(quantity: &Value) -> Option<Value> {
    let written = quantity.as_str().map_or_else(|| quantity.to_string(), str::to_owned);
    let (number, unit) = written.split_at(written.find(char::is_alphabetic).unwrap_or(written.len()));
    let number: u64 = number.parse().ok()?;
    Some(match unit {
        "" => json!(format!("{}m", number * 1000)),
        "m" => json!(number as f64 / 1000.0),
        "Mi" => json!(format!("{}Ki", number * 1024)),
        "Gi" => json!(format!("{}Mi", number * 1024)),
        _ => return None,
    })
}
