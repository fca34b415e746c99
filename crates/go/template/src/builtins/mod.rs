//! The functions that Go's templates always have.

mod compare;
mod escape;
mod index;

use std::borrow::Cow;

use rutter_value::limits::Exceeded;
use rutter_value::{Kind, Text, Value, fmt};

use crate::functions::Form;
use crate::{Arg, Error, Functions, Param, ParamKind, Rest};

/// An argument that the builtins inspect by reflection: unlike others, it may be `Missing`.
struct Reflected(Value);

impl Arg for Reflected {
    const PARAM: Param = Param::new("reflect.Value", ParamKind::Reflected);

    #[inline]
    fn from_value(value: Value) -> Option<Reflected> {
        Some(Reflected(value))
    }
}

pub(crate) fn register(functions: &mut Functions) {
    // The evaluator decides these two; the closure only gives their signature.
    let operands = |first: Reflected, _: Rest<Reflected>| first.0;
    functions
        .add_form("and", Form::ShortCircuit(false), operands)
        .add_form("or", Form::ShortCircuit(true), operands)
        .add_form("call", Form::Call, call)
        .add("not", |value: Reflected| !value.0.is_true())
        .add("print", |operands: Rest<Value>| fmt::sprint(&operands))
        .add("println", |operands: Rest<Value>| fmt::sprintln(&operands))
        .add("printf", |format: Text, operands: Rest<Value>| fmt::sprintf(&format, &operands));
    compare::register(functions);
    escape::register(functions);
    index::register(functions);
}

/// No value is a function, so this can only fail. The evaluator passes the callee's name after it.
fn call(callee: Reflected, name: Rest<Reflected>) -> Result<Value, Error> {
    if callee.0.is_nil() {
        return Err("call of nil".into());
    }
    Err(format!("non-function {} of type {}", fmt::display(&name[0].0)?, callee.0.type_name()).into())
}

/// The value of a named scalar; any other value as it is.
#[inline]
pub(crate) fn underlying(value: &Value) -> Cow<'_, Value> {
    match value {
        Value::Object(object) => object.scalar().map_or(Cow::Borrowed(value), Cow::Owned),
        _ => Cow::Borrowed(value),
    }
}

/// Appends a value as an action prints it: unlike `fmt`, it follows a pointer.
#[inline]
pub(crate) fn push_printable(out: &mut Vec<u8>, value: &Value) -> Result<(), Exceeded> {
    let start = out.len();
    fmt::push(out, value)?;
    if let Value::Object(object) = value
        && object.kind() == Kind::Pointer
        && object.string().is_none()
    {
        out.remove(start);
    }
    Ok(())
}

/// The type of what a pointer points at; any other value's own type.
fn pointee_type(value: &Value) -> &'static str {
    value.type_name().trim_start_matches('*')
}
