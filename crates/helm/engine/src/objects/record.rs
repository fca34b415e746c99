//! Helm's plain structs, described by tables.

use rutter_value::{Map, MapType, Object, Text, Value};

/// A Go struct type.
pub(super) struct RecordType {
    /// The name of a pointer to it.
    pub pointer: &'static str,
    pub fields: &'static [&'static str],
    /// Each field's JSON name: `?` in front omits it when empty, `-` always, and `..` embeds its fields.
    pub json: &'static [&'static str],
    /// The field that a pointer's `String` method returns; where that is empty, it returns the first.
    pub shown_as: Option<&'static str>,
}

/// How a struct was reached, which decides whether its pointer's methods apply.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    Pointer,
    /// As a field of a struct behind a pointer.
    Addressable,
    Copy,
}

#[derive(Clone)]
pub(super) struct Record {
    pub ty: &'static RecordType,
    pub access: Access,
    pub values: Vec<Value>,
}

impl RecordType {
    pub fn with(&'static self, access: Access, values: Vec<Value>) -> Value {
        Value::object(Record { ty: self, access, values })
    }
}

impl Object for Record {
    fn type_name(&self) -> &'static str {
        &self.ty.pointer[usize::from(self.access != Access::Pointer)..]
    }

    fn method_set(&self) -> &'static str {
        &self.ty.pointer[usize::from(self.access == Access::Copy)..]
    }

    fn by_value(&self) -> Option<Value> {
        (self.access == Access::Addressable).then(|| self.ty.with(Access::Copy, self.values.clone()))
    }

    fn exported_copy(&self) -> Option<Value> {
        let copy = |(name, value): (&&str, &Value)| match value {
            _ if name.starts_with(char::is_lowercase) => Text::EMPTY.into(),
            Value::Object(inner) => inner.exported_copy().unwrap_or_else(|| value.clone()),
            _ => value.clone(),
        };
        Some(self.ty.with(self.access, self.ty.fields.iter().zip(&self.values).map(copy).collect()))
    }

    fn field_names(&self) -> &'static [&'static str] {
        self.ty.fields
    }

    fn field(&self, name: &str) -> Option<Value> {
        match self.ty.fields.iter().position(|field| *field == name) {
            Some(index) => self.values.get(index).cloned(),
            None if self.ty.json[0] == ".." => self.values[0].downcast::<Record>()?.field(name),
            None => None,
        }
    }

    fn string(&self) -> Option<Text> {
        let shown = self.field(self.ty.shown_as.filter(|_| self.access != Access::Copy)?)?;
        Some(&shown).filter(|shown| shown.is_true()).or(self.values.first())?.as_text().cloned()
    }

    fn json(&self) -> Result<Value, String> {
        let mut object = Map::new().with_type(MapType::RECORD);
        for (name, value) in self.ty.json.iter().zip(&self.values) {
            match (*name, value) {
                ("-", _) => {}
                ("..", Value::Object(embedded)) => object = embedded.json()?.as_map().cloned().unwrap_or(object),
                _ if name.starts_with('?') && !value.is_true() => {}
                _ => object.insert(name.trim_start_matches('?'), value.clone()),
            }
        }
        Ok(object.into())
    }
}
