//! The rules for the values at a path.

use std::borrow::Cow;
use std::cmp::Ordering;

use rutter_value::{Text, limits};
use rutter_yaml::v3::{self, Node, Value};

use super::text::{decode_base64, is_match, shown, tidied, tidied_throughout};
use super::{Judge, expected};
use crate::outcome::{Detail, Mismatch};
use crate::path::Path;
use crate::snapshot::{Taken, to_yaml};
use crate::suite::{Assertion, ValueRule};

const STEPS_PER_VALUE: usize = 20;

/// A mismatch, unless what the assertion says is true, or is false and negated.
pub(super) fn mismatch_if(
    assertion: &Assertion,
    is_true: bool,
    describe: impl FnOnce() -> Mismatch,
) -> Option<Mismatch> {
    (is_true == assertion.is_negated).then(describe)
}

pub(super) fn unknown_path(path: &Path, document: &Node) -> Mismatch {
    match path.nearest(document) {
        Some((nearest, node)) => {
            Mismatch::new(format!("unknown path {path}; the nearest is {nearest}")).at(node.offset)
        }
        None => Mismatch::new(format!("unknown path {path}")),
    }
}

impl Judge<'_> {
    pub(super) fn of_values(
        &mut self,
        assertion: &Assertion,
        path: &Path,
        rule: &ValueRule,
        document: &Node,
    ) -> Result<Vec<Mismatch>, String> {
        let mut values = path.find(document)?;
        match rule {
            // A malformed pattern fails even where there is nothing to match.
            ValueRule::Matches { pattern, .. } if values.is_empty() => _ = is_match(pattern, b"")?,
            // Of the values that have another type than the bound, the plugin minds only the first.
            ValueRule::AtLeast(bound) | ValueRule::AtMost(bound)
                if values.first().is_some_and(|first| go_type(first) == go_type(bound)) =>
            {
                values.retain(|value| go_type(value) == go_type(bound));
            }
            _ => {}
        }
        if values.is_empty() && !assertion.is_negated {
            return Ok(vec![unknown_path(path, document)]);
        }
        let mut mismatches = Vec::new();
        for value in values {
            limits::charge(STEPS_PER_VALUE).map_err(|limit| limit.to_string())?;
            let mismatch = self.of_value(assertion, path, rule, value).unwrap_or_else(|cause| {
                Some(Mismatch::new(format!("{path}: {cause}")).with(Detail::Actual(shown(value))))
            });
            mismatches.extend(
                mismatch.map(|mismatch| Mismatch { offset: mismatch.offset.or(Some(value.offset)), ..mismatch }),
            );
        }
        Ok(mismatches)
    }

    /// An error is a value that the rule cannot be applied to, which fails with and without negation.
    fn of_value(
        &mut self,
        assertion: &Assertion,
        path: &Path,
        rule: &ValueRule,
        value: &Node,
    ) -> Result<Option<Mismatch>, String> {
        let simple = |is_true: bool, to: &str| {
            mismatch_if(assertion, is_true, || expected(assertion, path, to).with(Detail::Actual(shown(value))))
        };
        let beside = |is_true: bool, to: &str, wanted: &Node| {
            mismatch_if(assertion, is_true, || {
                expected(assertion, path, to).with(Detail::Both { expected: shown(wanted), actual: shown(value) })
            })
        };
        Ok(match rule {
            ValueRule::Equal { expected: wanted, decodes_base64 } => {
                let actual = match value.as_text() {
                    Some(text) => {
                        Cow::Owned(Node::new(Value::Str(tidied(&decoded(text, *decodes_base64)?)), value.offset))
                    }
                    None if self.job.settings.plugin.tidies_nested_strings => Cow::Owned(tidied_throughout(value)),
                    None => Cow::Borrowed(value),
                };
                mismatch_if(assertion, *wanted == *actual, || {
                    let detail = Detail::Unequal { expected: shown(wanted), actual: shown(&actual) };
                    expected(assertion, path, "be equal").with(detail).at(self.first_difference(wanted, value))
                })
            }
            ValueRule::AtLeast(bound) => {
                beside(order(value, bound)?.is_some_and(Ordering::is_ge), "be greater or equal", bound)
            }
            ValueRule::AtMost(bound) => {
                beside(order(value, bound)?.is_some_and(Ordering::is_le), "be less or equal", bound)
            }
            ValueRule::Matches { pattern, decodes_base64 } => {
                let text = decoded(value.as_text().ok_or("expected a string")?, *decodes_base64)?;
                mismatch_if(assertion, is_match(pattern, &text)?, || {
                    expected(assertion, path, format_args!("match {pattern}")).with(Detail::Actual(text.to_string()))
                })
            }
            ValueRule::Contains { content, count, takes_subsets } => {
                let Value::List(items) = &value.value else { return Err("expected a list".into()) };
                let is_like = |item: &&Node| {
                    has_subset(item, content).filter(|_| *takes_subsets).unwrap_or_else(|| *item == content)
                };
                let found = items.iter().filter(is_like).count() as i64;
                match count {
                    None => beside(found > 0, "contain the item", content),
                    Some(count) => beside(
                        found > 0 && found == *count,
                        &format!("contain the item {count} times, and it has {found}"),
                        content,
                    ),
                }
            }
            ValueRule::Subset(content) => {
                let is_subset =
                    has_subset(value, content).ok_or("expected a map with string keys, here and in `content`")?;
                let differing = content.entries().iter().find_map(|(key, wanted)| {
                    let actual = value.get(&key.spelling).filter(|actual| *actual != wanted)?;
                    Some(self.first_difference(wanted, actual))
                });
                beside(is_subset, "contain the entries", content)
                    .map(|mismatch| Mismatch { offset: differing, ..mismatch })
            }
            ValueRule::Empty => simple(is_empty(value), "be null or empty"),
            ValueRule::Type(name) => {
                simple(go_type(value) == name, &format!("be of type {name}, and it is {}", go_type(value)))
            }
            ValueRule::Length(count) => {
                let length = value.items().len();
                simple(length as i64 == *count, &format!("have {count} items, and it has {length}"))
            }
            ValueRule::Snapshot { required, forbidden } if required.is_empty() && forbidden.is_empty() => {
                self.snapshot(assertion, value)?
            }
            ValueRule::Snapshot { required, forbidden } => {
                let text: Text = to_yaml(value)?.into();
                self.taken.push(Taken::new(text.clone(), false));
                let fits = is_match(required, &text)? && (forbidden.is_empty() || !is_match(forbidden, &text)?);
                simple(fits || self.job.settings.updates_snapshots, "fit the patterns of the snapshot")
            }
        })
    }

    /// A snapshot that is new or is being updated counts as matching.
    pub(super) fn snapshot(&mut self, assertion: &Assertion, value: &Node) -> Result<Option<Mismatch>, String> {
        let actual = to_yaml(value)?;
        let number = self.taken.len() + 1;
        let stored = self.stored.get(&self.job.test.name, number);
        let differs = stored.is_some_and(|stored| stored != actual.as_str());
        self.taken.push(Taken::new(actual.as_str().into(), differs));
        Ok(mismatch_if(assertion, !differs || self.job.settings.updates_snapshots, || {
            let stored = stored.cloned().unwrap_or_default();
            let wanted = v3::read(&stored).unwrap_or_default().into_iter().next().unwrap_or_default();
            expected(assertion, "the value", format_args!("match snapshot {number}"))
                .with(Detail::Unequal { expected: stored.to_string(), actual })
                .at(self.first_difference(&wanted, value))
        }))
    }

    /// The offset of the first thing in `actual` that `wanted` does not have.
    fn first_difference(&self, wanted: &Node, actual: &Node) -> usize {
        for (key, value) in actual.entries() {
            match wanted.get(&key.spelling) {
                Some(wanted) if wanted == value => {}
                Some(wanted) => return self.first_difference(wanted, value),
                None => return key.offset,
            }
        }
        if let Some((wanted, item)) = wanted.items().iter().zip(actual.items()).find(|(wanted, item)| wanted != item) {
            return self.first_difference(wanted, item);
        }
        match (wanted.as_text(), actual.as_text(), actual.items().get(wanted.items().len())) {
            (Some(wanted), Some(text), _) => self.differing_byte(wanted, text, actual.offset),
            (_, _, Some(extra)) => extra.offset,
            _ => actual.offset,
        }
    }

    /// A string may come from several values, as `repository:tag` does, so this finds the byte at which it goes wrong.
    fn differing_byte(&self, wanted: &Text, actual: &Text, offset: usize) -> usize {
        let same =
            wanted.iter().zip(actual.iter()).take_while(|(a, b)| a == b).count().min(actual.len().saturating_sub(1));
        let line_start = memchr::memrchr(b'\n', &actual[..same]).map_or(0, |newline| newline + 1);
        let line = actual[line_start..].split(|&byte| byte == b'\n').next().unwrap_or_default();
        let file = self.output.written.iter().find(|file| Some(&file.path) == self.template.as_ref());
        let written = file.and_then(|file| file.text.get(offset..)).unwrap_or_default();
        // A string of one line stands at its offset or after a quote, unless it has escapes.
        let reach = if actual.contains(&b'\n') { written.len() } else { written.len().min(line.len() + 1) };
        memchr::memmem::find(&written[..reach], line).map_or(offset, |start| offset + start + same - line_start)
    }
}

