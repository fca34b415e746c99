//! What a chart is made of, beside the files in its folder.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use rutter_chart::{Dependency, native};
use rutter_revision::Changes;
use walkdir::WalkDir;

use crate::charts::read_metadata;

/// The files that can list dependencies.
const DESCRIPTORS: [&str; 2] = ["Chart.yaml", "requirements.yaml"];

/// The changes to a chart's own files, or to any other file or folder.
pub(crate) struct Ingredients {
    pub has_changed: bool,
    /// The folders of its `file://` dependencies, and of its subcharts'.
    pub dependencies: Vec<PathBuf>,
}

impl Ingredients {
    /// What a link leads to counts as standing in the link's place.
    pub fn of(start: &Path, changes: &Changes) -> Ingredients {
        let mut ingredients = Ingredients { has_changed: false, dependencies: Vec::new() };
        let mut pending = vec![start.to_owned()];
        let mut seen = HashSet::new();
        while let Some(root) = pending.pop() {
            if !changes.is_in_work_tree(&root) || !seen.insert(native::absolute(&root).unwrap_or_default()) {
                continue;
            }
            let is_source = |(file, is_untracked): (PathBuf, bool)| !(is_untracked && is_built(&file));
            ingredients.has_changed |= changes.at(&root).any(is_source);
            // A link may be on the way to it.
            pending.extend(native::real(&root));
            let walk = WalkDir::new(&root).follow_root_links(false).into_iter();
            for entry in walk.filter_entry(|entry| entry.file_name() != ".git").flatten() {
                let Some(folder) = entry.path().parent() else { continue };
                if entry.file_type().is_symlink() {
                    let real_folder = native::real(Path::new(".").join(folder));
                    pending.extend(real_folder.and_then(|folder| Ok(folder.join(entry.path().read_link()?))));
                }
                if entry.file_name() == "Chart.yaml" {
                    ingredients.dependencies.extend(local_dependencies(folder));
                }
            }
        }
        ingredients
    }
}

fn dependencies_of(chart: &Path) -> impl Iterator<Item = Dependency> {
    DESCRIPTORS.iter().filter_map(|name| read_metadata(&chart.join(name))?.dependencies).flatten()
}

/// The folders of a chart's own `file://` dependencies.
pub(crate) fn local_dependencies(chart: &Path) -> Vec<PathBuf> {
    dependencies_of(chart).filter_map(|each| Some(chart.join(each.repository.strip_prefix("file://")?))).collect()
}

/// Whether `dependency build` writes this file. A repository that does not ignore those would otherwise see every chart
/// change as soon as it can be rendered.
fn is_built(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let chart = file.parent().filter(|folder| folder.ends_with("charts")).and_then(Path::parent);
    let is_listed = |chart: &Path| {
        dependencies_of(chart).any(|each| !each.repository.is_empty() && name.starts_with(&format!("{}-", each.name)))
    };
    matches!(&*name, "Chart.lock" | "requirements.lock") || name.ends_with(".tgz") && chart.is_some_and(is_listed)
}
