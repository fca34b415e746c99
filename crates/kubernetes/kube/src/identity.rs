//! What every object has: its `apiVersion`, kind, name and namespace.

use crate::constraints::{invalid_name, missing, require, too_long};
use crate::field::Field;
use crate::names::Form;
use crate::violation::Problem;
use crate::violation::Violation;
use crate::walk::{Expected, Walk};

/// The `apiVersion` and the kind, if both are strings.
pub(crate) fn head<'n>(walk: &mut Walk<'n>) -> Option<[Field<'n>; 2]> {
    let root = walk.object;
    if !root.is_map() {
        let fix = "remove it, or make it a comment";
        walk.violations.push(Violation::new(Problem::WrongType, root.offset(), "this document is not an object", fix));
        return None;
    }
    let mut field = |name: &str| {
        let typo = || root.entries().into_iter().find(|entry| crate::names::nearest(&entry.name(), [name]).is_some());
        let field = root.get(name);
        match (field, root.find(name).is_none().then(typo).flatten()) {
            (Some(field), _) if field.text().is_none() => walk.wrong_type(field, Expected::String),
            (None, Some(typo)) => walk.unknown_fields(root, &[typo], &[name], None),
            _ => walk.violations.extend(require(root, name)),
        }
        field.filter(|field| field.text().is_some())
    };
    Some([field("apiVersion")?, field("kind")?])
}

/// The violations of an object's name and namespace. A custom resource's `kind` is empty.
pub(crate) fn name_violations(root: Field, kind: &str, minor: u32) -> Vec<Violation> {
    let Some(metadata) = root.get("metadata") else {
        return vec![missing(root, &["metadata.name"], "name the object")];
    };
    let form = match kind {
        "Service" => Form::of_service(minor),
        "Namespace" | "StatefulSet" => Form::Label,
        "Role"
        | "ClusterRole"
        | "RoleBinding"
        | "ClusterRoleBinding"
        | "PodDisruptionBudget"
        | "APIService"
        | "Event"
        | "CertificateSigningRequest"
        | "ClusterTrustBundle"
        | "IPAddress"
        | "CSIDriver" => Form::PathSegment,
        _ => Form::Subdomain,
    };
    // A CronJob adds 11 characters to name its Jobs, a StatefulSet as many for a label of its pods, and a Job's name
    // becomes a label as it is.
    let longest = match kind {
        "CronJob" | "StatefulSet" => 52,
        "Job" if !root.is_true("spec.manualSelector") => 63,
        _ => form.longest(),
    };
    let name = match metadata.get("name") {
        None => require(metadata, "name").filter(|_| metadata.get("generateName").is_none()),
        Some(name) => name.text().and_then(|text| {
            too_long(name, text, longest, "name").or_else(|| invalid_name(name, text, 0, form, "name"))
        }),
    };
    let namespace =
        metadata.get("namespace").and_then(|field| invalid_name(field, field.text()?, 0, Form::Label, "namespace"));
    name.into_iter().chain(namespace).collect()
}
