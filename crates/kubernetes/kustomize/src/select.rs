//! The `target` of a patch, and the selectors of a replacement.

use rutter_manifest::{Error, LabelSelector, Node, ObjectId};
use rutter_regex::Regex;

use crate::resource::{Resource, effective_namespace};

const KEYS: [&str; 7] = ["group", "version", "kind", "name", "namespace", "labelSelector", "annotationSelector"];

pub(crate) struct Selector {
    /// For the group, the version, the kind, the name and the namespace.
    patterns: [Pattern; 5],
    labels: LabelSelector,
    annotations: LabelSelector,
}

enum Pattern {
    Any,
    Literal(String),
    Regex(Box<Regex>),
}

impl Pattern {
    fn of(node: &Node) -> Result<Pattern, Error> {
        let text = node.text();
        if text.is_empty() {
            Ok(Pattern::Any)
        } else if text.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '-') {
            Ok(Pattern::Literal(text.into_owned()))
        } else {
            Regex::new(format!("^(?:{text})$").as_bytes())
                .map(|regex| Pattern::Regex(regex.into()))
                .map_err(|error| node.error(error.to_string()))
        }
    }

    fn matches(&self, text: &str) -> bool {
        match self {
            Pattern::Any => true,
            Pattern::Literal(literal) => literal == text,
            Pattern::Regex(regex) => regex.is_match(text.as_bytes()) == Ok(true),
        }
    }
}

impl Selector {
    pub fn of(node: &Node) -> Result<Selector, Error> {
        crate::build::check_keys(node, "a selector", &KEYS)?;
        let pattern = |key| Pattern::of(node.at(key));
        Ok(Selector {
            patterns: [
                pattern("group")?,
                pattern("version")?,
                pattern("kind")?,
                pattern("name")?,
                pattern("namespace")?,
            ],
            labels: LabelSelector::parse(node.at("labelSelector"))?,
            annotations: LabelSelector::parse(node.at("annotationSelector"))?,
        })
    }

    /// For a patch: the name and the namespace may each be the first or the present one.
    pub fn selects(&self, resource: &Resource) -> bool {
        let [group, version, kind, name, namespace] = &self.patterns;
        if !kind.matches(&resource.node.kind()) {
            return false;
        }
        let present = resource.node.id();
        let ids = [resource.earlier_ids.first().unwrap_or(&present), &present];
        ids.iter().any(|id| name.matches(&id.name))
            && ids.iter().any(|id| namespace.matches(effective_namespace(id)))
            && group.matches(&present.group)
            && version.matches(&present.version)
            && self.matches_metadata(&resource.node)
    }

    pub fn matches_id(&self, id: &ObjectId) -> bool {
        let parts = [&id.group, &id.version, &id.kind, &id.name, effective_namespace(id)];
        self.patterns.iter().zip(parts).all(|(pattern, part)| pattern.matches(part))
    }

    pub fn matches_metadata(&self, object: &Node) -> bool {
        self.labels.matches(object.at("metadata.labels")) && self.annotations.matches(object.at("metadata.annotations"))
    }

    /// For `reject`, where the id and the metadata each suffice.
    pub fn rejects(&self, resource: &Resource) -> bool {
        let names_id = self.patterns.iter().any(|pattern| !matches!(pattern, Pattern::Any));
        let names_metadata = !self.labels.is_empty() || !self.annotations.is_empty();
        names_id && resource.ids().any(|id| self.matches_id(&id))
            || names_metadata && self.matches_metadata(&resource.node)
    }
}
