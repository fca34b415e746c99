use std::collections::BTreeMap;

use rutter_chart::native;
use rutter_report::Severity;
use rutter_value::strconv::quote;
use rutter_yaml::Step;

use crate::document::Document;
use crate::finding::{Finding, Fix};
use crate::rule::{Rule, RuleInfo};
use crate::source::contains;
use crate::tree::{ChartInTree, ChartTree};

pub(super) const INFO: RuleInfo = RuleInfo {
    name: "inconsistent-namespace",
    severity: Severity::Warning,
    summary: "An object does not follow the namespace of the other objects of its chart.",
    page: r"
A warning, where most objects of a chart move to another namespace, as with `namespaceOverride`, and one stays in the
release's. With `--explore` it is also given where nearly all objects state their namespace and one does not: the output of
`helm template` then puts that one wherever `kubectl` points. Tests, and objects that come from values, are exempt.
",
    example: r"
# values.yaml
 namespace: shop
# templates/accounts.yaml
 {apiVersion: v1, kind: ServiceAccount, metadata: {name: web, namespace: {{ .Values.namespace }} }}
 ---
 {apiVersion: v1, kind: ServiceAccount, metadata: {name: worker, namespace: {{ .Values.namespace }} }}
 ---
-{apiVersion: v1, kind: ConfigMap, metadata: {name: web}}
+{apiVersion: v1, kind: ConfigMap, metadata: {name: web, namespace: {{ .Values.namespace }} }}
",
    ..RuleInfo::DEFAULTS
};

/// The kinds that have a namespace, and that nobody puts in another one than their workload's on purpose.
#[rustfmt::skip]
const KINDS: [&str; 17] = [
    "ConfigMap", "CronJob", "DaemonSet", "Deployment", "HorizontalPodAutoscaler", "Ingress", "Job", "NetworkPolicy",
    "PersistentVolumeClaim", "PodDisruptionBudget", "Role", "RoleBinding", "Secret", "Service", "ServiceAccount",
    "StatefulSet", "VerticalPodAutoscaler",
];

/// `is_for_author` adds the objects that only leave out what the others state.
pub(crate) fn find(
    documents: &[Document],
    tree: &ChartTree,
    release_namespace: &str,
    is_for_author: bool,
) -> Vec<Finding> {
    let mut by_chart = BTreeMap::<&str, Vec<(&Document, Option<String>)>>::new();
    for document in documents {
        let (Some(kind), Some(metadata)) = (document.root.get("kind"), document.root.get("metadata")) else { continue };
        let hook = metadata.get("annotations").and_then(|all| all.get("helm.sh/hook"));
        if KINDS.contains(&&*kind.spelling()) && !hook.is_some_and(|events| events.spelling().contains("test")) {
            let stated = metadata
                .get("namespace")
                .and_then(|name| Some(name.as_text()?.to_string()))
                .filter(|name| !name.is_empty());
            let folder = document.file.source.name.rsplit_once("templates/").map_or("", |(folder, _)| folder);
            by_chart.entry(folder).or_default().push((document, stated));
        }
    }
    let mut findings = Vec::new();
    for (folder, objects) in by_chart {
        let mut counts = BTreeMap::<&str, usize>::new();
        objects.iter().flat_map(|(_, stated)| stated).for_each(|name| *counts.entry(name).or_default() += 1);
        let (usual, count) = counts.into_iter().max_by_key(|(_, count)| *count).unwrap_or_default();
        let has_moved = usual != release_namespace && count >= 2 && 3 * count >= 2 * objects.len();
        let is_its_chart =
            |chart: &&ChartInTree| native::join(&chart.folder, "templates") == format!("{folder}templates");
        let is_custom = is_for_author
            && objects.iter().any(|(_, stated)| stated.is_none())
            && tree
                .charts
                .iter()
                .find(is_its_chart)
                .is_some_and(|chart| chart.is_own(tree) && states_namespaces(chart));
        for (document, stated) in &objects {
            let message = match stated.as_deref() {
                None if has_moved => {
                    format!("this object has no namespace, while the chart's others move to {}", quote(usual))
                }
                Some(own) if has_moved && own == release_namespace => format!(
                    "this object stays in the release's namespace, while the chart's others move to {}",
                    quote(usual)
                ),
                // A chart that makes its roles in several namespaces leaves the field out for the release's own.
                None if document.root.get("kind").is_some_and(|kind| kind.spelling().starts_with("Role"))
                    && contains(&document.file.source.text, "range ") =>
                {
                    continue;
                }
                None if is_custom => "this object has no namespace, while the chart's others state theirs".to_owned(),
                _ => continue,
            };
            findings.extend(
                finding(document, stated.is_some(), message)
                    .map(|finding| Finding { needs_exploration: !has_moved, ..finding }),
            );
        }
    }
    findings
}

/// Whether nearly all of a chart's templates for these kinds have a `namespace`.
fn states_namespaces(chart: &ChartInTree) -> bool {
    let has_kind = |text: &[u8]| {
        memchr::memmem::find_iter(text, "\nkind: ")
            .any(|at| KINDS.iter().any(|kind| text[at + 7..].starts_with(kind.as_bytes())))
    };
    let templates = Vec::from_iter(chart.loaded.templates.iter().filter(|file| has_kind(file.text())));
    let count = templates.iter().filter(|file| contains(file.text(), "\n  namespace: ")).count();
    count >= 3 && 5 * count >= 4 * templates.len()
}

fn finding(document: &Document, is_stated: bool, message: String) -> Option<Finding> {
    let path = ["metadata", if is_stated { "namespace" } else { "name" }].map(Step::key);
    let offset = document.root.entry_at(&path)?.start();
    let trail = document.file.trail(document.base + offset);
    let span = trail.author().filter(|_| trail.data.is_none())?;
    // A line that chooses among namespaces is meant to.
    if is_stated && (contains(span.line(), ".Values") || !contains(span.line(), ".Release.Namespace")) {
        return None;
    }
    let fix = Fix::new(span, "give it the `namespace` that the others have");
    Some(document.locate(Finding::traced(Rule::InconsistentNamespace, message, fix, &trail), offset))
}
