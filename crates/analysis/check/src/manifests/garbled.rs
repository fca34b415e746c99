//! Go's own printing of a value, where it ends up in an object.

use memchr::memmem;
use rutter_report::Span;
use rutter_value::{Value, fmt};

use super::document::Document;
use crate::source::contains;
use crate::source_map::Trail;
use crate::{Finding, Rule, blame};

/// How far a printed list is read to see that it has no commas.
const LONGEST_LIST: usize = 200;

pub(super) fn find(document: &Document) -> Vec<Finding> {
    if document.file.map.is_none() {
        return Vec::new();
    }
    let text = &document.text;
    let mut findings: Vec<_> = memmem::find_iter(text, "e+").filter_map(|at| exponent(document, at)).collect();
    findings.extend(memchr::memchr_iter(b'[', text).filter_map(|at| container(document, at)));
    for marker in ["%!", "<nil>"] {
        findings.extend(memmem::find_iter(text, marker).filter_map(|at| failed_print(document, at, marker)));
    }
    findings
}

/// The trail of a byte, unless it is in a comment.
fn trail_in_data(Document { file, base, root, .. }: &Document, at: usize) -> Option<Trail> {
    let (_, entry) = root.entry_around(at);
    let is_in_scalar = entry.value.as_scalar().is_some() && entry.value.span.contains(&at);
    (is_in_scalar || entry.value.span.start == at).then(|| file.trail(base + at))
}

fn finding(
    rule: Rule,
    document: &Document,
    at: usize,
    spot: &Span,
    trail: &Trail,
    message: String,
    fix: &str,
) -> Finding {
    Finding { object: document.describe(at), ..blame::finding(rule, spot, trail, message, fix.into()) }
}

/// The action that made text of a value.
fn printer(trail: &Trail) -> Option<&Span> {
    trail.writes.last().filter(|write| write.printed.is_some()).map(|write| &write.spot)
}

/// Helm reads every number in a values file as a float, and Go prints a large float with an exponent. Where YAML reads
/// that as a number again, no harm is done.
fn exponent(document: &Document, at: usize) -> Option<Finding> {
    let is_digit = |at: usize| document.text.get(at).is_some_and(u8::is_ascii_digit);
    if at == 0 || ![at - 1, at + 2, at + 3].into_iter().all(is_digit) {
        return None;
    }
    document.root.entry_around(at).1.value.as_text()?;
    let trail = trail_in_data(document, at)?;
    let data = trail.data.as_ref().filter(|data| !data.is_serialized)?;
    let Value::Float(number) = data.value else { return None };
    let message = format!("the number {number} is printed as {}", fmt::display(&data.value).ok()?);
    let fix = "quote it in the values, or put `| int64` before it is printed";
    Some(finding(Rule::LargeNumber, document, at, &data.spot, &trail, message, fix))
}

/// A list of one item or none prints as valid YAML, and so does no harm yet.
fn container(document: &Document, at: usize) -> Option<Finding> {
    let text = &document.text;
    let inside = text[at..].iter().take(LONGEST_LIST).take_while(|byte| !b"]\n".contains(byte));
    let may_be_list = inside.clone().any(|&byte| byte == b' ') && inside.clone().all(|&byte| byte != b',');
    if !may_be_list && !text[..at].ends_with(b"map") {
        return None;
    }
    let trail = trail_in_data(document, at)?;
    let what = match trail.printed_value.as_ref()? {
        Value::Map(_) => "a map is printed in Go's form, as `map[key:value]`",
        Value::List(list) if list.len() > 1 || !may_be_list => "a list is printed in Go's form, with no commas",
        _ => return None,
    };
    let fix = "print it with `toYaml`, `toJson` or `join`, or print one of its members";
    Some(finding(Rule::GarbledOutput, document, at, printer(&trail)?, &trail, what.into(), fix))
}

fn failed_print(document: &Document, at: usize, marker: &str) -> Option<Finding> {
    let rest = &document.text[at + marker.len()..];
    if marker == "%!" && !rest.iter().take(2).any(|&byte| byte == b'(') {
        return None;
    }
    let trail = trail_in_data(document, at)?;
    let is_written_so = trail.printed_value.as_ref().and_then(Value::as_text).is_some_and(|text| {
        memmem::find(text, marker.as_bytes()).is_some() && (trail.data.is_some() || is_in_source(&trail, marker))
    });
    let is_serialized = trail.data.as_ref().is_some_and(|data| data.is_serialized);
    if is_written_so || is_serialized {
        return None;
    }
    let (message, fix) = match marker {
        "%!" => (
            "`printf` was given something that its verb does not take, and prints `%!`",
            "use `%v`, or convert the value",
        ),
        _ => ("a value that is not set is printed as `<nil>`", "give it a default, or guard the line with `with`"),
    };
    Some(finding(Rule::GarbledOutput, document, at, printer(&trail)?, &trail, message.into(), fix))
}

fn is_in_source(trail: &Trail, marker: &str) -> bool {
    trail.author().is_some_and(|spot| contains(spot.line(), marker))
}
