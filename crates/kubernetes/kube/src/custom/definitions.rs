//! The schemas that are known, each parsed only when an object may be of its kind.

use std::sync::{Arc, OnceLock};

use memchr::memmem;
use rustc_hash::FxHashMap;
use rutter_value::{Data, Text};
use rutter_yaml::Skim;

use super::json_schema::{self, Catalogue, SchemaLocation};
use super::schema::text;

/// A JSON schema, `None` if there is no such file, or why the file cannot be used.
pub type Loaded = Result<Option<Data>, String>;

type Load = Box<dyn Fn() -> Loaded + Send + Sync>;

/// CustomResourceDefinitions, and JSON schemas in the form that kubeconform reads.
/// A clone shares what has been parsed.
#[derive(Clone, Default)]
pub struct Definitions {
    documents: Vec<Arc<Document>>,
    /// The index of each of those, by the address and the length of its text.
    by_slice: FxHashMap<(usize, usize), usize>,
    catalogues: Vec<Arc<Catalogue>>,
    /// By the name of the file in lower case.
    json_schemas: FxHashMap<String, Vec<Arc<JsonSchema>>>,
}

struct Document {
    text: Text,
    skim: OnceLock<Option<Skim>>,
    /// All but the schemas, which are most of it.
    outline: OnceLock<Data>,
    whole: OnceLock<Data>,
}

impl Document {
    fn skim(&self) -> Option<&Skim> {
        self.skim.get_or_init(|| Skim::new(&self.text, Default::default())).as_ref()
    }

    fn outline(&self) -> &Data {
        // The schemas lie below this depth even in a list.
        const DEPTH_OF_VERSIONS: usize = 6;
        self.outline.get_or_init(|| match self.skim() {
            Some(skim) => skim.read_to_depth(Skim::ROOT, DEPTH_OF_VERSIONS),
            None => self.whole().clone(),
        })
    }

    fn whole(&self) -> &Data {
        self.whole.get_or_init(|| match self.skim() {
            Some(skim) => skim.read(Skim::ROOT),
            None => rutter_yaml::read(&self.text).unwrap_or_default(),
        })
    }
}

struct JsonSchema {
    folder: String,
    load: Load,
    converted: OnceLock<Loaded>,
}

