//! Compares what `Chart.yaml` asks for with what lies in `charts/`.

use std::fmt;
use std::path::Path;

use rutter_chart::{Chart, Dependency, LoadOptions, load, native};
use rutter_semver::{Constraints, Version};

use crate::Error;

/// What `dependency list` reports. Finding it out needs no network, and changes nothing.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DependencyStatus {
    /// The path of `charts/`, as Helm prints it.
    pub folder: String,
    /// In the order of `Chart.yaml`. `None` if that has no `dependencies` at all.
    pub dependencies: Option<Vec<(Dependency, DependencyState)>>,
    pub strays: Vec<Stray>,
}

/// Displays as Helm's column `STATUS`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DependencyState {
    /// An archive of a version in the range.
    Archived,
    /// A folder of a version in the range.
    Unpacked,
    Missing,
    WrongVersion,
    /// The range in `Chart.yaml` does not parse.
    InvalidRange,
    /// The archive is no chart.
    Corrupt,
    /// The archive holds a chart of another name.
    Misnamed,
    /// There are archives of several versions.
    Ambiguous,
}

/// An archive or folder in `charts/` that no dependency accounts for.
#[derive(Clone, Debug)]
pub struct Stray {
    pub path: String,
    pub kind: StrayKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StrayKind {
    NotAChart,
    NotListed,
}

impl DependencyStatus {
    /// Looks at a chart's folder or archive.
    pub fn of(location: &Path, options: &LoadOptions) -> Result<DependencyStatus, Error> {
        let options = &options.with_files(options.files.within(location));
        let chart = load::from_path_undetected(location, options)?;
        let folder = native::join(&location.to_string_lossy(), "charts");
        let Some(wanted) = &chart.metadata.dependencies else {
            return Ok(DependencyStatus { folder, dependencies: None, strays: Vec::new() });
        };
        let charts = ChartsFolder::read(&folder, options);
        let dependencies = wanted.iter().map(|each| (each.clone(), charts.state_of(each, &chart))).collect();
        let strays = charts.strays(wanted);
        Ok(DependencyStatus { folder, dependencies: Some(dependencies), strays })
    }
}

struct ChartsFolder<'a> {
    path: &'a str,
    /// Sorted. An archived chart, and one without the folder, have none.
    names: Vec<String>,
    options: &'a LoadOptions,
}

impl<'a> ChartsFolder<'a> {
    fn read(path: &'a str, options: &'a LoadOptions) -> ChartsFolder<'a> {
        let names = options.files.names_in(path.as_ref()).unwrap_or_default();
        ChartsFolder { path, names, options }
    }

    fn load(&self, name: &str) -> Option<Chart> {
        load::from_path_undetected(&Path::new(self.path).join(name), self.options).ok()
    }

    fn state_of(&self, wanted: &Dependency, parent: &Chart) -> DependencyState {
        match self.archives_of(&wanted.name)[..] {
            [] => match parent.subcharts.iter().rfind(|found| found.metadata.name == wanted.name) {
                Some(found) => self.version_problem(wanted, found).unwrap_or(DependencyState::Unpacked),
                None => DependencyState::Missing,
            },
            [archive] => match self.load(archive) {
                None => DependencyState::Corrupt,
                Some(found) if found.metadata.name != wanted.name => DependencyState::Misnamed,
                Some(found) => self.version_problem(wanted, &found).unwrap_or(DependencyState::Archived),
            },
            _ => DependencyState::Ambiguous,
        }
    }

    /// The files named `CHART-*.tgz`. Of several, only those count whose `*` is a version, since `db-tools-1.0.0.tgz`
    /// is no archive of `db`.
    fn archives_of(&self, chart: &str) -> Vec<&str> {
        let version_in =
            |name: &str| Some(name.strip_prefix(chart)?.strip_prefix('-')?.strip_suffix(".tgz")?.to_owned());
        let mut archives: Vec<_> = self.names.iter().filter_map(|name| Some((name, version_in(name)?))).collect();
        if archives.len() > 1 {
            archives.retain(|(_, version)| Version::parse_strict_as(version, self.options.helm.semver).is_ok());
        }
        archives.into_iter().map(|(name, _)| name.as_str()).collect()
    }

    fn version_problem(&self, wanted: &Dependency, found: &Chart) -> Option<DependencyState> {
        let helm = self.options.helm;
        let version = &found.metadata.version;
        if *version == wanted.version || helm.is_in_range(version, &wanted.version) {
            None
        } else if Constraints::parse_as(&wanted.version, helm.semver).is_err() {
            Some(DependencyState::InvalidRange)
        } else {
            Some(DependencyState::WrongVersion)
        }
    }

    fn strays(&self, wanted: &[Dependency]) -> Vec<Stray> {
        let mut strays = Vec::new();
        for name in &self.names {
            if !name.ends_with(".tgz") && !self.options.files.is_folder(&Path::new(self.path).join(name)) {
                continue;
            }
            let kind = match self.load(name) {
                None => StrayKind::NotAChart,
                Some(found) if wanted.iter().all(|each| each.name != found.metadata.name) => StrayKind::NotListed,
                Some(_) => continue,
            };
            strays.push(Stray { path: native::join(self.path, name), kind });
        }
        strays
    }
}

impl fmt::Display for DependencyState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            DependencyState::Archived => "ok",
            DependencyState::Unpacked => "unpacked",
            DependencyState::Missing => "missing",
            DependencyState::WrongVersion => "wrong version",
            DependencyState::InvalidRange => "invalid version",
            DependencyState::Corrupt => "corrupt",
            DependencyState::Misnamed => "misnamed",
            DependencyState::Ambiguous => "too many matches",
        })
    }
}
