//! Which byte of which argument a string function put at a byte of its result.

use memchr::memmem;
use rutter_value::{Text, Value, fmt};

use crate::graph::Call;

/// A byte of the printed form of one of a call's arguments.
#[derive(Clone, Copy)]
pub(crate) struct ArgumentByte {
    pub argument: usize,
    pub offset: usize,
}

/// A scalar as an action prints it.
pub(crate) fn printed(value: &Value) -> Option<Text> {
    match value {
        Value::Str(text) => Some(text.clone()),
        Value::Float(_) | Value::Int(_) | Value::Int64(_) | Value::Bool(_) => fmt::display(value).ok(),
        _ => None,
    }
}

/// Where each line starts, in what `indent` or `nindent` was given and in what it gave.
pub(crate) struct IndentedLines {
    input: Vec<usize>,
    output: Vec<usize>,
}

impl IndentedLines {
    /// Each list ends with where a further line would start.
    pub fn new(input: &[u8], output: &[u8]) -> IndentedLines {
        let starts = |text: &[u8]| {
            let later = memchr::memchr_iter(b'\n', text).map(|newline| newline + 1);
            [0].into_iter().chain(later).chain([text.len() + 1]).collect()
        };
        IndentedLines { input: starts(input), output: starts(output) }
    }

    /// A byte of the added spaces counts as the first of its line. The line break that `nindent` adds has no place.
    pub fn before_indenting(&self, at: usize) -> Option<usize> {
        let added_lines = self.output.len().checked_sub(self.input.len())?;
        let output_line = self.output.partition_point(|&start| start <= at) - 1;
        let input_line = output_line.checked_sub(added_lines)?;
        let to_next_line = self.output.get(output_line + 1)? - at;
        Some(self.input[input_line + 1].saturating_sub(to_next_line).max(self.input[input_line]))
    }
}

/// For the functions that print their arguments in turn. What stands between two counts as the end of the first.
pub(crate) fn in_printed(call: &Call, output: &[u8], at: usize) -> Option<ArgumentByte> {
    if let ("printf", [Value::Str(format), operands @ ..]) = (call.function, &call.arguments[..]) {
        return in_format(format, operands, at);
    }
    let parts = call.arguments.iter().map(printed);
    let (argument, offset) = in_sequence(parts, output, at).or_else(|| {
        // Quoting has escaped it, so its bytes have moved.
        let [only] = &call.arguments[..] else { return None };
        Some((0, before_escaping(&printed(only).unwrap_or_default(), &output[..at])))
    })?;
    Some(ArgumentByte { argument, offset })
}

/// Finds parts that stand in a string in this order, and gives the one around or before a byte, with the byte in it.
pub(crate) fn in_sequence(parts: impl Iterator<Item = Option<Text>>, text: &[u8], at: usize) -> Option<(usize, usize)> {
    let mut nearest = None;
    let mut searched = 0;
    for (index, part) in parts.enumerate() {
        let Some(part) = part else { continue };
        let start = searched + memmem::find(&text[searched..], &part)?;
        if start > at && nearest.is_some() {
            break;
        }
        nearest = Some((index, at.saturating_sub(start).min(part.len())));
        searched = start + part.len();
    }
    nearest
}

/// The byte of `input` that follows what its quoted form has in `quoted_start`. Lines are exact, columns nearly so.
fn before_escaping(input: &[u8], quoted_start: &[u8]) -> usize {
    let mut lines = 0;
    let mut column = 0;
    let mut bytes = quoted_start.iter().skip(1);
    while let Some(&byte) = bytes.next() {
        column += 1;
        if byte == b'\\' && bytes.next() == Some(&b'n') {
            lines += 1;
            column = 0;
        }
    }
    let line_start: usize = input.split_inclusive(|&byte| byte == b'\n').take(lines).map(<[u8]>::len).sum();
    input.len().min(line_start + column)
}

