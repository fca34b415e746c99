//! Flux's HelmRelease.

use std::path::Path;

use rutter_files::Files;
use rutter_kube::Applier;
use rutter_kustomize::Builder;
use rutter_manifest::{Node, to_source_file};
use sha2::{Digest, Sha256};

use super::{sources, values};
use crate::follow::{Context, Followed};
use crate::referents::Stop;
use crate::{Content, DeclaredRelease, Gap, GapKind, Unit};

const MAX_NAME_LENGTH: usize = 53;
/// Stand-ins for what Flux adds to a chart's version. The real ones are known only to the cluster, and change with each commit.
const REVISION: &str = "000000000000";
const GENERATION: &str = "1";
const REVISION_AND_GENERATION: &str = "000000000000.1";

pub(crate) fn follow(declaration: &Node, context: &Context) -> Result<Followed, Stop> {
    let spec = declaration.at("spec");
    let namespace = spec.at("targetNamespace").given().map_or_else(|| declaration.namespace(), Node::text);
    let place =
        declaration.place_at(if spec.get("chartRef").is_some() { "spec.chartRef" } else { "spec.chart.spec.chart" });
    let unnamed = context.surroundings.own_repository().origin.name("");
    let mut release = DeclaredRelease::new(place, unnamed, release_name(declaration), namespace.to_string());
    match spec.get("chartRef") {
        Some(field) => set_chart_by_reference(&mut release, field, declaration, context)?,
        None if spec.at("chart.spec").is_map() => set_chart(&mut release, spec.at("chart.spec"), declaration, context)?,
        None => return Err(Gap::failure(declaration, "it has neither `chart` nor `chartRef`").into()),
    }
    let mut followed = Followed::default();
    let (values, has_stand_ins) = values::gather(declaration, context, &mut followed)?;
    if values.entries().next().is_some() {
        release.values_files.push(to_source_file(&format!("the values of {}", declaration.id()), values)?);
    }
    release.has_stand_ins = has_stand_ins;
    release.skips_crds = spec.at("install.crds").text() == "Skip" || spec.at("install.skipCRDs").is_true();
    release.skips_tests = !spec.at("test.enable").is_true();
    release.skips_schema_validation = spec.at("install.disableSchemaValidation").is_true();
    release.post_renders_hooks =
        context.flux.is_none_or(|flux| flux.post_renders_hooks()) && spec.at("postRenderStrategy").text() != "nohooks";
    release.helm_release = Some(declaration.clone());
    let content = Content::Release(Box::new(release));
    followed.units.push(Unit::of(declaration, &namespace, Applier::Helm, !spec.at("suspend").is_true(), content));
    Ok(followed)
}

fn release_name(declaration: &Node) -> String {
    let name = match (declaration.at("spec.releaseName").given(), declaration.at("spec.targetNamespace").given()) {
        (Some(name), _) => name.text().into_owned(),
        (None, Some(namespace)) => format!("{}-{}", namespace.text(), declaration.name()),
        (None, None) => declaration.name().into_owned(),
    };
    match name.get(..40).filter(|_| name.len() > MAX_NAME_LENGTH) {
        Some(start) => format!("{start}-{}", hex::encode(&Sha256::digest(&name)[..6])),
        None => name,
    }
}

fn set_chart_by_reference(
    release: &mut DeclaredRelease,
    field: &Node,
    holder: &Node,
    context: &Context,
) -> Result<(), Stop> {
    let source = sources::find(field, holder, context)?;
    let spec = source.at("spec");
    match &*source.kind() {
        "HelmChart" => return set_chart(release, spec, source, context),
        "OCIRepository" => {
            let digest = spec.at("ref.digest").given().map(|digest| format!("@{}", digest.text()));
            let version =
                ["semver", "tag"].iter().find_map(|key| spec.at("ref").at(key).given()).filter(|_| digest.is_none());
            let url = format!("{}{}", spec.at("url").text(), digest.unwrap_or_default());
            release.set_remote_chart(&url, "", version.map(|version| version.text().into_owned()));
            release.source.access.plain_http = spec.at("insecure").is_true().then_some(true);
        }
        _ => {
            let files = sources::files(field, holder, context)?;
            (release.chart, release.is_third_party) = (files.named(&files.root), !files.is_own);
        }
    }
    release.version_metadata = Some(REVISION);
    Ok(())
}

