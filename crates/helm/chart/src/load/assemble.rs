//! Sorts a flat list of files into a chart and its subcharts.

use std::collections::BTreeMap;

use rayon::prelude::*;
use rutter_value::{Data, DataMap, Text, limits};

use super::archive;
use super::loading::Loading;
use crate::{Chart, Concern, Error, File, HelmVersion, Metadata, Warning, values};

const MAX_SUBCHART_DEPTH: usize = 100;
const DESCRIPTORS: [&str; 6] =
    ["Chart.yaml", "Chart.lock", "values.yaml", "values.schema.json", "requirements.yaml", "requirements.lock"];

/// Why an entry of `charts/` is no subchart.
enum SubchartError {
    /// A folder is named like an archive. This is its first file.
    FolderNamedAsArchive(String),
    Load(Error),
}

/// Whether a file is read whatever the templates do.
pub(super) fn is_needed_to_load(mut name: &str) -> bool {
    while let Some(entry) = name.strip_prefix("charts/") {
        match entry.split_once('/') {
            Some((_, inside)) => name = inside,
            None => return entry.ends_with(".tgz"),
        }
    }
    name.starts_with("templates/") || DESCRIPTORS.contains(&name)
}

pub(super) fn chart(loading: &Loading, files: Vec<File>) -> Result<Chart, Error> {
    chart_at_depth(loading, files, 0)
}

fn chart_at_depth(loading: &Loading, files: Vec<File>, depth: usize) -> Result<Chart, Error> {
    if depth > MAX_SUBCHART_DEPTH {
        return Err(Error::limit(format!("subcharts are nested more than {MAX_SUBCHART_DEPTH} deep")));
    }
    let mut chart = Chart { late_failure: loading.late_failure.clone(), ..Chart::default() };
    let mut entries = BTreeMap::<String, Vec<File>>::new();
    for mut file in files {
        if DESCRIPTORS.contains(&file.name.as_str()) {
            chart.descriptors.push(file);
        } else if file.name.starts_with("templates/") {
            chart.templates.push(file);
        } else if let Some(below) = file.name.strip_prefix("charts/").filter(|name| !name.ends_with(".prov")) {
            let (entry, inside) = below.split_once('/').unwrap_or((below, ""));
            let group = entries.entry(entry.to_owned()).or_default();
            file.name = inside.to_owned();
            group.push(file);
        } else {
            chart.files.push(file);
        }
    }
    entries.retain(|entry, _| !entry.starts_with(['_', '.']));
    let load_subcharts = || -> Vec<_> {
        entries.into_par_iter().map(|(entry, files)| (subchart(loading, &entry, files, depth), entry)).collect()
    };
    let describe_and_count = || {
        loading.count(0)?;
        let (described, steps) = limits::measure(|| describe(&mut chart, loading.options.helm));
        described.and_then(|()| loading.count(steps.saturating_mul(limits::BYTES_PER_STEP as u64)))
    };
    let (described, subcharts) = rayon::join(describe_and_count, load_subcharts);
    described?;
    for (loaded, entry) in subcharts {
        let parent = &chart.metadata.name;
        let mut subchart = loaded.map_err(|error| match error {
            SubchartError::Load(error) => error.in_subchart(&entry, parent),
            SubchartError::FolderNamedAsArchive(file) => Error::invalid(format!(
                "error unpacking subchart tar in {parent}: expected {entry}, got {entry}/{file}"
            )),
        })?;
        chart.warnings.extend(subchart.warnings.drain(..).map(|warning| warning.in_subchart(&entry)));
        chart.subcharts.push(Chart { entry, ..subchart });
    }
    Ok(chart)
}

/// `files` are those below an entry of `charts/`. An entry that is itself a file has one, with an empty name.
fn subchart(loading: &Loading, entry: &str, mut files: Vec<File>, depth: usize) -> Result<Chart, SubchartError> {
    if !entry.ends_with(".tgz") {
        files.retain(|file| !file.name.is_empty());
    } else if files[0].name.is_empty() {
        files = archive::read(loading, files[0].text().as_bytes()).map_err(SubchartError::Load)?;
    } else {
        return Err(SubchartError::FolderNamedAsArchive(files.swap_remove(0).name));
    }
    limits::with_stack(depth * 4, || chart_at_depth(loading, files, depth + 1)).map_err(SubchartError::Load)
}

/// Reads the chart's descriptors into its metadata and values.
fn describe(chart: &mut Chart, helm: &HelmVersion) -> Result<(), Error> {
    let unloadable = |file: &File, error: Error| {
        error.context(format_args!("cannot load {}", file.name)).in_file(&file.name, file.text())
    };
    let chart_file = chart.descriptor("Chart.yaml").cloned();
    let mut fields = None;
    if let Some(file) = &chart_file {
        fields = Some(read_chart_file(file, helm).map_err(|error| unloadable(file, error))?);
    }
    let mut defaults = DataMap::default();
    for file in &chart.descriptors {
        let failed = |error| unloadable(file, error);
        match file.name.as_str() {
            "values.yaml" => {
                defaults = values::read(file.text(), helm).map_err(failed)?;
                chart.warnings.extend(values::lost_line_warning(&file.name, file.text(), helm));
            }
            "Chart.lock" | "requirements.lock" => _ = Metadata::lock_shape(helm).read(file.text()).map_err(failed)?,
            "requirements.yaml" => {
                let requirements = Metadata::shape(helm).read(file.text()).map_err(failed)?;
                Metadata::overlay_requirements(fields.get_or_insert_default(), requirements);
            }
            _ => {}
        }
    }
    let in_chart_file =
        |error: Error| error.in_file("Chart.yaml", chart_file.as_ref().map_or(&Text::EMPTY, File::text));
    let fields = fields.ok_or_else(|| in_chart_file(Error::invalid("Chart.yaml file is missing")))?;
    chart.values = Data::Map(defaults);
    chart.metadata = Metadata::from_fitted(&fields);
    for file in chart.descriptors.iter().filter(|file| file.name.starts_with("requirements.")) {
        if chart.metadata.api_version == "v1" {
            chart.files.push(file.clone());
        } else {
            let message = format!(
                "{}: since apiVersion v2, Chart.yaml and Chart.lock take the place of {}",
                chart.metadata.name, file.name
            );
            chart.warnings.push(Warning::new(Concern::File(file.name.clone()), message));
        }
    }
    chart.metadata.validate(helm).map_err(in_chart_file)
}

/// The fields of `Chart.yaml`. Without an `apiVersion`, a chart is of the first.
fn read_chart_file(file: &File, helm: &HelmVersion) -> Result<Data, Error> {
    let mut fields = Metadata::shape(helm).read(file.text())?.into_map().unwrap_or_default();
    let version = fields.entry(Text::from_static("apiVersion")).or_default();
    if version.as_text().is_none_or(|version| version.is_empty()) {
        *version = Data::Str("v1".into());
    }
    Ok(Data::Map(fields))
}
