use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::time::SystemTime;

use indexmap::IndexMap;
use rutter_chart::{Dependency, Error, HelmVersion, Metadata};
use rutter_semver::{Constraints, Version};
use rutter_value::limits::{self, Budget, Limits};
use rutter_value::{Data, DataMap, Map, Text, Value, json};
use rutter_yaml::{Part, Skim};

use crate::marshal::{self, list, record, text};

/// Fields of an entry that only Helm 2 wrote. Helm carries them through a merge.
const OLD_FIELDS: [&str; 4] = ["checksum", "engine", "tillerVersion", "url"];

/// How an index is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IndexFormat {
    Yaml,
    Json,
}

/// A repository's `index.yaml`. A chart's entries are read when they are asked for, as there may be many thousands.
pub struct Index {
    charts: Charts,
    helm: &'static HelmVersion,
}

/// The list of entries under each chart's name.
enum Charts {
    Read(DataMap),
    Skimmed(Skim, IndexMap<Text, Part>),
}

impl Charts {
    /// Returns the index's `apiVersion` too.
    fn skim(source: &Text, options: rutter_yaml::Options) -> Option<(String, Charts)> {
        let skim = Skim::new(source, options)?;
        let (_, entries) = skim.entries(Skim::ROOT)?.into_iter().rfind(|(key, _)| key == "entries")?;
        let charts = skim.entries(entries)?.into_iter().collect();
        Some((skim.read_to_depth(Skim::ROOT, 1).get_string("apiVersion"), Charts::Skimmed(skim, charts)))
    }

    fn of(document: Data) -> (String, Charts) {
        let api_version = document.get_string("apiVersion");
        let entries = document.into_map().and_then(|mut fields| fields.swap_remove(&b"entries"[..])?.into_map());
        (api_version, Charts::Read(entries.unwrap_or_default()))
    }
}

/// One version of a chart in an index.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct IndexEntry {
    pub metadata: Metadata,
    pub urls: Vec<String>,
    /// Of the archive. It may be empty.
    pub digest: String,
    created: String,
    removed: bool,
    /// Whether `urls` was left out, which Helm writes as `null`.
    lacks_urls: bool,
    /// The [`OLD_FIELDS`] that the entry has.
    old_fields: Vec<(&'static str, String)>,
}

impl IndexEntry {
    pub fn new(metadata: Metadata, url: String, archive: &[u8], now: SystemTime) -> IndexEntry {
        IndexEntry {
            metadata,
            urls: vec![url],
            digest: crate::sha256(archive),
            created: crate::timestamp(now),
            removed: false,
            lacks_urls: false,
            old_fields: Vec::new(),
        }
    }

    fn read(data: &Data, helm: &HelmVersion) -> Result<IndexEntry, Error> {
        let mut metadata = Metadata::from_fitted(&Metadata::shape(helm).fit(data)?);
        if metadata.api_version.is_empty() {
            metadata.api_version = "v1".into();
        }
        validate(&mut metadata, helm)?;
        let old_fields = OLD_FIELDS.into_iter().map(|name| (name, data.get_string(name)));
        Ok(IndexEntry {
            metadata,
            urls: data.get_list("urls").iter().filter_map(Data::as_text).map(ToString::to_string).collect(),
            digest: data.get_string("digest"),
            created: data.get_string("created"),
            removed: data.is_set("removed"),
            lacks_urls: data.get("urls").and_then(Data::as_list).is_none(),
            old_fields: old_fields.filter(|(_, value)| !value.is_empty()).collect(),
        })
    }

    fn to_value(&self) -> Value {
        let own_fields = [
            ("urls", if self.lacks_urls { Data::Null.to_value() } else { list(&self.urls, text) }),
            ("created", text(if self.created.is_empty() { marshal::ZERO_TIME } else { &self.created })),
            ("?removed", self.removed.into()),
            ("?digest", text(&self.digest)),
        ];
        let old_fields = self.old_fields.iter().map(|(name, value)| (*name, text(value)));
        record(marshal::metadata_fields(&self.metadata).into_iter().chain(own_fields).chain(old_fields))
    }
}

/// As for a chart, except that two dependencies may have one name: some servers drop the aliases from their index.
fn validate(metadata: &mut Metadata, helm: &HelmVersion) -> Result<(), Error> {
    let dependencies = metadata.dependencies.as_deref().unwrap_or_default();
    let mut names = HashSet::new();
    let first_repeat = dependencies.iter().map(Dependency::local_name).position(|name| !names.insert(name));
    // Helm stops at the first error, so it never looks at the dependencies from there on.
    let unchecked = match (&mut metadata.dependencies, first_repeat) {
        (Some(dependencies), Some(position)) => dependencies.split_off(position),
        _ => Vec::new(),
    };
    metadata.validate(helm)?;
    if let Some(dependencies) = &mut metadata.dependencies {
        dependencies.extend(unchecked);
    }
    Ok(())
}

impl Index {
    /// The most bytes in an index that is read or written.
    pub const MAX_SIZE: usize = Limits::LARGEST_SIZE;

