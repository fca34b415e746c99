//! The Rust types that stand for Go's parameter types.

use std::any::Any;
use std::ops::Deref;
use std::rc::Rc;

use rutter_value::{Blob, List, ListType, Map, MapType, Object, Text, Value};
use smallvec::SmallVec;

/// Go's `int`, as a parameter or a result. `i64` is Go's `int64`.
pub type Int = isize;

/// A parameter's Go type.
#[derive(Clone, Copy, Debug)]
pub struct Param {
    pub(crate) name: &'static str,
    pub(crate) kind: ParamKind,
    pub(crate) variadic: bool,
}

/// Which literals a parameter takes, and whether it can be nil.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ParamKind {
    /// `interface {}`.
    Any,
    /// `reflect.Value`, which tells a missing value from nil.
    Reflected,
    /// `bool`.
    Bool,
    /// `string`.
    String,
    /// An integer literal arrives as `Value::Int64`.
    Signed,
    /// An integer literal arrives as `Value::Uint64`.
    Unsigned,
    /// A numeric literal arrives as `Value::Float`.
    Float,
    /// A map, slice or pointer. Nil arrives as `Value::Nil`.
    Nillable,
    /// A struct, which takes no literal and no nil.
    Struct,
}

impl Param {
    /// `name` is the type as `%T` prints it.
    pub const fn new(name: &'static str, kind: ParamKind) -> Param {
        Param { name, kind, variadic: false }
    }

    /// Whether Go can assign a value that is not nil to this parameter, following a pointer if need be.
    #[inline]
    pub(crate) fn accepts(&self, value: &Value) -> bool {
        match (self.kind, value) {
            (ParamKind::String, Value::Str(_)) | (ParamKind::Bool, Value::Bool(_)) => true,
            (_, Value::Map(map)) if self.name == MapType::ANY.name => map.ty().element == MapType::ANY.element,
            (_, Value::List(list)) if self.name.starts_with("[]") => list.ty().item == &self.name[2..],
            (_, Value::Object(object)) => {
                [object.type_name().trim_start_matches('*'), object.method_set()].contains(&self.name)
            }
            _ => value.type_name() == self.name,
        }
    }
}

/// A type that a template function can take.
pub trait Arg: Sized {
    /// The Go type that it stands for.
    const PARAM: Param;

    /// Converts a value that fits [`Arg::PARAM`]. `None` stands for following a nil pointer.
    fn from_value(value: Value) -> Option<Self>;

    #[doc(hidden)]
    #[inline]
    fn take(arguments: &mut impl Iterator<Item = Value>) -> Option<Self> {
        Self::from_value(arguments.next()?)
    }
}

macro_rules! args {
    ($($ty:ty: $name:expr, $kind:ident, { $($pattern:pat => $result:expr),* };)*) => {$(
        impl Arg for $ty {
            const PARAM: Param = Param::new($name, ParamKind::$kind);

            #[inline]
            #[allow(unreachable_patterns)]
            fn from_value(value: Value) -> Option<$ty> {
                match value {
                    $($pattern => Some($result),)*
                    _ => None,
                }
            }
        }
    )*};
}

args! {
    Value: "interface {}", Any, { value => value };
    Text: "string", String, { Value::Str(text) => text };
    bool: "bool", Bool, { Value::Bool(value) => value };
    Int: "int", Signed, { Value::Int(number) | Value::Int64(number) => number as Int };
    i64: "int64", Signed, { Value::Int64(number) => number };
    u32: "uint32", Unsigned, { Value::Uint64(number) => number as u32 };
    f64: "float64", Float, { Value::Float(number) => number };
    Map: MapType::ANY.name, Nillable, { Value::Map(map) => map.with_type(MapType::ANY), Value::Nil => Map::nil(MapType::ANY) };
    List: ListType::ANY.name, Nillable, { Value::List(list) => list, Value::Nil => List::nil(ListType::ANY) };
    Blob: "[]uint8", Nillable, { Value::Bytes(blob) => blob, Value::Nil => Blob::nil() };
}

/// The arguments of a variadic parameter, which must be the last.
pub struct Rest<T>(SmallVec<[T; 4]>);

impl<T: Arg> Arg for Rest<T> {
    const PARAM: Param = Param { variadic: true, ..T::PARAM };

    fn from_value(value: Value) -> Option<Rest<T>> {
        Rest::take(&mut std::iter::once(value))
    }

    #[inline]
    fn take(arguments: &mut impl Iterator<Item = Value>) -> Option<Rest<T>> {
        let mut rest = SmallVec::with_capacity(arguments.size_hint().0);
        for argument in arguments {
            rest.push(T::from_value(argument)?);
        }
        Some(Rest(rest))
    }
}

impl<T> Deref for Rest<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T> IntoIterator for Rest<T> {
    type Item = T;
    type IntoIter = smallvec::IntoIter<[T; 4]>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

/// A host object's type, for use in a [`Handle`].
pub trait Named: Object {
    /// The type's name, as `%T` prints it.
    const TYPE_NAME: &'static str;
}

/// A host object as a parameter or a receiver.
pub struct Handle<T>(pub Rc<T>);

impl<T: Named> Arg for Handle<T> {
    const PARAM: Param = Param::new(
        T::TYPE_NAME,
        if T::TYPE_NAME.as_bytes()[0] == b'*' { ParamKind::Nillable } else { ParamKind::Struct },
    );

    fn from_value(value: Value) -> Option<Handle<T>> {
        let Value::Object(object) = value else { return None };
        (object as Rc<dyn Any>).downcast().ok().map(Handle)
    }
}

impl<T> Deref for Handle<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}
