//! kustomize's `helmCharts`.

use std::cell::Cell;
use std::path::Path;

use rutter_manifest::{Node, to_source_file};

use crate::follow::Context;
use crate::{DeclaredRelease, Gap, GapKind, Source};

/// As [`Source::kustomize`], with `helmCharts` switched on.
pub(crate) fn kustomize(
    source: &Source,
    folder: &Path,
    cause: &Node,
    context: &Context,
    edit: impl FnOnce(&mut Node) -> Result<(), Gap>,
) -> Result<Vec<Node>, Gap> {
    let kind = Cell::new(None);
    let inflate = |chart: &Node, kustomization: &Node, folder: &Path| {
        let rendered = release(source, folder, chart, kustomization).and_then(|it| context.surroundings.render(&it));
        let mut objects = rendered.map_err(|gap| {
            kind.set(Some(gap.kind));
            gap.place.error(gap.cause)
        })?;
        objects.retain(|object| !chart.at("skipHooks").is_true() || object.annotation("helm.sh/hook").is_empty());
        Ok(objects)
    };
    source
        .kustomize(folder, cause, Some(&inflate), edit)
        .map_err(|gap| Gap { kind: kind.get().unwrap_or(gap.kind), ..gap })
}

fn release(source: &Source, folder: &Path, chart: &Node, kustomization: &Node) -> Result<DeclaredRelease, Gap> {
    let text = |key| chart.at(key).given().map(|node| node.text().into_owned());
    if let Some(template) = chart.get("nameTemplate") {
        return Err(GapKind::Kustomize.at(&template.place, "rutter does not build `nameTemplate`"));
    }
    let name = text("name").ok_or_else(|| Gap::failure(chart, "the chart has no `name`"))?;
    let home = kustomization.at("helmGlobals.chartHome").given().map_or("charts".into(), Node::text);
    let (repository, version) = (text("repo"), text("version"));
    let versioned =
        repository.as_ref().and(version.as_ref()).map(|version| format!("{name}-{version}/")).unwrap_or_default();
    let local = source.path(folder, &format!("{home}/{versioned}{name}"), &chart.place)?;
    let namespace =
        text("namespace").or_else(|| kustomization.at("namespace").given().map(|it| it.text().into_owned()));
    let release_name = text("releaseName").unwrap_or_else(|| "release-name".into());
    let mut release = DeclaredRelease::new(
        &chart.place,
        source.named(&local),
        release_name,
        namespace.unwrap_or_else(|| "default".into()),
    );
    match repository.filter(|_| !source.files.is_folder(&local)) {
        Some(repository) => release.set_remote_chart(&repository, &name, version),
        None => release.is_third_party = !source.is_own,
    }
    let read = |name: &Node| source.read(&source.path(folder, &name.text(), &name.place)?, &name.place);
    let file = chart.at("valuesFile").given().map(read).transpose()?;
    let inline =
        chart.at("valuesInline").given().map(|values| to_source_file("valuesInline", values.clone())).transpose()?;
    release.values_files.extend(
        match &*chart.at("valuesMerge").text() {
            "merge" if file.is_none() && inline.is_some() => {
                return Err(GapKind::Kustomize
                    .at(&chart.place, "rutter does not build `valuesMerge: merge` without a `valuesFile`"));
            }
            "merge" => [inline, file],
            "replace" => [inline.or(file), None],
            _ => [file, inline],
        }
        .into_iter()
        .flatten(),
    );
    for name in chart.at("additionalValuesFiles").items() {
        release.values_files.push(read(name)?);
    }
    release.kube_version = text("kubeVersion");
    release.api_versions = chart.at("apiVersions").items().iter().map(|api| api.text().into_owned()).collect();
    (release.skips_crds, release.skips_tests) = (!chart.at("includeCRDs").is_true(), chart.at("skipTests").is_true());
    Ok(release)
}
