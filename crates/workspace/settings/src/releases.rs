//! The list of releases that `batch` reads, and that `rutter.yaml` holds.

use std::collections::HashMap;
use std::sync::Arc;

use rutter_chart::values::ValueInput;
use rutter_error::Error;
use rutter_files::{Files, native};
use rutter_release::{DeclaringFile, InlineValues, Named, ReleaseOptions, ValueLayer, Values, flags};
use rutter_value::Data;

use crate::field::{Field, YamlFile};

pub(crate) const KEYS: [&str; 7] = ["chart", "name", "namespace", "environment", "values", "flags", "output"];

pub struct ReleaseList {
    pub file: Arc<DeclaringFile>,
    pub entries: Vec<Entry>,
    /// Whether this is the list in `rutter.yaml`, and not one that the user has named.
    pub is_in_settings: bool,
}

/// One release, as it is written.
#[derive(Clone, Default)]
pub struct Entry {
    /// `None` for a listed chart, which is rendered as a release with only its `values`.
    pub line: Option<usize>,
    pub chart: Named,
    pub name: Option<String>,
    pub namespace: Option<String>,
    pub environment: Option<String>,
    pub values: Vec<ValueLayer>,
    /// Flags of `template`, one word to an item. An error in them fails only this release.
    pub flags: Vec<String>,
    pub output: Option<String>,
}

impl ReleaseList {
    /// Reads a file that is only the list. `file` is its path from the working folder.
    pub fn parse(files: &Files, file: &str, bytes: &[u8]) -> Result<ReleaseList, Error> {
        let source = &YamlFile::new(files, file, bytes)?;
        let (data, documents) = &source.parse()?;
        let (Data::List(_), [node]) = (data, &documents[..]) else {
            return Err(format!("{file}: expected one YAML list of releases, each starting with `- chart:`").into());
        };
        let entries = read(Field { source, key: "releases", node, data })?;
        Ok(ReleaseList { file: source.file.clone(), entries, is_in_settings: false })
    }

    /// What messages call an entry.
    pub fn title(&self, entry: &Entry, files: &Files) -> String {
        match entry.line {
            Some(line) => format!("{}:{line}: {}", self.file.name, entry.name.as_ref().unwrap_or(&entry.chart.written)),
            None => entry.chart.shown(files),
        }
    }
}

pub(crate) fn read(list: Field) -> Result<Vec<Entry>, Error> {
    let mut entries = Vec::new();
    let mut outputs = HashMap::new();
    for release in list.items() {
        let entry = Entry::read(release)?;
        if let Some(earlier) =
            entry.output.as_ref().and_then(|output| outputs.insert(native::name(output), release.line()))
        {
            return Err(release.error(format_args!("the release on line {earlier} has the same output")));
        }
        entries.push(entry);
    }
    Ok(entries)
}

/// Reads `values`: a file, a map, or a list of those.
pub(crate) fn read_values(field: Field) -> Result<Vec<ValueLayer>, Error> {
    let layer = |item: &Field| {
        let values = match item.data {
            Data::Str(file) => Values::Input(ValueInput::File(file.to_string())),
            Data::Map(_) => {
                let (data, source, span) = (item.data.clone(), item.source.text.clone(), item.node.span.clone());
                Values::Inline(InlineValues { data, source, span })
            }
            _ => return Err(item.must_be("a file's name, a map, or a list of those")),
        };
        Ok(ValueLayer { values, origin: item.origin() })
    };
    field.items().iter().map(layer).collect()
}

impl Entry {
    fn read(release: Field) -> Result<Entry, Error> {
        if release.data.as_map().is_none() {
            return Err(release.error("a release must be a map, with at least `chart`"));
        }
        let mut entry = Entry { line: Some(release.line()), ..Entry::default() };
        for (key_node, field) in release.entries()? {
            match field.key {
                _ if *field.data == Data::Null => {}
                "chart" => entry.chart = release.origin().name(field.word()?),
                "name" => entry.name = Some(field.word()?),
                "namespace" => entry.namespace = Some(field.word()?),
                "environment" => entry.environment = Some(field.word()?),
                "output" => entry.output = Some(field.word()?),
                "values" => entry.values = read_values(field)?,
                "flags" => {
                    let words = field.data.as_list().and_then(|_| field.words().ok());
                    entry.flags = words.ok_or_else(|| field.must_be("a list of strings, such as [--set, a=1]"))?;
                }
                _ => return Err(field.unknown_key(key_node, "a release", &KEYS)),
            }
        }
        if entry.chart.written.is_empty() { Err(release.error("a release needs `chart`")) } else { Ok(entry) }
    }

    /// All that the entry says of its release. Its flags win over its keys.
    pub fn options(&self, files: &Files) -> Result<ReleaseOptions, Error> {
        let origin = &self.chart.origin;
        let (given, names) = flags::parse(&self.flags)?;
        if let Some((flag, _)) = given.iter().find(|(flag, _)| flag.leads_to_programs) {
            origin
                .files(files)
                .check_may_start()
                .map_err(|error| format!("--{} can lead to a program, and {error}", flag.name))?;
        }
        let mut names = names.into_iter().chain(self.name.clone());
        let mut keys = ReleaseOptions {
            name: names.next(),
            namespace: self.namespace.clone().filter(|namespace| !namespace.is_empty()),
            environment: self.environment.clone(),
            values: self.values.clone(),
            ..ReleaseOptions::default()
        };
        if let Some(second) = names.next() {
            return Err(format!("expected at most two arguments, unexpected arguments: {second}").into());
        }
        keys.output.file = self.output.as_ref().map(|output| origin.name(output));
        Ok(flags::options_of(&given, origin)?.over(keys))
    }

    /// What tells this release from the others, whatever its values are. For a listed chart, that is its path.
    pub fn key(&self) -> String {
        let parts = [&self.namespace, &self.name, &self.output, &self.environment].into_iter().flatten();
        parts.fold(native::name(&self.chart.written), |key, part| format!("{key}\0{part}"))
    }

    /// Equal for entries that say the same, whatever their layout and their comments.
    pub fn contents(&self) -> impl std::hash::Hash + Eq + use<> {
        let layer = |layer: &ValueLayer| match &layer.values {
            Values::Inline(inline) => Ok(rutter_yaml::write(&inline.data.to_value()).unwrap_or_default()),
            Values::Input(input) => Err(format!("{input:?}")),
        };
        let keys = [&self.name, &self.namespace, &self.environment, &self.output].map(Option::clone);
        (self.chart.written.clone(), keys, self.flags.clone(), Vec::from_iter(self.values.iter().map(layer)))
    }
}
