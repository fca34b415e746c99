//! Gathers the schemas of custom resources: those that a user names, and those in a chart's `crds/`.

use std::path::Path;
use std::sync::{Mutex, OnceLock, PoisonError};

use rustc_hash::FxHashMap;
use rutter_chart::{Chart, Error, HelmVersion, Resolved, native};
use rutter_engine::{Options, Renderer, split_documents};
use rutter_kube::{Definitions, Loaded};
use rutter_report::SourceFile;
use rutter_value::Data;
use rutter_value::limits::{Budget, Limits};
use rutter_value::{CycleSweep, DataMap, Text, json};
use rutter_yaml::Step;

use crate::finding::Finding;
use crate::rules::invalid_yaml;
use crate::source;
use crate::source::contains;
use crate::tree::{ChartInTree, ChartTree};
use crate::values::set::ValueSet;

/// Returns whether there was any definition among the documents.
fn add_text(definitions: &mut Definitions, text: &Text, helm: &HelmVersion) -> bool {
    let documents = split_documents(text, helm.splitting);
    documents.into_iter().filter(|document| definitions.add(document.clone())).count() > 0
}

/// Adds the CustomResourceDefinitions and the JSON schemas in a file, or below a folder. Returns whether there was any.
pub(crate) fn add_files(
    definitions: &mut Definitions,
    location: &Path,
    load: &rutter_chart::LoadOptions,
) -> Result<bool, Error> {
    let helm = load.helm;
    let mut has_any = false;
    for (file, files) in rutter_chart::find::manifests_below(&load.files, location)? {
        let name_of =
            |path: Option<&Path>| path.and_then(Path::file_name).unwrap_or_default().to_string_lossy().into_owned();
        let folder = name_of(file.parent());
        let name = name_of(Some(&file));
        let read = move || source::decoded(&native::slashed(&file), &files.read(&file)?);
        // A catalogue has thousands, so each is read only when an object needs it.
        if Definitions::is_json_schema_name(&name) {
            let load =
                move || read().map_err(|error| error.to_string()).and_then(|it| read_json_schema(&it.name, &it.text));
            definitions.add_json_schema(&folder, &name, load);
            has_any = true;
            continue;
        }
        has_any |= add_file(definitions, read()?, helm)?;
    }
    Ok(has_any)
}

/// Adds the CustomResourceDefinitions in a file of YAML or JSON. Returns whether there was any.
pub(crate) fn add_file(definitions: &mut Definitions, source: SourceFile, helm: &HelmVersion) -> Result<bool, Error> {
    // JSON has escapes that YAML lacks.
    if let Ok(data) = json::decode(&source.text) {
        let text = rutter_yaml::write(&data.to_value()).map_err(|error| format!("{}: {error}", source.name))?;
        return Ok(definitions.add(text.into()));
    }
    Ok(add_text(definitions, &valid_yaml(source, helm)?.text, helm))
}

pub(crate) fn valid_yaml(source: SourceFile, helm: &HelmVersion) -> Result<SourceFile, Error> {
    match invalid_yaml::first_error(&source, helm) {
        Some(Finding { location, message, fix, .. }) => {
            Err(Error::invalid(format!("{}:{}: {message}", location.file, location.line)).explained(fix))
        }
        None => Ok(source),
    }
}

/// Reads a file that is a JSON schema. The error quotes nothing of the file, which may have come from any URL.
pub fn read_json_schema(name: &str, bytes: &[u8]) -> Loaded {
    let source = source::decoded(name, bytes).map_err(|error| error.to_string())?;
    match json::decode(&source.text) {
        Ok(schema) if schema.as_map().is_some() => Ok(Some(schema)),
        Ok(_) => Err(format!("{name} is not a JSON object")),
        Err(error) => Err(format!("{name}:{}: this is not valid JSON", source.at(error.offset()).location().line)),
    }
}

/// Adds those that a chart installs with its defaults. Returns whether there was any.
pub(crate) fn add_chart(definitions: &mut Definitions, renderer: &Renderer, options: &Options) -> Result<bool, Error> {
    let rendering =
        renderer.render(&DataMap::default(), options, None).map_err(|error| Error::invalid(error.to_string()))?;
    let texts =
        rendering.crds.iter().map(|(_, file)| file.bytes()).chain(rendering.files.iter().map(|file| &file.text));
    Ok(texts.filter(|text| add_text(definitions, text, renderer.helm())).count() > 0)
}

