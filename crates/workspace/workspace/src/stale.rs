//! Finds the archives in `charts/` that are not what the chart now asks for.
//!
//! A render takes whatever archive is there. A stale one would hide the very change that a pull request makes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rutter_chart::{Chart, Dependency, LoadOptions, find, load};
use rutter_files::Files;
use rutter_package::Lock;
use rutter_value::Text;

/// The dependencies that a chart's folder lists, without loading the chart.
pub(crate) fn dependencies_of(files: &Files, chart: &Path) -> Vec<Dependency> {
    let listed_in = |name| find::read_metadata(&files.within(chart), &chart.join(name))?.dependencies;
    ["Chart.yaml", "requirements.yaml"].into_iter().filter_map(listed_in).flatten().collect()
}

/// The folder of a `file://` dependency.
pub(crate) fn local_folder(chart: &Path, dependency: &Dependency) -> Option<PathBuf> {
    Some(rutter_files::native::clean(&chart.join(dependency.repository.strip_prefix("file://")?)))
}

/// The dependencies that `dependency build` would fetch, each with its locked version if the range allows that.
pub(crate) fn wanted(chart: &Chart, load: &LoadOptions) -> Vec<Dependency> {
    let locked = Lock::of(chart, load.helm).ok().flatten().map(|lock| lock.dependencies).unwrap_or_default();
    let mut wanted = chart.metadata.dependencies.clone().unwrap_or_default();
    wanted.retain(|dependency| !dependency.repository.is_empty());
    for dependency in &mut wanted {
        let fits =
            |it: &&Dependency| it.name == dependency.name && load.helm.is_in_range(&it.version, &dependency.version);
        if let Some(locked) = locked.iter().find(fits) {
            dependency.version.clone_from(&locked.version);
        }
    }
    wanted
}

/// What `charts/` has of a dependency.
pub(crate) enum Copy<'a> {
    Missing,
    /// An archive of another version, or one that differs from the folder of a `file://` dependency.
    Stale(&'a Chart),
    Current(&'a Chart),
}

/// `source` is the loaded folder of a `file://` dependency.
pub(crate) fn copy_of<'a>(
    chart: &'a Chart,
    wanted: &Dependency,
    source: Option<&Chart>,
    load: &LoadOptions,
) -> Copy<'a> {
    let mut copies = chart.subcharts.iter().filter(|copy| copy.metadata.name == wanted.name);
    let is_current = |copy: &&Chart| match source {
        Some(source) => renders_alike(copy, source),
        None => wanted.version.is_empty() || load.helm.is_in_range(&copy.metadata.version, &wanted.version),
    };
    match copies.clone().find(is_current) {
        Some(copy) => Copy::Current(copy),
        None => copies.next().map_or(Copy::Missing, Copy::Stale),
    }
}

/// Loads the folder of a `file://` dependency. `load` has the view of the chart that names it.
pub(crate) fn load_local(folder: &Path, load: &LoadOptions) -> Result<Chart, rutter_error::Error> {
    load::from_path_undetected(folder, &load.with_files(load.files.for_local_dependency(folder)))
}

/// Describes each stale copy in a chart, as the end of a sentence about the chart. One that is missing, or a chart that does not load, fails the render anyway.
pub(crate) fn stale_copies(folder: &Path, chart: &Chart, load: &LoadOptions) -> Vec<String> {
    let load = &load.with_files(load.files.within(folder));
    let describe = |wanted: Dependency| {
        let local = local_folder(folder, &wanted).filter(|_| load.files.is_folder(folder));
        let source = local.as_ref().and_then(|local| load_local(local, load).ok());
        let Copy::Stale(copy) = copy_of(chart, &wanted, source.as_ref(), load) else { return None };
        Some(match local.filter(|_| source.is_some()) {
            Some(local) => format!("is rendered with a copy of {} that differs from it", load.files.relative(&local)),
            None => format!(
                "is rendered with {} {} from its charts/, but asks for {}",
                wanted.name, copy.metadata.version, wanted.version
            ),
        })
    };
    wanted(chart, load).into_iter().filter_map(describe).collect()
}

/// Packing rewrites `Chart.yaml` and the lock, so those are not compared byte for byte.
fn renders_alike(copy: &Chart, source: &Chart) -> bool {
    fn contents(chart: &Chart) -> BTreeMap<&str, &Text> {
        chart.templates.iter().chain(&chart.files).map(|file| (file.name.as_str(), file.text())).collect()
    }
    let has_copy = |inner: &Chart| {
        let is_copy = |other: &Chart| other.metadata.name == inner.metadata.name && renders_alike(other, inner);
        copy.subcharts.iter().any(is_copy)
    };
    let descriptor =
        |chart: &Chart| rutter_package::marshal::yaml(&rutter_package::marshal::metadata(&chart.metadata)).ok();
    descriptor(copy) == descriptor(source)
        && (&copy.values, copy.schema()) == (&source.values, source.schema())
        && contents(copy) == contents(source)
        && source.subcharts.iter().all(has_copy)
}
