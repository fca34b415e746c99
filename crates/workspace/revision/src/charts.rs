//! Finds an earlier revision's charts, and gives them the dependencies that git does not keep.

use std::path::{Path, PathBuf};
use std::sync::PoisonError;

use rutter_chart::{Chart, Dependency, Error, HelmVersion, LoadOptions, Metadata, disk, load, native};
use rutter_package::files::{Staged, read};
use rutter_package::{Lock, archive};
use rutter_repo::{Client, DependencyOptions};

use crate::{Found, Revision};

/// How dependencies are got that the work tree does not have.
#[derive(Clone, Copy)]
pub struct Fetching<'a> {
    pub client: &'a Client,
    pub options: &'a DependencyOptions,
    pub load: &'a LoadOptions,
}

impl Revision {
    /// What the chart at a path said of itself, if that can be read.
    pub fn metadata(&self, chart: &Path) -> Result<Option<Metadata>, Error> {
        Ok(self.read(&chart.join("Chart.yaml"))?.and_then(|text| Metadata::read(&text, HelmVersion::DEFAULT).ok()))
    }

    /// The folders that held a chart and no longer do. A subchart is part of its parent.
    pub fn deleted_charts(&self) -> Vec<PathBuf> {
        let descriptors = self.modes.keys().map(Path::new).filter(|name| name.ends_with("Chart.yaml"));
        let is_chart = |folder: &Path| self.modes.contains_key(&native::slashed(folder.join("Chart.yaml")));
        let charts = descriptors.filter_map(Path::parent).filter(|folder| !folder.ancestors().skip(1).any(is_chart));
        charts
            .map(|folder| self.work_tree.0.join(folder))
            .filter(|folder| !folder.join("Chart.yaml").exists())
            .collect()
    }

    /// Whether a folder held a chart.
    pub fn has_chart(&self, folder: &Path) -> bool {
        self.work_tree.name_of(&folder.join("Chart.yaml")).is_some_and(|name| self.modes.contains_key(&name))
    }

    /// Where a chart of the work tree was, if it has moved: it is new there, and a deleted one has its name.
    pub fn former_place(&self, chart: &Path) -> Result<Option<PathBuf>, Error> {
        if self.has_chart(chart) {
            return Ok(None);
        }
        let text = disk::read_found_input(&chart.join("Chart.yaml"));
        let Ok(now) = text.and_then(|text| Metadata::read(&text, HelmVersion::DEFAULT)) else { return Ok(None) };
        for folder in self.deleted_charts() {
            if self.metadata(&folder)?.is_some_and(|earlier| earlier.name == now.name) {
                return Ok(Some(folder));
            }
        }
        Ok(None)
    }

    /// The chart that stood at a path, with its dependencies.
    ///
    /// One in a `file://` folder comes from this revision too. Any other is taken from the work tree's `charts/` if that
    /// has the right version. If one is still missing, all are fetched as `dependency build` does.
    pub fn find_chart(&self, path: &Path, fetching: Fetching) -> Result<Found, Error> {
        let found = self.find(path)?;
        let Found::Copy(copy) = &found else { return Ok(found) };
        if copy.is_file() {
            return Ok(found);
        }
        if !copy.join("Chart.yaml").exists() {
            return Ok(Found::Absent);
        }
        let prepared = || self.prepared.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(outcome) = prepared().get(copy) {
            return outcome.clone().map(|()| found);
        }
        prepared().insert(copy.clone(), Err(Error::invalid(format!("{} depends on itself", path.display()))));
        let outcome = self.add_dependencies(path, copy, fetching);
        prepared().insert(copy.clone(), outcome.clone());
        outcome.map(|()| found)
    }

    fn add_dependencies(&self, path: &Path, copy: &Path, fetching: Fetching) -> Result<(), Error> {
        let old = load::from_path_undetected(copy, fetching.load)?;
        let missing = old.missing_dependencies();
        if missing.is_empty() {
            return Ok(());
        }
        let helm = fetching.load.helm;
        let listed = old.metadata.dependencies.clone().unwrap_or_default();
        let wanted = Lock::of(&old, helm)?.map_or(listed, |lock| lock.dependencies);
        // The chart may be gone from the work tree, or broken there.
        let current = load::from_path_undetected(path, fetching.load).unwrap_or_default();
        let mut staged = Staged::default();
        let mut is_complete = missing.iter().all(|name| wanted.iter().any(|dependency| dependency.name == *name));
        for dependency in &wanted {
            // `dependency build` would need every local folder, so each is copied even if its chart is not missing.
            let bytes = match dependency.repository.strip_prefix("file://") {
                Some(folder) => self.pack_local(&path.join(folder), fetching)?,
                None => from_work_tree(path, &current, dependency, fetching.load)?,
            };
            match bytes {
                _ if !missing.contains(&dependency.name.as_str()) => {}
                Some((name, bytes)) => staged.add_below(copy, &format!("charts/{name}"), &bytes)?,
                None => is_complete = false,
            }
        }
        if is_complete {
            return staged.commit();
        }
        drop(staged);
        let options = DependencyOptions { allow_unadded: true, ..fetching.options.clone() };
        Ok(fetching.client.build_dependencies(copy, &options)?)
    }

    fn pack_local(&self, folder: &Path, fetching: Fetching) -> Result<Option<(String, Vec<u8>)>, Error> {
        let folder = match self.find_chart(folder, fetching)? {
            Found::Copy(copy) => copy,
            Found::Outside => folder.to_owned(),
            Found::Absent => return Err(Error::invalid(format!("there is no chart {}", folder.display()))),
        };
        let chart = load::from_path_undetected(&folder, fetching.load)?;
        Ok(Some((archive::file_name(&chart.metadata), archive::pack(&chart, fetching.load.helm, None)?)))
    }
}

/// The name and the bytes of the archive in the work tree's `charts/`, if it has the version that is wanted.
fn from_work_tree(
    path: &Path,
    current: &Chart,
    wanted: &Dependency,
    options: &LoadOptions,
) -> Result<Option<(String, Vec<u8>)>, Error> {
    let mut listed = current.metadata.dependencies.iter().flatten();
    let has_moved = listed.any(|now| now.name == wanted.name && now.repository.starts_with("file://"));
    let fits = |subchart: &&Chart| {
        subchart.metadata.name == wanted.name
            && subchart.entry.ends_with(".tgz")
            && options.helm.is_in_range(&subchart.metadata.version, &wanted.version)
    };
    let Some(subchart) = current.subcharts.iter().find(fits).filter(|_| !has_moved) else { return Ok(None) };
    Ok(Some((subchart.entry.clone(), read(&path.join("charts").join(&subchart.entry))?)))
}
