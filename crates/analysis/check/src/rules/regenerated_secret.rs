use rustc_hash::{FxHashMap, FxHashSet};
use rutter_report::Severity;
use rutter_value::strconv::quote;
use rutter_yaml::Node;

use crate::document::Document;
use crate::finding::{Finding, Fix};
use crate::rule::{Rule, RuleInfo};
use crate::source::contains;

pub(super) const INFO: RuleInfo = RuleInfo {
    name: "regenerated-secret",
    severity: Severity::Warning,
    summary: "Each upgrade makes a new password, while the data on a volume keeps the first.",
    page: r"
A warning, where a key of a Secret changes in the next upgrade, and a pod with a persistent volume takes it as a variable
whose name has `PASSWORD` in it. Databases set their password once, when they first fill the volume. The upgrade is
rendered with `lookup` finding the first revision's objects, so a chart that keeps its Secret that way passes.
A line that uses the result of `lookup`, and changes all the same, is reported whatever takes the Secret.
",
    example: r#"
# templates/secret.yaml
+{{- $old := lookup "v1" "Secret" .Release.Namespace "shop" }}
 apiVersion: v1
 kind: Secret
 metadata: {name: shop}
 data:
-  password: {{ randAlphaNum 16 | b64enc }}
+  password: {{ dig "data" "password" (randAlphaNum 16 | b64enc) $old }}
# templates/pod.yaml
 apiVersion: v1
 kind: Pod
 metadata: {name: shop, labels: {app: shop}}
 spec:
   containers:
     - name: shop
       image: shop:1
       env:
         - name: ROOT_PASSWORD
           valueFrom: {secretKeyRef: {name: shop, key: password}}
   volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
"#,
    ..RuleInfo::DEFAULTS
};

fn at<'n>(node: &'n Node, path: &str) -> Option<&'n Node> {
    path.split('.').try_fold(node, |node, key| node.get(key))
}

fn items<'n>(node: &'n Node, path: &str) -> &'n [Node] {
    at(node, path).map_or(&[], Node::items)
}

fn secret_name(root: &Node) -> Option<String> {
    (root.get("kind")?.spelling() == "Secret").then_some(at(root, "metadata.name")?.spelling().into_owned())
}

/// `upgraded` has the documents that the next upgrade changes.
pub(crate) fn find(installed: &[Document], upgraded: &[Node]) -> Vec<Finding> {
    let later: FxHashMap<_, _> = upgraded.iter().filter_map(|root| Some((secret_name(root)?, root))).collect();
    let passwords: FxHashSet<_> =
        installed.iter().filter(|_| !later.is_empty()).flat_map(|document| stored_passwords(&document.root)).collect();
    let mut findings = Vec::new();
    for document in installed.iter().filter(|_| !later.is_empty()) {
        let Some((name, next)) = secret_name(&document.root).and_then(|name| later.get_key_value(&name)) else {
            continue;
        };
        // A hook is made again only for the events that it names.
        let events = at(&document.root, "metadata.annotations").and_then(|all| all.get("helm.sh/hook"));
        for field in ["data", "stringData"]
            .into_iter()
            .filter(|_| events.is_none_or(|events| events.spelling().contains("upgrade")))
        {
            for (key, value) in document.root.get(field).into_iter().flat_map(Node::entries) {
                let has_changed = next
                    .get(field)
                    .and_then(|map| map.get(&key.spelling()))
                    .is_some_and(|new| new.spelling() != value.spelling());
                if has_changed {
                    findings.extend(finding(
                        document,
                        key,
                        passwords.contains(&(name.clone(), key.spelling().into_owned())),
                    ));
                }
            }
        }
    }
    findings
}

/// The Secret and the key of each password that a pod with a persistent volume takes.
pub(crate) fn stored_passwords(root: &Node) -> Vec<(String, String)> {
    let pod = at(root, "spec.template").unwrap_or(root);
    let has_claim = items(pod, "spec.volumes").iter().any(|volume| volume.get("persistentVolumeClaim").is_some());
    if !has_claim && items(root, "spec.volumeClaimTemplates").is_empty() {
        return Vec::new();
    }
    let password = |variable: &Node| {
        let source = at(variable, "valueFrom.secretKeyRef")
            .filter(|_| variable.get("name").is_some_and(|name| name.spelling().contains("PASSWORD")))?;
        Some((source.get("name")?.spelling().into_owned(), source.get("key")?.spelling().into_owned()))
    };
    items(pod, "spec.containers").iter().flat_map(|container| items(container, "env")).filter_map(password).collect()
}

fn finding(document: &Document, key: &Node, is_stored: bool) -> Option<Finding> {
    let trail = document.file.trail(document.base + key.span.start);
    let (span, name) = (trail.author()?, quote(&*key.spelling()));
    let looks_up = |line: &[u8]| {
        let variable = line.split(|&byte| byte == b' ').find(|word| word.starts_with(b"$"));
        contains(line, "= lookup ") && variable.is_some_and(|variable| contains(span.line(), variable))
    };
    let (message, advice) = if is_stored {
        (
            format!("each upgrade makes a new {name}, while the data on the volume keeps the first"),
            "set the password in the values, or keep the Secret's old one with `lookup`",
        )
    } else if span.source.text.split(|&byte| byte == b'\n').any(looks_up) {
        (
            format!("this looks up the old {name}, and each upgrade changes it all the same"),
            "print the old value exactly as it was, with no white space around it",
        )
    } else {
        return None;
    };
    let fix = Fix::new(span, advice);
    Some(document.locate(Finding::traced(Rule::RegeneratedSecret, message, fix, &trail), key.span.start))
}
