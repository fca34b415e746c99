//! The rules for templates and for whole documents.

use std::collections::BTreeMap;

use rutter_value::Text;
use rutter_yaml::v3::{Node, Value};

use super::select::Selected;
use super::text::{is_match, shown, tidied};
use super::values::{mismatch_if, unknown_path};
use super::{Judge, expected};
use crate::outcome::{Detail, Mismatch};
use crate::path::Path;
use crate::render::RAW;
use crate::suite::{Assertion, Check, DocumentRule, RawRule, ValueRule, WantedDocument};

impl Judge<'_> {
    pub(super) fn check(&mut self, assertion: &Assertion, template: &Selected) -> Vec<Mismatch> {
        match &assertion.check {
            Check::Impossible(reason) => vec![Mismatch::new(*reason)],
            Check::Each(rule) if template.chosen.is_empty() => {
                // Without documents a snapshot holds, and anything else only if it is negated.
                let is_snapshot = matches!(
                    rule,
                    DocumentRule::Values(_, ValueRule::Snapshot { .. }) | DocumentRule::Raw(RawRule::Snapshot)
                );
                Vec::from_iter((is_snapshot == assertion.is_negated).then(no_document))
            }
            Check::Each(rule) => {
                let mut mismatches = Vec::new();
                for &(index, document) in &template.chosen {
                    let found =
                        self.of_document(assertion, rule, document).unwrap_or_else(|cause| vec![Mismatch::new(cause)]);
                    mismatches.extend(found.into_iter().map(|mismatch| Mismatch { document: Some(index), ..mismatch }));
                }
                mismatches
            }
            Check::ContainsDocument(wanted) => contains_document(assertion, wanted, template),
            Check::HasDocuments { count, counts_selected } => {
                let actual =
                    if *counts_selected { template.chosen.len() } else { template.all.unwrap_or_default().len() };
                Vec::from_iter(mismatch_if(assertion, actual as i64 == *count, || {
                    expected(assertion, "the number of documents", format_args!("be {count}, and it is {actual}"))
                }))
            }
            Check::FailedTemplate { message, pattern } => self.failed_template(assertion, message, pattern, template),
        }
    }

    fn of_document(
        &mut self,
        assertion: &Assertion,
        rule: &DocumentRule,
        document: &Node,
    ) -> Result<Vec<Mismatch>, String> {
        let mismatch = match rule {
            DocumentRule::Values(path, rule) => return self.of_values(assertion, path, rule, document),
            DocumentRule::Exists(path) => match path.find(document)?.first() {
                None => (!assertion.is_negated).then(|| unknown_path(path, document)),
                Some(value) => mismatch_if(assertion, true, || {
                    expected(assertion, path, "exist").with(Detail::Actual(shown(value))).at(value.offset)
                }),
            },
            DocumentRule::Head { key, expected: wanted } => {
                let actual = document.get(key);
                mismatch_if(
                    assertion,
                    actual.and_then(Node::as_text).is_some_and(|text| text == wanted.as_str()),
                    || {
                        let detail = Detail::Actual(shown(actual.unwrap_or(&Node::default())));
                        expected(assertion, key, format_args!("be {wanted}"))
                            .with(detail)
                            .at(actual.unwrap_or(document).offset)
                    },
                )
            }
            DocumentRule::Lengths { paths, count } => self.lengths(assertion, paths, *count, document)?,
            DocumentRule::Raw(rule) => self.raw(assertion, rule, document)?,
        };
        Ok(Vec::from_iter(mismatch))
    }

    /// Negated, each list must be of another length than the one whose path sorts first.
    fn lengths(
        &mut self,
        assertion: &Assertion,
        paths: &[Path],
        count: Option<i64>,
        document: &Node,
    ) -> Result<Option<Mismatch>, String> {
        let mut lengths = BTreeMap::new();
        for path in paths {
            let values = path.find(document)?;
            let mismatch = match (count, values.first().map(|first| &first.value)) {
                (Some(count), _) => {
                    self.of_values(assertion, path, &ValueRule::Length(count), document)?.into_iter().next()
                }
                (None, None) => (!assertion.is_negated).then(|| unknown_path(path, document)),
                (None, Some(Value::List(_))) => None,
                (None, Some(_)) => Some(Mismatch::new(format!("{path} is not a list")).at(values[0].offset)),
            };
            if mismatch.is_some() {
                return Ok(mismatch);
            }
            let counts = |value: &&Node| count.is_some() || matches!(value.value, Value::List(_));
            lengths.insert(&path.text, values.into_iter().rfind(counts).map_or(0, |last| last.items().len()));
        }
        let (first_path, first) = lengths.pop_first().ok_or("`path` or `paths` must be given")?;
        Ok(lengths.into_iter().find_map(|(path, length)| {
            mismatch_if(assertion, length == first, || {
                expected(assertion, path, format_args!("have the {first} items of {first_path}, and it has {length}"))
            })
        }))
    }

    fn raw(&mut self, assertion: &Assertion, rule: &RawRule, document: &Node) -> Result<Option<Mismatch>, String> {
        let raw = document.get(RAW).filter(|raw| !raw.is_null());
        if raw.is_none() {
            let message = format!(
                "`{}` is for .txt files; as in helm-unittest, it sees a YAML document as <nil>",
                assertion.name
            );
            self.warn(assertion, message);
        }
        let actual = raw.map_or(Text::from("<nil>"), |raw| tidied(&raw.spelling));
        Ok(match rule {
            RawRule::Equal(wanted) => mismatch_if(assertion, actual == wanted.as_str(), || {
                let same = wanted.bytes().zip(actual.iter()).take_while(|(a, b)| a == *b).count();
                let detail = Detail::Unequal { expected: wanted.clone(), actual: actual.to_string() };
                expected(assertion, "the text", "be equal").with(detail).at(same)
            }),
            RawRule::Matches(pattern) => mismatch_if(assertion, is_match(pattern, &actual)?, || {
                expected(assertion, "the text", format_args!("match {pattern}"))
                    .with(Detail::Actual(actual.to_string()))
            }),
            RawRule::Snapshot => self.snapshot(assertion, &Node::string(actual))?,
        })
    }

    fn failed_template(
        &self,
        assertion: &Assertion,
        message: &str,
        pattern: &str,
        template: &Selected,
    ) -> Vec<Mismatch> {
        let judge = |actual: Option<&Text>| match actual {
            _ if !message.is_empty() => mismatch_if(assertion, actual.is_some_and(|actual| actual == message), || {
                let actual = actual.map(Text::to_string).unwrap_or_default();
                expected(assertion, "the error", "be equal")
                    .with(Detail::Unequal { expected: message.to_owned(), actual })
            }),
            Some(actual) if !pattern.is_empty() => {
                // The pattern is also tried as plain text, and either reading may satisfy the assertion.
                let is_part = memchr::memmem::find(actual, pattern.as_bytes()).is_some();
                let readings = [is_match(pattern, actual).unwrap_or(is_part), is_part];
                (!readings.contains(&!assertion.is_negated)).then(|| {
                    expected(assertion, "the error", format_args!("match {pattern}"))
                        .with(Detail::Actual(actual.to_string()))
                })
            }
            _ => None,
        };
        if let Some(error) = &self.output.error {
            return Vec::from_iter(judge(Some(&error.as_str().into())));
        }
        if template.chosen.is_empty() && !assertion.is_negated {
            let failed: Vec<&str> = self.output.written.iter().map(|file| file.path.as_str()).collect();
            return vec![Mismatch::new(format!("expected this template to fail, but {} did", failed.join(" and ")))];
        }
        template.chosen.iter().filter_map(|(_, document)| judge(document.get(RAW).and_then(Node::as_text))).collect()
    }
}

