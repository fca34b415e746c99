//! Selectors, and the ports of what they select: Services with their pods, and Prometheus' monitors with both.

use rustc_hash::FxHashMap;

use super::labels::{LabelIndex, Labelled, PodFiles};
use crate::field::Field;
use crate::formats::is_port_name;
use crate::object::{Object, containers};
use crate::relations::label_of;
use crate::violation::{Blame, Problem, Violation, quoted};

/// Controllers add these to the pods that they make.
pub(super) const ADDED_LABELS: [&str; 6] = [
    "statefulset.kubernetes.io/pod-name",
    "apps.kubernetes.io/pod-index",
    "controller-revision-hash",
    "pod-template-hash",
    "job-name",
    "batch.kubernetes.io/job-name",
];
/// Words in the labels that a program gives its pods once they have held an election.
const ELECTED: [&str; 7] = ["leader", "master", "primary", "active", "standby", "replica", "follower"];
const MAX_NAMES_SHOWN: usize = 20;

/// What one selector finds. Many Services may share one.
struct Selection<'a, 'n> {
    is_empty: bool,
    port_names: Vec<&'n str>,
    /// The first pod of a Job among them, if the others are meant to serve.
    job: Option<Labelled<'a, 'n>>,
}

pub(super) fn check<'a, 'n>(
    objects: &'a [Object<'n>],
    pods: &LabelIndex<'a, 'n>,
    pod_files: &PodFiles,
    violations: &mut Vec<Violation>,
) {
    let services = || objects.iter().filter(|object| object.is_understood && object.is("Service"));
    let may_relabel = objects.iter().any(lets_pods_be_patched);
    let mut selections = FxHashMap::default();
    for service in services().filter(|service| service.root.text_at("spec.type") != "ExternalName") {
        let Some(selector) = service.root.get("spec.selector") else { continue };
        let mut wanted = selector.entries();
        wanted.retain(|label| !ADDED_LABELS.contains(&&*label.name()));
        let labels: Vec<_> = wanted.iter().map(|label| (label.name(), label.spelling())).collect();
        let selection = selections
            .entry((service.namespace, labels))
            .or_insert_with(|| Selection::new(&pods.matching(service.namespace, &wanted)));
        if selection.is_empty {
            let miss = pods.near_miss(service.namespace, &wanted).filter(|_| !may_relabel);
            let miss = miss.filter(|(_, label)| !pod_files.has(*label));
            let violation = miss.and_then(|(pod, label)| without_pods(selector, label, pod));
            violations.extend(violation.map(|violation| violation.in_document(service.document)));
            continue;
        }
        let targets = service.root.items_at("spec.ports").filter_map(|port| port.get("targetPort"));
        let unknown = targets.filter_map(|target| unknown_port(target, &selection.port_names, "the Service's pods"));
        violations.extend(unknown.map(|violation| violation.in_document(service.document)));
        // A label that a controller adds tells its pods from a Job's.
        if wanted.len() == selector.entries().len() {
            violations.extend(selection.job.and_then(|job| selects_job(service, selector, job)));
        }
    }
    let mut monitors = objects.iter().filter(|object| object.group == "monitoring.coreos.com").peekable();
    if monitors.peek().is_some() {
        let services = LabelIndex::new(services().map(|service| (service, service.root)));
        for monitor in monitors {
            violations.extend(
                monitor_violations(monitor, &services, pods).into_iter().map(|each| each.in_document(monitor.document)),
            );
        }
    }
}

impl<'a, 'n> Selection<'a, 'n> {
    fn new(pods: &[Labelled<'a, 'n>]) -> Selection<'a, 'n> {
        let is_job = |object: &Object| object.is("Job") || object.is("CronJob") || object.is("Pod") && object.is_hook();
        // The Service is not there yet before an install, and tests run only when somebody asks.
        let runs_beside = |object: &Object| {
            let events = ["post-install", "pre-upgrade", "post-upgrade", "pre-rollback", "post-rollback"];
            !object.is_hook() || events.iter().any(|event| object.is_hook_for(event))
        };
        let has_server = pods.iter().any(|(object, _)| !is_job(object));
        Selection {
            is_empty: pods.is_empty(),
            port_names: port_names(pods.iter().flat_map(|(_, pod)| ports_of_pod(*pod))),
            job: pods.iter().copied().find(|(object, _)| has_server && is_job(object) && runs_beside(object)),
        }
    }
}

pub(super) fn ports_of_pod(pod: Field) -> impl Iterator<Item = Field> {
    pod.get("spec").into_iter().flat_map(containers).flat_map(|container| container.items_at("ports"))
}

