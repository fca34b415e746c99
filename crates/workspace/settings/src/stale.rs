//! Finds the copies in `charts/` that their `file://` folders have left behind. A render takes the copy, so it would hide
//! the very change for which the chart was selected.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use rutter_chart::{Chart, LoadOptions, load};
use rutter_value::Text;

use crate::Folder;
use crate::ingredients::local_dependencies;

/// A chart whose copy of a dependency differs from that dependency's folder. Both are paths from the working folder.
pub struct StaleCopy {
    pub chart: String,
    pub dependency: String,
}

/// In some charts and in their `file://` dependencies. A copy that is missing, or a chart that does not load, fails the render
/// anyway.
pub fn stale_copies(charts: impl IntoIterator<Item = PathBuf>) -> Vec<StaleCopy> {
    let load = |folder: &Path| load::from_path_undetected(folder, &LoadOptions::default()).ok();
    let shown = |folder: &Path| Folder::default().name_of(folder);
    let mut stale = Vec::new();
    let mut pending = Vec::from_iter(charts);
    let mut seen = HashSet::new();
    while let Some(folder) = pending.pop() {
        if !seen.insert(folder.canonicalize().unwrap_or_default()) {
            continue;
        }
        let dependencies = local_dependencies(&folder);
        let Some(chart) = (!dependencies.is_empty()).then(|| load(&folder)).flatten() else { continue };
        for dependency in dependencies {
            let Some(source) = load(&dependency) else { continue };
            let copies =
                Vec::from_iter(chart.subcharts.iter().filter(|copy| copy.metadata.name == source.metadata.name));
            if !copies.is_empty() && !copies.iter().any(|copy| renders_alike(copy, &source)) {
                stale.push(StaleCopy { chart: shown(&folder), dependency: shown(&dependency) });
            }
            pending.push(dependency);
        }
    }
    stale
}

/// Packing rewrites `Chart.yaml` and the lock, so those are not compared byte for byte.
fn renders_alike(copy: &Chart, source: &Chart) -> bool {
    fn texts(chart: &Chart) -> BTreeMap<&str, &Text> {
        chart.templates.iter().chain(&chart.files).map(|file| (file.name.as_str(), file.text())).collect()
    }
    let has_copy = |inner: &Chart| {
        let is_copy = |other: &Chart| other.metadata.name == inner.metadata.name && renders_alike(other, inner);
        copy.subcharts.iter().any(is_copy)
    };
    (&copy.metadata.version, &copy.metadata.app_version) == (&source.metadata.version, &source.metadata.app_version)
        && (&copy.values, copy.schema()) == (&source.values, source.schema())
        && texts(copy) == texts(source)
        && source.subcharts.iter().all(has_copy)
}
