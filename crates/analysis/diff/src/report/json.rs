use rutter_report::json::{Value, from_data, json, pretty};

use crate::{Diff, ObjectChange};

/// It rises when a field is removed or changes its meaning.
const VERSION: u32 = 1;

pub(super) fn report(diffs: &[Diff]) -> String {
    pretty(&json!({"version": VERSION, "releases": Vec::from_iter(diffs.iter().map(release))}))
}

fn release(diff: &Diff) -> Value {
    let alerts = diff
        .alerts
        .iter()
        .map(|alert| json!({"concern": alert.concern.name(), "subject": alert.subject, "message": alert.message}));
    let mut release = json!({
        "name": diff.name,
        "namespace": diff.namespace,
        "alerts": Vec::from_iter(alerts),
        "objects": Vec::from_iter(diff.objects.iter().map(object)),
        "notes": diff.notes,
    });
    if let Some(chart) = &diff.chart {
        release["chart"] = chart.as_str().into();
    }
    release
}

fn object(change: &ObjectChange) -> Value {
    let fields = change.fields.iter().map(
        |field| json!({"path": field.path.to_string(), "old": from_data(&field.old), "new": from_data(&field.new)}),
    );
    let labels =
        change.version_labels.iter().map(|label| json!({"name": label.name, "old": label.old, "new": label.new}));
    json!({
        "group": change.identity.group,
        "kind": change.identity.kind,
        "name": change.identity.name,
        "namespace": change.identity.namespace,
        "hook": change.is_hook,
        "action": change.action.word(),
        "fields": Vec::from_iter(fields),
        "versionLabels": Vec::from_iter(labels),
    })
}
