use std::fmt;

use rutter_template::{Arg, Output, Param, ParamKind};
use rutter_value::{Object, Text, Value, limits};

use super::quote::quote;
use crate::error::Result;

pub(crate) const MICROSECOND: i64 = 1000;
pub(crate) const MILLISECOND: i64 = 1000 * MICROSECOND;
pub(crate) const SECOND: i64 = 1000 * MILLISECOND;
pub(crate) const MINUTE: i64 = 60 * SECOND;
pub(crate) const HOUR: i64 = 60 * MINUTE;

/// A `time.Duration`, in nanoseconds.
#[derive(Clone, Copy)]
pub(crate) struct Duration(pub i64);

impl Duration {
    pub(super) const TYPE_NAME: &str = "time.Duration";

    pub(super) fn saturating(nanoseconds: i128) -> Duration {
        Duration(nanoseconds.clamp(i64::MIN.into(), i64::MAX.into()) as i64)
    }

    /// Reads the likes of `1h30m` and `-.5s`.
    pub fn parse(text: &[u8]) -> Result<Duration> {
        limits::charge(10 + text.len())?;
        let failure = |cause: &str| format!("time: {cause} {}", quote(text));
        let invalid = || failure("invalid duration");
        let (negative, mut rest) = match text {
            [sign @ (b'-' | b'+'), rest @ ..] => (*sign == b'-', rest),
            _ => (false, text),
        };
        if rest == b"0" {
            return Ok(Duration(0));
        }
        let mut total = 0;
        loop {
            let whole = take_while(&mut rest, u8::is_ascii_digit);
            let has_point = rest.starts_with(b".");
            if has_point {
                rest = &rest[1..];
            }
            let fraction = take_while(&mut rest, |byte| has_point && byte.is_ascii_digit());
            let (count, used) = leading_number(whole);
            if used < whole.len() || whole.len() + fraction.len() == 0 {
                return Err(invalid().into());
            }
            let unit = match take_while(&mut rest, |byte| !byte.is_ascii_digit() && *byte != b'.') {
                b"" => Err(failure("missing unit in duration")),
                name => unit(name).ok_or_else(|| failure(&format!("unknown unit {} in duration", quote(name)))),
            }?;
            let (fraction, places) = leading_number(fraction);
            let scale = (0..places).fold(1.0, |scale, _| scale * 10.0);
            total += count * i128::from(unit) + (fraction as f64 * (unit as f64 / scale)) as i128;
            if total > 1 << 63 || rest.is_empty() {
                return Ok(Duration(i64::try_from(if negative { -total } else { total }).map_err(|_| invalid())?));
            }
        }
    }

    /// To the nearest multiple of `step`, halves away from zero.
    pub fn round(self, Duration(step): Duration) -> Duration {
        if step <= 0 {
            return self;
        }
        let length = i128::from(self.0);
        let step = i128::from(step);
        Duration::saturating((2 * length + length.signum() * step) / (2 * step) * step)
    }

    /// Towards zero, to a multiple of `step`.
    pub fn truncate(self, Duration(step): Duration) -> Duration {
        if step <= 0 { self } else { Duration(self.0 - self.0 % step) }
    }

    /// Keeps the precision of the fraction.
    pub fn in_units(self, unit: i64) -> f64 {
        (self.0 / unit) as f64 + (self.0 % unit) as f64 / unit as f64
    }
}

fn take_while<'a>(text: &mut &'a [u8], wanted: impl Fn(&u8) -> bool) -> &'a [u8] {
    let length = text.iter().take_while(|byte| wanted(byte)).count();
    text.split_off(..length).unwrap_or_default()
}

/// The number in as many of the digits as fit 63 bits, and how many those are.
fn leading_number(digits: &[u8]) -> (i128, usize) {
    let numbers = digits.iter().scan(0, |number: &mut i128, digit| {
        *number = *number * 10 + i128::from(digit - b'0');
        Some(*number).filter(|&number| number <= 1 << 63)
    });
    numbers.zip(1..).last().unwrap_or_default()
}

fn unit(name: &[u8]) -> Option<i64> {
    Some(match str::from_utf8(name).ok()? {
        "ns" => 1,
        "us" | "\u{b5}s" | "\u{3bc}s" => MICROSECOND,
        "ms" => MILLISECOND,
        "s" => SECOND,
        "m" => MINUTE,
        "h" => HOUR,
        _ => return None,
    })
}

impl fmt::Display for Duration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let length = self.0.unsigned_abs();
        f.write_str(if self.0 < 0 { "-" } else { "" })?;
        if length >= HOUR as u64 {
            write!(f, "{}h", length / HOUR as u64)?;
        }
        if length >= MINUTE as u64 {
            write!(f, "{}m", length / MINUTE as u64 % 60)?;
        }
        let (places, unit) = match length {
            1..1_000 => (0, "ns"),
            1_000..1_000_000 => (3, "\u{b5}s"),
            1_000_000..1_000_000_000 => (6, "ms"),
            _ => (9, "s"),
        };
        let rest = length % MINUTE as u64;
        let scale = 10u64.pow(places as u32);
        let fraction = format!(".{:0places$}", rest % scale);
        write!(f, "{}{}{unit}", rest / scale, fraction.trim_end_matches('0').trim_end_matches('.'))
    }
}

impl Object for Duration {
    fn type_name(&self) -> &'static str {
        Duration::TYPE_NAME
    }

    fn string(&self) -> Option<Text> {
        Some(self.to_string().into())
    }

    fn scalar(&self) -> Option<Value> {
        Some(Value::Int64(self.0))
    }
}

impl Arg for Duration {
    const PARAM: Param = Param::new(Duration::TYPE_NAME, ParamKind::Signed);

    fn from_value(value: Value) -> Option<Duration> {
        if let Value::Int64(literal) = value { Some(Duration(literal)) } else { value.downcast().copied() }
    }
}

impl Output for Duration {
    fn into_result(self) -> Result<Value> {
        Ok(Value::object(self))
    }
}