/// The `crds/` of a chart and of its subcharts.
pub(crate) struct ChartDefinitions<'a> {
    renderer: &'a Renderer,
    folders: Vec<CrdFolder<'a>>,
    /// Reading every definition takes time, which is wasted unless a template asks for the APIs.
    are_apis_asked_for: bool,
    tree: &'a ChartTree<'a>,
    /// The paths of the enabled charts, by the values of all conditions and tags.
    enabled_charts: Mutex<FxHashMap<Vec<Option<bool>>, Vec<String>>>,
}

struct CrdFolder<'a> {
    chart: &'a ChartInTree<'a>,
    files: Vec<SourceFile>,
    definitions: Definitions,
    api_versions: OnceLock<Vec<String>>,
}

impl<'a> ChartDefinitions<'a> {
    pub fn new(renderer: &'a Renderer, tree: &'a ChartTree) -> ChartDefinitions<'a> {
        let mut folders = Vec::new();
        for chart in tree.charts.iter().filter(|chart| chart.loaded.crds().next().is_some()) {
            let files: Vec<SourceFile> = chart.loaded.crds().map(|file| chart.source(file)).collect();
            let mut definitions = Definitions::default();
            for file in &files {
                add_text(&mut definitions, &file.text, renderer.helm());
            }
            folders.push(CrdFolder { chart, files, definitions, api_versions: OnceLock::new() });
        }
        let asks = |chart: &ChartInTree| chart.loaded.templates.iter().any(|file| contains(file.text(), "APIVersions"));
        ChartDefinitions {
            renderer,
            are_apis_asked_for: !folders.is_empty() && tree.charts.iter().any(asks),
            folders,
            tree,
            enabled_charts: Mutex::default(),
        }
    }

    /// Includes disabled subcharts, since a user who turns one off has its definitions from elsewhere.
    pub fn all(&self) -> impl Iterator<Item = &Definitions> {
        self.folders.iter().map(|folder| &folder.definitions)
    }

    fn installed_by(&self, set: &ValueSet) -> Vec<&CrdFolder<'a>> {
        if self.folders.iter().all(|folder| folder.chart.scope.is_empty()) {
            return self.folders.iter().collect();
        }
        let enabled = self.enabled_by(set);
        self.folders.iter().filter(|folder| enabled.contains(&folder.chart.path)).collect()
    }

    fn enabled_by(&self, set: &ValueSet) -> Vec<String> {
        let switch =
            |path: &[Step]| if let Data::Bool(is_on) = set.effective(self.tree, path)? { Some(*is_on) } else { None };
        let conditions = self.tree.conditions().flat_map(|(_, paths)| paths);
        let switches = Vec::from_iter(conditions.flat_map(|path| [switch(&path), switch(self.tree.unscoped(&path))]));
        let known = || self.enabled_charts.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(enabled) = known().get(&switches) {
            return enabled.clone();
        }
        let enabled = enabled_paths(self.renderer.chart(), set, self.renderer.helm());
        // An empty list means that other values kept the chart from being resolved.
        known().extend((!enabled.is_empty()).then(|| (switches, enabled.clone())));
        enabled
    }

    /// The files that any of the sets installs.
    pub fn installed_files(&self, sets: &[ValueSet]) -> Vec<&SourceFile> {
        let mut files: Vec<&SourceFile> =
            sets.iter().flat_map(|set| self.installed_by(set)).flat_map(|each| &each.files).collect();
        files.sort_by_key(|file| &file.name);
        files.dedup_by_key(|file| &file.name);
        files
    }

    pub fn api_versions(&self, set: &ValueSet) -> Vec<String> {
        let installed = if self.are_apis_asked_for { self.installed_by(set) } else { Vec::new() };
        installed
            .into_iter()
            .flat_map(|each| each.api_versions.get_or_init(|| each.definitions.api_versions()))
            .cloned()
            .collect()
    }
}

fn enabled_paths(chart: &Chart, set: &ValueSet, helm: &'static HelmVersion) -> Vec<String> {
    let _budget = Budget::begin(Limits::DEFAULT);
    let _sweep = CycleSweep::begin();
    let resolved = Resolved::new(chart, set.as_map(), helm, &mut Vec::new());
    resolved.iter().flat_map(Resolved::descendants).map(|chart| chart.path.clone()).collect()
}
