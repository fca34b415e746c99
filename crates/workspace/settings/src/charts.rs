//! Which charts the settings list.

use std::collections::BTreeMap;
use std::path::Path;

use rutter_chart::find;
use rutter_error::Error;
use rutter_release::{Origin, ValueLayer};

use crate::pattern::PathPattern;
use crate::{Entry, Settings};

#[derive(Default)]
pub(crate) struct Listing {
    pub charts: Option<Vec<PathPattern>>,
    pub excluded: Vec<PathPattern>,
    /// By the chart's path, with the line of that.
    pub values: BTreeMap<String, (Origin, Vec<ValueLayer>)>,
}

/// Whether the search from a folder would get to a path, which it does not if a hidden folder lies between.
fn is_found_from(root: &str, name: &str) -> bool {
    let rest = if root == "." { Some(Path::new(name)) } else { Path::new(name).strip_prefix(root).ok() };
    rest.is_some_and(|rest| name == "." || rest.iter().all(|part| !part.as_encoded_bytes().starts_with(b".")))
}

impl Settings {
    /// The charts of `charts` and of `values`, in the order of their paths. A file that has neither `charts` nor a release
    /// lists every chart below it.
    pub fn charts(&self) -> Result<Vec<Entry>, Error> {
        let below = |root: &str, origin: &Origin| {
            let charts = find::some_charts_below(&origin.files(&self.files), &origin.name(root).shown(&self.files))?;
            Ok::<_, Error>(Vec::from_iter(charts.iter().map(|chart| (self.name_of(chart.as_ref()), origin.clone()))))
        };
        let mut names = BTreeMap::new();
        if self.lists_every_chart() {
            names.extend(below(".", &self.releases.file.at_line(1))?);
        }
        for listed @ PathPattern { origin, written, .. } in self.listing.charts.iter().flatten() {
            let mut found = below(&listed.root(), origin).map_err(|error| origin.place(error))?;
            found.retain(|(name, _)| listed.covers(name));
            if found.is_empty() {
                return Err(origin.place(format!("no chart matches {written}").into()));
            }
            names.extend(found);
        }
        for (name, (origin, _)) in &self.listing.values {
            let chart = self.folder().join(name);
            if !self.files.is_file(&chart) && !find::is_chart_folder(&self.files, &chart) {
                return Err(format!("{}: `values` names {name:?}, which is no chart", self.file()).into());
            }
            names.insert(name.clone(), origin.clone());
        }
        names.retain(|name, _| !self.excludes_name(name));
        Ok(names.into_iter().map(|(name, origin)| self.entry_named(name, &origin)).collect())
    }

    /// Whether no key names a chart or a release.
    pub fn lists_nothing(&self) -> bool {
        self.lists_every_chart() && self.listing.values.is_empty()
    }

    /// A chart at a path from the working folder, with its `values`.
    pub fn chart_at(&self, path: &Path) -> Entry {
        self.entry_named(self.name_of(path), &self.releases.file.at_line(1))
    }

    /// Whether `exclude` covers a path from the working folder.
    pub fn excludes(&self, path: &Path) -> bool {
        !self.listing.excluded.is_empty() && self.excludes_name(&self.name_of(path))
    }

    /// Whether a chart at a path from the working folder would be listed. The chart need not exist.
    pub fn would_list(&self, path: &Path) -> bool {
        let name = &self.name_of(path);
        let finds = |listed: &PathPattern| listed.covers(name) && is_found_from(&listed.root(), name);
        let is_named = self.lists_every_chart() && is_found_from(".", name)
            || self.listing.charts.iter().flatten().any(finds)
            || self.listing.values.contains_key(name);
        is_named && !self.excludes_name(name)
    }

    /// A path from the working folder, as the file would write it.
    fn name_of(&self, path: &Path) -> String {
        self.files.relative_to(path, self.folder())
    }

    fn lists_every_chart(&self) -> bool {
        self.listing.charts.is_none() && self.releases.entries.is_empty() && self.environments.is_empty()
    }

    fn excludes_name(&self, name: &str) -> bool {
        self.listing.excluded.iter().any(|excluded| excluded.covers(name))
    }

    fn entry_named(&self, chart: String, origin: &Origin) -> Entry {
        let values = self.listing.values.get(&chart).map(|(_, values)| values.clone()).unwrap_or_default();
        Entry { chart: origin.name(chart), values, ..Entry::default() }
    }
}
