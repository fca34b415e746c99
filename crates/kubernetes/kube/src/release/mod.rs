//! The rules that relate the objects of one release.

mod dangling;
mod labels;
mod references;
mod services;

use rustc_hash::FxHashMap;

use crate::cluster::{Settings, Verdict};
use crate::fault::{Fault, Problem, shown};
use crate::object::Object;
pub use dangling::Unresolved;

pub(crate) fn check(objects: &[Object], settings: &Settings, verdict: &mut Verdict) {
    verdict.faults.extend(duplicate_objects(objects));
    dangling::check(objects, settings, verdict);
    // An object that was not understood may have the pods that a Service seems to miss.
    if objects.iter().all(|object| object.is_sound || object.is("Service")) {
        services::check(objects, &mut verdict.faults);
    }
}

fn duplicate_objects(objects: &[Object]) -> Vec<Fault> {
    let mut faults = Vec::new();
    let mut seen = FxHashMap::default();
    // Helm deletes a hook before it makes another of the same name.
    for object in objects.iter().filter(|object| !object.is_hook()) {
        let Object { document, root, group, kind, namespace, .. } = *object;
        let Some(name) = root.get("metadata.name") else { continue };
        if let Some(first) = seen.insert((group, kind, namespace, name.spelling()), (document, name.start)) {
            let message = format!("there is another {kind} named {}", shown(&name.spelling()));
            let fault = Fault::new(Problem::DuplicateObject, name.start, message, "give each its own name");
            faults.push(Fault { document, other: Some(first), ..fault });
        }
    }
    faults
}
