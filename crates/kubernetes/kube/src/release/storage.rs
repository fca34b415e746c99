//! Claims that a StatefulSet's own claim templates leave unused.

use rustc_hash::FxHashSet;

use crate::field::Field;
use crate::object::Object;
use crate::violation::{Problem, Violation, quoted};

pub(super) fn check(objects: &[Object], release: Option<&str>, violations: &mut Vec<Violation>) {
    let mut owners = FxHashSet::default();
    let mut replaced = FxHashSet::default();
    for set in objects.iter().filter(|object| object.is("StatefulSet")) {
        let templates: FxHashSet<_> =
            set.root.items_at("spec.volumeClaimTemplates").map(|claim| claim.text_at("metadata.name")).collect();
        owners.extend((!templates.is_empty()).then_some((set.namespace, set.name)));
        for volume in set.root.items_at("spec.template.spec.volumes") {
            let Some(claim) =
                volume.get("persistentVolumeClaim").filter(|_| templates.contains(volume.text_at("name")))
            else {
                continue;
            };
            replaced.insert((set.document, volume.start));
            // A name that the chart makes up for the volume is not that of an existing claim.
            if release.is_some_and(|release| claim.text_at("claimName").contains(release)) {
                continue;
            }
            let message = format!(
                "the claim template {} replaces this volume, so its claim is never mounted",
                quoted(volume.text_at("name"))
            );
            let violation = Violation::new(
                Problem::UnusedStorage,
                claim.start,
                message,
                "leave the claim template out when a claim is given",
            );
            violations.push(violation.in_document(set.document));
        }
    }
    let mut mounted = FxHashSet::default();
    for object in objects.iter().filter(|_| !owners.is_empty()) {
        let volumes = object.pod().into_iter().flat_map(|pod| pod.items_at("spec.volumes"));
        let kept = volumes.filter(|volume| !replaced.contains(&(object.document, volume.start)));
        mounted.extend(kept.filter_map(|volume| volume.get("persistentVolumeClaim.claimName")).map(Field::spelling));
    }
    for claim in objects
        .iter()
        .filter(|object| object.is("PersistentVolumeClaim") && owners.contains(&(object.namespace, object.name)))
    {
        if let Some(kind) = claim.root.get("kind").filter(|_| !mounted.contains(claim.name)) {
            let message = "no pod mounts this claim, since the StatefulSet of the same name has claim templates";
            violations.push(
                Violation::new(Problem::UnusedStorage, kind.start, message, "make it only when no StatefulSet is made")
                    .in_document(claim.document),
            );
        }
    }
}
