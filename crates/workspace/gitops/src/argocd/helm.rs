//! A source that is a chart.

use std::path::{Path, PathBuf};

use rutter_chart::values::ValueInput;
use rutter_manifest::{Node, to_source_file};
use rutter_report::SourceFile;

use super::application::{repository, sources_of};
use super::glob;
use crate::follow::Context;
use crate::{DeclaredRelease, Gap, GapKind, Source};

/// Stands for the commit, which would make every render differ from the last.
const REVISION: &str = "0000000000000000000000000000000000000000";

/// The parts of one source that its paths and parameters depend on.
struct HelmSource<'a> {
    application: &'a Node,
    source: &'a Node,
    /// The repository and the folder of a chart in git.
    chart: Option<(&'a Source, &'a PathBuf)>,
    context: &'a Context<'a>,
}

pub(super) fn release(
    application: &Node,
    source: &Node,
    chart: Option<(&Source, &PathBuf)>,
    context: &Context,
) -> Result<DeclaredRelease, Gap> {
    let options = source.at("helm");
    let text = |node: &Node| node.given().map(|node| node.text().into_owned());
    let name = text(options.at("releaseName")).unwrap_or_else(|| application.name().into_owned());
    let namespace = text(options.at("namespace")).or_else(|| text(application.at("spec.destination.namespace")));
    let place = source.place_at(if chart.is_some() { "path" } else { "chart" });
    let unnamed = context.surroundings.own_repository().origin.name("");
    let mut release = DeclaredRelease::new(place, unnamed, name, namespace.unwrap_or_else(|| "default".into()));
    match chart {
        Some((files, folder)) => (release.chart, release.is_third_party) = (files.named(folder), !files.is_own),
        None => release.set_remote_chart(
            &source.at("repoURL").text(),
            &source.at("chart").text(),
            text(source.at("targetRevision")),
        ),
    }
    let helm = HelmSource { application, source, chart, context };
    for name in options.at("valueFiles").items() {
        for file in helm.files(name, &release, options.at("ignoreMissingValueFiles").is_true())? {
            let is_new = release.values_files.iter().all(|earlier| earlier.name != file.name);
            release.values_files.extend(is_new.then_some(file));
        }
    }
    release.values_files.extend(match (options.at("valuesObject").given(), options.at("values").as_string()) {
        (Some(object), _) => Some(to_source_file(&format!("the values of {}", application.id()), object.clone())?),
        (None, string) => string.map(|string| options.at("values").place.file_of_string(string)),
    });
    for parameter in options.at("parameters").items() {
        let setting =
            format!("{}={}", parameter.at("name").text(), escape_commas(&helm.expand(&parameter.at("value").text())));
        let input = if parameter.at("forceString").is_true() {
            ValueInput::SetString(setting)
        } else {
            ValueInput::Set(setting)
        };
        release.parameters.push((input, parameter.place_at("value").clone()));
    }
    release.parameters.sort_by_key(|(input, _)| input.rank());
    for parameter in options.at("fileParameters").items() {
        for file in helm.files(parameter.get("path").unwrap_or(parameter), &release, false)? {
            let input = ValueInput::SetLiteral(format!("{}={}", parameter.at("name").text(), file.text));
            release.parameters.push((input, parameter.place_at("path").clone()));
        }
    }
    release.kube_version =
        text(options.at("kubeVersion")).and_then(|version| version.split(['-', '+']).next().map(str::to_owned));
    release.api_versions = options.at("apiVersions").items().iter().filter_map(text).collect();
    [release.skips_crds, release.skips_tests, release.skips_schema_validation] =
        ["skipCrds", "skipTests", "skipSchemaValidation"].map(|key| options.at(key).is_true());
    release.kinds_with_ignored_differences =
        application.at("spec.ignoreDifferences").items().iter().map(|it| it.kind().into_owned()).collect();
    Ok(release)
}

