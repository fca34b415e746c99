//! Disruption budgets, network policies and monitors whose selectors just miss what they are meant for.

use super::labels::{LabelIndex, PodFiles};
use super::services::{ADDED_LABELS, lets_pods_be_patched};
use crate::object::Object;
use crate::relations::label_of;
use crate::violation::{Blame, Problem, Violation, quoted};

pub(super) fn unmatched_selectors<'a, 'n>(
    objects: &'a [Object<'n>],
    pods: &LabelIndex<'a, 'n>,
    pod_files: &PodFiles,
    violations: &mut Vec<Violation>,
) {
    let services =
        LabelIndex::new(objects.iter().filter(|object| object.is("Service")).map(|service| (service, service.root)));
    // An operator, or a program that labels its own pods, may make what is selected.
    let is_operated = |object: &Object| !object.is_builtin() && object.root.get("spec.replicas").is_some();
    if objects.iter().any(|object| is_operated(object) || lets_pods_be_patched(object)) {
        return;
    }
    for object in objects.iter().filter(|object| object.is_understood) {
        let (path, index, noun) = match (object.group, object.kind) {
            ("policy", "PodDisruptionBudget") | ("monitoring.coreos.com", "PodMonitor") => {
                ("spec.selector", pods, "pod")
            }
            ("networking.k8s.io", "NetworkPolicy") => ("spec.podSelector", pods, "pod"),
            ("monitoring.coreos.com", "ServiceMonitor") => ("spec.selector", &services, "Service"),
            _ => continue,
        };
        let Some(selector) = object.root.get(path).and_then(|selector| selector.get("matchLabels")) else { continue };
        let mut wanted = selector.entries();
        wanted.retain(|label| !ADDED_LABELS.contains(&&*label.name()));
        let mut namespaces = object.root.items_at("spec.namespaceSelector.matchNames").filter_map(|name| name.text());
        let namespace = namespaces.next().unwrap_or(object.namespace);
        let is_wider = namespaces.next().is_some() || object.root.is_true("spec.namespaceSelector.any");
        if is_wider || wanted.len() < 2 || !index.matching(namespace, &wanted).is_empty() {
            continue;
        }
        let Some((nearest, label)) = index.near_miss(namespace, &wanted) else { continue };
        if noun == "pod" && pod_files.has(label) {
            continue;
        }
        let (key, value) = (label.name(), label.spelling());
        let message = format!(
            "the {} selects no {noun}: none with its other labels has {} set to {}",
            object.kind,
            quoted(&key),
            quoted(&value)
        );
        let (offset, fix) = match label_of(nearest, &key) {
            Some(_) => {
                (label.offset(), format!("correct the label, or make the {} only when its {noun} is made", object.kind))
            }
            None => (label.start, format!("remove that label here, or add it to the {noun}")),
        };
        let violation =
            Violation::new(Problem::UnmatchedSelector, offset, message, fix).blaming(Blame::Block(selector.start));
        violations.push(violation.in_document(object.document));
    }
}
