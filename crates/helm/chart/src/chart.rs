use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use rutter_value::{Blob, Data, Text};

use crate::{Error, HelmVersion, Metadata, Warning};

/// A file of a chart, without its byte-order mark. A folder's plain files are read on first use.
#[derive(Clone, Debug)]
pub struct File {
    /// From the chart's root, with `/` between its parts.
    pub name: String,
    pub contents: Blob,
    pub modified: Option<SystemTime>,
}

impl File {
    pub fn new(name: impl Into<String>, contents: impl Into<Text>) -> File {
        File { name: name.into(), contents: Blob::new(without_byte_order_mark(contents.into())), modified: None }
    }

    /// As [`File::new`], within the size that Helm allows a file.
    pub fn checked(name: String, contents: Vec<u8>) -> Result<File, Error> {
        crate::load::check_size(&name, contents.len() as u64).map(|()| File::new(name, contents))
    }

    pub fn text(&self) -> &Text {
        self.contents.bytes()
    }
}

pub(crate) fn without_byte_order_mark(text: Text) -> Text {
    if text.starts_with("\u{feff}".as_bytes()) { text.slice(3..) } else { text }
}

/// A loaded chart with its subcharts.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Chart {
    pub metadata: Metadata,
    /// The defaults: a map.
    pub values: Data,
    pub templates: Vec<File>,
    /// What templates see as `.Files`.
    pub files: Vec<File>,
    /// The files that describe the chart: `Chart.yaml`, `values.yaml`, its schema, requirements and locks.
    pub descriptors: Vec<File>,
    pub subcharts: Vec<Chart>,
    /// The chart's folder or archive in its parent's `charts/`; empty for the chart that was asked for.
    pub entry: String,
    /// What Helm would warn of while loading, for subcharts too.
    pub warnings: Vec<Warning>,
    pub(crate) late_failure: Arc<OnceLock<Error>>,
}

impl Chart {
    pub fn descriptor(&self, name: &str) -> Option<&File> {
        self.descriptors.iter().rfind(|file| file.name == name)
    }

    pub fn schema(&self) -> Option<&Text> {
        self.descriptor("values.schema.json").map(File::text)
    }

    pub fn is_library(&self) -> bool {
        self.metadata.chart_type == "library"
    }

    /// The files in `crds/` that hold manifests.
    pub fn crds(&self) -> impl Iterator<Item = &File> {
        let is_manifest =
            |extension: &str| ["yaml", "yml", "json"].iter().any(|known| extension.eq_ignore_ascii_case(known));
        self.files.iter().filter(move |file| {
            file.name.starts_with("crds/") && file.name.rsplit_once('.').is_some_and(|(_, end)| is_manifest(end))
        })
    }

    /// The dependencies that no subchart has the name of.
    pub fn missing_dependencies(&self) -> Vec<&str> {
        let present: rustc_hash::FxHashSet<&str> =
            self.subcharts.iter().map(|chart| chart.metadata.name.as_str()).collect();
        let wanted = self.metadata.dependencies.iter().flatten().map(|dependency| dependency.name.as_str());
        wanted.filter(|name| !present.contains(name)).collect()
    }

    /// The subchart that a release knows by this name, which may be an alias.
    pub fn subchart_called(&self, name: &str) -> Option<&Chart> {
        let named = |name| self.subcharts.iter().filter(move |subchart| subchart.metadata.name == name);
        let listed = self.metadata.dependencies.iter().flatten().find(|dependency| dependency.local_name() == name);
        let aliased = listed.and_then(|dependency| {
            named(dependency.name.as_str())
                .find(|subchart| HelmVersion::DEFAULT.is_in_range(&subchart.metadata.version, &dependency.version))
        });
        aliased.or_else(|| named(name).next())
    }

    /// The file that a path of a release stands for, such as that of a `# Source:` line, and where it lies below this
    /// chart's folder. A packed subchart's files lie below the name of its archive.
    pub fn locate(&self, path: &str) -> Option<(String, &File)> {
        let (_, mut rest) = path.split_once('/')?;
        let mut chart = self;
        let mut folder = String::new();
        while let Some((name, inner)) = rest.strip_prefix("charts/").and_then(|below| below.split_once('/')) {
            chart = chart.subchart_called(name)?;
            folder += &format!("charts/{}/", chart.entry);
            rest = inner;
        }
        let file = [&chart.templates, &chart.descriptors, &chart.files]
            .into_iter()
            .flatten()
            .find(|file| file.name == rest)?;
        Some((folder + rest, file))
    }

    /// Fails if a file that was read on first use could not be read. Ask after using the files.
    pub fn check_reads(&self) -> Result<(), Error> {
        self.late_failure.get().cloned().map_or(Ok(()), Err)
    }
}
