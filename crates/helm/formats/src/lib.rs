//! Helm's template functions for YAML, JSON and TOML.
//!
//! Few of them can fail. The readers give Go's error text as data, under the key `Error` or as a list's only item;
//! `toYaml` and `toJson` give an empty string, and `toToml` the error's text. Only the `must` forms stop a render,
//! and a limit that was met.

mod toml;
mod yaml_cache;

use rutter_template::{Error, Functions, Runtime};
use rutter_value::json::{self, EncodeError};
use rutter_value::limits::{self, Exceeded};
use rutter_value::{Data, List, ListType, Map, MapType, Text, Value};
use rutter_yaml::WriteError;

pub use toml::TomlEdition;
pub use yaml_cache::YamlCache;

/// Adds the functions of Helm 4.2, in place of Sprig's of the same name.
pub fn register(functions: &mut Functions, edition: TomlEdition) {
    functions
        .add("toYaml", |value: Value| or_empty(yaml_text(rutter_yaml::write(&value))))
        .add("mustToYaml", |value: Value| or_fail(yaml_text(rutter_yaml::write(&value))))
        .add("toYamlPretty", |value: Value| or_fail(yaml_text(rutter_yaml::write_pretty(&value))))
        .add_parser("fromYaml", |runtime: &mut Runtime, text: Text| from_yaml(runtime, &text, Target::Map))
        .add("fromYamlArray", |runtime: &mut Runtime, text: Text| from_yaml(runtime, &text, Target::List))
        .add("toJson", |value: Value| or_empty(json_text(&value)))
        .add("mustToJson", |value: Value| or_fail(json_text(&value)))
        .add("fromJson", |text: Text| from_json(&text, Target::Map))
        .add("fromJsonArray", |text: Text| from_json(&text, Target::List))
        .add("toToml", move |value: Value| to_toml(&value, edition))
        .add("mustToToml", move |value: Value| or_fail(toml::write(&value, edition)))
        .add("fromToml", move |text: Text| from_toml(&text, edition));
}

enum Failure {
    /// An error that Go returns, which some functions swallow.
    Returned(String),
    /// A panic in Go, or a limit.
    Fatal(Error),
}

impl From<Exceeded> for Failure {
    fn from(limit: Exceeded) -> Failure {
        Failure::Fatal(limit.into())
    }
}

fn or_else<T>(result: Result<T, Failure>, recover: impl FnOnce(String) -> Result<T, Error>) -> Result<T, Error> {
    result.or_else(|failure| match failure {
        Failure::Returned(message) => recover(message),
        Failure::Fatal(error) => Err(error),
    })
}

fn or_empty(result: Result<Text, Failure>) -> Result<Text, Error> {
    or_else(result, |_| Ok(Text::EMPTY))
}

fn or_fail(result: Result<Text, Failure>) -> Result<Text, Error> {
    or_else(result, |message| Err(message.into()))
}

fn yaml_text(written: Result<Vec<u8>, WriteError>) -> Result<Text, Failure> {
    let mut text = written.map_err(|error| match error {
        WriteError::Unsupported(message) => Failure::Returned(message),
        WriteError::Limit(limit) => limit.into(),
    })?;
    text.pop_if(|last| *last == b'\n');
    Ok(text.into())
}

fn json_text(value: &Value) -> Result<Text, Failure> {
    json::encode(value, json::Style::Compact).map(Text::from).map_err(|error| match error {
        EncodeError::Unsupported(message) => Failure::Returned(message),
        EncodeError::Limit(limit) => limit.into(),
    })
}

fn to_toml(value: &Value, edition: TomlEdition) -> Result<Text, Error> {
    or_else(toml::write(value, edition), |message| Ok(message.into()))
}

fn from_toml(text: &Text, edition: TomlEdition) -> Result<Value, Error> {
    or_else(toml::read(text, edition), |message| Ok(Target::Map.error(message)))
}

/// The Go variable that a document is decoded into.
#[derive(Clone, Copy)]
enum Target {
    Map,
    List,
}

impl Target {
    fn error(self, message: String) -> Value {
        match self {
            Target::Map => Map::from_iter([("Error", message)]).into(),
            Target::List => List::new(vec![message.into()]).into(),
        }
    }

    /// The document's value, or Go's complaint about its type.
    fn accept(self, data: &Data) -> Result<Value, String> {
        let found = match (self, data) {
            (Target::Map, Data::Map(_)) | (Target::List, Data::List(_)) => return Ok(data.to_value()),
            (Target::Map, Data::Null) => return Ok(Map::nil(MapType::ANY).into()),
            (Target::List, Data::Null) => return Ok(List::nil(ListType::ANY).into()),
            (_, Data::Bool(_)) => "bool",
            (_, Data::Int(_) | Data::Float(_)) => "number",
            (_, Data::Str(_)) => "string",
            (_, Data::List(_)) => "array",
            (_, Data::Map(_)) => "object",
        };
        let wanted = if matches!(self, Target::Map) { MapType::ANY.name } else { ListType::ANY.name };
        Err(format!("json: cannot unmarshal {found} into Go value of type {wanted}"))
    }
}

fn from_yaml(runtime: &mut Runtime, text: &Text, target: Target) -> Result<Value, Exceeded> {
    let sole_field = runtime.sole_field();
    limits::charge(text.len() / 2)?;
    let accept = |data: &Data| match (data, target) {
        // sigs.k8s.io/yaml decodes through a second pointer, so null leaves the empty value in place.
        (Data::Null, Target::Map) => Ok(Map::new().into()),
        (Data::Null, Target::List) => Ok(List::new(Vec::new()).into()),
        (Data::Map(entries), Target::Map) if let Some(key) = &sole_field => {
            Ok(Map::from_iter(entries.get(key).map(|inner| (key.clone(), inner.to_value()))).into())
        }
        _ => target.accept(data).map_err(|message| format!("error unmarshaling JSON: while decoding JSON: {message}")),
    };
    let value = runtime
        .state::<YamlCache>()
        .read(text, accept)
        .unwrap_or_else(|error| Err(format!("{}: {error}", error.stage())));
    Ok(value.unwrap_or_else(|message| target.error(message)))
}

fn from_json(text: &Text, target: Target) -> Result<Value, Exceeded> {
    limits::charge(text.len() / 2)?;
    let value = json::decode_leniently(text).map_err(|error| error.to_string()).and_then(|(data, overflow)| {
        match (target.accept(&data)?, overflow) {
            (Value::Map(map), Some(error)) if !map.is_nil() => {
                map.insert("Error", error.to_string());
                Ok(map.into())
            }
            // The whole document is the number.
            (_, Some(_)) if data == Data::Null => target.accept(&Data::Int(0)),
            (_, Some(error)) => Err(error.to_string()),
            (value, None) => Ok(value),
        }
    });
    Ok(value.unwrap_or_else(|message| target.error(message)))
}