    /// Reads YAML or JSON.
    pub fn read(source: &Text, helm: &'static HelmVersion) -> Result<Index, Error> {
        if source.is_empty() {
            return Err(Error::invalid("empty index.yaml file"));
        }
        if source.len() > Index::MAX_SIZE {
            return Err(too_large());
        }
        let _budget = lift_limits();
        let options = rutter_yaml::Options { keep_integers: true, ..Default::default() };
        let read_yaml = || rutter_yaml::read_with(source, options).map_err(|error| Error::yaml(source, &error));
        let (api_version, charts) = match json::decode(source) {
            Ok(document) => Charts::of(document),
            Err(_) => Charts::skim(source, options).map_or_else(|| read_yaml().map(Charts::of), Ok)?,
        };
        if api_version.is_empty() {
            return Err(Error::invalid("no API version specified"));
        }
        Ok(Index { charts, helm })
    }

    pub fn names(&self) -> Vec<String> {
        match &self.charts {
            Charts::Read(charts) => charts.keys().map(Text::to_string).collect(),
            Charts::Skimmed(_, charts) => charts.keys().map(Text::to_string).collect(),
        }
    }

    /// The valid entries of a chart, newest first.
    pub fn versions(&self, name: &str) -> Option<Vec<IndexEntry>> {
        let mut entries: Vec<_> = self.entries_of(name)?.into_iter().filter_map(Result::ok).collect();
        newest_first(&mut entries);
        Some(entries)
    }

    /// Every entry, in no order. An invalid one is an error that names it.
    pub fn entries(&self) -> impl Iterator<Item = Result<IndexEntry, Error>> {
        self.names().into_iter().flat_map(|name| self.entries_of(&name).unwrap_or_default())
    }

    fn entries_of(&self, name: &str) -> Option<Vec<Result<IndexEntry, Error>>> {
        let _budget = lift_limits();
        let listed = match &self.charts {
            Charts::Read(charts) => Cow::Borrowed(charts.get(name.as_bytes())?),
            Charts::Skimmed(skim, charts) => Cow::Owned(skim.read(*charts.get(name.as_bytes())?)),
        };
        let read = |data: &Data| {
            let named = |error: Error| error.context(format_args!("{name} {}", data.get_string("version")));
            IndexEntry::read(data, self.helm).map_err(named)
        };
        Some(listed.as_list().unwrap_or_default().iter().map(read).collect())
    }

    /// The entry with this very version, or else the newest in this range. No version means any release.
    pub fn find(&self, name: &str, version: &str) -> Result<IndexEntry, Error> {
        let mut entries = self.versions(name).ok_or_else(|| Error::invalid("no chart name found"))?;
        let range = if version.is_empty() { "*" } else { version };
        Constraints::parse_as(range, self.helm.semver).map_err(|error| Error::invalid(error.to_string()))?;
        let exact = entries.iter().position(|entry| entry.metadata.version == version);
        let found =
            exact.or_else(|| entries.iter().position(|entry| self.helm.is_in_range(&entry.metadata.version, range)));
        let found = found.ok_or_else(|| Error::invalid(format!("no chart version found for {name}-{version}")))?;
        Ok(entries.swap_remove(found))
    }

    /// The text of an index of `entries`, and of those `earlier` ones whose name and version are not among them.
    pub fn write(
        entries: Vec<IndexEntry>,
        earlier: Vec<IndexEntry>,
        format: IndexFormat,
        now: SystemTime,
    ) -> Result<Vec<u8>, Error> {
        let identity = |entry: &IndexEntry| (entry.metadata.name.clone(), entry.metadata.version.clone());
        let mut known: HashSet<_> = entries.iter().map(identity).collect();
        let kept = earlier.into_iter().filter(|entry| known.insert(identity(entry)));
        let mut by_chart = BTreeMap::<String, Vec<IndexEntry>>::new();
        for entry in entries.into_iter().chain(kept) {
            by_chart.entry(entry.metadata.name.clone()).or_default().push(entry);
        }
        let _budget = lift_limits();
        let charts = by_chart.into_iter().map(|(name, mut entries)| {
            newest_first(&mut entries);
            (name, list(entries, |entry| entry.to_value()))
        });
        let index = record([
            ("apiVersion", text("v1")),
            ("generated", text(crate::timestamp(now))),
            ("entries", charts.collect::<Map>().into()),
        ]);
        let written = match format {
            IndexFormat::Yaml => marshal::yaml(&index),
            IndexFormat::Json => marshal::json(&index, json::Style::Pretty),
        };
        if limits::check().is_err() { Err(too_large()) } else { written }
    }
}

/// An index is no chart's work, so the limits of a render, and the flags that their errors name, do not apply to it.
fn lift_limits() -> Budget {
    let mut limits = Limits::DEFAULT;
    limits.string_size = Index::MAX_SIZE;
    limits.list_items = Index::MAX_SIZE;
    limits.steps = u64::MAX;
    Budget::begin(limits)
}

fn too_large() -> Error {
    Error::limit(format!("an index can have at most {} bytes; split the repository", Index::MAX_SIZE))
}

fn newest_first(entries: &mut [IndexEntry]) {
    entries.sort_by_cached_key(|entry| Reverse(Version::parse(&entry.metadata.version).ok()));
}
