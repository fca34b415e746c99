//! Has `kube` judge the documents.

use rutter_kube::{Cluster, Definitions, Fault, Problem};
use rutter_yaml::Node;

use super::changes::Experiments;
use super::document::{Documents, MOST_FAULTS};
use super::{faults, numbers};
use crate::Report;

/// What objects are checked against.
pub(crate) struct Target<'a> {
    pub cluster: Cluster,
    pub namespace: &'a str,
    /// An earlier one wins.
    pub definitions: Vec<&'a Definitions>,
}

impl Target<'_> {
    pub fn check(&self, Documents { valid: documents, invalid }: Documents) -> Report {
        let mut rendered_definitions = Definitions::default();
        for document in &documents {
            rendered_definitions.add(document.text.clone());
        }
        let definitions = [&[&rendered_definitions][..], &self.definitions].concat();
        let judge = |roots: &[&Node]| self.cluster.check(roots, self.namespace, &definitions);
        let verdict = judge(&documents.iter().map(|document| &document.root).collect::<Vec<_>>());
        // A Service's pods may be in a document that could not be read.
        let is_whole = invalid.is_empty();
        let is_certain = |fault: &Fault| {
            is_whole || !matches!(fault.problem, Problem::ServiceWithoutPods | Problem::UnknownTargetPort)
        };
        let mut findings = invalid;
        let mut experiments = Experiments::new(&documents, &judge);
        for fault in verdict.faults.into_iter().filter(is_certain).take(MOST_FAULTS) {
            findings.push(faults::place(fault, &documents, &mut experiments));
        }
        findings.extend(documents.iter().flat_map(numbers::with_exponents).take(MOST_FAULTS));
        Report {
            findings,
            objects: verdict.objects,
            unchecked: verdict.without_schema.len(),
            unchecked_kinds: verdict.without_schema.into_iter().collect(),
            ..Report::default()
        }
    }
}
