//! The objects of a render, and which of the other side's each one is.

use std::collections::{HashMap, VecDeque};
use std::fmt;

use base64::prelude::*;
use rutter_chart::{Error, Splitting};
use rutter_engine::HOOK_ANNOTATION;
use rutter_value::{Data, DataMap, Text};

use crate::Side;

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
    pub data: Data,
}

/// The old and the new. One may be missing.
pub(crate) type Pair = [Option<Object>; 2];

impl Identity {
    pub fn is_secret(&self) -> bool {
        self.kind == "Secret" && self.group.is_empty()
    }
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

impl Object {
    fn new(mut data: Data, own_namespace: &str) -> Object {
        let metadata = |field| data.get("metadata").map(|metadata| metadata.get_string(field)).unwrap_or_default();
        let identity = Identity {
            kind: data.get_string("kind"),
            name: Some(metadata("name")).filter(|name| !name.is_empty()).unwrap_or_else(|| metadata("generateName")),
            namespace: Some(metadata("namespace")).filter(|name| name != own_namespace).unwrap_or_default(),
            group: data
                .get_string("apiVersion")
                .rsplit_once('/')
                .map(|(group, _)| group.to_owned())
                .unwrap_or_default(),
        };
        if let Data::Map(fields) = &mut data {
            // Naming the release's namespace is the same as naming none.
            if let Some(Data::Map(metadata)) =
                fields.get_mut(&b"metadata"[..]).filter(|_| identity.namespace.is_empty())
            {
                metadata.shift_remove(&b"namespace"[..]);
            }
            if identity.is_secret() {
                store_secret(fields);
            }
        }
        Object { identity, data }
    }

    /// The value at a dotted path.
    pub fn at(&self, path: &str) -> &Data {
        path.split('.').try_fold(&self.data, |data, key| data.get(key)).unwrap_or(&crate::ABSENT)
    }

    pub fn is_hook(&self) -> bool {
        self.at("metadata.annotations").get(HOOK_ANNOTATION).is_some()
    }
}

/// Moves `stringData` into `data`, as the server does, but keeps each value as text where it is one.
fn store_secret(secret: &mut DataMap) {
    let plain = secret.shift_remove(&b"stringData"[..]).unwrap_or_default();
    let data = secret.entry("data".into()).or_default();
    if let Data::Map(entries) = data {
        for value in entries.values_mut() {
            let decoded = value.as_text().and_then(|text| BASE64_STANDARD.decode(text.trim_ascii()).ok());
            if let Some(text) = decoded.and_then(|bytes| String::from_utf8(bytes).ok()) {
                *value = Data::Str(text.into());
            }
        }
    }
    match data {
        Data::Map(entries) if plain.as_map().is_some() => entries.extend(plain.into_map().unwrap_or_default()),
        Data::Null => *data = plain,
        _ => _ = secret.insert("stringData".into(), plain),
    }
}

/// The objects that may differ, sorted. Documents that both sides have byte for byte are not even parsed.
pub(crate) fn changed_pairs(old: Option<Side>, new: Option<Side>) -> Result<Vec<Pair>, Error> {
    let split = |side: Side| rutter_engine::split_documents(side.manifests, Splitting::Trim);
    let [mut old_documents, mut new_documents] = [old, new].map(|side| side.map(split).unwrap_or_default());
    remove_common(&mut old_documents, &mut new_documents);
    let read = |side: Option<Side>, documents| objects(documents, side.map_or("", |side| &side.options.namespace));
    let mut earlier = HashMap::<Identity, VecDeque<Object>>::new();
    for object in read(old, old_documents)? {
        earlier.entry(object.identity.clone()).or_default().push_back(object);
    }
    let mut pairs = Vec::new();
    for object in read(new, new_documents)? {
        pairs.push([earlier.get_mut(&object.identity).and_then(VecDeque::pop_front), Some(object)]);
    }
    pairs.extend(earlier.into_values().flatten().map(|object| [Some(object), None]));
    pairs.sort_by_cached_key(|pair| pair.iter().flatten().next().map(|object| object.identity.clone()));
    Ok(pairs)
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

fn objects(documents: Vec<Text>, namespace: &str) -> Result<Vec<Object>, Error> {
    let options = rutter_yaml::Options { keep_integers: true, ..Default::default() };
    let mut objects = Vec::new();
    for document in documents {
        let data = rutter_yaml::read_with(&document, options).map_err(|error| {
            let source =
                document.to_str().lines().next().and_then(|line| line.strip_prefix("# Source: ")).map(str::to_owned);
            Error::yaml(&document, &error).context(source.unwrap_or_else(|| "a rendered document".into()))
        })?;
        // Clients take a list of objects apart.
        if data.get_string("kind").ends_with("List") && data.get("items").is_some() {
            objects.extend(data.get_list("items").iter().map(|item| Object::new(item.clone(), namespace)));
        } else if data != Data::Null {
            objects.push(Object::new(data, namespace));
        }
    }
    Ok(objects)
}