/// What a definition says of one version of its kind.
pub(crate) enum Served<'d> {
    With(Option<&'d Data>),
    /// The definition serves only these other versions.
    OnlyAs(Vec<&'d str>),
    /// Its schema cannot be used, for this reason.
    Unreadable(&'d str),
}

impl Definitions {
    /// Whether a YAML document may be a definition or a list of them.
    pub fn may_be_in(document: &[u8]) -> bool {
        memmem::find(document, b"CustomResourceDefinition").is_some()
    }

    /// Adds one YAML document, if it may be a definition or a list of them, and says whether it did.
    pub fn add(&mut self, document: Text) -> bool {
        let is_wanted = Definitions::may_be_in(&document);
        if is_wanted {
            self.by_slice.insert((document.as_ptr().addr(), document.len()), self.documents.len());
            self.documents.push(Arc::new(Document {
                text: document,
                skim: OnceLock::new(),
                outline: OnceLock::new(),
                whole: OnceLock::new(),
            }));
        }
        is_wanted
    }

    /// The documents that were added.
    pub fn texts(&self) -> impl Iterator<Item = &Text> {
        self.documents.iter().map(|document| &document.text)
    }

    /// The syntax of a document that was added as this very slice, so that it is read only once.
    pub fn skim_of(&self, text: &[u8]) -> Option<&Skim> {
        self.documents[*self.by_slice.get(&(text.as_ptr().addr(), text.len()))?].skim()
    }

    /// Whether a file is named as kubeconform's schemas are: `KIND_VERSION.json` or `KIND-GROUP-VERSION.json`.
    pub fn is_json_schema_name(file: &str) -> bool {
        let version = file.strip_suffix(".json").and_then(|stem| stem.rsplit_once(['_', '-']));
        version
            .and_then(|(_, version)| version.strip_prefix('v'))
            .is_some_and(|rest| rest.starts_with(char::is_numeric))
    }

    /// Adds such a file, which is loaded on first use. A folder with a dot in its name is taken for the kind's group.
    pub fn add_json_schema(&mut self, folder: &str, file: &str, load: impl Fn() -> Loaded + Send + Sync + 'static) {
        let schema = JsonSchema { folder: folder.to_owned(), load: Box::new(load), converted: OnceLock::new() };
        self.json_schemas.entry(file.to_lowercase()).or_default().push(Arc::new(schema));
    }

    /// Adds the JSON schemas at a location. `load` takes a path or a URL, when a kind has no other schema.
    pub fn add_catalogue(&mut self, location: SchemaLocation, load: impl Fn(&str) -> Loaded + Send + Sync + 'static) {
        self.catalogues.push(Arc::new(Catalogue::new(location, Box::new(load))));
    }

    /// What the definitions add to `.Capabilities.APIVersions`.
    pub fn api_versions(&self) -> Vec<String> {
        let mut names = Vec::new();
        for spec in self.documents.iter().flat_map(|document| specs_in(document.outline())) {
            let kind = spec.get("names").map_or("", |names| text(names, "kind"));
            for version in served(spec) {
                let api_version = format!("{}/{}", text(spec, "group"), text(version, "name"));
                names.extend([format!("{api_version}/{kind}"), api_version]);
            }
        }
        for (file, schemas) in &self.json_schemas {
            let Some((_, version)) = file.trim_end_matches(".json").rsplit_once('_') else { continue };
            let groups = schemas.iter().map(|schema| &schema.folder).filter(|folder| folder.contains('.'));
            names.extend(groups.map(|group| format!("{group}/{version}")));
        }
        names.sort_unstable();
        names.dedup();
        names
    }

    /// The schema that the server applies to an object.
    pub fn schema_of(&self, object: &Data) -> Option<&Data> {
        let (group, version) = text(object, "apiVersion").split_once('/')?;
        if let Served::With(schema) = self.find(group, version, text(object, "kind"))? { schema } else { None }
    }

    /// The `spec` of a kind's CustomResourceDefinition.
    pub(crate) fn spec_of(&self, group: &str, kind: &str) -> Option<&Data> {
        let mentions = |text: &Text| [group, kind].iter().all(|word| memmem::find(text, word.as_bytes()).is_some());
        let defines = |spec: &&Data| {
            text(spec, "group") == group && spec.get("names").is_some_and(|names| text(names, "kind") == kind)
        };
        // An outline that is there already is quicker to look into than the text is to search.
        let mut likely = self.documents.iter().filter(|each| each.outline.get().is_some() || mentions(&each.text));
        let document = likely.find(|each| specs_in(each.outline()).any(|spec| defines(&spec)))?;
        specs_in(document.whole()).find(defines).filter(|spec| spec.get("versions").is_some())
    }

    pub(crate) fn find(&self, group: &str, version: &str, kind: &str) -> Option<Served<'_>> {
        let Some(spec) = self.spec_of(group, kind) else {
            let in_catalogues = self.catalogues.iter().filter_map(|each| each.schema(group, version, kind));
            return self.json_schema(group, version, kind).into_iter().chain(in_catalogues).find_map(|it| match it {
                Ok(schema) => schema.as_ref().map(|schema| Served::With(Some(schema))),
                Err(cause) => Some(Served::Unreadable(cause)),
            });
        };
        Some(match served(spec).find(|each| text(each, "name") == version) {
            Some(found) => Served::With(found.get("schema").and_then(|schema| schema.get("openAPIV3Schema"))),
            None => Served::OnlyAs(served(spec).map(|each| text(each, "name")).collect()),
        })
    }

    fn json_schema(&self, group: &str, version: &str, kind: &str) -> Option<&Loaded> {
        let short_group = group.split('.').next().unwrap_or_default();
        let names = [
            format!("{kind}_{version}"),
            format!("{kind}-{short_group}-{version}"),
            format!("{kind}-{group}-{version}"),
        ];
        let mut files =
            names.iter().filter_map(|name| self.json_schemas.get(&format!("{}.json", name.to_lowercase()))).flatten();
        let is_of_a_group =
            |folder: &str| folder.rsplit_once('.').is_some_and(|(_, last)| last.chars().all(char::is_alphabetic));
        let file = files.find(|file| file.folder == group || !is_of_a_group(&file.folder))?;
        Some(file.converted.get_or_init(|| Ok((file.load)()?.map(json_schema::to_structural))))
    }
}

fn specs_in(document: &Data) -> impl Iterator<Item = &Data> {
    let objects = document.get_list("items").iter().chain([document]);
    objects.filter(|each| text(each, "kind") == "CustomResourceDefinition").filter_map(|each| each.get("spec"))
}

fn served(spec: &Data) -> impl Iterator<Item = &Data> {
    spec.get_list("versions").iter().filter(|version| version.is_set("served"))
}