fn no_document() -> Mismatch {
    Mismatch::new("no manifest found: the template wrote no document")
}

/// Every document must be the wanted one, or with `any` just one. Negation swaps the two.
fn contains_document(assertion: &Assertion, wanted: &WantedDocument, template: &Selected) -> Vec<Mismatch> {
    if template.chosen.is_empty() {
        return Vec::from_iter((!assertion.is_negated).then(no_document));
    }
    let describe = |&(index, document): &(usize, &Node)| {
        let mismatch = mismatch_if(assertion, wanted.is_like(document), || {
            expected(assertion, "the document", format_args!("be {wanted}"))
        })?;
        Some(Mismatch { document: Some(index), ..mismatch.at(document.offset) })
    };
    let mismatches: Vec<Mismatch> = template.chosen.iter().filter_map(describe).collect();
    let is_one_enough = wanted.is_any != assertion.is_negated;
    if is_one_enough && mismatches.len() < template.chosen.len() { Vec::new() } else { mismatches }
}

impl WantedDocument {
    /// A document without a kind is of every kind, and the same goes for `apiVersion`.
    fn is_like(&self, document: &Node) -> bool {
        let has_head = |key, wanted: &str| document.get(key).and_then(Node::as_text).is_none_or(|own| own == wanted);
        let has_metadata = |key, wanted: &str| {
            let own = document.get("metadata").and_then(|metadata| metadata.get(key)?.as_text());
            wanted.is_empty() || own.is_some_and(|own| own == wanted)
        };
        has_head("kind", &self.kind)
            && has_head("apiVersion", &self.api_version)
            && has_metadata("name", &self.name)
            && has_metadata("namespace", &self.namespace)
    }
}

impl std::fmt::Display for WantedDocument {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "a {} of {}", self.kind, self.api_version)?;
        for (word, value) in [("named", &self.name), ("in", &self.namespace)] {
            if !value.is_empty() {
                write!(f, " {word} {value}")?;
            }
        }
        Ok(())
    }
}
