//! Sprig's lenient conversions: what cannot be a number is zero, as in spf13/cast.

use rutter_template::{Functions, Int};
use rutter_value::strconv::{NumberError, parse_float, parse_int};
use rutter_value::{List, ListType, Text, Value, fmt, limits};

use crate::error::Result;

pub(crate) fn register(functions: &mut Functions) {
    functions
        .add("atoi", atoi)
        .add("float64", |value: Value| to_float(&value))
        .add("int", |value: Value| to_int(&value) as Int)
        .add("int64", |value: Value| to_int(&value))
        .add("toDecimal", |value: Value| fmt::display(&value).map(|octal| parse_int(&octal, 8).unwrap_or(0)))
        .add("toString", to_text)
        .add("toStrings", to_strings);
}

pub(crate) fn to_text(value: Value) -> Result<Text> {
    match value {
        Value::Str(text) => Ok(text),
        Value::Bytes(blob) => Ok(blob.bytes().clone()),
        other => Ok(fmt::display(&other)?),
    }
}

/// A `[]string` without the nils. A `[]string` is returned itself, not copied.
pub(crate) fn to_strings(value: Value) -> Result<List> {
    let items = match as_list(&value)? {
        Some(list) if list.ty() == ListType::STRING => return Ok(list),
        Some(list) => list.to_vec(),
        None => vec![value],
    };
    let texts = items.into_iter().filter(|item| !item.is_nil()).map(|item| to_text(item).map(Value::Str));
    Ok(List::typed(ListType::STRING, texts.collect::<Result<_>>()?))
}

/// A `[]string` of these strings, which may be too many.
pub(crate) fn string_list(texts: impl Iterator<Item = Text>) -> Result<List> {
    let mut items = Vec::new();
    for text in texts {
        limits::list_fits(items.len() + 1)?;
        items.push(Value::Str(text));
    }
    Ok(List::typed(ListType::STRING, items))
}

/// A count that means "all" when it is negative.
pub(crate) fn count_or_all(count: Int) -> usize {
    usize::try_from(count).unwrap_or(usize::MAX)
}

pub(crate) fn to_int(value: &Value) -> i64 {
    match value {
        Value::Int(number) | Value::Int64(number) => *number,
        Value::Float(number) => truncate(*number),
        Value::Uint8(number) => (*number).into(),
        Value::Uint64(number) => *number as i64,
        Value::Bool(value) => (*value).into(),
        Value::Str(text) => {
            limits::spend_bytes(text.len());
            parse_int(without_zero_fraction(text), 0).unwrap_or(0)
        }
        Value::Object(object) if matches!(object.type_name(), "time.Month" | "time.Weekday") => {
            object.scalar().map_or(0, |number| to_int(&number))
        }
        _ => 0,
    }
}

pub(crate) fn to_float(value: &Value) -> f64 {
    match value {
        Value::Float(number) => *number,
        Value::Uint64(number) => *number as f64,
        Value::Str(text) => {
            limits::spend_bytes(text.len());
            parse_float(text).unwrap_or(0.0)
        }
        other => to_int(other) as f64,
    }
}

/// Go on x86-64 gives the least integer for a float that does not fit.
pub(crate) fn truncate(number: f64) -> i64 {
    if number.abs() < i64::MAX as f64 { number as i64 } else { i64::MIN }
}

/// `4.00` is `4`, but `4.` and `4.5` are no integers.
fn without_zero_fraction(text: &[u8]) -> &[u8] {
    let points = text.iter().rev().take_while(|&&byte| byte == b'.').count();
    let zeros = text[..text.len() - points].iter().rev().take_while(|&&byte| byte == b'0').count();
    text[..text.len() - points - zeros].strip_suffix(b".").filter(|_| zeros > 0).unwrap_or(text)
}

/// Sprig ignores the error, and Go returns the nearest integer with it.
pub(crate) fn atoi(text: Text) -> Int {
    limits::spend_bytes(text.len());
    match parse_int(&text, 10) {
        Ok(number) => number as Int,
        Err(NumberError::Range) if text.starts_with(b"-") => Int::MIN,
        Err(NumberError::Range) => Int::MAX,
        Err(_) => 0,
    }
}

/// The items of any kind of slice.
pub(crate) fn as_list(value: &Value) -> Result<Option<List>> {
    Ok(match value {
        Value::List(list) => Some(list.clone()),
        Value::Bytes(blob) => {
            limits::list_fits(blob.bytes().len())?;
            Some(blob.bytes().iter().copied().map(Value::Uint8).collect())
        }
        _ => None,
    })
}
