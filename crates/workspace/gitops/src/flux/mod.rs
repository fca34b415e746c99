//! Flux: a `kustomization` builds a folder of one of the `sources`, stands in for what `sops` has encrypted, and substitutes
//! variables (`post_build`, `expand`). A `helm_release` names a chart and gathers its `values`.

mod expand;
mod helm_release;
mod kustomization;
mod post_build;
mod sops;
mod source_ignore;
mod sources;
mod values;

use rutter_manifest::Node;

pub(crate) use helm_release::{follow as follow_helm_release, post_render};
pub(crate) use kustomization::{as_applied_by_itself, follow as follow_kustomization};

/// Adds a declaration's `commonMetadata` to an object, and the labels that name the declaration.
fn mark(object: &mut Node, declaration: &Node, label_prefix: &str) {
    for map in ["labels", "annotations"] {
        for (key, value) in declaration.at("spec.commonMetadata").at(map).entries() {
            *object.entry("metadata").entry(map).entry(key.clone()) = value.clone();
        }
    }
    for key in ["name", "namespace"] {
        let value = declaration.at("metadata").at(key).clone();
        *object.entry("metadata").entry("labels").entry(format!("{label_prefix}/{key}")) = value;
    }
}
