//! Lays values out as block YAML. `scalar` writes strings, `order` sorts keys, and `via_json` holds what Helm's trip
//! through JSON does to a value on its way to go-yaml v2.

mod order;
mod resource;
mod scalar;
pub(crate) mod v3;
mod via_json;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rustc_hash::FxHashSet;
use rutter_value::json::EncodeError;
use rutter_value::limits::{self, Exceeded};
use rutter_value::strconv::format_float;
use rutter_value::{Map, MapType, Object, Text, Value, fmt};

pub use resource::Resource;
use scalar::Page;

/// Shallower maps are not watched for cycles, which saves a set for nearly every value.
const CYCLE_DEPTH: usize = 32;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum WriteError {
    /// Go's own error, in its words.
    Unsupported(String),
    Limit(Exceeded),
}

impl From<Exceeded> for WriteError {
    fn from(limit: Exceeded) -> WriteError {
        WriteError::Limit(limit)
    }
}

impl From<EncodeError> for WriteError {
    fn from(error: EncodeError) -> WriteError {
        match error {
            EncodeError::Unsupported(message) => not_json(&message),
            EncodeError::Limit(limit) => WriteError::Limit(limit),
        }
    }
}

impl std::fmt::Display for WriteError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            WriteError::Unsupported(message) => f.write_str(message),
            WriteError::Limit(limit) => limit.fmt(f),
        }
    }
}

impl std::error::Error for WriteError {}

fn not_json(message: &str) -> WriteError {
    WriteError::Unsupported(format!("error marshaling into JSON: {message}"))
}

/// What `sigs.k8s.io/yaml` marshals, as in `toYaml`, with the final line break.
pub fn write(value: &Value) -> Result<Vec<u8>, WriteError> {
    Writer::run(value, Library::V2)
}

/// What go-yaml v3 encodes with an indentation of two, as in `toYamlPretty`, with the final line break.
pub fn write_pretty(value: &Value) -> Result<Vec<u8>, WriteError> {
    Writer::run(value, Library::V3)
}

pub(crate) fn float(value: f64) -> String {
    match value {
        f64::INFINITY => ".inf".into(),
        f64::NEG_INFINITY => "-.inf".into(),
        _ if value.is_nan() => ".nan".into(),
        _ => format_float(value, b'g', None),
    }
}

/// Which go-yaml writes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Library {
    V2,
    V3,
}

/// What stands before a node on its line.
#[derive(Clone, Copy, PartialEq, Eq)]
enum After {
    Nothing,
    /// A dash, or the lone colon of a long key: a collection starts on the same line.
    Indicator,
    Key,
}

#[derive(Clone, Copy)]
struct Place {
    after: After,
    /// The column of a collection that stands here.
    indent: usize,
    depth: usize,
}

impl Place {
    const ROOT: Place = Place { after: After::Nothing, indent: 0, depth: 0 };

    fn inside(self, after: After) -> Place {
        Place { after, indent: self.indent + 2, depth: self.depth + 1 }
    }
}

struct Writer {
    page: Page,
    library: Library,
    open_maps: FxHashSet<usize>,
}

impl Writer {
    fn new(library: Library) -> Writer {
        Writer { page: Page::new(library), library, open_maps: FxHashSet::default() }
    }

    fn run(value: &Value, library: Library) -> Result<Vec<u8>, WriteError> {
        let mut writer = Writer::new(library);
        writer.node(value, Place::ROOT)?;
        Ok(writer.page.finish())
    }