fn decoded(text: &Text, is_base64: bool) -> Result<Text, &'static str> {
    if is_base64 { decode_base64(text).ok_or("unable to decode base64") } else { Ok(text.clone()) }
}

/// `None` unless both are maps with string keys. A key that is absent equals a null.
fn has_subset(map: &Node, subset: &Node) -> Option<bool> {
    let has = |(key, wanted): &(Node, Node)| map.get(&key.spelling).map_or(wanted.is_null(), |own| own == wanted);
    (map.is_string_map() && subset.is_string_map()).then(|| subset.entries().iter().all(has))
}

fn order(value: &Node, bound: &Node) -> Result<Option<Ordering>, String> {
    match (&value.value, &bound.value) {
        (Value::Str(a), Value::Str(b)) => Ok(a.partial_cmp(b)),
        (Value::Int(a), Value::Int(b)) => Ok(a.partial_cmp(b)),
        (Value::Float(a), Value::Float(b)) => Ok(a.partial_cmp(b)),
        _ => Err(format!("cannot compare the types {:?} and {:?}", go_type(value), go_type(bound))),
    }
}

fn is_empty(node: &Node) -> bool {
    match &node.value {
        Value::Null | Value::Bool(false) | Value::Int(0) => true,
        Value::Str(text) => text.is_empty(),
        Value::List(items) => items.is_empty(),
        Value::Map(entries) => entries.is_empty(),
        _ => false,
    }
}

/// The names that `isType` takes.
fn go_type(node: &Node) -> &'static str {
    match node.value {
        Value::Null => "",
        Value::Bool(_) => "bool",
        Value::Int(_) => "int",
        Value::Uint(_) => "uint64",
        Value::Float(_) => "float64",
        Value::Time(_) => "time.Time",
        Value::Str(_) => "string",
        Value::List(_) => "[]interface {}",
        Value::Map(_) if node.is_string_map() => "map[string]interface {}",
        Value::Map(_) => "map[interface {}]interface {}",
    }
}
