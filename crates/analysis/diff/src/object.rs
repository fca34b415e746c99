//! The objects of a render, and which of the other side's each one is.

use std::collections::{HashMap, VecDeque};
use std::fmt;

use rutter_chart::{Chart, Error, Splitting};
use rutter_engine::split_documents;
use rutter_kube::stored::{Quantities, as_stored, decode_bytes, merge_string_data};
use rutter_kube::{Applier, Definitions};
use rutter_value::limits::with_stack;
use rutter_value::{Data, DataMap, Text};
use rutter_yaml::Node;

use crate::equality::are_equal;

/// Stands for a field that an object lacks.
static ABSENT: Data = Data::Null;

/// What makes two documents the same object to a cluster. The version of its API does not.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Identity {
    pub kind: String,
    pub name: String,
    /// Empty for the release's own.
    pub namespace: String,
    pub group: String,
}

pub(crate) struct Object {
    pub identity: Identity,
    /// The path on its `# Source:` line.
    pub template: String,
    /// The object as it is written, except that a Secret's values are decoded.
    pub data: Data,
    pub stored: Data,
    pub applier: Applier,
}

/// The old and the new. One may be missing.
pub(crate) type Pair = [Option<Object>; 2];

/// The documents of one side.
#[derive(Default)]
pub(crate) struct Documents {
    pub texts: Vec<Text>,
    /// The namespace of the objects that name none.
    pub namespace: String,
    pub definitions: Definitions,
    pub applier: Applier,
}

impl fmt::Display for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = if self.kind.is_empty() { "A document without a kind" } else { &self.kind };
        match (self.namespace.as_str(), self.name.as_str()) {
            ("", "") => write!(f, "{kind}"),
            ("", name) => write!(f, "{kind} {name}"),
            (namespace, name) => write!(f, "{kind} {namespace}/{name}"),
        }
    }
}

/// The value at a dotted path, or null.
pub(crate) fn at<'d>(data: &'d Data, path: &str) -> &'d Data {
    path.split('.').try_fold(data, |data, key| data.get(key)).unwrap_or(&ABSENT)
}

/// Whether the value at a dotted path is this string.
pub(crate) fn is_at(data: &Data, path: &str, string: &str) -> bool {
    at(data, path).as_text().is_some_and(|own| own == string)
}

/// Cuts manifests into documents. Each keeps its last line break, which belongs to a block scalar that ends there.
pub(crate) fn split(manifests: &Text) -> Vec<Text> {
    split_documents(manifests, Splitting::KeepEveryEnd)
}

/// Adds the definitions in the `crds/` of a chart and of its subcharts.
pub fn add_crds(chart: &Chart, definitions: &mut Definitions) {
    chart.crds().flat_map(|file| split(file.text())).for_each(|document| _ = definitions.add(document));
    chart.subcharts.iter().for_each(|subchart| add_crds(subchart, definitions));
}

/// The objects in a document. Clients take a list of objects apart.
pub(crate) fn read(document: &Text) -> Result<Vec<Data>, Error> {
    let options = rutter_yaml::Options { keep_integers: true, ..Default::default() };
    let mut data = rutter_yaml::read_with(document, options).map_err(|error| {
        let template = Some(template_of(document)).filter(|template| !template.is_empty());
        Error::yaml(document, &error).context(template.unwrap_or_else(|| "a document".into()))
    })?;
    let has_long_number = || {
        document
            .chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit())
            .any(|run| run.len() >= 19 && run[0].is_ascii_digit())
    };
    if memchr::memmem::find(document, b"!!binary").is_some() || has_long_number() {
        rutter_yaml::read_nodes(document)
            .iter()
            .flatten()
            .take(1)
            .for_each(|root| keep_spellings(&mut data, root, document, 0));
    }
    let kind = data.get_string("kind");
    let (Some(item_kind), Some(Data::List(items))) = (kind.strip_suffix("List"), data.get("items")) else {
        return Ok(Vec::from_iter((data != Data::Null).then_some(data)));
    };
    let mut items = items.clone();
    // The items of a typed list, such as a SecretList, need not name their kind.
    for item in items.iter_mut().filter(|item| !item_kind.is_empty() && item.get("kind").is_none()) {
        if let Data::Map(fields) = item {
            fields.insert("kind".into(), Data::Str(item_kind.into()));
            fields.entry("apiVersion".into()).or_insert_with(|| at(&data, "apiVersion").clone());
        }
    }
    Ok(items)
}