    fn node(&mut self, value: &Value, place: Place) -> Result<(), WriteError> {
        let is_v2 = self.library == Library::V2;
        let before = self.page.len();
        match value {
            Value::Missing | Value::Nil => self.word(b"null"),
            Value::List(list) if is_v2 && list.is_nil() => self.word(b"null"),
            Value::Map(map) if is_v2 && map.is_nil() => self.word(b"null"),
            Value::Bytes(blob) if is_v2 && blob.is_nil() => self.word(b"null"),
            Value::Bool(_) | Value::Int(_) | Value::Int64(_) | Value::Uint8(_) | Value::Uint64(_) => {
                fmt::push(self.page.word(), value)?;
            }
            Value::Float(number) if is_v2 => via_json::push_number(self.page.word(), *number)?,
            Value::Float(number) => self.word(float(*number).as_bytes()),
            Value::Complex(..) if is_v2 => return Err(not_json("json: unsupported type: complex128")),
            Value::Complex(..) => return Err(WriteError::Unsupported("cannot marshal type: complex128".into())),
            Value::Str(text) if is_v2 => self.page.string(&via_json::string(text)?, place.indent.max(2))?,
            Value::Str(text) => self.page.string(text, place.indent.max(2))?,
            Value::Bytes(blob) if is_v2 => return self.node(&STANDARD.encode(blob.bytes()).into(), place),
            Value::Bytes(blob) => return self.list(blob.bytes().iter().map(|&byte| Value::Uint8(byte)), place),
            Value::List(list) => return self.list(list.iter(), place),
            Value::Map(map) => return self.map(map, place),
            Value::Object(object) if is_v2 => {
                return self.node(&object.json().map_err(|error| not_json(&error))?, place);
            }
            Value::Object(object) => return self.reflected(object.as_ref(), place),
        }
        limits::spend(6 + (self.page.len() - before + place.indent) / 8);
        Ok(limits::string_fits(self.page.len())?)
    }

    fn word(&mut self, word: &[u8]) {
        self.page.word().extend_from_slice(word);
    }

    /// go-yaml v3 ignores JSON's names: it writes a struct's fields in lower case, unless the struct has a text form.
    fn reflected(&mut self, object: &dyn Object, place: Place) -> Result<(), WriteError> {
        let value = match (object.type_name(), object.json()) {
            ("time.Time", Ok(Value::Str(time))) => {
                self.word(&time);
                return Ok(());
            }
            ("time.Duration", _) => object.string().unwrap_or_default().into(),
            (_, Ok(Value::Map(_)) | Err(_)) => {
                let exported = object.field_names().iter().filter(|name| name.starts_with(char::is_uppercase));
                let fields: Map =
                    exported.filter_map(|name| Some((name.to_lowercase(), object.field(name)?))).collect();
                fields.with_type(MapType::RECORD).into()
            }
            (_, Ok(other)) => other,
        };
        self.node(&value, place)
    }

    /// Goes to where a collection's next entry starts.
    fn entry(&mut self, position: usize, place: Place) -> Result<(), WriteError> {
        if position == 0 && place.after == After::Indicator {
            self.page.word();
        } else {
            self.page.new_line(place.indent);
        }
        Ok(limits::string_fits(self.page.len())?)
    }

    fn list(&mut self, items: impl ExactSizeIterator<Item = Value>, mut place: Place) -> Result<(), WriteError> {
        if items.len() == 0 {
            self.word(b"[]");
        }
        if place.after == After::Key && self.library == Library::V2 {
            place.indent -= 2;
        }
        limits::descend(place.depth, || {
            items.enumerate().try_for_each(|(position, item)| {
                self.entry(position, place)?;
                self.page.indicator(b'-');
                self.node(&item, place.inside(After::Indicator))
            })
        })
    }

    fn map(&mut self, map: &Map, place: Place) -> Result<(), WriteError> {
        if map.is_empty() {
            self.word(b"{}");
        }
        let is_watched = place.depth >= CYCLE_DEPTH;
        if is_watched && !self.open_maps.insert(map.address()) {
            return Err(self.cycle(map));
        }
        let entries = self.sorted(map)?;
        limits::descend(place.depth, || {
            entries.iter().enumerate().try_for_each(|(position, (key, value))| {
                self.entry(position, place)?;
                let after = self.page.key(key, place.indent)?;
                self.node(value, place.inside(after))
            })
        })?;
        if is_watched {
            self.open_maps.remove(&map.address());
        }
        Ok(())
    }

    fn sorted(&self, map: &Map) -> Result<Vec<(Text, Value)>, WriteError> {
        let mut entries = map.sorted();
        if self.library == Library::V2 {
            via_json::keys(&mut entries)?;
        }
        if self.library == Library::V2 || map.ty() != MapType::RECORD {
            order::sort(&mut entries, self.library);
        }
        Ok(entries)
    }

    /// JSON notices a cycle. go-yaml v3 would descend for ever, which is the depth limit met.
    #[cold]
    fn cycle(&self, map: &Map) -> WriteError {
        if self.library == Library::V3
            && let Err(limit) = limits::descend(usize::MAX, || Ok(()))
        {
            return limit;
        }
        not_json(&format!("json: unsupported value: encountered a cycle via {}", map.ty().name))
    }
}
