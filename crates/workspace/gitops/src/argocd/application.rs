//! Argo CD's Application.

use std::path::Path;

use rutter_kube::Applier;
use rutter_kustomize::find_kustomization;
use rutter_manifest::{Dialect, Node, read};

use super::{directory, helm};
use crate::follow::{Context, Followed};
use crate::referents::Stop;
use crate::source::{append, override_by_name};
use crate::{Content, Gap, GapKind, Source, Unit, helm_charts};

const TOOLS: [&str; 4] = ["helm", "kustomize", "directory", "plugin"];

pub(crate) fn follow(application: &Node, context: &Context) -> Result<Followed, Stop> {
    let spec = application.at("spec");
    let has_option = |option: &str| spec.at("syncPolicy.syncOptions").items().iter().any(|it| it.text() == option);
    let automated = spec.at("syncPolicy.automated");
    let is_manual = !automated.is_map() || automated.at("enabled").is_false();
    let prunes = (is_manual || automated.at("prune").is_true()) && !has_option("Prune=false");
    let applier = Applier::ArgoCd {
        prunes,
        replaces: has_option("Replace=true"),
        applies_server_side: has_option("ServerSideApply=true"),
    };
    let finalizers = application.at("metadata.finalizers").items();
    let goes = finalizers.iter().any(|name| name.text().starts_with("resources-finalizer.argocd.argoproj.io"));
    let namespace = spec.at("destination.namespace").given().map_or("default".into(), Node::text);
    let mut followed = Followed::default();
    if sources_of(application).is_empty() {
        return Err(match spec.get("sourceHydrator") {
            Some(hydrator) => GapKind::Plugin.at(&hydrator.place, "rutter does not follow `sourceHydrator`").into(),
            None => Gap::failure(application, "it has neither `source` nor `sources`").into(),
        });
    }
    for source in sources_of(application) {
        match content(application, source, context, &mut followed.gaps) {
            Ok(content) => {
                followed.units.extend(content.map(|it| Unit::of(application, &namespace, applier, goes, it)))
            }
            Err(gap) => followed.gaps.push(gap),
        }
    }
    Ok(followed)
}

pub(super) fn sources_of(application: &Node) -> &[Node] {
    match application.at("spec.sources").items() {
        [] => application.at("spec.source").given().map_or(&[], std::slice::from_ref),
        several => several,
    }
}

pub(super) fn repository(source: &Node, revision_key: &str, context: &Context) -> Result<Source, Gap> {
    let url = source.at("repoURL").given().ok_or_else(|| Gap::failure(source, "`repoURL` is missing"))?;
    let revision = source.at(revision_key).text();
    context.surroundings.git_repository(url, if revision == "HEAD" { "" } else { &revision })
}

/// `None` for a source that only lends its files to the others.
fn content(application: &Node, source: &Node, context: &Context, gaps: &mut Vec<Gap>) -> Result<Option<Content>, Gap> {
    let release =
        |source, chart| helm::release(application, source, chart, context).map(|it| Content::Release(Box::new(it)));
    if source.at("chart").given().is_some() || source.at("repoURL").text().starts_with("oci://") {
        return release(source, None).map(Some);
    }
    if source.get("ref").is_some() && source.at("path").given().is_none() {
        return Ok(None);
    }
    let files = &repository(source, "targetRevision", context)?;
    let folder = &files.folder(source, "path")?;
    let source = &with_overrides(source, &application.name(), files, folder)?;
    let tool = match Vec::from_iter(TOOLS.into_iter().filter(|tool| source.at(tool).is_map()))[..] {
        [] if find_kustomization(&files.files, folder).is_some() => "kustomize",
        [] if files.files.exists(&folder.join("Chart.yaml")) => "helm",
        [] => "directory",
        [tool] => tool,
        [first, second, ..] => {
            return Err(Gap::failure(source, format!("a source has `{first}` or `{second}`, not both")));
        }
    };
    Ok(Some(match tool {
        "helm" => release(source, Some((files, folder)))?,
        "directory" => Content::Objects(directory::objects(source, files, folder, gaps)?),
        "kustomize" if find_kustomization(&files.files, folder).is_none() => {
            return Err(GapKind::Failure.at(source.place_at("path"), "the folder has no kustomization.yaml"));
        }
        "kustomize" => {
            let edit = |kustomization: &mut Node| {
                edit_kustomization(kustomization, source.at("kustomize"), files, folder);
                Ok(())
            };
            Content::Objects(helm_charts::kustomize(files, folder, source, context, edit)?)
        }
        _ => return Err(GapKind::Plugin.at(source.place_at("plugin"), "rutter runs no plugin of Argo CD")),
    }))
}

