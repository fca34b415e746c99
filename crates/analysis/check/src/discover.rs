//! Finds charts, and the files that go with them.

use std::path::{Path, PathBuf};

use rutter_chart::load::ChartFiles;
use rutter_chart::{Error, disk, native};
use rutter_lint::LintTarget;
use rutter_value::Text;
use walkdir::{DirEntry, WalkDir};

/// Something to check.
pub enum Input {
    /// A chart's folder or archive.
    ChartAt(String),
    /// A chart that was loaded some other way.
    Chart(Box<LintTarget>),
    /// Kubernetes objects as YAML or JSON, with the name to report them under.
    Manifests(String, Text),
}

fn is_hidden(entry: &DirEntry) -> bool {
    entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".")
}

fn failed(error: walkdir::Error, root: &Path) -> Error {
    let location = error.path().unwrap_or(root).to_owned();
    Error::io("open", &location, &error.into_io_error().unwrap_or_else(|| std::io::ErrorKind::Other.into()))
}

fn is_archive(location: &Path) -> bool {
    [".tgz", ".tar.gz"].iter().any(|end| location.to_string_lossy().ends_with(end))
}

pub(crate) fn is_chart(location: &Path) -> bool {
    is_archive(location) || location.join("Chart.yaml").exists()
}

/// What there is to check at these paths: the charts at or below each, or where there are none, its manifests.
pub fn find_inputs(paths: &[&str]) -> Result<Vec<Input>, Error> {
    let mut charts = Vec::new();
    let mut files = Vec::new();
    for root in paths {
        let found = charts_below(root)?;
        let manifests = if found.is_empty() { manifest_files(Path::new(root))? } else { Vec::new() };
        if found.is_empty() && manifests.is_empty() {
            return Err(Error::invalid(format!("there is no Chart.yaml in or below {root}, and no manifest")));
        }
        charts.extend(found);
        files.extend(manifests.into_iter().map(|file| (native::name(&file), file == Path::new(root))));
    }
    charts.sort();
    charts.dedup();
    files.sort();
    files.dedup_by(|(a, _), (b, _)| a == b);
    let read = |(name, is_named): (String, bool)| {
        let bytes =
            if is_named { disk::read_input(Path::new(&name)) } else { disk::read_found_input(Path::new(&name)) };
        Ok(Input::Manifests(name, bytes?))
    };
    charts.into_iter().map(|chart| Ok(Input::ChartAt(chart))).chain(files.into_iter().map(read)).collect()
}

/// The charts at or below a path. Fails where there is none.
pub fn find_charts(root: &str) -> Result<Vec<String>, Error> {
    let charts = charts_below(root)?;
    if charts.is_empty() {
        Err(Error::invalid(format!("there is no Chart.yaml in or below {root}")))
    } else {
        Ok(charts)
    }
}

/// The charts at or below a path, in the order of their names. What is inside a chart belongs to it, and an archive
/// counts only when it is named itself.
fn charts_below(root: &str) -> Result<Vec<String>, Error> {
    let mut charts = Vec::new();
    let mut walk = WalkDir::new(root).sort_by_file_name().into_iter().filter_entry(|entry| !is_hidden(entry));
    while let Some(entry) = walk.next() {
        let entry = entry.map_err(|error| failed(error, Path::new(root)))?;
        let is_archive = entry.depth() == 0 && is_archive(entry.path());
        if is_archive || !entry.file_type().is_file() && entry.path().join("Chart.yaml").exists() {
            charts.push(native::name(entry.path()));
            if entry.file_type().is_dir() || entry.depth() == 0 {
                walk.skip_current_dir();
            }
        }
    }
    Ok(charts)
}

/// The names of the files that chart-testing would install a chart with, even if `.helmignore` hides them.
pub(crate) fn ci_values(files: &ChartFiles) -> Result<Vec<String>, Error> {
    let names = files.names_in("ci")?.into_iter();
    Ok(names
        .filter(|name| !name.starts_with('.') && name.ends_with("-values.yaml"))
        .map(|name| format!("ci/{name}"))
        .collect())
}

/// One file, or the YAML and JSON files below a folder.
pub(crate) fn manifest_files(root: &Path) -> Result<Vec<PathBuf>, Error> {
    let is_manifest = |entry: &DirEntry| {
        let has_extension = entry
            .path()
            .extension()
            .is_some_and(|own| ["yaml", "yml", "json"].iter().any(|known| own.eq_ignore_ascii_case(known)));
        !entry.path().is_dir() && (has_extension || entry.depth() == 0)
    };
    let entries = WalkDir::new(root).sort_by_file_name().into_iter().filter_entry(|entry| !is_hidden(entry));
    let entries = entries.collect::<Result<Vec<_>, _>>().map_err(|error| failed(error, root))?;
    Ok(entries.into_iter().filter(is_manifest).map(DirEntry::into_path).collect())
}
