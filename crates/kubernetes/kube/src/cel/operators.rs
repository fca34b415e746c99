//! Equality, order, `in` and arithmetic.

use std::cmp::Ordering;
use std::rc::Rc;

use kube_cel::cel;
use rutter_value::limits::with_stack;

use super::interpreter::Interpreter;
use super::library::{BYTES_PER_STEP, from_library, to_library_scalar};
use super::value::{Failure, Kind, Outcome, Value};

#[derive(Clone, Copy)]
pub(super) enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

/// The order of two values, where they have one. Numbers of different types compare by their amounts.
pub(super) fn order(a: &Value, b: &Value) -> Option<Ordering> {
    let whole = |kind: &Kind| match *kind {
        Kind::Int(number) => Some(i128::from(number)),
        Kind::Uint(number) => Some(i128::from(number)),
        _ => None,
    };
    let amount = |kind: &Kind| if let Kind::Double(number) = kind { Some(*number) } else { Some(whole(kind)? as f64) };
    match (&a.kind, &b.kind) {
        (Kind::Str(_) | Kind::NewStr(_), _) => Some(a.text()?.cmp(b.text()?)),
        (Kind::Bool(a), Kind::Bool(b)) => Some(a.cmp(b)),
        (Kind::Library(a), Kind::Library(b)) => match (&**a, &**b) {
            (cel::Value::Bytes(a), cel::Value::Bytes(b)) => Some(a.cmp(b)),
            (a, b) => a.partial_cmp(b),
        },
        (a @ Kind::Double(_), b) | (a, b @ Kind::Double(_)) => amount(a)?.partial_cmp(&amount(b)?),
        (a, b) => Some(whole(a)?.cmp(&whole(b)?)),
    }
}

impl<'a> Interpreter<'a, '_> {
    pub(super) fn compare(&mut self, a: &Value<'a>, b: &Value<'a>) -> Outcome<'a, Ordering> {
        self.charge(a.text().map_or(0, |text| text.len() / BYTES_PER_STEP))?;
        order(a, b).map_or_else(|| Failure::no_overload(a.origin.or(b.origin)), Ok)
    }

    pub(super) fn equals(&mut self, a: &Value<'a>, b: &Value<'a>) -> Outcome<'a, bool> {
        self.equals_at(a, b, 0)
    }

    fn equals_at(&mut self, a: &Value<'a>, b: &Value<'a>, depth: usize) -> Outcome<'a, bool> {
        if let Some(text) = a.text() {
            self.charge(1 + text.len() / BYTES_PER_STEP)?;
            return Ok(Some(text) == b.text());
        }
        self.charge(1)?;
        Ok(match (&a.kind, &b.kind) {
            (Kind::Null, Kind::Null) | (Kind::Optional(None), Kind::Optional(None)) => true,
            (Kind::Type(a), Kind::Type(b)) => a == b,
            (Kind::Library(a), Kind::Library(b)) => a == b,
            (Kind::Optional(Some(a)), Kind::Optional(Some(b))) => self.equals_at(a, b, depth + 1)?,
            _ if let Some(length) = a.length() => {
                b.length() == Some(length)
                    && a.is_map() == b.is_map()
                    && with_stack(depth, || self.have_equal_items(a, b, length, depth))?
            }
            _ => order(a, b) == Some(Ordering::Equal),
        })
    }

    fn have_equal_items(&mut self, a: &Value<'a>, b: &Value<'a>, length: usize, depth: usize) -> Outcome<'a, bool> {
        for index in 0..length {
            let other = if a.is_map() { self.lookup(b, &a.key(index))? } else { Some(b.item(index)?) };
            match other {
                Some(other) if self.equals_at(&a.item(index)?, &other, depth + 1)? => {}
                _ => return Ok(false),
            }
        }
        Ok(true)
    }

    pub(super) fn is_in(&mut self, wanted: &Value<'a>, container: &Value<'a>) -> Outcome<'a> {
        let Some(length) = container.length() else { return Failure::no_overload(container.origin) };
        let mut found = if container.is_map() { self.lookup(container, wanted)? } else { None };
        for index in (0..length).take_while(|_| container.is_list()) {
            let item = container.item(index)?;
            if self.equals(wanted, &item)? {
                found = Some(item);
                break;
            }
        }
        let origin = found.as_ref().map_or(container.origin, |item| item.origin);
        Ok(Kind::Bool(found.is_some()).at(wanted.origin.or(origin)))
    }

    pub(super) fn arithmetic(&mut self, operator: Arithmetic, a: &Value<'a>, b: &Value<'a>) -> Outcome<'a> {
        let origin = a.origin.or(b.origin);
        if let (Arithmetic::Add, Some(a), Some(b)) = (operator, a.text(), b.text()) {
            self.charge((a.len() + b.len()) / BYTES_PER_STEP)?;
            return Ok(Kind::NewStr([a, b].concat().into()).at(origin));
        }
        if let (Arithmetic::Add, Some(first), Some(second)) = (operator, a.length(), b.length())
            && a.is_list()
            && b.is_list()
        {
            self.charge(first + second)?;
            let items = (0..first).map(|index| a.item(index)).chain((0..second).map(|index| b.item(index)));
            return Ok(Kind::List(Rc::new(items.collect::<Result<_, _>>()?)).at(origin));
        }
        let (Some(a), Some(b)) = (to_library_scalar(a), to_library_scalar(b)) else {
            return Failure::no_overload(origin);
        };
        if let (Arithmetic::Add, cel::Value::Bytes(a), cel::Value::Bytes(b)) = (operator, &a, &b) {
            self.charge((a.len() + b.len()) / BYTES_PER_STEP)?;
            return Ok(from_library(&[&a[..], &b[..]].concat().into(), origin));
        }
        let result = match operator {
            Arithmetic::Add => a + b,
            Arithmetic::Subtract => a - b,
            Arithmetic::Multiply => a * b,
            Arithmetic::Divide => a / b,
            Arithmetic::Remainder => a % b,
        };
        match result {
            Ok(value) => Ok(from_library(&value, origin)),
            Err(cel::ExecutionError::UnsupportedBinaryOperator(..)) => Failure::no_overload(origin),
            Err(_) => Failure::error("overflow, or division by zero", origin),
        }
    }
}
