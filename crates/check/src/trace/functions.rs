//! Where in its arguments a function found a byte of its result.

use memchr::memmem;
use rutter_value::{Text, Value, fmt};
use rutter_yaml::Step;

use super::notes::address;
use crate::source::{count_lines, indent_of, line_at};

pub(super) fn is_same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Str(a), Value::Str(b)) => a == b,
        (Value::Float(a), Value::Float(b)) => a == b,
        (Value::Int(a), Value::Int(b)) | (Value::Int64(a), Value::Int64(b)) => a == b,
        (Value::Bool(a), Value::Bool(b)) => a == b,
        _ => address(a).is_some() && address(a) == address(b),
    }
}

pub(super) fn is_serializer(function: &str) -> bool {
    (function.starts_with("to") || function.starts_with("mustTo"))
        && (function.contains("Yaml") || function.contains("Json"))
}

pub(super) fn child(container: &Value, step: &Step) -> Option<Value> {
    match step {
        Step::Key(key) => container.as_map()?.get(key),
        Step::Index(index) => container.as_list()?.get(*index),
    }
}

/// The container that `index`, `get` or `dig` looks into, and the steps that it takes.
pub(crate) fn lookup<'v>(function: &str, arguments: &'v [Value]) -> Option<(&'v Value, Vec<Step>)> {
    let (container, keys) = match (function, arguments) {
        ("index" | "get" | "hasKey", [container, keys @ ..]) | ("dig", [keys @ .., _, container]) => (container, keys),
        ("first", [container]) => return Some((container, vec![Step::Index(0)])),
        _ => return None,
    };
    let step = |key: &Value| match key {
        Value::Int(index) | Value::Int64(index) => Some(Step::Index(usize::try_from(*index).ok()?)),
        _ => Some(Step::Key(key.as_text()?.to_string())),
    };
    Some((container, keys.iter().map(step).collect::<Option<_>>()?))
}

fn printed(value: &Value) -> Option<Text> {
    match value {
        Value::Str(text) => Some(text.clone()),
        Value::Float(_) | Value::Int64(_) | Value::Bool(_) => fmt::display(value).ok(),
        _ => None,
    }
}

/// The argument that gave byte `at` of the result, and which of its bytes that is.
pub(super) fn trace_back<'v>(
    function: &str,
    arguments: &'v [Value],
    result: &Value,
    at: usize,
) -> Option<(&'v Value, usize)> {
    if let Some(passed) = arguments.iter().rfind(|argument| is_same(argument, result)) {
        return Some((passed, at));
    }
    let last = arguments.last()?;
    let converted =
        matches!(function, "quote" | "squote" | "toString" | "int" | "int64" | "float64").then_some((last, 0));
    let Some(output) = result.as_text().filter(|output| at < output.len()) else { return converted };
    if let ("indent" | "nindent", Value::Str(input)) = (function, last) {
        return Some((last, before_indent(output, at, input, function == "nindent")?));
    }
    let texts = || {
        arguments
            .iter()
            .rev()
            .filter_map(|argument| Some((argument, printed(argument).filter(|text| !text.is_empty())?)))
    };
    let copied = texts().find_map(|(argument, input)| Some((argument, copied_from(output, at, &input)?)));
    // Functions like `lower` and `replace` leave most bytes where they were.
    let altered = || {
        let input = last.as_text().filter(|_| !function.starts_with("print"))?;
        Some((last, if input.len() == output.len() { at } else { same_line(output, at, input)? }))
    };
    copied.or(converted).or_else(altered)
}

fn before_indent(output: &[u8], at: usize, input: &[u8], has_extra_line: bool) -> Option<usize> {
    let line = count_lines(&output[..at]).checked_sub(has_extra_line.into())?;
    let end = memchr::memchr_iter(b'\n', input).nth(line).unwrap_or(input.len());
    Some(end.saturating_sub(line_at(output, at).end - at).max(line_at(input, end).start))
}

/// For an input that is whole inside the output, or the other way round.
fn copied_from(output: &[u8], at: usize, input: &[u8]) -> Option<usize> {
    let from = (at + 1).saturating_sub(input.len());
    match memmem::find(&output[from..output.len().min(at + input.len())], input) {
        Some(start) => Some(at - (from + start)),
        None => memmem::find(input, output).map(|start| start + at),
    }
}

fn same_line(output: &[u8], at: usize, input: &[u8]) -> Option<usize> {
    let line = line_at(output, at);
    let start = line.start + indent_of(&output[line.clone()]);
    let content = Some(&output[start..line.end]).filter(|content| !content.is_empty())?;
    memmem::find(input, content).map(|found| found + at.saturating_sub(start))
}