/// Reading rounds an integer beyond 64 bits, and replaces binary bytes that are not UTF-8. Such a value becomes its
/// spelling, since not every client loses the difference.
fn keep_spellings(data: &mut Data, node: &Node, document: &[u8], depth: usize) {
    let spelling = || String::from_utf8_lossy(&document[node.span.clone()]);
    with_stack(depth, || match data {
        Data::Float(number) if number.abs() >= i64::MAX as f64 => {
            *data = Data::Str(format!("!!float {}", spelling()).into())
        }
        Data::Str(text) if text.to_str().contains('\u{fffd}') && !spelling().contains('\u{fffd}') => {
            *text = format!("!!binary {}", spelling()).into();
        }
        Data::List(items) => {
            items.iter_mut().zip(node.items()).for_each(|(item, node)| keep_spellings(item, node, document, depth + 1));
        }
        Data::Map(entries) => {
            for (key, node) in node.entries() {
                if let Some(value) = key.as_scalar().and_then(Data::as_text).and_then(|key| entries.get_mut(key)) {
                    keep_spellings(value, node, document, depth + 1);
                }
            }
        }
        _ => {}
    });
}

fn template_of(document: &Text) -> String {
    let first_line = document.split(|&byte| byte == b'\n').next().unwrap_or_default();
    String::from_utf8_lossy(first_line.strip_prefix(b"# Source: ").unwrap_or_default()).into_owned()
}

impl Documents {
    pub fn new(manifests: &Text, namespace: &str) -> Documents {
        let mut documents = Documents { texts: split(manifests), namespace: namespace.into(), ..Documents::default() };
        documents.texts.iter().for_each(|text| _ = documents.definitions.add(text.clone()));
        documents
    }

    /// `own_namespace` is the one that identities leave out.
    fn objects(&self, texts: Vec<Text>, own_namespace: &str) -> Result<Vec<Object>, Error> {
        let mut objects = Vec::new();
        for text in texts {
            objects.extend(read(&text)?.into_iter().map(|data| self.object(data, template_of(&text), own_namespace)));
        }
        Ok(objects)
    }

    fn object(&self, mut data: Data, template: String, own_namespace: &str) -> Object {
        let metadata = |field| Some(at(&data, "metadata").get_string(field)).filter(|value| !value.is_empty());
        let namespace = metadata("namespace").unwrap_or_else(|| self.namespace.clone());
        let identity = Identity {
            kind: data.get_string("kind"),
            name: metadata("name").or_else(|| metadata("generateName")).unwrap_or_default(),
            namespace: if namespace == own_namespace { String::new() } else { namespace },
            group: data.get_string("apiVersion").rsplit_once('/').map(|(group, _)| group.into()).unwrap_or_default(),
        };
        if let Data::Map(fields) = &mut data {
            // The identity has the namespace, however it is written.
            if let Some(Data::Map(metadata)) = fields.get_mut(&b"metadata"[..])
                && identity.namespace.is_empty()
                && metadata.get(&b"namespace"[..]).is_some_and(|namespace| namespace.as_text().is_some())
            {
                metadata.shift_remove(&b"namespace"[..]);
            }
            if identity.is_secret() {
                decode_secret(fields);
            }
        }
        let stored = as_stored(&data, &self.definitions, Quantities::AsStored);
        Object { identity, template, data, stored, applier: self.applier }
    }
}

impl Identity {
    pub fn is_secret(&self) -> bool {
        self.kind == "Secret" && self.group.is_empty()
    }
}