/// `spec` is that of a HelmChart, or of the template for one.
fn set_chart(release: &mut DeclaredRelease, spec: &Node, holder: &Node, context: &Context) -> Result<(), Stop> {
    let field = spec.get("sourceRef").unwrap_or(spec);
    let values_files = spec.at("valuesFiles").items();
    let follows_revision = spec.at("reconcileStrategy").text() == "Revision" && field.kind() != "HelmRepository";
    release.version_metadata = match (follows_revision, values_files.is_empty()) {
        (true, true) => Some(REVISION),
        (true, false) => Some(REVISION_AND_GENERATION),
        (false, false) => Some(GENERATION),
        (false, true) => None,
    };
    let ignores_missing = spec.at("ignoreMissingValuesFiles").is_true();
    let defaults = if field.kind() == "HelmRepository" {
        let repository = sources::find(field, holder, context)?.at("spec");
        let version = spec.at("version").given().map(|version| version.text().into_owned());
        release.set_remote_chart(&repository.at("url").text(), &spec.at("chart").text(), version);
        release.source.access.plain_http = repository.at("insecure").is_true().then_some(true);
        for name in values_files {
            let file = context.surroundings.file_of_chart(release, &rutter_chart::path::clean(&name.text()))?;
            let missing = || Gap::failure(name, format!("the chart has no file {}", name.text()));
            release.values_files.extend(if ignores_missing { file } else { Some(file.ok_or_else(missing)?) });
        }
        format!("{}/values.yaml", release.chart.written)
    } else {
        let source = sources::files(field, holder, context)?;
        let path = |name: &Node| source.path(&source.root, &name.text(), &name.place);
        let chart = path(spec.get("chart").unwrap_or(spec))?;
        (release.chart, release.is_third_party) = (source.named(&chart), !source.is_own);
        for name in values_files {
            if !ignores_missing || source.files.exists(&path(name)?) {
                release.values_files.push(source.read(&path(name)?, &name.place)?);
            }
        }
        source.files.relative(&chart.join("values.yaml"))
    };
    // Where the list starts with the chart's own values, those can stay the defaults.
    match release.values_files.first() {
        Some(first) if first.name == defaults => _ = release.values_files.remove(0),
        first => release.drops_chart_values = first.is_some(),
    }
    Ok(())
}

/// Runs `postRenderers`, and adds the labels.
pub(crate) fn post_render(release: &Node, objects: Vec<Node>, includes_hooks: bool) -> Result<Vec<Node>, Gap> {
    let (mut objects, hooks): (Vec<_>, Vec<_>) =
        objects.into_iter().partition(|object| includes_hooks || object.annotation("helm.sh/hook").is_empty());
    for step in release.at("spec.postRenderers").items() {
        let mut kustomization = Node::map(&step.place);
        for (key, list) in step.at("kustomize").entries() {
            if key != "patches" && key != "images" {
                return Err(GapKind::Kustomize
                    .at(&list.place, format!("a post-renderer has `patches` and `images`, and no `{key}`")));
            }
            *kustomization.entry(key.clone()) = list.clone();
        }
        // So the build reads no file.
        if let Some(patch) =
            kustomization.at("patches").items().iter().find(|it| !it.is_map() || it.get("path").is_some())
        {
            return Err(Gap::failure(patch, "a post-renderer's patch must be a string in `patch`"));
        }
        kustomization.set("sortOptions.order", Node::string("fifo", &step.place));
        objects = Builder::new(&Files::of_user(), None).build(&kustomization, Path::new("."), objects)?;
    }
    objects.iter_mut().for_each(|object| super::mark(object, release, "helm.toolkit.fluxcd.io"));
    objects.extend(hooks);
    Ok(objects)
}
