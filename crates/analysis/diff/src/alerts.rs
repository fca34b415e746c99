//! What a reviewer must not miss.

use rutter_chart::{Chart, File};
use rutter_explain::Usage;
use rutter_value::limits::with_stack;
use rutter_value::{Data, DataMap};
use rutter_yaml::{Step, show_path};

use crate::object::{Identity, Object, Pair};
use crate::{Action, ObjectChange, Side, fields};

/// The kinds that replace their pods when their template changes.
const ROLLING_KINDS: [&str; 4] = ["Deployment", "StatefulSet", "DaemonSet", "Rollout"];

/// Something that a diff may have, the gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Concern {
    /// A field changes that Kubernetes does not let change.
    Immutable,
    /// An object that holds data is deleted.
    Deletion,
    /// The user sets a value that is no longer read.
    Unread,
    Restart,
    /// Any change to an object.
    Change,
}

pub(crate) struct Alert {
    pub concern: Concern,
    /// The object, or the value's key.
    pub subject: String,
    /// The rest of a sentence that starts with the subject.
    pub message: String,
}

impl Concern {
    pub const ALL: [Concern; 5] =
        [Concern::Change, Concern::Immutable, Concern::Deletion, Concern::Unread, Concern::Restart];

    pub fn name(self) -> &'static str {
        match self {
            Concern::Immutable => "immutable",
            Concern::Deletion => "deletion",
            Concern::Unread => "unread",
            Concern::Restart => "restart",
            Concern::Change => "change",
        }
    }
}

impl Alert {
    pub fn of(concern: Concern, object: &Identity, message: impl Into<String>) -> Alert {
        Alert { concern, subject: object.to_string(), message: message.into() }
    }
}

pub(crate) fn of_object(pair: &Pair, change: &ObjectChange) -> Option<Alert> {
    // Helm makes a hook anew, and does not delete one that has gone from the chart.
    match (pair, change.action) {
        ([Some(old), _], _) if old.is_hook() => None,
        ([Some(old), None], Action::Delete) => Some(Alert::of(Concern::Deletion, &old.identity, loss(old)?)),
        ([Some(old), Some(new)], _) => {
            restarts(old, new).then(|| Alert::of(Concern::Restart, &new.identity, "will restart its pods"))
        }
        _ => None,
    }
}

fn is(value: &Data, text: &str) -> bool {
    value.as_text().is_some_and(|own| own == text)
}

fn restarts(old: &Object, new: &Object) -> bool {
    ROLLING_KINDS.contains(&new.identity.kind.as_str())
        && *new.at("spec.replicas") != Data::Int(0)
        && *new.at("spec.paused") != Data::Bool(true)
        && !is(new.at("spec.updateStrategy.type"), "OnDelete")
        && !fields::compare(old.at("spec.template"), new.at("spec.template")).is_empty()
}

/// What goes with an object that is deleted.
fn loss(object: &Object) -> Option<&'static str> {
    if object.at("metadata.annotations").get_string("helm.sh/resource-policy").trim().eq_ignore_ascii_case("keep") {
        return None;
    }
    Some(match object.identity.kind.as_str() {
        "PersistentVolumeClaim" | "PersistentVolume" => "is deleted, and its data may go with it",
        "Secret" => "is deleted, with its keys",
        "Namespace" => "is deleted, with everything in it",
        "CustomResourceDefinition" => "is deleted, with every object of its kind",
        "StatefulSet" if object.at("spec.volumeClaimTemplates").as_list().is_none_or(<[Data]>::is_empty) => {
            return None;
        }
        "StatefulSet" if is(object.at("spec.persistentVolumeClaimRetentionPolicy.whenDeleted"), "Delete") => {
            "is deleted, with its volumes"
        }
        "StatefulSet" => "is deleted, and its volumes are left behind",
        _ => return None,
    })
}

/// The values that the user sets, which the old side read and the new one does not. It fails with the reason why that
/// is not known.
pub(crate) fn unread_values(old: Side, new: Side) -> Result<Vec<Alert>, String> {
    let mut keys = Vec::new();
    // Most releases of a repository are untouched by a change, and a trace costs more than both renders.
    if old.manifests != new.manifests
        || old.values != new.values
        || !reads_alike(old.renderer.chart(), new.renderer.chart())
    {
        add_leaves(new.values, &mut Vec::new(), &mut keys);
    }
    // The old side is traced only if some value is in question.
    for (side, must_be_read) in [(new, false), (old, true)] {
        if keys.is_empty() {
            break;
        }
        let usage = Usage::of(side.renderer, side.values, side.options);
        if let Some(gap) = usage.gap() {
            return Err(gap);
        }
        keys.retain(|key| usage.reads(key) == must_be_read);
    }
    let alert = |key: &Vec<Step>| Alert {
        concern: Concern::Unread,
        subject: show_path(key),
        message: "is set, but no longer read".into(),
    };
    Ok(keys.iter().map(alert).collect())
}

/// Whether two charts have the same templates, defaults and dependencies.
fn reads_alike(old: &Chart, new: &Chart) -> bool {
    (&old.metadata, &old.values, old.subcharts.len()) == (&new.metadata, &new.values, new.subcharts.len())
        && old.templates.iter().map(File::text).eq(new.templates.iter().map(File::text))
        && old.subcharts.iter().zip(&new.subcharts).all(|(old, new)| reads_alike(old, new))
}

fn add_leaves(values: &DataMap, path: &mut Vec<Step>, leaves: &mut Vec<Vec<Step>>) {
    for (key, value) in values {
        path.push(Step::key(key.to_str()));
        match value {
            Data::Map(inner) => with_stack(path.len(), || add_leaves(inner, path, leaves)),
            Data::Null => {}
            _ => leaves.push(path.clone()),
        }
        path.pop();
    }
}
