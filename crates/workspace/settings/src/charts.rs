//! Which charts the settings list.

use std::collections::BTreeSet;
use std::path::Path;

use rutter_chart::{Error, HelmVersion, Metadata, disk};

use crate::pattern::PathPattern;
use crate::{Entry, Settings, Values};

#[derive(Default)]
pub(crate) struct Listing {
    pub charts: Option<Vec<PathPattern>>,
    pub excluded: Vec<PathPattern>,
    /// By the chart's path.
    pub values: Vec<(String, Values)>,
}

/// What a chart's folder says of itself, if that can be read.
pub fn metadata_of(folder: &Path) -> Option<Metadata> {
    read_metadata(&folder.join("Chart.yaml"))
}

pub(crate) fn read_metadata(file: &Path) -> Option<Metadata> {
    Metadata::read(&disk::read_found_input(file).ok()?, HelmVersion::DEFAULT).ok()
}

/// Whether the search from a folder would get to a path, which it does not if a hidden folder lies between.
fn is_found_from(root: &str, name: &str) -> bool {
    let rest = if root == "." { Some(Path::new(name)) } else { Path::new(name).strip_prefix(root).ok() };
    rest.is_some_and(|rest| name == "." || rest.iter().all(|part| !part.as_encoded_bytes().starts_with(b".")))
}

impl Settings {
    /// Those of `charts` and of `values`, in the order of their paths. A file that has neither `charts` nor a release
    /// lists every chart below it.
    pub fn charts(&self) -> Result<Vec<Entry>, Error> {
        let folder = self.folder();
        let below = |root: &str| {
            let charts = rutter_check::find_charts(&folder.resolve(root))?;
            Ok::<_, Error>(Vec::from_iter(charts.iter().map(|chart| folder.name_of(chart.as_ref()))))
        };
        let mut names = BTreeSet::new();
        if self.lists_every_chart() {
            names.extend(below(".")?);
        }
        for listed in self.listing.charts.iter().flatten() {
            let place = format!("{}:{}", self.file(), listed.line);
            let mut found = below(&listed.root()).map_err(|error| error.context(&place))?;
            found.retain(|name| listed.covers(name));
            if found.is_empty() {
                return Err(Error::invalid(format!("{place}: no chart matches {}", listed.written)));
            }
            names.extend(found);
        }
        for (name, _) in &self.listing.values {
            let chart = folder.as_path().join(name);
            if !chart.is_file() && !chart.join("Chart.yaml").exists() {
                return Err(Error::invalid(format!("{}: `values` names {name:?}, which is no chart", self.file())));
            }
            names.insert(name.clone());
        }
        Ok(names.into_iter().filter(|name| !self.excludes_name(name)).map(|name| self.entry_named(name)).collect())
    }

    /// Whether no key names a chart or a release.
    pub fn lists_nothing(&self) -> bool {
        self.lists_every_chart() && self.listing.values.is_empty()
    }

    /// A chart at a path from the working folder, with its `values`.
    pub fn chart_at(&self, path: &Path) -> Entry {
        self.entry_named(self.folder().name_of(path))
    }

    /// Whether `exclude` covers a path from the working folder.
    pub fn excludes(&self, path: &Path) -> bool {
        !self.listing.excluded.is_empty() && self.excludes_name(&self.folder().name_of(path))
    }

    /// Whether a chart at a path from the working folder would be listed. It need not exist.
    pub(crate) fn would_list(&self, path: &Path) -> bool {
        let name = &self.folder().name_of(path);
        let finds = |listed: &PathPattern| listed.covers(name) && is_found_from(&listed.root(), name);
        let is_named = self.lists_every_chart() && is_found_from(".", name)
            || self.listing.charts.iter().flatten().any(finds)
            || self.listing.values.iter().any(|(chart, _)| chart == name);
        is_named && !self.excludes_name(name)
    }

    fn lists_every_chart(&self) -> bool {
        self.listing.charts.is_none() && self.releases.entries.is_empty()
    }

    fn excludes_name(&self, name: &str) -> bool {
        self.listing.excluded.iter().any(|excluded| excluded.covers(name))
    }

    fn entry_named(&self, chart: String) -> Entry {
        let values = self.listing.values.iter().find(|(name, _)| *name == chart);
        Entry { values: values.map(|(_, values)| values.clone()).unwrap_or_default(), chart, ..Entry::default() }
    }
}
