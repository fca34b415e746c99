use rustc_hash::{FxHashMap, FxHashSet};
use rutter_report::Severity;
use rutter_yaml::Node;

use super::immutable_field::Installed;
use crate::declaration::Declaration;
use crate::document::Document;
use crate::finding::{Finding, Fix};
use crate::rule::{Rule, RuleInfo};

pub(super) const INFO: RuleInfo = RuleInfo {
    name: "random-at-each-sync",
    severity: Severity::Warning,
    summary: "Under Argo CD, an object gets a new random value at each sync.",
    page: r"
A warning, for a chart that an Application declares. Argo CD runs `helm template` with no cluster, so `lookup` finds nothing
and cannot keep an earlier password or certificate. Hooks pass, and so do the kinds in the Application's `ignoreDifferences`.

A chart makes `password: {{ randAlphaNum 24 }}` unless `existingSecret` is set. Set that value.
",
    ..RuleInfo::DEFAULTS
};

/// Renders the same install again with other random numbers, and compares each object with its twin.
pub(crate) fn find(installed: &Installed, declaration: &Declaration) -> Vec<Finding> {
    let mut options = installed.options.clone();
    options.seed = options.seed.map(|seed| seed + " again");
    let Ok(again) = installed.render_again(&options) else { return Vec::new() };
    let first = FxHashSet::from_iter(installed.rendering.manifests.documents.iter().map(|each| &each.text));
    let changed = again.manifests.documents.iter().filter(|each| !first.contains(&each.text));
    let is_watched = |each: &&rutter_engine::Document| {
        let is_hook = rutter_yaml::read(&each.text).is_ok_and(|object| declaration.applier.is_hook(&object));
        !is_hook
            && !declaration.kinds_with_ignored_differences.iter().any(|kind| kind == "*" || each.kind == kind.as_str())
    };
    let twins = Vec::from_iter(
        changed.filter(is_watched).flat_map(|each| rutter_yaml::read_nodes(&each.text).unwrap_or_default()),
    );
    let twins = FxHashMap::from_iter(twins.iter().map(|root| (identity(root), root)));
    let differing = |document: &Document| {
        finding(document, first_difference(&document.root, twins.get(&identity(&document.root))?)?)
    };
    installed.documents.valid.iter().filter(|_| !twins.is_empty()).filter_map(differing).collect()
}

fn identity(root: &Node) -> [Option<String>; 3] {
    let metadata = |key| root.get("metadata")?.get(key);
    [root.get("kind"), metadata("namespace"), metadata("name")]
        .map(|node| node.map(|node| node.spelling().into_owned()))
}

/// The offset of the first scalar that the other document does not have alike.
fn first_difference(own: &Node, other: &Node) -> Option<usize> {
    fn values(node: &Node) -> impl Iterator<Item = &Node> {
        node.items().iter().chain(node.entries().iter().map(|(_, value)| value))
    }
    let mut pending = vec![(own, other)];
    while let Some((own, other)) = pending.pop() {
        if own.as_scalar() != other.as_scalar() {
            return Some(own.span.start);
        }
        pending.extend(Vec::from_iter(values(own).zip(values(other))).into_iter().rev());
    }
    None
}

fn finding(document: &Document, offset: usize) -> Option<Finding> {
    let trail = document.file.trail(document.base + offset);
    let fix = Fix::new(
        &trail.writes.last()?.span,
        "set it in the values or from a Secret of your own, or list the field in `ignoreDifferences`",
    );
    let message = "Argo CD renders this anew at each sync, and it is random each time";
    Some(document.locate(Finding::traced(Rule::RandomAtEachSync, message, fix, &trail), offset))
}