/// Sorted.
fn port_names<'n>(ports: impl Iterator<Item = Field<'n>>) -> Vec<&'n str> {
    let mut names: Vec<&str> = ports.map(|port| port.text_at("name")).filter(|name| !name.is_empty()).collect();
    names.sort_unstable();
    names.dedup();
    names
}

/// A release that may patch pods may give them labels which no template shows.
pub(super) fn lets_pods_be_patched(object: &Object) -> bool {
    let lists =
        |rule: Field, path, words: [&str; 3]| rule.items_at(path).any(|item| words.contains(&&*item.spelling()));
    (object.is("Role") || object.is("ClusterRole"))
        && object.root.items_at("rules").any(|rule| {
            lists(rule, "resources", ["pods", "pods/status", "*"]) && lists(rule, "verbs", ["patch", "update", "*"])
        })
}

fn without_pods(selector: Field, label: Field, pod: Field) -> Option<Violation> {
    let key = label.name();
    let value = label.spelling();
    let message = format!(
        "the Service selects no pod: none with its other labels has {} set to {}",
        quoted(&key),
        quoted(&value)
    );
    let (offset, fix) = match label_of(pod, &key) {
        Some(own) => (label.offset(), format!("the nearest pods have {}", quoted(&own.spelling()))),
        None if ELECTED.iter().any(|word| key.to_lowercase().contains(word) || value == *word) => return None,
        None => (label.start, "remove that label here, or add it to the pods".into()),
    };
    Some(Violation::new(Problem::ServiceWithoutPods, offset, message, fix).blaming(Blame::Block(selector.start)))
}

fn unknown_port(target: Field, names: &[&str], owners: &str) -> Option<Violation> {
    let name = target.text().filter(|name| is_port_name(name) && names.binary_search(name).is_err())?;
    let names = &names[..names.len().min(MAX_NAMES_SHOWN)];
    // A port's bad name is the cause, and is reported already.
    if target.name() == "targetPort" && !names.iter().all(|name| is_port_name(name)) {
        return None;
    }
    let otherwise =
        if names.is_empty() { "give a port this name".into() } else { format!("use one of {}", names.join(", ")) };
    let message = format!("{owners} have no port named {}", quoted(name));
    Some(
        Violation::new(Problem::UnknownTargetPort, target.offset(), message, otherwise)
            .suggesting(name, names.iter().copied()),
    )
}

/// A pod is left out of the endpoints for a port's name that it lacks, but gets the traffic for any number.
fn selects_job(service: &Object, selector: Field, (job, pod): Labelled) -> Option<Violation> {
    let goes_by_number = |port: Field| port.get("targetPort").is_none_or(|target| target.text().is_none());
    if !service.root.items_at("spec.ports").any(goes_by_number) || ports_of_pod(pod).next().is_some() {
        return None;
    }
    let labels = pod.get("metadata.labels")?;
    let label = selector.entries().into_iter().find_map(|wanted| labels.find(&wanted.name()))?;
    let message = format!("the Service {} also sends its traffic to this {}'s pod", quoted(service.name), job.kind);
    let fix = "give this pod other labels than the Service selects";
    let violation =
        Violation::new(Problem::ServiceSelectsJob, label.start, message, fix).blaming(Blame::Placement(labels.start));
    Some(Violation { document: job.document, other: Some((service.document, selector.start)), ..violation })
}

fn monitor_violations<'n>(
    monitor: &Object<'n>,
    services: &LabelIndex<'_, 'n>,
    pods: &LabelIndex<'_, 'n>,
) -> Vec<Violation> {
    let (index, endpoints, owners) = match monitor.kind {
        "ServiceMonitor" => (services, "spec.endpoints", "the monitored Services"),
        "PodMonitor" => (pods, "spec.podMetricsEndpoints", "the monitored pods"),
        _ => return Vec::new(),
    };
    let Some(selector) = monitor.root.get("spec.selector.matchLabels") else { return Vec::new() };
    let mut namespaces: Vec<&str> =
        monitor.root.items_at("spec.namespaceSelector.matchNames").filter_map(Field::text).collect();
    if namespaces.is_empty() {
        namespaces.push(monitor.namespace);
    }
    let selected: Vec<_> =
        namespaces.iter().flat_map(|namespace| index.matching(namespace, &selector.entries())).collect();
    // What selects nothing of the release may be for an operator's objects.
    if selected.is_empty() || monitor.root.is_true("spec.namespaceSelector.any") {
        return Vec::new();
    }
    let names =
        port_names(selected.iter().flat_map(|(_, holder)| holder.items_at("spec.ports").chain(ports_of_pod(*holder))));
    let ports = monitor.root.items_at(endpoints).filter_map(|endpoint| endpoint.get("port"));
    ports.filter_map(|port| unknown_port(port, &names, owners)).collect()
}
