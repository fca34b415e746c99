//! Float arithmetic, done in decimal as shopspring/decimal does it: `addf 0.1 0.2` is `0.3`.

use num_bigint::{BigInt, Sign};
use rutter_template::{Functions, Rest};
use rutter_value::strconv::format_float;
use rutter_value::{Value, limits};

use crate::convert::to_float;
use crate::error::Result;

const QUOTIENT_PLACES: i64 = 16;

pub(crate) fn register(functions: &mut Functions) {
    functions
        .add("add1f", |value: Value| fold(&value, &[Value::Int(1)], Decimal::plus))
        .add("addf", |terms: Rest<Value>| fold(&Value::Int(0), &terms, Decimal::plus))
        .add("divf", |first: Value, rest: Rest<Value>| fold(&first, &rest, Decimal::over))
        .add("mulf", |first: Value, rest: Rest<Value>| fold(&first, &rest, Decimal::times))
        .add("subf", |first: Value, rest: Rest<Value>| fold(&first, &rest, Decimal::minus));
}

fn fold(first: &Value, rest: &[Value], combine: fn(Decimal, Decimal) -> Result<Decimal>) -> Result<f64> {
    let mut result = Decimal::new(first)?;
    for operand in rest {
        let words = result.digits.bits() as usize / 64 + result.exponent.unsigned_abs() as usize / 16;
        limits::charge(40 + words.saturating_mul(words))?;
        result = combine(result, Decimal::new(operand)?)?;
    }
    Ok(format!("{}e{}", result.digits, result.exponent).parse().unwrap_or_default())
}

/// `digits` times ten to the `exponent`.
struct Decimal {
    digits: BigInt,
    exponent: i64,
}

impl Decimal {
    /// The shortest decimal that reads back as the same float.
    fn new(value: &Value) -> Result<Decimal> {
        let number = to_float(value);
        let read = |text: String| {
            let (mantissa, exponent) = text.split_once('e')?;
            let places = mantissa.split_once('.').map_or(0, |(_, fraction)| fraction.len() as i64);
            let digits = mantissa.replace('.', "").parse::<i64>().ok()?.into();
            Some(Decimal { digits, exponent: exponent.parse::<i64>().ok()? - places })
        };
        let not_finite = || format!("Cannot create a Decimal from {}", format_float(number, b'g', None)).into();
        read(format_float(number, b'e', None)).ok_or_else(not_finite)
    }

    /// The digits for an exponent, if that is lower than its own.
    fn digits_at(self, exponent: i64) -> BigInt {
        self.digits * BigInt::from(10).pow((self.exponent - exponent).max(0) as u32)
    }

    fn plus(self, other: Decimal) -> Result<Decimal> {
        let exponent = self.exponent.min(other.exponent);
        Ok(Decimal { digits: self.digits_at(exponent) + other.digits_at(exponent), exponent })
    }

    fn minus(self, other: Decimal) -> Result<Decimal> {
        self.plus(Decimal { digits: -other.digits, ..other })
    }

    fn times(self, other: Decimal) -> Result<Decimal> {
        Ok(Decimal { digits: self.digits * other.digits, exponent: self.exponent + other.exponent })
    }

    /// Rounds halves away from zero.
    fn over(mut self, other: Decimal) -> Result<Decimal> {
        if other.digits.sign() == Sign::NoSign {
            return Err("decimal division by 0".into());
        }
        self.exponent += QUOTIENT_PLACES;
        let common = self.exponent.min(other.exponent);
        let [(sign, dividend), (other_sign, divisor)] = [self, other].map(|part| part.digits_at(common).into_parts());
        let quotient = (dividend * 2u8 + &divisor) / (divisor * 2u8);
        Ok(Decimal { digits: BigInt::from_biguint(sign * other_sign, quotient), exponent: -QUOTIENT_PLACES })
    }
}
