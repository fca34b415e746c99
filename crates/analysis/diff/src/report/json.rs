use rutter_report::json::{Value, from_data, json, pretty};

use super::outline::unrun_lines;
use crate::change::{Field, ObjectChange};
use crate::diff::Diff;

/// The version rises when a field is removed or changes its meaning.
const VERSION: u32 = 1;

pub(super) fn report(diffs: &[Diff]) -> String {
    let unrun = unrun_lines(diffs).into_iter();
    let unrun =
        Vec::from_iter(unrun.map(
            |file| json!({"file": file.path, "side": if file.is_old { "old" } else { "new" }, "lines": file.lines}),
        ));
    let mut report = json!({"version": VERSION, "releases": Vec::from_iter(diffs.iter().map(release))});
    if !unrun.is_empty() {
        report["neverRan"] = unrun.into();
    }
    pretty(&report)
}

/// Adds the fields that have a value.
fn with_optional<const N: usize>(mut object: Value, fields: [(&str, &Option<String>); N]) -> Value {
    for (name, value) in fields {
        if let Some(value) = value {
            object[name] = value.as_str().into();
        }
    }
    object
}

fn release(diff: &Diff) -> Value {
    let mut alerts = Vec::from_iter(&diff.alerts);
    alerts.sort_by_key(|alert| alert.concern);
    let alerts = alerts.into_iter().map(|alert| {
        let fields = json!({"concern": alert.concern.name(), "subject": alert.subject, "message": alert.message});
        with_optional(fields, [("witness", &alert.witness)])
    });
    let release = json!({
        "name": diff.name,
        "namespace": diff.namespace,
        "alerts": Vec::from_iter(alerts),
        "objects": Vec::from_iter(diff.objects.iter().map(object)),
        "notes": diff.notes,
    });
    with_optional(release, [("chart", &diff.chart), ("environment", &diff.environment), ("error", &diff.error)])
}

fn object(change: &ObjectChange) -> Value {
    let field = |Field { path, values: [old, new], .. }: &Field| json!({"path": path, "old": from_data(old), "new": from_data(new)});
    let labels =
        change.version_labels.iter().map(|label| json!({"name": label.name, "old": label.old, "new": label.new}));
    let object = json!({
        "group": change.identity.group,
        "kind": change.identity.kind,
        "name": change.identity.name,
        "namespace": change.identity.namespace,
        "hook": change.is_hook,
        "action": change.action.word(),
        "fields": Vec::from_iter(change.fields.iter().map(field)),
        "versionLabels": Vec::from_iter(labels),
    });
    with_optional(object, [("witness", &change.witness)])
}
