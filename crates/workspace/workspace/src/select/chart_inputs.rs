//! What a chart is made of, beside the files in its folder.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use rutter_files::{Files, Kind, native};
use rutter_git::Revision;

use crate::stale::{dependencies_of, local_folder};

/// The changes to a chart's own files, or to any other file or folder.
pub(crate) struct ChartInputs {
    /// The absolute paths of the files that differ.
    pub changed: Vec<PathBuf>,
    /// The folders of the chart's `file://` dependencies, and of its subcharts'.
    pub dependencies: Vec<PathBuf>,
}

impl ChartInputs {
    /// What a link leads to counts as standing in the link's place.
    pub fn of(start: &Path, files: &Files, revision: &Revision) -> ChartInputs {
        let mut inputs = ChartInputs { changed: Vec::new(), dependencies: Vec::new() };
        let mut pending = vec![start.to_owned()];
        let mut seen = HashSet::new();
        while let Some(root) = pending.pop() {
            if !revision.is_in_work_tree(&root) || !seen.insert(files.absolute(&root)) {
                continue;
            }
            let is_source = |(file, is_untracked): &(PathBuf, bool)| !(*is_untracked && is_built(files, file));
            inputs.changed.extend(revision.changes_at(&root).filter(is_source).map(|(file, _)| file));
            let target_of =
                |link: &Path| Some(files.resolve(native::folder_of(link)).ok()?.join(files.read_link(link)?));
            // A link may be on the way to it.
            pending.extend(files.resolve(&root).ok().into_iter().chain(target_of(&root)));
            // What cannot be listed fails the job that needs it.
            let _ = files.walk(&root, |entry, _| {
                if entry.kind() == Kind::Link {
                    pending.extend(target_of(entry.path()));
                }
                if entry.name() == "Chart.yaml" {
                    let chart = native::folder_of(entry.path());
                    let listed = dependencies_of(files, chart);
                    inputs.dependencies.extend(listed.iter().filter_map(|each| local_folder(chart, each)));
                }
                true
            });
        }
        inputs
    }

    pub fn has_changed(&self) -> bool {
        !self.changed.is_empty()
    }
}

/// Whether `dependency build` writes this file. A repository that does not ignore those would otherwise see every chart
/// change as soon as it can be rendered.
fn is_built(files: &Files, file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let chart = file.parent().filter(|folder| folder.ends_with("charts")).and_then(Path::parent);
    let is_listed = |chart: &Path| {
        let mut listed = dependencies_of(files, chart).into_iter();
        listed.any(|each| !each.repository.is_empty() && name.starts_with(&format!("{}-", each.name)))
    };
    matches!(&*name, "Chart.lock" | "requirements.lock") || name.ends_with(".tgz") && chart.is_some_and(is_listed)
}
