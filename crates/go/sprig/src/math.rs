//! Integer arithmetic, which wraps around as Go's does; rounding; and sequences.

use std::io::Write;

use rutter_template::{Functions, Int, Rest};
use rutter_value::{List, ListType, Text, Value, limits};

use crate::convert::{to_float, to_int};
use crate::error::Result;

pub(crate) fn register(functions: &mut Functions) {
    type Combine = fn(i64, i64) -> i64;
    let folds: [(_, Combine); 4] =
        [("mul", i64::wrapping_mul), ("max", i64::max), ("biggest", i64::max), ("min", i64::min)];
    for (name, combine) in folds {
        functions
            .add(name, move |first: Value, rest: Rest<Value>| rest.iter().map(to_int).fold(to_int(&first), combine));
    }
    functions
        .add("add", |terms: Rest<Value>| terms.iter().map(to_int).fold(0, i64::wrapping_add))
        .add("add1", |value: Value| to_int(&value).wrapping_add(1))
        .add("ceil", |value: Value| to_float(&value).ceil())
        .add("div", |a: Value, b: Value| divisor(&b).map(|b| to_int(&a).wrapping_div(b)))
        .add("floor", |value: Value| to_float(&value).floor())
        .add("maxf", |first: Value, rest: Rest<Value>| rest.iter().map(to_float).fold(to_float(&first), larger))
        .add("minf", |first: Value, rest: Rest<Value>| rest.iter().map(to_float).fold(to_float(&first), smaller))
        .add("mod", |a: Value, b: Value| divisor(&b).map(|b| to_int(&a).wrapping_rem(b)))
        .add("round", round)
        .add("seq", seq)
        .add("sub", |a: Value, b: Value| to_int(&a).wrapping_sub(to_int(&b)))
        .add("until", |stop: Int| until_step(0, stop, if stop < 0 { -1 } else { 1 }))
        .add("untilStep", until_step);
}

fn divisor(value: &Value) -> Result<i64> {
    Some(to_int(value)).filter(|&divisor| divisor != 0).ok_or_else(|| "runtime error: integer divide by zero".into())
}

/// Go's `math.Max`: infinity beats NaN, and NaN everything else.
fn larger(a: f64, b: f64) -> f64 {
    match (a, b) {
        (f64::INFINITY, _) | (_, f64::INFINITY) => f64::INFINITY,
        _ if a.is_nan() || b.is_nan() => f64::NAN,
        _ => std::cmp::max_by(a, b, f64::total_cmp),
    }
}

fn smaller(a: f64, b: f64) -> f64 {
    -larger(-a, -b)
}

/// Sprig compares the signed fraction with the threshold, so negative numbers always round down.
fn round(value: Value, places: Int, threshold: Rest<f64>) -> f64 {
    let scale = power_of_ten(places);
    let scaled = scale * to_float(&value);
    (if scaled.fract() >= threshold.first().copied().unwrap_or(0.5) { scaled.ceil() } else { scaled.floor() }) / scale
}

/// By squaring, which rounds as Go's `math.Pow` does.
fn power_of_ten(exponent: Int) -> f64 {
    let mut power = 1.0;
    let mut square = 10.0;
    let mut bits = exponent.unsigned_abs();
    while bits > 0 {
        if bits & 1 == 1 {
            power *= square;
        }
        square *= square;
        bits >>= 1;
    }
    if exponent < 0 { 1.0 / power } else { power }
}

/// From `start` up to but without `stop`; nothing if `step` leads away.
fn steps(start: Int, stop: Int, step: Int) -> Result<impl Iterator<Item = Int>> {
    let arrives = step != 0 && (step < 0) == (stop < start);
    let count = if arrives { start.abs_diff(stop).div_ceil(step.unsigned_abs()) } else { 0 };
    limits::list_fits(count)?;
    Ok((0..count as Int).map(move |index| start.wrapping_add(index.wrapping_mul(step))))
}

fn until_step(start: Int, stop: Int, step: Int) -> Result<List> {
    Ok(List::typed(ListType::INT, steps(start, stop, step)?.map(|number| Value::Int(number as i64)).collect()))
}

/// Like the `seq` command: `LAST`, `FIRST LAST` or `FIRST STEP LAST`, as one string.
fn seq(arguments: Rest<Int>) -> Result<Text> {
    let (first, step, last) = match arguments[..] {
        [last] => (1, None, last),
        [first, last] => (first, None, last),
        [first, step, last] => (first, Some(step), last),
        _ => return Ok(Text::EMPTY),
    };
    let direction = if last < first { -1 } else { 1 };
    let mut out = Vec::new();
    for number in steps(first, last.wrapping_add(direction), step.unwrap_or(direction))? {
        _ = write!(out, "{}{number}", if out.is_empty() { "" } else { " " });
        limits::spend(3);
        limits::string_fits(out.len())?;
    }
    Ok(out.into())
}