impl HelmSource<'_> {
    /// The files that an item of `valueFiles` names. A pattern may name several.
    fn files(&self, name: &Node, release: &DeclaredRelease, may_be_missing: bool) -> Result<Vec<SourceFile>, Gap> {
        let text = name.text();
        if text.contains("://") {
            return Ok(vec![self.context.surroundings.download(name)?]);
        }
        let (first, rest) = text.split_once('/').unwrap_or_default();
        let lender = first
            .strip_prefix('$')
            .and_then(|alias| sources_of(self.application).iter().find(|it| it.at("ref").text() == alias));
        let found = match (lender, self.chart) {
            (Some(lender), _) => {
                let files = repository(lender, "targetRevision", self.context)?;
                in_repository(&files, &files.root, &self.expand(rest), name)?
            }
            (None, _) if first.starts_with('$') && !first.contains("ARGOCD_") => {
                return Err(Gap::failure(name, format!("no source has `ref: {}`", &first[1..])));
            }
            (None, Some((files, folder))) => in_repository(files, folder, &self.expand(&text), name)?,
            (None, None) => Vec::from_iter(
                self.context.surroundings.file_of_chart(release, &rutter_chart::path::clean(&self.expand(&text)))?,
            ),
        };
        if found.is_empty() && !may_be_missing {
            return Err(GapKind::Failure.at(&name.place, format!("there is no file {text}")));
        }
        Ok(found)
    }

    /// Replaces `$NAME` and `${NAME}` with Argo CD's variables. An unknown one is empty.
    fn expand(&self, text: &str) -> String {
        let mut expanded = String::new();
        let mut rest = text;
        while let Some((before, after)) = rest.split_once('$') {
            let word = after.find(|it: char| !it.is_ascii_alphanumeric() && it != '_').unwrap_or(after.len());
            let braced = after.strip_prefix('{').and_then(|inner| inner.split_once('}'));
            let (name, after) =
                braced.or(after.strip_prefix('$').map(|after| ("", after))).unwrap_or(after.split_at(word));
            expanded.extend([before, &if name.is_empty() { "$".into() } else { self.variable(name) }]);
            rest = after;
        }
        expanded + rest
    }

    fn variable(&self, name: &str) -> String {
        let revision = if self.chart.is_some() { REVISION.into() } else { self.source.at("targetRevision").text() };
        match name.strip_prefix("ARGOCD_APP_").unwrap_or_default() {
            "NAME" => self.application.name().into(),
            "NAMESPACE" => self.application.at("spec.destination.namespace").text().into(),
            "PROJECT_NAME" => self.application.at("spec.project").text().into(),
            "REVISION" => revision.into(),
            "REVISION_SHORT" => revision.chars().take(7).collect(),
            "REVISION_SHORT_8" => revision.chars().take(8).collect(),
            "SOURCE_PATH" => self.source.at("path").text().into(),
            "SOURCE_REPO_URL" => self.source.at("repoURL").text().into(),
            "SOURCE_TARGET_REVISION" => self.source.at("targetRevision").text().into(),
            _ => String::new(),
        }
    }
}

fn in_repository(files: &Source, folder: &Path, path: &str, name: &Node) -> Result<Vec<SourceFile>, Gap> {
    let Some(wildcard) = path.find(['*', '?', '[']) else {
        let path = files.path(folder, path, &name.place)?;
        return files.files.is_listed(&path).then(|| files.read(&path, &name.place)).into_iter().collect();
    };
    let (start, pattern) = path.split_at(path[..wildcard].rfind('/').map_or(0, |slash| slash + 1));
    let (start, pattern) = (files.path(folder, start, &name.place)?, glob(pattern, true, &name.place)?);
    let all = if files.files.is_folder(&start) { files.list(&start, &name.place, |_| true)? } else { Vec::new() };
    let matching = all.iter().filter(|(path, is_folder)| !is_folder && pattern.is_match(path));
    matching.map(|(path, _)| files.read(&start.join(path), &name.place)).collect()
}

/// A value in braces is a list, and keeps its commas.
fn escape_commas(value: &str) -> String {
    if value.starts_with('{') && value.ends_with('}') {
        value.to_owned()
    } else {
        value.replace("\\,", ",").replace(',', "\\,")
    }
}
