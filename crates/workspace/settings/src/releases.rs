//! The list of releases that `batch` reads, and that `rutter.yaml` holds.

use std::collections::HashMap;

use rutter_chart::{Error, native};
use rutter_value::Data;

use crate::field::{Field, Source};
use crate::{Folder, Values};

pub(crate) const KEYS: [&str; 6] = ["chart", "name", "namespace", "values", "flags", "output"];

#[derive(Default)]
pub struct ReleaseList {
    /// From the working folder.
    pub file: String,
    pub folder: Folder,
    pub entries: Vec<Entry>,
}

/// One release, as it is written.
#[derive(Clone, Default)]
pub struct Entry {
    /// There is none for a listed chart, which is rendered as a release with only its `values`.
    pub line: Option<usize>,
    pub chart: String,
    pub name: Option<String>,
    pub namespace: Option<String>,
    pub values: Values,
    /// Flags of `template`, one word to an item.
    pub flags: Vec<String>,
    pub output: Option<String>,
}

impl ReleaseList {
    /// A file that is only the list. `file` is its path from the working folder.
    pub fn parse(file: &str, bytes: &[u8]) -> Result<ReleaseList, Error> {
        let source = &Source::new(file, bytes)?;
        let (data, documents) = &source.parse()?;
        let (Data::List(_), [node]) = (data, &documents[..]) else {
            let expected = "expected one YAML list of releases, each starting with `- chart:`";
            return Err(Error::invalid(format!("{file}: {expected}")));
        };
        let entries = read(Field { source, key: "releases", node, data })?;
        Ok(ReleaseList { file: file.to_owned(), folder: Folder::of(file), entries })
    }

    /// What messages call an entry.
    pub fn title(&self, entry: &Entry) -> String {
        match entry.line {
            Some(line) => format!("{}:{line}: {}", self.file, entry.name.as_ref().unwrap_or(&entry.chart)),
            None => self.folder.resolve(&entry.chart),
        }
    }
}

pub(crate) fn read(list: Field) -> Result<Vec<Entry>, Error> {
    let mut entries = Vec::new();
    let mut outputs = HashMap::new();
    for release in list.items() {
        let line = list.source.line_at(release.node.span.start).0;
        let entry = Entry { line: Some(line), ..Entry::read(release)? };
        if let Some(earlier) = entry.output.as_ref().and_then(|output| outputs.insert(native::name(output), line)) {
            return Err(release.fault(format_args!("the release on line {earlier} has the same output")));
        }
        entries.push(entry);
    }
    Ok(entries)
}

impl Entry {
    fn read(release: Field) -> Result<Entry, Error> {
        if release.data.as_map().is_none() {
            return Err(release.fault("a release must be a map, with at least `chart`"));
        }
        let mut entry = Entry::default();
        for (key_node, field) in release.entries()? {
            match field.key {
                _ if *field.data == Data::Null => {}
                "chart" => entry.chart = field.word()?,
                "name" => entry.name = Some(field.word()?),
                "namespace" => entry.namespace = Some(field.word()?),
                "output" => entry.output = Some(field.word()?),
                "values" => entry.values = Values::read(field)?,
                "flags" => {
                    let words = field.data.as_list().and_then(|_| field.words().ok());
                    entry.flags = words.ok_or_else(|| field.must_be("a list of strings, such as [--set, a=1]"))?;
                }
                _ => return Err(field.unknown_key(key_node, "a release", &KEYS)),
            }
        }
        if entry.chart.is_empty() { Err(release.fault("a release needs `chart`")) } else { Ok(entry) }
    }

    /// What tells it from other releases, whatever its values are. A listed chart's is its path.
    pub fn key(&self) -> String {
        let mut key = native::name(&self.chart);
        for part in [&self.namespace, &self.name, &self.output].into_iter().flatten() {
            key = format!("{key}\0{part}");
        }
        key
    }

    pub fn says_the_same_as(&self, other: &Entry) -> bool {
        (&self.chart, &self.name, &self.namespace) == (&other.chart, &other.name, &other.namespace)
            && (&self.values, &self.flags, &self.output) == (&other.values, &other.flags, &other.output)
    }
}
