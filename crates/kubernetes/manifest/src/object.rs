//! What every Kubernetes object has.

use std::borrow::Cow;
use std::fmt;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rutter_value::{Data, Text};

use crate::Node;

/// Names an object. A part that the object does not state is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ObjectId {
    pub group: String,
    pub version: String,
    pub kind: String,
    pub namespace: String,
    pub name: String,
}

/// Displays as `KIND NAMESPACE/NAME`.
impl fmt::Display for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let separator = if self.namespace.is_empty() { "" } else { "/" };
        write!(f, "{} {}{separator}{}", self.kind, self.namespace, self.name)
    }
}

impl Node {
    pub fn id(&self) -> ObjectId {
        let api_version = self.at("apiVersion").text();
        let (group, version) = api_version.split_once('/').unwrap_or(("", &api_version));
        let [kind, namespace, name] = [self.kind(), self.namespace(), self.name()].map(Cow::into_owned);
        ObjectId { group: group.to_owned(), version: version.to_owned(), kind, namespace, name }
    }

    pub fn kind(&self) -> Cow<'_, str> {
        self.at("kind").text()
    }

    pub fn name(&self) -> Cow<'_, str> {
        self.at("metadata.name").text()
    }

    pub fn namespace(&self) -> Cow<'_, str> {
        self.at("metadata.namespace").text()
    }

    /// Whether this is an object of a kind in an API group. The core group is empty.
    pub fn is(&self, group: &str, kind: &str) -> bool {
        self.kind() == kind && self.at("apiVersion").text().split_once('/').map_or("", |(group, _)| group) == group
    }

    pub fn annotation(&self, name: &str) -> Cow<'_, str> {
        self.at("metadata.annotations").get(name).map(Node::text).unwrap_or_default()
    }

    pub fn label(&self, name: &str) -> Cow<'_, str> {
        self.at("metadata.labels").get(name).map(Node::text).unwrap_or_default()
    }

    /// The object with nothing but its metadata, which is cheap for one of any size.
    pub fn metadata_as_data(&self) -> Data {
        Data::Map([("metadata".into(), self.at("metadata").to_data())].into_iter().collect())
    }

    /// The keys and values of a ConfigMap, or those of a Secret, decoded. A stand-in is taken as it is.
    pub fn data(&self) -> Node {
        let mut data = Node::map(&self.place);
        let is_secret = self.kind() == "Secret";
        for (key, node) in self.at("data").entries() {
            let encoded = node.text();
            let decoded = is_secret.then(|| STANDARD.decode(encoded.replace(['\r', '\n'], "")).ok()).flatten();
            let text = decoded.map_or_else(|| Text::from(encoded.into_owned()), Text::from);
            *data.entry(key.clone()) = Node::string(text, &node.place);
        }
        for (key, node) in self.at("stringData").entries().filter(|_| is_secret) {
            *data.entry(key.clone()) = Node::string(node.text().into_owned(), &node.place);
        }
        data
    }
}
