//! Objects that Helm drops for the name of their hook.

use memchr::memmem;
use rutter_engine::{HOOK_ANNOTATION, HOOK_EVENTS, Hook};
use rutter_kube::Blame;
use rutter_kube::names::nearest;
use rutter_report::Severity;
use rutter_value::strconv::quote;
use rutter_yaml::Step;

use crate::document::RawDocument;
use crate::finding::{Finding, Fix};
use crate::rule::{Rule, RuleInfo};

pub(super) const INFO: RuleInfo = RuleInfo {
    name: "unknown-hook",
    severity: Severity::Warning,
    summary: "Helm drops an object, since it does not know its hook.",
    page: r"
A warning. Helm installs the release without the object.

`helm.sh/hook: pre-instal` should be `pre-install`.
",
    example: r"
# templates/config.yaml
 apiVersion: v1
 kind: ConfigMap
 metadata:
   name: shop
-  annotations: {helm.sh/hook: pre-instal}
+  annotations: {helm.sh/hook: pre-install}
",
    is_in_template_text: true,
    ..RuleInfo::DEFAULTS
};

pub(crate) fn finding(RawDocument { file, base, text }: &RawDocument) -> Finding {
    let roots = rutter_yaml::read_nodes(text).unwrap_or_default();
    let path = ["metadata", "annotations", HOOK_ANNOTATION].map(Step::key);
    let annotation = roots.first().and_then(|root| root.entry_at(&path));
    let events = annotation.map(|entry| entry.value.spelling()).unwrap_or_default();
    let unknown = events.split(',').map(str::trim).find(|event| Hook::of_events(event) == Hook::Unknown).unwrap_or("");
    let offset =
        annotation.map_or(0, |entry| match memmem::find(&text[entry.value.span.clone()], unknown.as_bytes()) {
            Some(within) if !unknown.is_empty() => entry.value.span.start + within,
            _ => entry.start(),
        });
    let message = format!("Helm drops this object, since it knows no hook {}", quote(unknown));
    let near = nearest(unknown, HOOK_EVENTS);
    let advice = match near {
        Some(near) => format!("did you mean `{near}`?"),
        None if unknown == "crd-install" => "move the CRD to crds/, as only Helm 2 had this hook".into(),
        None => format!("use one of {}", HOOK_EVENTS.join(", ")),
    };
    let trail = file.trail(base + offset);
    let span = file.culprit(&trail, base + offset, Blame::Author, *base);
    Finding::traced(Rule::UnknownHook, message, Fix::new(&span, advice).correcting(unknown, near), &trail)
}
