//! Finds charts, and the files that go with them.

use std::path::{Path, PathBuf};

use rutter_chart::load::ChartFiles;
use rutter_chart::{Error, path};
use walkdir::{DirEntry, WalkDir};

fn is_hidden(entry: &DirEntry) -> bool {
    entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".")
}

fn failed(error: walkdir::Error, root: &Path) -> Error {
    let location = error.path().unwrap_or(root).to_owned();
    Error::io("open", &location, &error.into_io_error().unwrap_or_else(|| std::io::ErrorKind::Other.into()))
}

/// The charts at or below a path, in the order of their names. What is inside a chart belongs to it, and an archive
/// counts only when it is named itself.
pub fn find_charts(root: &str) -> Result<Vec<String>, Error> {
    let mut charts = Vec::new();
    let mut walk = WalkDir::new(root).sort_by_file_name().into_iter().filter_entry(|entry| !is_hidden(entry));
    while let Some(entry) = walk.next() {
        let entry = entry.map_err(|error| failed(error, Path::new(root)))?;
        let is_archive = entry.depth() == 0 && (root.ends_with(".tgz") || root.ends_with(".tar.gz"));
        if is_archive || !entry.file_type().is_file() && entry.path().join("Chart.yaml").exists() {
            charts.push(path::clean(&entry.path().to_string_lossy()));
            if entry.file_type().is_dir() || entry.depth() == 0 {
                walk.skip_current_dir();
            }
        }
    }
    if charts.is_empty() {
        Err(Error::invalid(format!("there is no Chart.yaml in or below {root}")))
    } else {
        Ok(charts)
    }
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
