//! Objects that Helm drops for the name of their hook.

use memchr::memmem;
use rutter_engine::{HOOK_ANNOTATION, HOOK_EVENTS, Hook};
use rutter_kube::Blame;
use rutter_kube::names::nearest;
use rutter_value::strconv::quote;
use rutter_yaml::Step;

use super::document::Part;
use crate::{Finding, Rule, blame};

pub(crate) fn unknown_hook(Part { file, base, text }: &Part) -> Finding {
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
    let fix = match nearest(unknown, HOOK_EVENTS) {
        Some(near) => format!("did you mean `{near}`?"),
        None if unknown == "crd-install" => "move the CRD to crds/, as only Helm 2 had this hook".into(),
        None => format!("use one of {}", HOOK_EVENTS.join(", ")),
    };
    let trail = file.trail(base + offset);
    let spot = file.culprit(&trail, base + offset, Blame::Author, *base);
    blame::finding(Rule::UnknownHook, &spot, &trail, message, fix)
}