/// Formats one verb at a time, until the output would reach `at`. The format is argument 0.
fn in_format(format: &[u8], operands: &[Value], at: usize) -> Option<ArgumentByte> {
    let mut next_operand = 0;
    let mut read = 0;
    let mut written = 0;
    while let Some(plain) = memchr::memchr(b'%', &format[read..]).filter(|plain| written + plain <= at) {
        written += plain;
        let start = read + plain;
        let is_verb = |byte: &u8| byte.is_ascii_alphabetic() || *byte == b'%';
        read = start + 2 + format[start + 1..].iter().position(is_verb)?;
        let mut verb = format[start..read].to_vec();
        if verb.ends_with(b"%") {
            written += 1;
            if written > at {
                return Some(ArgumentByte { argument: 0, offset: start });
            }
            continue;
        }
        if let (Some(open), Some(close)) = (memchr::memchr(b'[', &verb), memchr::memchr(b']', &verb)) {
            next_operand = str::from_utf8(verb.get(open + 1..close)?).ok()?.parse::<usize>().ok()?.checked_sub(1)?;
            verb.drain(open..=close);
        }
        let taken = 1 + verb.iter().filter(|&&byte| byte == b'*').count();
        let used = operands.get(next_operand..next_operand + taken)?;
        next_operand += taken;
        let text = fmt::sprintf(&verb, used).ok()?;
        if at < written + text.len() {
            let padding = printed(&used[taken - 1]).and_then(|plain| memmem::find(&text, &plain)).unwrap_or(0);
            return Some(ArgumentByte { argument: next_operand, offset: (at - written).saturating_sub(padding) });
        }
        written += text.len();
    }
    Some(ArgumentByte { argument: 0, offset: read + (at - written) })
}

/// Maps an offset through a function that alters one argument. `is_constant` tells which arguments the template spells out.
pub(crate) fn in_altered(
    call: &Call,
    output: &[u8],
    at: usize,
    is_constant: impl Fn(usize) -> bool,
) -> Option<ArgumentByte> {
    let last = call.arguments.len().checked_sub(1)?;
    let argument = match call.function {
        "slice" | "round" => 0,
        function if function.contains("egex") => 1,
        // Arithmetic changes whichever operand is not spelt out.
        _ if call.result.as_text().is_none() => (0..=last).find(|&index| !is_constant(index))?,
        _ => last,
    };
    let input = printed(call.arguments.get(argument)?)?;
    if let ("replace", [Value::Str(old), Value::Str(new), _]) = (call.function, &call.arguments[..])
        && !old.is_empty()
    {
        return Some(ArgumentByte { argument, offset: before_replacing(&input, old, new, at) });
    }
    let offset = match call.function {
        "trimPrefix" => at + input.len() - output.len(),
        _ if input.len() == output.len() => at,
        _ => memmem::find(&input, output)
            .map(|start| start + at)
            .or_else(|| on_same_line(&input, output, at))
            .unwrap_or(0),
    };
    Some(ArgumentByte { argument, offset })
}

/// A byte of a replacement counts as the first of what it replaced.
fn before_replacing(input: &[u8], old: &[u8], new: &[u8], at: usize) -> usize {
    let mut read = 0;
    let mut written = 0;
    for found in memmem::find_iter(input, old) {
        let replacement_start = written + found - read;
        if at < replacement_start {
            break;
        }
        if at < replacement_start + new.len() {
            return found;
        }
        read = found + old.len();
        written = replacement_start + new.len();
    }
    read + at - written
}

/// Finds the output's line at a byte in the input, where a function has left that line alone.
fn on_same_line(input: &[u8], output: &[u8], at: usize) -> Option<usize> {
    let line_start = memchr::memrchr(b'\n', &output[..at]).map_or(0, |newline| newline + 1);
    let line = output[line_start..].split(|&byte| byte == b'\n').next()?;
    let content = Some(line.trim_ascii_start()).filter(|content| !content.is_empty())?;
    let content_start = line_start + line.len() - content.len();
    memmem::find(input, content).map(|found| found + at.saturating_sub(content_start))
}
