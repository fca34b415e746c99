use rutter_value::Data;
use rutter_value::limits::with_stack;
use serde_json::{Value, json};

use crate::{Diff, ObjectChange};

/// It rises when a field is removed or changes its meaning.
const VERSION: u32 = 1;
/// The writer recurses, so what lies deeper in a value is replaced by a note.
const DEEPEST: usize = 200;

pub(super) fn report(diffs: &[Diff]) -> String {
    format!("{:#}\n", json!({"version": VERSION, "releases": Vec::from_iter(diffs.iter().map(release))}))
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
    let fields = change
        .fields
        .iter()
        .map(|field| json!({"path": field.path.to_string(), "old": value(&field.old, 0), "new": value(&field.new, 0)}));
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

fn value(data: &Data, depth: usize) -> Value {
    with_stack(depth, || match data {
        _ if depth > DEEPEST => "(too deep to show)".into(),
        Data::Null => Value::Null,
        Data::Bool(flag) => (*flag).into(),
        Data::Int(number) => (*number).into(),
        Data::Float(number) => (*number).into(),
        Data::Str(text) => text.to_str().into(),
        Data::List(items) => items.iter().map(|item| value(item, depth + 1)).collect(),
        Data::Map(entries) => entries.iter().map(|(key, item)| (key.to_string(), value(item, depth + 1))).collect(),
    })
}
