//! Choosing among values, and asking what they are. A value is empty where `if` takes it for false.

use rutter_template::{Error, Functions, Rest};
use rutter_value::{Text, Value};

use crate::equal::deep_equal;

pub(crate) fn register(functions: &mut Functions) {
    functions
        .add("all", |values: Rest<Value>| values.iter().all(Value::is_true))
        .add("any", |values: Rest<Value>| values.iter().any(Value::is_true))
        .add("coalesce", |values: Rest<Value>| values.into_iter().find(Value::is_true).unwrap_or_default())
        .add("deepEqual", |a: Value, b: Value| deep_equal(&a, &b))
        .add("default", default)
        .add("empty", |value: Value| !value.is_true())
        .add("fail", |message: Text| Err::<Text, Error>(message.to_string().into()))
        .add("kindIs", |kind: Text, value: Value| kind == value.kind().name())
        .add("kindOf", |value: Value| value.kind().name())
        .add("ternary", |yes: Value, no: Value, condition: bool| if condition { yes } else { no })
        .add("typeIs", |name: Text, value: Value| name == value.type_name())
        .add("typeIsLike", type_is_like)
        .add("typeOf", |value: Value| value.type_name());
}

fn default(fallback: Value, given: Rest<Value>) -> Value {
    given.into_iter().next().filter(Value::is_true).unwrap_or(fallback)
}

/// Also accepts a pointer to the type.
fn type_is_like(name: Text, value: Value) -> bool {
    name == value.type_name() || value.type_name().strip_prefix('*').is_some_and(|target| name == target)
}
