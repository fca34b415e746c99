//! Reads the parts of an OpenAPI schema.

use rutter_value::Data;

/// The schema of a named property.
pub(crate) fn property<'d>(schema: &'d Data, name: &str) -> Option<&'d Data> {
    schema.get("properties")?.get(name)
}

/// The schema of a named property, or else that of all others.
pub(super) fn member<'d>(schema: &'d Data, name: &str) -> Option<&'d Data> {
    property(schema, name).or(schema.get("additionalProperties").filter(|other| other.as_map().is_some()))
}

pub(crate) fn text<'d>(data: &'d Data, key: &str) -> &'d str {
    data.get(key).and_then(|value| str::from_utf8(value.as_text()?).ok()).unwrap_or_default()
}

pub(super) fn strings<'d>(data: &'d Data, key: &str) -> impl Iterator<Item = &'d str> + use<'d> {
    data.get_list(key).iter().filter_map(|item| str::from_utf8(item.as_text()?).ok())
}

/// A scalar as `Field::spelling` gives it.
pub(super) fn spelling(data: &Data) -> Option<String> {
    match data {
        Data::Str(text) => Some(text.to_string()),
        Data::Bool(flag) => Some(flag.to_string()),
        Data::Float(number) => Some(number.to_string()),
        _ => None,
    }
}
