//! Reads what starts with a digit or a sign.

use rutter_value::Value;
use rutter_value::strconv::{NumberError, parse_float, parse_int, quote};

use super::cursor::{Cursor, ReadError, quote_char};
use super::datetime;

const MISPLACED_UNDERSCORE: &str = "underscores must be surrounded by digits";
const LEADING_ZERO: &str = "cannot have leading zeroes";
pub(super) const LEADING_POINT: &str = "floats must start with a digit, not '.'";

pub(super) fn unsigned(cursor: &mut Cursor) -> Result<Value, ReadError> {
    let start = cursor.at;
    let digits = cursor.take_while(|c| c.is_ascii_digit())?;
    let (radix, name) = match (digits, cursor.peek()?) {
        ("0", 'b') => (2, "a binary"),
        ("0", 'o') => (8, "an octal"),
        ("0", 'x') => (16, "a hexadecimal"),
        (_, '-' | ':') if digits != "0" => {
            cursor.take_while(|c| c.is_ascii_digit() || "-:Tt .Zz+".contains(c))?;
            let written = cursor.since(start).trim_end().to_uppercase().replace(' ', "T");
            let invalid = || cursor.fail(format!("invalid datetime: {}", quote(&written)));
            return datetime::parse(&written, cursor.edition).map_or_else(invalid, Ok);
        }
        _ => return decimal(cursor, start),
    };
    cursor.take()?;
    let first = cursor.peek()?;
    if !first.is_digit(radix) {
        return cursor.fail(format!("not {name} number: '{}{first}'", cursor.since(start)));
    }
    cursor.take_while(|c| c.is_digit(radix) || c == '_')?;
    integer(cursor.since(start)).or_else(|message| cursor.fail(message))
}

pub(super) fn signed(cursor: &mut Cursor) -> Result<Value, ReadError> {
    let start = cursor.at;
    let sign = if cursor.take()? == '-' { -1.0 } else { 1.0 };
    match cursor.take()? {
        'i' if cursor.accept('n')? && cursor.accept('f')? => Ok(f64::INFINITY.copysign(sign).into()),
        'n' if cursor.accept('a')? && cursor.accept('n')? => Ok(f64::NAN.copysign(sign).into()),
        'i' | 'n' => cursor.fail(format!("invalid float: '{}'", cursor.since(start))),
        '0' if cursor.take_if(|c| matches!(c, 'b' | 'o' | 'x'))? => {
            cursor.fail(format!("cannot use sign with non-decimal numbers: '{}'", cursor.since(start)))
        }
        '0'..='9' => decimal(cursor, start),
        '.' => cursor.fail(LEADING_POINT),
        other => cursor.fail(format!("expected a digit but got {}", quote_char(other))),
    }
}

fn decimal(cursor: &mut Cursor, start: usize) -> Result<Value, ReadError> {
    cursor.take_while(|c| c.is_ascii_digit() || c == '_')?;
    let value = if matches!(cursor.peek()?, '.' | 'e' | 'E') {
        cursor.take_while(|c| c.is_ascii_digit() || "_.-+eE".contains(c))?;
        float(cursor.since(start))
    } else {
        integer(cursor.since(start))
    };
    value.or_else(|message| cursor.fail(message))
}

fn integer(written: &str) -> Result<Value, String> {
    let problem = if !underscores_fit(written) {
        MISPLACED_UNDERSCORE
    } else if has_leading_zero(written) {
        LEADING_ZERO
    } else {
        return parse_int(written.as_bytes(), 0)
            .map(Value::Int64)
            .or(Err(format!("{written} is out of range for int64")));
    };
    Err(format!("Invalid integer {}: {problem}", quote(written)))
}

fn float(written: &str) -> Result<Value, String> {
    let mut parts = written.split(['.', 'e', 'E']).filter(|part| !part.is_empty());
    let problem = if !parts.clone().all(underscores_fit) {
        MISPLACED_UNDERSCORE
    } else if parts.next().is_some_and(has_leading_zero) {
        LEADING_ZERO
    } else if !written.split('.').skip(1).all(|fraction| fraction.starts_with(|c: char| c.is_ascii_digit())) {
        "'.' must be followed by one or more digits"
    } else {
        return parse_float(written.replace('_', "").as_bytes()).map(Value::Float).map_err(|error| match error {
            NumberError::Syntax => format!("Invalid float value: {}", quote(written)),
            _ => format!("{written} is out of range for float64"),
        });
    };
    Err(format!("Invalid float {}: {problem}", quote(written)))
}

fn underscores_fit(written: &str) -> bool {
    written.split('_').all(|group| group.ends_with(|c: char| c.is_ascii_hexdigit()))
}

fn has_leading_zero(written: &str) -> bool {
    matches!(written.trim_start_matches(['+', '-']).as_bytes(), [b'0', b'0'..=b'9' | b'_', ..])
}
