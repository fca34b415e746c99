//! Fits a YAML document to a Go type, as Helm does by way of JSON: field names match in any case, scalars become
//! strings where a string is wanted, unknown fields are dropped, and the first misfit is the error.

use rutter_value::strconv::{format_float, quote};
use rutter_value::{Data, DataMap, Text};

use crate::{Error, ErrorKind};

/// A Go type. Each `&str` is the type's name as errors show it.
#[derive(Clone, Copy)]
pub enum Shape<'a> {
    Any,
    String,
    Bool,
    /// A `time.Time`, which stays a string.
    Time,
    List(&'a str, &'a Shape<'a>),
    Map(&'a str, &'a Shape<'a>),
    /// With the JSON name and the type of each field.
    Struct(&'a str, &'a [(&'static str, Shape<'a>)]),
}

/// The struct and the fields that lead to a value.
#[derive(Clone, Copy)]
struct FieldPath<'a> {
    owner: &'a str,
    field: &'a str,
    outer: Option<&'a FieldPath<'a>>,
}

impl Shape<'_> {
    pub const STRINGS: Shape<'static> = Shape::List("[]string", &Shape::String);
    pub const STRING_MAP: Shape<'static> = Shape::Map("map[string]string", &Shape::String);

    /// Reads the first document of a file and fits it.
    pub fn read(&self, source: &Text) -> Result<Data, Error> {
        let options = rutter_yaml::Options { keep_integers: true, ..Default::default() };
        self.fit(&rutter_yaml::read_with(source, options).map_err(|error| Error::yaml(source, &error))?)
    }

    /// The document with fields under their own names. `data` must have been read with its integers kept.
    pub fn fit(&self, data: &Data) -> Result<Data, Error> {
        self.fit_at(data, None)
    }

    fn fit_at(&self, data: &Data, at: Option<&FieldPath>) -> Result<Data, Error> {
        Ok(match (self, data) {
            (Shape::Any, _) | (_, Data::Null) | (Shape::String, Data::Str(_)) | (Shape::Bool, Data::Bool(_)) => {
                data.clone()
            }
            (Shape::Time, _) => match time_problem(data) {
                Some(problem) => return Err(undecodable(&problem)),
                None => data.clone(),
            },
            (Shape::String, Data::Bool(value)) => Data::Str(value.to_string().into()),
            (Shape::String, Data::Int(value)) => Data::Str(value.to_string().into()),
            (Shape::String, Data::Float(value)) => Data::Str(as_32_bits(*value).into()),
            (Shape::List(_, item), Data::List(items)) => {
                Data::List(items.iter().map(|each| item.fit_at(each, at)).collect::<Result<_, _>>()?)
            }
            (Shape::Map(_, item), Data::Map(entries)) => {
                let fitted = in_json_order(entries).map(|(key, value)| Ok((key.clone(), item.fit_at(value, at)?)));
                Data::Map(fitted.collect::<Result<_, Error>>()?)
            }
            (Shape::Struct(owner, fields), Data::Map(entries)) => {
                let mut fitted = DataMap::default();
                for (key, value) in in_json_order(entries) {
                    let Some((field, shape)) =
                        fields.iter().find(|(name, _)| key.eq_ignore_ascii_case(name.as_bytes()))
                    else {
                        continue;
                    };
                    let value = shape.fit_at(value, Some(&FieldPath { owner, field, outer: at }))?;
                    overlay(fitted.entry(Text::from_static(field)).or_default(), value);
                }
                Data::Map(fitted)
            }
            _ => return Err(self.misfit(data, at)),
        })
    }

    fn misfit(&self, data: &Data, at: Option<&FieldPath>) -> Error {
        let wanted = match self {
            Shape::Any | Shape::String | Shape::Time => "string",
            Shape::Bool => "bool",
            Shape::List(name, _) | Shape::Map(name, _) | Shape::Struct(name, _) => name,
        };
        let target = at.map_or("value".to_owned(), |at| {
            let mut path: Vec<&str> = std::iter::successors(Some(at), |at| at.outer).map(|at| at.field).collect();
            path.push(if at.owner.starts_with("struct ") {
                ""
            } else {
                at.owner.rsplit('.').next().unwrap_or_default()
            });
            path.reverse();
            format!("struct field {}", path.join("."))
        });
        cannot_unmarshal(data, &target, wanted)
    }
}

pub(crate) fn cannot_unmarshal(data: &Data, target: &str, wanted: &str) -> Error {
    let found = match data {
        Data::Map(_) => "object",
        Data::List(_) => "array",
        Data::Str(_) => "string",
        Data::Bool(_) => "bool",
        _ => "number",
    };
    undecodable(&format!("json: cannot unmarshal {found} into Go {target} of type {wanted}"))
}

fn undecodable(cause: &str) -> Error {
    Error::new(ErrorKind::WrongType, format!("error unmarshaling JSON: while decoding JSON: {cause}"))
}

/// Go's error about the form of an RFC 3339 time. The ranges of its numbers are not checked.
fn time_problem(data: &Data) -> Option<String> {
    const PARTS: [&str; 11] = ["2006", "-", "01", "-", "02", "T", "15", ":", "04", ":", "05"];
    let Data::Str(text) = data else { return Some("Time.UnmarshalJSON: input is not a JSON string".into()) };
    let fits = |(layout, byte): (u8, &u8)| layout == *byte || layout.is_ascii_digit() && byte.is_ascii_digit();
    let seconds_passed = PARTS.iter().try_fold(text.as_bytes(), |rest, part| match rest.split_at_checked(part.len()) {
        Some((head, tail)) if part.bytes().zip(head).all(fits) => Ok(tail),
        _ => Err((rest, *part)),
    });
    let (rest, part) = seconds_passed.map_or_else(Some, |rest| rest.is_empty().then_some((rest, "Z07:00")))?;
    Some(format!(
        "parsing time {} as \"2006-01-02T15:04:05Z07:00\": cannot parse {} as {}",
        quote(text),
        quote(rest),
        quote(part)
    ))
}

fn in_json_order(entries: &DataMap) -> impl Iterator<Item = (&Text, &Data)> {
    let mut entries: Vec<_> = entries.iter().collect();
    entries.sort_unstable_by_key(|(key, _)| *key);
    entries.into_iter()
}

/// Decodes over a field that is already set, as Go does: maps merge, and null leaves a scalar alone.
pub(crate) fn overlay(earlier: &mut Data, mut later: Data) {
    match (&mut *earlier, &mut later) {
        (Data::Map(earlier), Data::Map(later)) => {
            later.drain(..).for_each(|(key, value)| overlay(earlier.entry(key).or_default(), value));
        }
        (Data::Str(_) | Data::Bool(_), Data::Null) => {}
        _ => *earlier = later,
    }
}

/// Helm's YAML library prints a float for a string field with only 32 bits.
fn as_32_bits(value: f64) -> String {
    format_float((value as f32).to_string().parse().unwrap_or(value), b'g', None)
}
