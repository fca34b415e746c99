//! The sources that hold files: git repositories, and the artifacts that are generated from them.

use rutter_manifest::Node;

use crate::follow::Context;
use crate::referents::{Reference, Stop};
use crate::{GapKind, Source};

/// The object that a field of another names, such as its `sourceRef`.
pub(super) fn find<'a>(field: &Node, holder: &Node, context: &'a Context) -> Result<&'a Node, Stop> {
    let reference = Reference::of(field, holder);
    Ok(context.referents.find(&reference)?.ok_or_else(|| reference.missing(&field.place))?)
}

/// The files of the source that a field names.
pub(super) fn files(field: &Node, holder: &Node, context: &Context) -> Result<Source, Stop> {
    let reference = Reference::of(field, holder);
    if reference.is_bootstrap_source() && context.referents.find(&reference)?.is_none() {
        return Ok(context.surroundings.own_repository().clone());
    }
    let source = find(field, holder, context)?;
    let unsupported =
        |node: &Node, what: &str| Err(GapKind::Source.at(&node.place, format!("rutter does not read {what}")).into());
    match &*source.kind() {
        "GitRepository" if !source.at("spec.include").items().is_empty() => {
            unsupported(source.at("spec.include"), "`include`")
        }
        "GitRepository" if source.at("spec.ref.semver").given().is_some() => Ok(context
            .surroundings
            .git_repository(source.at("spec.url"), &format!("semver {}", source.at("spec.ref.semver").text()))?),
        "GitRepository" => {
            let revision =
                ["commit", "name", "tag", "branch"].iter().find_map(|key| source.at("spec.ref").at(key).given());
            Ok(context
                .surroundings
                .git_repository(source.at("spec.url"), &revision.map(Node::text).unwrap_or_default())?)
        }
        "ArtifactGenerator" => artifact(source, &reference.name, context),
        kind => unsupported(field, &format!("the files of {kind} {}", reference.name)),
    }
}

/// An artifact whose copies all keep their places below one folder is read from that folder, so that findings name real files.
fn artifact(generator: &Node, name: &str, context: &Context) -> Result<Source, Stop> {
    let artifacts = generator.at("spec.artifacts").items();
    let artifact = artifacts.iter().find(|artifact| artifact.at("name").text() == name).unwrap_or(generator);
    let roots = Vec::from_iter(artifact.at("copy").items().iter().map(root_of_copy));
    let sources = generator.at("spec.sources").items();
    let found = roots.first().cloned().flatten().filter(|first| roots.iter().all(|root| root.as_ref() == Some(first)));
    let found = found.and_then(|(alias, root)| {
        Some((sources.iter().find(|it| it.at("alias").text() == alias && it.kind() == "GitRepository")?, root))
    });
    let cause =
        "rutter follows an artifact only if it is copied from one folder of one git repository, with the same layout";
    let (field, root) = found.ok_or_else(|| GapKind::Source.at(&artifact.place, cause))?;
    let source = files(field, generator, context)?;
    Ok(Source { root: source.path(&source.root, &root, &artifact.place)?, ..source })
}

/// The alias of a copy's source, and the folder in it that matches the artifact's root.
fn root_of_copy(copy: &Node) -> Option<(String, String)> {
    let (from, to) = (copy.at("from").text(), copy.at("to").text());
    let (alias, from) = from.strip_prefix('@')?.split_once('/')?;
    let to = to.strip_prefix("@artifact")?.trim_start_matches('/');
    let (from, to) = match from.strip_suffix("**") {
        Some(folder) => (folder.trim_end_matches('/'), to.trim_end_matches('/').to_owned()),
        // As with `cp`, a folder or a file goes into a target that ends in a slash.
        None if to.is_empty() || to.ends_with('/') => {
            let from = from.trim_end_matches('/');
            (from, format!("{to}{}", from.rsplit('/').next()?))
        }
        None => (from, to.to_owned()),
    };
    let root = from.strip_suffix(&to).filter(|root| to.is_empty() || root.is_empty() || root.ends_with('/'))?;
    let is_plain =
        !root.contains(['*', '?', '[', '{']) && copy.get("exclude").is_none() && copy.get("strategy").is_none();
    is_plain.then(|| (alias.to_owned(), root.trim_end_matches('/').to_owned()))
}
