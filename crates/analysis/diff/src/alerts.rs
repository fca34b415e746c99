//! What a reviewer must not miss.

use rutter_value::Data;

use crate::object::{Identity, Object, Pair, is_at};
use crate::workload::{by_amount, have_one_template};

/// The kinds that replace their pods when their template changes.
const ROLLING_KINDS: [&str; 4] = ["Deployment", "StatefulSet", "DaemonSet", "Rollout"];

/// Something that a diff may have, the most severe first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Concern {
    /// A field changes that Kubernetes does not let change.
    Immutable,
    /// An object that holds data is deleted.
    Deletion,
    /// Values that worked with the old chart do not work with the new one.
    Breaking,
    /// Each upgrade gives a field a new random value.
    Random,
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
    /// The further flags with which this shows, if the release's own values do not show it.
    pub witness: Option<String>,
}

impl Concern {
    pub const ALL: [Concern; 7] = [
        Concern::Change,
        Concern::Immutable,
        Concern::Deletion,
        Concern::Breaking,
        Concern::Random,
        Concern::Unread,
        Concern::Restart,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Concern::Immutable => "immutable",
            Concern::Deletion => "deletion",
            Concern::Breaking => "breaking",
            Concern::Random => "random",
            Concern::Unread => "unread",
            Concern::Restart => "restart",
            Concern::Change => "change",
        }
    }
}

impl Alert {
    pub fn of(concern: Concern, subject: &impl ToString, message: impl Into<String>) -> Alert {
        Alert { concern, subject: subject.to_string(), message: message.into(), witness: None }
    }

    pub fn restart(object: &Identity) -> Alert {
        Alert::of(Concern::Restart, object, "will restart its pods")
    }
}

/// The alert for an object that is deleted or restarts.
pub(crate) fn of_object(pair: &Pair) -> Option<Alert> {
    match pair {
        // Helm makes a hook anew, and does not delete one that has gone from the chart.
        [Some(old), _] if old.is_hook() => None,
        [Some(old), None] if !old.is_kept() => Some(Alert::of(Concern::Deletion, &old.identity, loss(old)?)),
        [Some(old), Some(new)] => restarts(old, new).then(|| Alert::restart(&new.identity)),
        _ => None,
    }
}

fn restarts(old: &Object, new: &Object) -> bool {
    let is_rolling = ROLLING_KINDS.contains(&new.identity.kind.as_str())
        && *new.at("spec.replicas") != Data::Int(0)
        && *new.at("spec.paused") != Data::Bool(true)
        && !is_at(&new.data, "spec.updateStrategy.type", "OnDelete");
    // A Deployment's controller compares quantities by their amount, and the others compare the stored bytes.
    is_rolling
        && match new.identity.kind.as_str() {
            "Deployment" => !have_one_template(&by_amount(old), &by_amount(new)),
            _ => !have_one_template(&old.stored, &new.stored),
        }
}

/// What goes with an object that is deleted.
fn loss(object: &Object) -> Option<&'static str> {
    Some(match object.identity.kind.as_str() {
        "PersistentVolumeClaim" | "PersistentVolume" => "is deleted, and its data may go with it",
        "Secret" => "is deleted, with its keys",
        "Namespace" => "is deleted, with everything in it",
        "CustomResourceDefinition" => "is deleted, with every object of its kind",
        "StatefulSet" if object.at("spec.volumeClaimTemplates").as_list().is_none_or(<[Data]>::is_empty) => {
            return None;
        }
        "StatefulSet" if is_at(&object.data, "spec.persistentVolumeClaimRetentionPolicy.whenDeleted", "Delete") => {
            "is deleted, with its volumes"
        }
        "StatefulSet" => "is deleted, and its volumes are left behind",
        _ => return None,
    })
}
