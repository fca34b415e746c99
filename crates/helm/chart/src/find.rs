//! Finds charts among a repository's files.

use std::path::Path;

use rutter_files::{Entry, Files, Kind, native};

use crate::{Error, HelmVersion, Metadata};

/// Whether a path is named as a packed chart is.
pub fn is_archive(path: &Path) -> bool {
    [".tgz", ".tar.gz"].iter().any(|end| path.as_os_str().as_encoded_bytes().ends_with(end.as_bytes()))
}

pub fn is_chart_folder(files: &Files, folder: &Path) -> bool {
    files.exists(&folder.join("Chart.yaml"))
}

/// What a chart's folder says of itself, if that can be read.
pub fn metadata_of(files: &Files, folder: &Path) -> Option<Metadata> {
    read_metadata(&files.within(folder), &folder.join("Chart.yaml"))
}

/// Reads a `Chart.yaml` or a `requirements.yaml`, if it can be read.
pub fn read_metadata(files: &Files, file: &Path) -> Option<Metadata> {
    Metadata::read(&files.read_at_most(file, crate::load::MAX_FILE_SIZE).ok()?.into(), HelmVersion::DEFAULT).ok()
}

/// The charts at or below a path, in the order of their names. What is inside a chart belongs to it, hidden folders are
/// passed over, and an archive counts only when it is named itself.
pub fn charts_below(files: &Files, root: &Path) -> Result<Vec<String>, Error> {
    let mut charts = Vec::new();
    files.walk(root, |entry, depth| {
        if is_hidden(entry, depth) {
            return false;
        }
        let is_chart =
            depth == 0 && is_archive(root) || entry.kind() != Kind::File && is_chart_folder(files, entry.path());
        charts.extend(is_chart.then(|| native::name(entry.path())));
        !is_chart
    })?;
    Ok(charts)
}

/// As [`charts_below`], but fails where there is none.
pub fn some_charts_below(files: &Files, root: &str) -> Result<Vec<String>, Error> {
    let charts = charts_below(files, root.as_ref())?;
    if charts.is_empty() { Err(format!("there is no Chart.yaml in or below {root}").into()) } else { Ok(charts) }
}

/// One file, or the YAML and JSON files below a folder, each with the view to read it through.
pub fn manifests_below(files: &Files, root: &Path) -> Result<Vec<(std::path::PathBuf, Files)>, Error> {
    if files.exists(root) && !files.is_folder(root) || files.read_link(root).is_some() && !files.exists(root) {
        return Ok(vec![(root.to_owned(), files.clone())]);
    }
    let files = &files.within(root);
    let mut found = Vec::new();
    files.walk(root, |entry, depth| {
        let extension = entry.path().extension().unwrap_or_default();
        let is_manifest = ["yaml", "yml", "json"].iter().any(|known| extension.eq_ignore_ascii_case(known));
        if is_manifest && !is_hidden(entry, depth) && !files.is_folder(entry.path()) {
            found.push((entry.path().to_owned(), files.clone()));
        }
        !is_hidden(entry, depth)
    })?;
    Ok(found)
}

fn is_hidden(entry: &Entry, depth: usize) -> bool {
    depth > 0 && entry.name().as_encoded_bytes().starts_with(b".")
}

/// Whether chart-testing would install a chart with this file of its `ci/` folder.
pub fn is_ci_values(name: &str) -> bool {
    !name.starts_with('.') && !name.contains('/') && name.ends_with("-values.yaml")
}
