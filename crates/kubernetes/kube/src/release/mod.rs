//! The rules that relate the objects of one release.

mod dangling;
mod labels;
mod policies;
mod ports;
mod references;
mod services;
mod storage;

use rustc_hash::FxHashMap;

use crate::object::Object;
use crate::settings::Settings;
use crate::verdict::Verdict;
use crate::violation::{Problem, Violation, quoted};

pub(crate) fn check(objects: &[Object], settings: &Settings, verdict: &mut Verdict) {
    verdict.violations.extend(duplicate_objects(objects));
    dangling::check(objects, settings, verdict);
    // An object that was not understood may have the pods that a Service seems to miss.
    if objects.iter().all(|object| object.is_understood || object.is("Service")) {
        let pods = labels::LabelIndex::new(objects.iter().filter_map(|object| Some((object, object.pod()?))));
        let pod_files = labels::PodFiles::new(objects);
        services::check(objects, &pods, &pod_files, &mut verdict.violations);
        policies::unmatched_selectors(objects, &pods, &pod_files, &mut verdict.violations);
        ports::check(objects, &pods, &mut verdict.violations);
        storage::check(objects, settings.release_name, &mut verdict.violations);
    }
}

fn duplicate_objects(objects: &[Object]) -> Vec<Violation> {
    let mut violations = Vec::new();
    let mut seen = FxHashMap::default();
    // Helm deletes a hook before it makes another of the same name.
    for object in objects.iter().filter(|object| !object.is_hook()) {
        let Object { document, root, group, kind, namespace, .. } = *object;
        let Some(name) = root.get("metadata.name") else { continue };
        if let Some(first) = seen.insert((group, kind, namespace, name.spelling()), (document, name.start)) {
            let message = format!("there is another {kind} named {}", quoted(&name.spelling()));
            let violation = Violation::new(Problem::DuplicateObject, name.start, message, "give each its own name");
            violations.push(Violation { document, other: Some(first), ..violation });
        }
    }
    violations
}
