//! References to an object that the chart has a template for, but does not make with these values.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use rutter_kube::{ObjectName, Unresolved};
use rutter_report::{Severity, Span};
use rutter_value::strconv::quote;

use crate::document::Document;
use crate::finding::{Finding, Fix, Role};
use crate::outline::Template;
use crate::rule::{Rule, RuleInfo};

pub(super) const INFO: RuleInfo = RuleInfo {
    name: "dangling-reference",
    severity: Severity::Warning,
    summary: "An object names an object, key or port that the release lacks.",
    page: r"
A warning. Pods, probes, Ingresses, routes, autoscalers, bindings and webhooks are followed. An object that the release
lacks is reported only on evidence that the release meant its own: it has one that is nearly so named, of a similar kind
or in another namespace, or the template that would make it is switched off. One that another release of the environment
makes is not reported.

An autoscaler targets a Deployment where the chart has a StatefulSet, or a variable asks for a key that the release's
Secret lacks. Correct the name, kind, key or port.
",
    example: r"
# templates/config.yaml
 apiVersion: v1
 kind: ConfigMap
 metadata: {name: shop}
 data:
   mode: fast
# templates/pod.yaml
 apiVersion: v1
 kind: Pod
 metadata: {name: shop, labels: {app: shop}}
 spec:
   containers:
     - name: shop
       image: shop:1
       env:
         - name: MODE
-          valueFrom: {configMapKeyRef: {name: shop, key: modes}}
+          valueFrom: {configMapKeyRef: {name: shop, key: mode}}
",
    relates_values: true,
    ..RuleInfo::DEFAULTS
};

/// The objects that a chart's templates can make, told by their kinds and the actions that name them.
pub(crate) struct ObjectTemplates<'a> {
    templates: &'a [Template<'a>],
    /// The line that names each object, by the chart's folder, the kind and the expression.
    by_name: OnceLock<FxHashMap<(String, String, String), Span>>,
}

/// What follows the key on a line, without all that two spellings of one name may differ in.
fn expression(line: &[u8]) -> Option<String> {
    let (_, value) = str::from_utf8(line).ok()?.split_once(": ")?;
    let value = value.replace(|c: char| c.is_whitespace() || c == '"', "").replace("{{template", "{{include");
    let value = value.replace("|quote", "").replace("$.", ".").replace("$}}", ".}}");
    // A variable may hold something else in each place.
    (value.contains("{{") && !value.contains('$')).then_some(value)
}

fn chart_folder(span: &Span) -> Option<String> {
    span.source.name.rsplit_once("templates/").map(|(folder, _)| folder.to_owned())
}

impl<'a> ObjectTemplates<'a> {
    pub fn new(templates: &'a [Template<'a>]) -> ObjectTemplates<'a> {
        ObjectTemplates { templates, by_name: OnceLock::new() }
    }

    fn index(&self) -> FxHashMap<(String, String, String), Span> {
        let mut index = FxHashMap::default();
        for Template { source, .. } in self.templates {
            let mut kind = None;
            let mut start = 0;
            for line in source.text.split_inclusive(|&byte| byte == b'\n') {
                if let Some(own) = line.strip_prefix(b"kind: ") {
                    kind = Some(String::from_utf8_lossy(own.trim_ascii()).into_owned());
                } else if line.starts_with(b"  name: ") {
                    let span = source.at(start + 2);
                    if let (Some(folder), Some(kind), Some(name)) = (chart_folder(&span), kind.take(), expression(line))
                    {
                        index.insert((folder, kind, name), span);
                    }
                }
                start += line.len();
            }
        }
        index
    }

    pub(crate) fn finding(&self, reference: &Unresolved, document: &Document) -> Option<Finding> {
        let Unresolved { offset, missing: missing @ ObjectName { kind, name, .. }, .. } = reference;
        let trail = document.file.trail(document.base + offset);
        // A name that the user gives is that of the user's own object.
        if trail.data.is_some() || document.file.trail(document.base + offset + name.len() - 1).data.is_some() {
            return None;
        }
        let index = self.by_name.get_or_init(|| self.index());
        let (span, maker) = trail.writes.iter().find_map(|write| {
            let key = (chart_folder(&write.span)?, kind.clone(), expression(write.span.line())?);
            Some((&write.span, index.get(&key)?))
        })?;
        let message = format!("the chart's own {kind} {} is switched off by these values", quote(name));
        let fix = "put this under the same condition, or name the object that takes its place";
        let mut finding =
            document.locate(Finding::traced(Rule::DanglingReference, message, Fix::new(span, fix), &trail), *offset);
        finding.relate(maker, Role::WouldCreate);
        finding.evidence.missing_objects.push((missing.clone(), String::new()));
        finding.evidence.awaits_values = true;
        Some(finding)
    }
}
