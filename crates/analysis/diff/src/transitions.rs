//! The refused changes that are not just a difference in a fixed field: they depend on the direction, or on other fields.

use rutter_value::Data;

use crate::fields::{self, FieldChange, Part};
use crate::object::Object;

/// All else in a pod's `spec` is fixed, but for the images.
const CHANGEABLE_IN_PODS: [&str; 4] =
    ["activeDeadlineSeconds", "schedulingGates", "terminationGracePeriodSeconds", "tolerations"];
/// What the server writes into a pod that leaves a field out.
const POD_DEFAULTS: [&str; 9] = [
    "Always",
    "IfNotPresent",
    "ClusterFirst",
    "TCP",
    "HTTP",
    "File",
    "/dev/termination-log",
    "default",
    "default-scheduler",
];

/// The paths of the fields. Both objects are as the server would store them.
pub(crate) fn refused(old: &Object, new: &Object) -> Vec<String> {
    // Helm makes a hook anew, and a Job with a time to live is gone by then.
    if old.is_hook() || *old.at("spec.ttlSecondsAfterFinished") != Data::Null {
        return Vec::new();
    }
    let differs = |path| old.at(path) != new.at(path);
    let is_set = |object: &Object, path| *object.at(path) != Data::Null;
    let text = |object: &Object, field| object.at("spec").get_string(field);
    let rules = match (old.identity.group.as_str(), old.identity.kind.as_str()) {
        ("", "Pod") => return in_pod(old, new),
        ("", "ConfigMap" | "Secret") => {
            vec![("immutable", *old.at("immutable") == Data::Bool(true) && differs("immutable"))]
        }
        ("", "PersistentVolumeClaim") => {
            let path = "spec.resources.requests.storage";
            vec![(path, matches!((old.at(path), new.at(path)), (Data::Float(old), Data::Float(new)) if new < old))]
        }
        ("", "Service") => {
            let stays_balancer = [old, new].iter().all(|side| text(side, "type") == "LoadBalancer");
            let port = "spec.healthCheckNodePort";
            let needs_address = matches!(&*text(new, "type"), "NodePort" | "LoadBalancer");
            vec![
                ("spec.loadBalancerClass", stays_balancer && differs("spec.loadBalancerClass")),
                (port, is_set(old, port) && is_set(new, port) && differs(port)),
                ("spec.clusterIP", text(old, "clusterIP") == "None" && needs_address),
            ]
        }
        ("batch", "Job") => {
            let path = "spec.completions";
            let is_elastic = text(new, "completionMode") == "Indexed" && new.at(path) == new.at("spec.parallelism");
            let is_named = is_set(old, path) || is_set(new, path);
            vec![(path, is_named && !is_elastic && completions(old) != completions(new))]
        }
        _ => Vec::new(),
    };
    rules.into_iter().filter(|(_, is_refused)| *is_refused).map(|(path, _)| path.to_owned()).collect()
}

fn completions(job: &Object) -> Data {
    match (job.at("spec.completions"), job.at("spec.parallelism")) {
        (Data::Null, Data::Null) => Data::Int(1),
        (completions, _) => completions.clone(),
    }
}

fn in_pod(old: &Object, new: &Object) -> Vec<String> {
    let is_fixed = |change: &FieldChange| match &change.path.0[..] {
        [Part::Key(field), ..] if CHANGEABLE_IN_PODS.contains(&field.as_str()) => false,
        [_, Part::Item(_), Part::Key(field)] if field == "image" => false,
        _ => !matches!((&change.old, &change.new), (Data::Null, Data::Str(text)) | (Data::Str(text), Data::Null)
            if POD_DEFAULTS.contains(&&*text.to_str())),
    };
    let changes = fields::compare(old.at("spec"), new.at("spec"));
    // Reports do not set this as code, so it must be no text of the chart's choosing.
    let field = |change: FieldChange| match change.path.0.first() {
        Some(Part::Key(field)) if field.chars().all(char::is_alphanumeric) => format!("spec.{field}"),
        _ => "spec".to_owned(),
    };
    changes.into_iter().filter(is_fixed).map(field).collect()
}