impl Object {
    /// The value that is written at a dotted path, or null.
    pub fn at(&self, path: &str) -> &Data {
        at(&self.data, path)
    }

    pub fn is_hook(&self) -> bool {
        self.applier.is_hook(&self.data)
    }

    /// Whether the object stays in the cluster when it goes from the release.
    pub fn is_kept(&self) -> bool {
        self.applier.keeps(&self.data)
    }
}

/// Puts all of a Secret's values into `data`, decoded. A value that is not base64 is marked, so that it equals no valid one.
fn decode_secret(secret: &mut DataMap) {
    merge_string_data(secret);
    let Some(Data::Map(entries)) = secret.get_mut(&b"data"[..]) else { return };
    for value in entries.values_mut().filter(|value| value.as_text().is_some()) {
        *value = match value.as_text().and_then(|text| decode_bytes(text)) {
            Some(bytes) => Data::Str(bytes),
            None => Data::Map([("not base64".into(), std::mem::take(value))].into_iter().collect()),
        };
    }
}

/// The objects that may differ, sorted. Documents that both sides have byte for byte are not even parsed.
pub(crate) fn changed_pairs([old, new]: [&Documents; 2]) -> Result<Vec<Pair>, Error> {
    let (mut old_texts, mut new_texts) = (old.texts.clone(), new.texts.clone());
    if old.namespace == new.namespace {
        remove_common(&mut old_texts, &mut new_texts);
    }
    let mut earlier = HashMap::<Identity, VecDeque<Object>>::new();
    for object in old.objects(old_texts, &new.namespace)? {
        earlier.entry(object.identity.clone()).or_default().push_back(object);
    }
    let mut pairs = Vec::new();
    for mut object in new.objects(new_texts, &new.namespace)? {
        let before = earlier.get_mut(&object.identity).and_then(VecDeque::pop_front);
        // Server-side apply drops a map that loses all its stored entries, even if those were only defaults.
        if let Some(before) = before.as_ref().filter(|before| are_equal(&before.stored, &object.stored)) {
            drop_emptied_maps([&before.data, &before.stored], &mut object.data, 0);
            object.stored = as_stored(&object.data, &new.definitions, Quantities::AsStored);
        }
        pairs.push([before, Some(object)]);
    }
    pairs.extend(earlier.into_values().flatten().map(|object| [Some(object), None]));
    pairs.sort_by_cached_key(|pair| pair.iter().flatten().next().map(|object| object.identity.clone()));
    Ok(pairs)
}

/// The first argument is the old side, as it is written and as it is stored.
fn drop_emptied_maps([written, stored]: [&Data; 2], new: &mut Data, depth: usize) {
    with_stack(depth, || match new {
        Data::List(items) => {
            let old = written.as_list().into_iter().flatten().zip(stored.as_list().into_iter().flatten());
            old.zip(items).for_each(|(old, item)| drop_emptied_maps(old.into(), item, depth + 1));
        }
        Data::Map(entries) => entries.retain(|key, value| {
            let Some(old) = written.get(key).zip(stored.get(key)).map(<[&Data; 2]>::from) else { return true };
            let had_entries = old.iter().all(|form| form.as_map().is_some_and(|map| !map.is_empty()));
            let is_emptied = had_entries && value.as_map().is_some_and(DataMap::is_empty);
            drop_emptied_maps(old, value, depth + 1);
            !is_emptied
        }),
        _ => {}
    });
}

fn remove_common(first: &mut Vec<Text>, second: &mut Vec<Text>) {
    let mut surplus = HashMap::<Text, isize>::new();
    for (documents, weight) in [(&*first, 1), (&*second, -1)] {
        for document in documents {
            *surplus.entry(document.clone()).or_default() += weight;
        }
    }
    for (documents, weight) in [(first, 1), (second, -1)] {
        documents.retain(|document| match surplus.get_mut(document) {
            Some(count) if count.signum() == weight => {
                *count -= weight;
                true
            }
            _ => false,
        });
    }
}
