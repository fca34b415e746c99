//! The tests of Ansible and Salt.

use std::cmp::Ordering;

use minijinja::Value;

use super::jinja;
use super::patterns::{self, Flags};
use super::table::{Filter, Test};
use crate::python::{Arguments, Result, charge, defined, failure, is_list, items, text, weigh};

pub(super) const ANSIBLE: &[(&str, Test)] = &[
    ("version", version),
    ("version_compare", version),
    ("match", |input, arguments| finds(input, arguments, r"\A")),
    ("search", |input, arguments| finds(input, arguments, "")),
    ("regex", |input, arguments| {
        finds(input, arguments, if arguments.text(3, "match_type", "")?.ends_with("match") { r"\A" } else { "" })
    }),
    ("subset", |input, arguments| is_subset(input, arguments.required(0, "other")?)),
    ("issubset", |input, arguments| is_subset(input, arguments.required(0, "other")?)),
    ("superset", |input, arguments| is_subset(arguments.required(0, "other")?, input)),
    ("issuperset", |input, arguments| is_subset(arguments.required(0, "other")?, input)),
    ("contains", contains),
    ("any", |input, _| Ok(items(input)?.iter().any(Value::is_true))),
    ("all", |input, _| Ok(items(input)?.iter().all(Value::is_true))),
    ("truthy", truthy),
    ("falsy", |input, arguments| truthy(input, arguments).map(|truth| !truth)),
    ("nan", |input, _| Ok(input.as_str().is_none() && jinja::number(input).is_some_and(f64::is_nan))),
    ("abs", |input, _| Ok(text(input)?.starts_with('/'))),
];

/// Old playbooks use these tests as filters.
pub(super) const AS_FILTERS: &[(&str, Filter)] = &[
    ("version_compare", |input, arguments| version(input, arguments).map(Value::from)),
    ("match", |input, arguments| finds(input, arguments, r"\A").map(Value::from)),
    ("search", |input, arguments| finds(input, arguments, "").map(Value::from)),
];

pub(super) const SALT: &[(&str, Test)] =
    &[("match", |input, arguments| finds(input, arguments, r"\A")), ("list", |input, _| Ok(is_list(input)))];

fn finds(input: &Value, arguments: &Arguments, anchor: &str) -> Result<bool> {
    Ok(patterns::compile(arguments, Flags { ignorecase: 1, multiline: 2 }, anchor)?.find(&text(input)?, 0)?.is_some())
}

fn is_subset(part: &Value, whole: &Value) -> Result<bool> {
    charge(weigh(part)?.saturating_mul(whole.len().unwrap_or(0)))?;
    let whole = items(whole)?;
    Ok(items(part)?.iter().all(|item| whole.contains(item)))
}

fn contains(input: &Value, arguments: &Arguments) -> Result<bool> {
    let wanted = arguments.required(0, "value")?;
    if let Some(whole) = input.as_str() {
        return Ok(whole.contains(&text(wanted)?));
    }
    charge(weigh(wanted)?.saturating_mul(input.len().unwrap_or(0)))?;
    Ok(items(input)?.contains(wanted))
}

fn truthy(input: &Value, arguments: &Arguments) -> Result<bool> {
    let is_false_word = input
        .as_str()
        .is_some_and(|word| ["n", "no", "off", "0", "false", "f"].contains(&&*word.trim().to_lowercase()));
    Ok(defined(input)?.is_true() && !(arguments.flag(0, "convert_bool", false) && is_false_word))
}

fn version(input: &Value, arguments: &Arguments) -> Result<bool> {
    let ours = text(input)?;
    let theirs = text(arguments.required(0, "version")?)?;
    charge(10 * (ours.len() + theirs.len()))?;
    if ours.is_empty() || theirs.is_empty() {
        return Err(failure("a version to compare is empty"));
    }
    let order = match arguments
        .text(3, "version_type", if arguments.flag(2, "strict", false) { "strict" } else { "loose" })?
        .as_str()
    {
        "loose" => compare_loosely(&ours, &theirs)?,
        _ => release_order(&ours).cmp(&release_order(&theirs)),
    };
    Ok(match arguments.text(1, "operator", "eq")?.as_str() {
        "==" | "=" | "eq" => order.is_eq(),
        "!=" | "<>" | "ne" => order.is_ne(),
        "<" | "lt" => order.is_lt(),
        "<=" | "le" => order.is_le(),
        ">" | "gt" => order.is_gt(),
        ">=" | "ge" => order.is_ge(),
        operator => return Err(failure(format!("invalid operator {operator} for a version"))),
    })
}

/// The runs of digits, of letters and of anything else but dots.
fn parts(version: &str) -> Vec<std::result::Result<u128, String>> {
    let class = |c: &char| (c.is_ascii_digit(), c.is_ascii_lowercase(), *c == '.');
    let chars: Vec<char> = version.chars().collect();
    let runs = chars.chunk_by(|a, b| class(a) == class(b)).filter(|run| run[0] != '.').map(String::from_iter);
    runs.map(|run| run.parse().map_err(|_| run)).collect()
}

/// Python's `LooseVersion`, which cannot order a number and a word.
fn compare_loosely(ours: &str, theirs: &str) -> Result<Ordering> {
    let (left, right) = (parts(ours), parts(theirs));
    match left.iter().zip(&right).find(|(a, b)| a != b) {
        Some((a, b)) if a.is_ok() != b.is_ok() => {
            Err(failure(format!("the versions {ours} and {theirs} have a number and a word in one place")))
        }
        _ => Ok(left.cmp(&right)),
    }
}

/// The numbers without their last zeros, then a pre-release before the release itself.
fn release_order(version: &str) -> impl Ord {
    let mut numbers = parts(version.split('+').next().unwrap_or_default().trim_start_matches('v'));
    let prerelease = numbers.split_off(numbers.iter().position(|part| part.is_err()).unwrap_or(numbers.len()));
    while numbers.pop_if(|last| *last == Ok(0)).is_some() {}
    (numbers, prerelease.is_empty(), prerelease)
}
