use std::any::Any;

use crate::{Kind, Map, MapType, Text, Value};

/// A value of a Go type that the host defines: a struct, a pointer to one, or a named scalar.
/// The type's methods are registered with the template functions, under [`Object::method_set`].
pub trait Object: Any {
    /// As `%T` prints it: `time.Time`, `*semver.Version`.
    fn type_name(&self) -> &'static str;

    fn kind(&self) -> Kind {
        match self.scalar() {
            Some(scalar) => scalar.kind(),
            None if self.type_name().starts_with('*') => Kind::Pointer,
            None => Kind::Struct,
        }
    }

    /// The type whose methods apply. A field reached through a pointer has its pointer's methods too.
    fn method_set(&self) -> &'static str {
        self.type_name()
    }

    /// The copy that a function receives, where that has fewer methods than this one.
    fn by_value(&self) -> Option<Value> {
        None
    }

    /// What `deepCopy` makes of it, where that differs: Go copies no unexported field.
    fn exported_copy(&self) -> Option<Value> {
        None
    }

    /// Every field in order of declaration. Templates cannot read those that start in lower case.
    fn field_names(&self) -> &'static [&'static str] {
        &[]
    }

    fn field(&self, _name: &str) -> Option<Value> {
        None
    }

    /// The map that holds its fields, if all that it gives follows from that. A [watch](crate::watch) then sees which
    /// fields were read.
    #[doc(hidden)]
    fn fields_as_map(&self) -> Option<&Map> {
        None
    }

    /// What its `String` method returns, if it has one.
    fn string(&self) -> Option<Text> {
        None
    }

    /// The underlying value of a named scalar, such as a `time.Duration`.
    fn scalar(&self) -> Option<Value> {
        None
    }

    /// What JSON encodes in its place, or the encoder's whole error text.
    fn json(&self) -> Result<Value, String> {
        if let Some(scalar) = self.scalar() {
            return Ok(scalar);
        }
        let exported = self.field_names().iter().filter(|name| name.starts_with(char::is_uppercase));
        let fields: Map = exported.filter_map(|name| Some((*name, self.field(name)?))).collect();
        Ok(fields.with_type(MapType::RECORD).into())
    }
}
