//! Tells from a file's place and name which chart it belongs to. Editors and hooks name single files.

use std::path::{Path, PathBuf};

use rutter_files::Files;

/// The entries of a chart's folder that Helm or `check` reads as parts of the chart.
const PARTS: [&str; 12] = [
    "Chart.yaml",
    "Chart.lock",
    "values.yaml",
    "values.schema.json",
    "requirements.yaml",
    "requirements.lock",
    ".helmignore",
    "templates",
    "ci",
    "crds",
    "files",
    "tests",
];

/// How a file within a chart's folder bears on the chart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileRole {
    Part,
    /// Values to lay over the defaults, such as `values-production.yaml`.
    Values,
    /// Any other YAML or JSON, which may be a manifest of its own.
    Data,
}

/// The absolute folder of the innermost chart that holds a file.
pub fn chart_of_file(files: &Files, file: &Path) -> Option<(PathBuf, FileRole)> {
    let file = files.absolute(file);
    // A chart at the root of a home folder does not hold the repositories below it.
    let work_tree = files.work_tree_of(&file);
    let above = work_tree.as_ref().and_then(|root| root.parent());
    let mut folders = file.ancestors().skip(1).take_while(|folder| Some(*folder) != above);
    let folder = folders.find(|folder| files.is_file(&folder.join("Chart.yaml")))?;
    let within = file.strip_prefix(folder).ok()?;
    let is_data = ["yaml", "yml", "json"].iter().any(|it| file.extension() == Some(it.as_ref()));
    let role = match within.iter().next() {
        Some(first) if PARTS.iter().any(|part| first == *part) => FileRole::Part,
        _ if is_named_like_values(within) => FileRole::Values,
        _ if is_data => FileRole::Data,
        _ => FileRole::Part,
    };
    Some((folder.to_owned(), role))
}

/// The chart that has a chart among its subcharts at any depth, or else that chart itself.
pub fn top_chart<'p>(files: &Files, mut folder: &'p Path) -> &'p Path {
    while let Some(outer) = folder.parent().filter(|parent| parent.ends_with("charts")).and_then(Path::parent)
        && files.is_file(&outer.join("Chart.yaml"))
    {
        folder = outer;
    }
    folder
}

pub(crate) fn is_named_like_values(file: &Path) -> bool {
    ["yaml", "yml"].iter().any(|it| file.extension() == Some(it.as_ref())) && file.to_string_lossy().contains("values")
}
