use rutter_value::Data;

use crate::Cluster;
use crate::custom::text;
use crate::violation::Violation;

/// The result of checking the documents of one release.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Verdict {
    pub violations: Vec<Violation>,
    pub objects: usize,
    /// The `apiVersion` and kind of each object for which there is no schema.
    pub without_schema: Vec<String>,
    /// For each time that a definition's rule or a policy could not be evaluated, its kind or name and the reason.
    pub unevaluated: Vec<String>,
    /// References to objects that the release lacks, with no sign among the objects that it was meant to have them.
    pub unresolved: Vec<Unresolved>,
    /// For each document, whether all of it was judged and has no violation of its own, whatever the other objects are.
    pub is_clean: Vec<bool>,
}

/// The name of an object that the release lacks, though the release's own name is in it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Unresolved {
    pub document: usize,
    /// Where the name starts.
    pub offset: usize,
    pub missing: ObjectName,
}

/// An object that another one names.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ObjectName {
    pub kind: String,
    pub name: String,
    /// Empty for a kind that has none.
    pub namespace: String,
}

impl ObjectName {
    /// Whether an object is this one, or is a custom resource that asks its controller for it, as a Certificate does.
    /// `namespace` is for an object that names none.
    pub fn is_made_by(&self, object: &Data, namespace: &str) -> bool {
        let at = |path: &str, key| path.split('.').try_fold(object, Data::get).map_or("", |map| text(map, key));
        let own_namespace = Some(at("metadata", "namespace")).filter(|own| !own.is_empty()).unwrap_or(namespace);
        let is_custom = || !Cluster::has_group(crate::kinds::group(text(object, "apiVersion")));
        let is_it = text(object, "kind") == self.kind && at("metadata", "name") == self.name;
        let is_of_secret = text(object, "kind").ends_with("Secret") && at("metadata", "name") == self.name;
        let asks_for_it =
            is_of_secret || [at("spec", "secretName"), at("spec.target", "name")].contains(&self.name.as_str());
        (self.namespace.is_empty() || self.namespace == own_namespace)
            && (is_it || self.kind == "Secret" && asks_for_it && is_custom())
    }
}