/// A source's folder may hold files that change its parameters.
fn with_overrides(source: &Node, application: &str, files: &Source, folder: &Path) -> Result<Node, Gap> {
    let mut source = source.clone();
    for name in [".argocd-source.yaml".to_owned(), format!(".argocd-source-{application}.yaml")] {
        if files.files.is_file(&folder.join(&name)) {
            for overrides in read(&files.read(&folder.join(name), &source.place)?, Dialect::Kubernetes)? {
                TOOLS
                    .into_iter()
                    .filter_map(|tool| Some((tool, overrides.get(tool)?)))
                    .for_each(|(tool, it)| source.entry(tool).merge(it));
            }
        }
    }
    Ok(source)
}

/// Argo CD runs `kustomize edit` on the folder's own kustomization.
fn edit_kustomization(kustomization: &mut Node, options: &Node, files: &Source, folder: &Path) {
    for key in ["namePrefix", "nameSuffix", "namespace"] {
        options.at(key).given().into_iter().for_each(|value| kustomization.set(key, value.clone()));
    }
    options
        .at("commonAnnotations")
        .given()
        .into_iter()
        .for_each(|pairs| kustomization.entry("commonAnnotations").merge(pairs));
    if let Some(pairs) = options.at("commonLabels").given() {
        let mut labels = Node::map(&pairs.place);
        labels.set("pairs", pairs.clone());
        labels.set("includeTemplates", options.at("labelIncludeTemplates").clone());
        match options.at("labelWithoutSelector").is_true() {
            true => append(kustomization, "labels", [labels]),
            false => kustomization.entry("commonLabels").merge(pairs),
        }
    }
    options.at("images").items().iter().for_each(|image| override_by_name(kustomization, "images", &image_rule(image)));
    options.at("replicas").items().iter().for_each(|replicas| {
        let mut replicas = replicas.clone();
        let count = replicas.at("count").text().parse().map_or(rutter_value::Data::Null, rutter_value::Data::Int);
        replicas.set("count", Node::of_data(&count, &replicas.place_at("count").clone()));
        override_by_name(kustomization, "replicas", &replicas);
    });
    append(kustomization, "patches", options.at("patches").items().iter().cloned());
    let is_used = |name: &&Node| {
        !options.at("ignoreMissingComponents").is_true() || files.files.exists(&folder.join(&*name.text()))
    };
    append(kustomization, "components", options.at("components").items().iter().filter(is_used).cloned());
}

/// Reads `[OLD=]NAME[:TAG][@DIGEST]`.
fn image_rule(image: &Node) -> Node {
    let text = image.text();
    let (old, new) = text.split_once('=').unwrap_or(("", &text));
    let (new, digest) = new.split_once('@').unwrap_or((new, ""));
    let (name, tag) = new.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).unwrap_or((new, ""));
    let (old, name) = if old.is_empty() { (name, "") } else { (old, name) };
    let mut rule = Node::map(&image.place);
    for (key, value) in [("name", old), ("newName", name), ("newTag", tag), ("digest", digest)] {
        // A star keeps what the kustomization has.
        (value != "*").then(|| rule.set(key, Node::string(value.to_owned(), &image.place)));
    }
    rule
}
