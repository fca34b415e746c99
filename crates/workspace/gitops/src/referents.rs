//! The objects that declarations refer to, such as sources and ConfigMaps.

use std::collections::{BTreeMap, HashSet};

use rutter_manifest::{Node, Place};

use crate::{Gap, GapKind};

/// The kinds that are kept.
const KINDS: [&str; 9] = [
    "ConfigMap",
    "Secret",
    "GitRepository",
    "HelmRepository",
    "OCIRepository",
    "HelmChart",
    "Bucket",
    "ExternalArtifact",
    "ArtifactGenerator",
];

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Reference {
    pub kind: String,
    pub namespace: String,
    pub name: String,
}

/// Why a declaration gave no units.
pub(crate) enum Stop {
    /// Another declaration may yet supply this.
    Waits(Reference),
    Gap(Gap),
}

#[derive(Default)]
pub(crate) struct Referents {
    objects: BTreeMap<Reference, Node>,
    /// Nothing that is left to follow can supply these.
    absent: HashSet<Reference>,
}

impl<T: Into<Gap>> From<T> for Stop {
    fn from(gap: T) -> Stop {
        Stop::Gap(gap.into())
    }
}

impl Reference {
    /// Reads `kind`, `name` and perhaps `namespace` from a field of an object.
    pub fn of(field: &Node, holder: &Node) -> Reference {
        let namespace = field.at("namespace").given().map_or_else(|| holder.namespace(), Node::text);
        Reference { kind: field.kind().into(), namespace: namespace.into(), name: field.at("name").text().into() }
    }

    /// Flux's bootstrap makes this source of the repository itself, and often nothing in git declares it.
    pub fn is_bootstrap_source(&self) -> bool {
        self.kind == "GitRepository" && self.name == "flux-system"
    }

    pub fn missing(&self, place: &Place) -> Gap {
        let Reference { kind, namespace, name } = self;
        let gap = if matches!(kind.as_str(), "ConfigMap" | "Secret") { GapKind::Object } else { GapKind::Source };
        gap.at(
            place,
            format!("{kind} {namespace}/{name} is not among the objects; give it in an environment's `objects`"),
        )
    }
}

impl Referents {
    /// Keeps an object if it is of a kind that is referred to. Returns the references that it answers.
    pub fn add(&mut self, object: &Node, default_namespace: &str) -> Vec<Reference> {
        let kind = object.kind();
        if !KINDS.contains(&&*kind) {
            return Vec::new();
        }
        let namespace = Some(object.namespace()).filter(|own| !own.is_empty()).unwrap_or(default_namespace.into());
        let reference = |kind: &str, name: &str| Reference {
            kind: kind.into(),
            namespace: namespace.to_string(),
            name: name.into(),
        };
        let references = match &*kind {
            "ArtifactGenerator" => {
                let artifacts = object.at("spec.artifacts").items().iter();
                artifacts.map(|artifact| reference("ExternalArtifact", &artifact.at("name").text())).collect()
            }
            kind => vec![reference(kind, &object.name())],
        };
        self.objects.extend(references.iter().map(|reference| (reference.clone(), object.clone())));
        references
    }

    pub fn give_up(&mut self, reference: Reference) {
        self.absent.insert(reference);
    }

    /// `None` once it is certain that the object is not there.
    pub fn find(&self, reference: &Reference) -> Result<Option<&Node>, Stop> {
        match self.objects.get(reference) {
            None if !self.absent.contains(reference) => Err(Stop::Waits(reference.clone())),
            found => Ok(found),
        }
    }

    pub fn of_kind(&self, kind: &str) -> impl Iterator<Item = &Node> {
        self.objects.iter().filter(move |(reference, _)| reference.kind == kind).map(|(_, object)| object)
    }
}
