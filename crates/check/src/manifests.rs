//! Judges YAML as the objects of one release.

use memchr::memmem;
use rutter_chart::Splitting;
use rutter_kube::{Cluster, Definitions, Fault, Problem};
use rutter_value::{Text, Value};
use rutter_yaml::Node;
use rutter_yaml::show_path;

use crate::blame::{self, Output};
use crate::source::line_at;
use crate::{Finding, Report, Rule, syntax};

/// Following a fault back takes time, and nobody reads this many.
const MOST_FAULTS: usize = 2000;

pub(crate) struct Document<'a> {
    output: &'a Output<'a>,
    /// Where it starts in the output.
    base: usize,
    text: Text,
    root: Node,
}

/// Each document as Helm cuts them, with where it starts.
pub(crate) fn split(text: &Text, splitting: Splitting) -> Vec<(usize, Text)> {
    let placed = rutter_engine::split_documents(text, splitting).into_iter().scan(0, |end, document| {
        let start = *end + memmem::find(&text[*end..], &document)?;
        *end = start + document.len();
        Some((start, document))
    });
    placed.collect()
}

/// The documents that are YAML. Each of the others adds a finding.
pub(crate) fn read<'a>(
    outputs: &'a [Output<'a>],
    splitting: Splitting,
    findings: &mut Vec<Finding>,
) -> Vec<Document<'a>> {
    let mut documents = Vec::new();
    for output in outputs {
        for (base, text) in split(&output.text, splitting) {
            match syntax::validate(&text).and_then(|()| rutter_yaml::read_nodes(&text)) {
                Ok(roots) => {
                    documents.extend(roots.into_iter().map(|root| Document { output, base, text: text.clone(), root }))
                }
                Err(error) if findings.len() < MOST_FAULTS => {
                    findings.push(syntax::diagnose(output, base, &text, &error))
                }
                Err(_) => {}
            }
        }
    }
    documents
}

/// What objects are checked against.
pub(crate) struct Target<'a> {
    pub cluster: Cluster,
    pub namespace: &'a str,
    pub splitting: Splitting,
    pub definitions: Vec<&'a Definitions>,
}

impl Target<'_> {
    pub fn check(&self, outputs: &[Output]) -> Report {
        let mut findings = Vec::new();
        let documents = read(outputs, self.splitting, &mut findings);
        let is_whole = findings.is_empty();
        let mut own = Definitions::default();
        documents.iter().for_each(|document| _ = own.add(document.text.clone()));
        let roots: Vec<&Node> = documents.iter().map(|document| &document.root).collect();
        let verdict = self.cluster.check(&roots, self.namespace, &[&[&own][..], &self.definitions].concat());
        // A Service's pods may be in a document that could not be read.
        let is_certain = |fault: &Fault| {
            is_whole || !matches!(fault.problem, Problem::ServiceWithoutPods | Problem::UnknownTargetPort)
        };
        findings.extend(
            verdict.faults.into_iter().filter(is_certain).take(MOST_FAULTS).map(|fault| place(fault, &documents)),
        );
        findings.extend(documents.iter().flat_map(Document::large_numbers).take(MOST_FAULTS));
        Report {
            findings,
            objects: verdict.objects,
            unchecked: verdict.without_schema.len(),
            unchecked_kinds: verdict.without_schema.into_iter().collect(),
            ..Report::default()
        }
    }
}

fn place(fault: Fault, documents: &[Document]) -> Finding {
    let document @ Document { output, base, .. } = &documents[fault.document];
    let offset = base + fault.offset;
    let trail = output.trail(offset);
    let layout = match fault.problem {
        Problem::UnknownField => {
            let is_slip = fault.fix.starts_with("did you mean");
            output
                .join(offset)
                .or_else(|| output.ragged_block(&trail))
                .or_else(|| output.shallow_block(&trail, offset).filter(|_| !is_slip))
        }
        Problem::WrongType => output.join(offset),
        // A line that was joined to a comment is gone.
        Problem::MissingField if fault.offset == document.root.span.start => {
            let above = output.text[..line_at(&output.text, offset).start].trim_ascii_end().len();
            above.checked_sub(1).and_then(|above| output.join(above))
        }
        _ => None,
    };
    let (spot, fix) = layout.unwrap_or_else(|| (output.culprit(&trail, offset, fault.blame, *base), fault.fix));
    let mut finding = blame::finding(fault.problem.into(), &spot, &trail, fault.message, fix);
    if let Some((other, offset)) = fault.other.map(|(index, offset)| (&documents[index], offset)) {
        finding.relate(&other.output.author(other.base + offset), "the other one is here");
    }
    Finding { object: document.describe(fault.offset), ..finding }
}

impl Document<'_> {
    fn describe(&self, offset: usize) -> Option<String> {
        let name = self.root.get("metadata").and_then(|metadata| metadata.get("name")?.as_text());
        let title = format!("{} {}", self.root.get("kind")?.as_text()?, name.cloned().unwrap_or_default());
        Some(format!("{}, at {}", title.trim_end(), show_path(&self.root.entry_around(offset).0)))
    }

    /// Helm reads every number in a values file as a float, and Go prints a large float with an exponent.
    /// Where YAML reads that as a number again, no harm is done.
    fn large_numbers(&self) -> impl Iterator<Item = Finding> {
        let is_digit = |at: usize| self.text.get(at).is_some_and(u8::is_ascii_digit);
        let exponents = memmem::find_iter(&self.text, b"e+")
            .filter(move |&at| at > 0 && [at - 1, at + 2, at + 3].into_iter().all(is_digit));
        exponents.take(100).filter(|&at| self.root.entry_around(at).1.value.as_text().is_some()).filter_map(|at| {
            let trail = self.output.trail(self.base + at);
            let datum = trail.datum.as_ref().filter(|datum| !datum.is_serialized)?;
            let Value::Float(number) = datum.value else { return None };
            let message =
                format!("the number {number} is printed as {}", rutter_value::fmt::display(&datum.value).ok()?);
            let fix = "quote it in the values, or put `| int64` before it is printed".into();
            Some(Finding {
                object: self.describe(at),
                ..blame::finding(Rule::LargeNumber, &datum.spot, &trail, message, fix)
            })
        })
    }
}
