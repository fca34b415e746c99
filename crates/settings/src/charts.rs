//! Which charts the settings list.

use std::collections::BTreeSet;
use std::path::Path;

use glob::{MatchOptions, Pattern};
use rutter_chart::{Error, HelmRelease, Metadata, disk, path};

use crate::field::Field;
use crate::{Entry, Settings, Values};

#[derive(Default)]
pub(crate) struct Listing {
    pub charts: Option<Vec<PathPattern>>,
    pub excluded: Vec<PathPattern>,
    /// By the chart's path.
    pub values: Vec<(String, Values)>,
}

/// A path or a glob, which stands for all that lies below it too.
pub(crate) struct PathPattern {
    pattern: Pattern,
    line: usize,
}

impl PathPattern {
    pub fn read(field: Field) -> Result<PathPattern, Error> {
        let written = field.word()?;
        if written.is_empty() || Path::new(&written).has_root() || written.starts_with('!') {
            return Err(field.must_be("paths or globs that start from this file's folder, such as charts/*"));
        }
        let pattern = Pattern::new(&path::clean(&written));
        let pattern = pattern.map_err(|error| field.fault(format_args!("{written:?} is no glob: {}", error.msg)))?;
        Ok(PathPattern { pattern, line: field.source.line_at(field.node.span.start).0 })
    }

    /// The part before any wildcard.
    fn root(&self) -> String {
        let parts = self.pattern.as_str().split('/').take_while(|part| !part.contains(['*', '?', '[']));
        path::clean(&Vec::from_iter(parts).join("/"))
    }

    fn covers(&self, name: &str) -> bool {
        let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
        let mut at_or_above = Path::new(name).ancestors().filter(|part| !part.as_os_str().is_empty());
        self.pattern.as_str() == "." || at_or_above.any(|part| self.pattern.matches_path_with(part, options))
    }
}

/// What a chart's folder says of itself, if that can be read.
pub fn metadata_of(folder: &Path) -> Option<Metadata> {
    read_metadata(&folder.join("Chart.yaml"))
}

pub(crate) fn read_metadata(file: &Path) -> Option<Metadata> {
    Metadata::read(&disk::read_found_input(file).ok()?, HelmRelease::DEFAULT).ok()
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
                return Err(Error::invalid(format!("{place}: no chart matches {}", listed.pattern)));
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
