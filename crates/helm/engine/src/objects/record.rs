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
    fields: Map,
}

impl RecordType {
    pub fn with(&'static self, access: Access, values: Vec<Value>) -> Value {
        let names = self.fields.iter().map(|name| Text::from_static(name));
        Value::object(Record { ty: self, access, fields: Map::of_distinct(names.zip(values).collect()) })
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
        (self.access == Access::Addressable).then(|| Value::object(Record { access: Access::Copy, ..self.clone() }))
    }

    fn exported_copy(&self) -> Option<Value> {
        let copy = |(name, value): (Text, Value)| match &value {
            _ if name[0].is_ascii_lowercase() => Text::EMPTY.into(),
            Value::Object(inner) => inner.exported_copy().unwrap_or_else(|| value.clone()),
            _ => value,
        };
        Some(self.ty.with(self.access, self.fields.entries().into_iter().map(copy).collect()))
    }

    fn field_names(&self) -> &'static [&'static str] {
        self.ty.fields
    }

    fn field(&self, name: &str) -> Option<Value> {
        match self.fields.get(name) {
            None if self.ty.json[0] == ".." => self.fields.get(self.ty.fields[0])?.downcast::<Record>()?.field(name),
            found => found,
        }
    }

    fn fields_as_map(&self) -> Option<&Map> {
        Some(&self.fields)
    }

    fn string(&self) -> Option<Text> {
        let shown = self.field(self.ty.shown_as.filter(|_| self.access != Access::Copy)?)?;
        Some(shown).filter(Value::is_true).or_else(|| self.fields.get(self.ty.fields[0]))?.as_text().cloned()
    }

    fn json(&self) -> Result<Value, String> {
        let mut object = Map::new().with_type(MapType::RECORD);
        for (name, (_, value)) in self.ty.json.iter().zip(self.fields.entries()) {
            match (*name, &value) {
                ("-", _) => {}
                ("..", Value::Object(embedded)) => object = embedded.json()?.as_map().cloned().unwrap_or(object),
                _ if name.starts_with('?') && !value.is_true() => {}
                _ => object.insert(name.trim_start_matches('?'), value),
            }
        }
        Ok(object.into())
    }
}
