//! Flux's Kustomization.

use std::path::Path;

use rutter_kube::Applier;
use rutter_kustomize::find_kustomization;
use rutter_manifest::Node;

use super::post_build::Variables;
use super::{sops, sources};
use crate::follow::{Context, Followed};
use crate::referents::Stop;
use crate::source::{append, override_by_name};
use crate::{Content, Gap, Source, Unit};

/// What source-controller leaves out of a git repository, as far as it could be taken for a manifest.
const IGNORED_NAMES: [&str; 12] = [
    ".github",
    ".circleci",
    ".travis.yml",
    ".gitlab-ci.yml",
    "appveyor.yml",
    ".drone.yml",
    "cloudbuild.yaml",
    "codeship-services.yml",
    "codeship-steps.yml",
    ".goreleaser.yml",
    ".sops.yaml",
    ".flux.yaml",
];

pub(crate) fn follow(declaration: &Node, context: &Context) -> Result<Followed, Stop> {
    let spec = declaration.at("spec");
    let source = sources::files(spec.get("sourceRef").unwrap_or(declaration), declaration, context)?;
    Variables::wait_for(declaration, context)?;
    let folder = &source.folder(declaration, "spec.path")?;
    let cause = spec.get("path").unwrap_or(declaration);
    let mut objects =
        source.kustomize(folder, cause, None, |kustomization| edit(kustomization, spec, &source, folder))?;
    objects.iter_mut().for_each(sops::replace_encrypted);
    let mut followed = Followed::default();
    let variables = Variables::read(declaration, &objects, context, &mut followed.gaps)?;
    for object in &mut objects {
        variables.substitute(object, &mut followed.gaps)?;
        super::mark(object, declaration, "kustomize.toolkit.fluxcd.io");
    }
    let prunes = spec.at("prune").is_true();
    let goes = match &*spec.at("deletionPolicy").text() {
        "" | "MirrorPrune" => prunes,
        policy => policy != "Orphan",
    };
    let applier = Applier::Flux { prunes, forces: spec.at("force").is_true() };
    let goes = goes && !spec.at("suspend").is_true();
    followed.units.push(Unit::of(declaration, "default", applier, goes, Content::Objects(objects)));
    Ok(followed)
}

/// A Kustomization that applies itself, as it is once it has substituted its own variables in its own text.
pub(crate) fn as_applied_by_itself(declaration: &Node, objects: &[Node], context: &Context) -> Node {
    let mut applied = declaration.clone();
    let variables = Variables::read(declaration, objects, context, &mut Vec::new());
    // Following it will meet the same errors and gaps again.
    let outcome = variables.and_then(|variables| variables.substitute(&mut applied, &mut Vec::new()));
    if outcome.is_ok() { applied } else { declaration.clone() }
}

/// The spec edits the folder's own kustomization, and is no overlay above it.
fn edit(kustomization: &mut Node, spec: &Node, source: &Source, folder: &Path) -> Result<(), Gap> {
    if find_kustomization(&source.files, folder).is_none() {
        append(kustomization, "resources", resources_below(source, folder, &kustomization.clone())?);
    }
    for (field, key) in [("targetNamespace", "namespace"), ("namePrefix", "namePrefix"), ("nameSuffix", "nameSuffix")] {
        spec.at(field).given().into_iter().for_each(|value| kustomization.set(key, value.clone()));
    }
    append(kustomization, "patches", spec.at("patches").items().iter().cloned());
    let is_used = |name: &&Node| {
        !spec.at("ignoreMissingComponents").is_true() || source.files.exists(&folder.join(&*name.text()))
    };
    append(kustomization, "components", spec.at("components").items().iter().filter(is_used).cloned());
    spec.at("images").items().iter().for_each(|image| override_by_name(kustomization, "images", image));
    Ok(())
}

/// What Flux lists in the kustomization that it generates.
fn resources_below(source: &Source, folder: &Path, cause: &Node) -> Result<Vec<Node>, Gap> {
    let ignored = super::source_ignore::rules(source, folder);
    let is_ignored = |path: &Path, is_folder| {
        path.file_name().is_some_and(|name| IGNORED_NAMES.iter().any(|it| name == *it)) || ignored(path, is_folder)
    };
    let is_whole = |folder: &Path| find_kustomization(&source.files, folder).is_some();
    let mut found = source.list(folder, &cause.place, |inner| !is_ignored(inner, true) && !is_whole(inner))?;
    found.retain(|(name, is_folder)| {
        let path = &folder.join(name);
        !is_ignored(path, *is_folder)
            && if *is_folder { is_whole(path) } else { name.ends_with(".yaml") || name.ends_with(".yml") }
    });
    Ok(found.into_iter().map(|(name, _)| Node::string(name, &cause.place)).collect())
}
