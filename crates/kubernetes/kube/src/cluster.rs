//! Finds each object's type, and gathers the violations.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use rustc_hash::FxHashSet;
use rutter_yaml::Node;

use crate::admission::Admission;
use crate::custom::Schemas;
use crate::object::Object;
use crate::settings::Settings;
use crate::verdict::Verdict;
use crate::violation::{Problem, Violation, quoted};
use crate::walk::Walk;
use crate::{duplicates, identity, kinds, pod_security, release};

/// A release of Kubernetes, by its minor version.
#[derive(Clone, Copy, Debug)]
pub struct Cluster {
    minor: u32,
}

impl Cluster {
    /// The minor versions that the tables cover.
    pub fn known_minors() -> RangeInclusive<u32> {
        static OF_POD: LazyLock<RangeInclusive<u32>> =
            LazyLock::new(|| kinds::all().find(|kind| kind.name == "Pod").map_or(0..=0, |pod| pod.minors.clone()));
        OF_POD.clone()
    }

    pub fn new(minor: u32) -> Option<Cluster> {
        Cluster::known_minors().contains(&minor).then_some(Cluster { minor })
    }

    /// What `.Capabilities.APIVersions` holds on a cluster with the default settings.
    pub fn api_versions(self) -> Vec<String> {
        let (mut versions, mut names) = (FxHashSet::default(), Vec::new());
        for (version, kind) in self.served_kinds() {
            names.extend(versions.insert(version).then(|| version.to_owned()));
            names.push([version, "/", kind].concat());
        }
        names.sort_unstable();
        names.dedup();
        names
    }

    /// Whether [`Cluster::api_versions`] has this one.
    pub fn serves(self, api: &str) -> bool {
        self.served_kinds().any(|(version, kind)| api == version || api.rsplit_once('/') == Some((version, kind)))
    }

    /// The `apiVersion` and the name of each kind that is served by default.
    pub(crate) fn served_kinds(self) -> impl Iterator<Item = (&'static str, &'static str)> {
        // Since 1.24 a new beta is off unless asked for; these older ones stayed on until their removal.
        const BETAS: [&str; 3] = ["autoscaling/", "flowcontrol.", "storage.k8s.io/v1beta1"];
        let is_on = move |version: &str| {
            !version.contains("alpha")
                && (!version.contains("beta") || self.minor < 32 && BETAS.iter().any(|old| version.starts_with(old)))
        };
        let served = kinds::all().filter(move |kind| {
            kind.minors.contains(&self.minor) && is_on(kind.api_version) && !kind.name.ends_with("List")
        });
        served.map(|kind| (kind.api_version, kind.name))
    }

    /// Whether any release of Kubernetes has had this API group.
    pub fn has_group(group: &str) -> bool {
        kinds::all().any(|kind| kinds::group(kind.api_version) == group)
    }

    pub fn minor(self) -> u32 {
        self.minor
    }

    /// Checks the documents of one release.
    pub fn check(self, documents: &[&Node], settings: &Settings) -> Verdict {
        self.check_again(documents, settings, &[])
    }

    /// As [`Cluster::check`]. The documents that were clean under the same settings are only compared with the others.
    pub fn check_again(self, documents: &[&Node], settings: &Settings, was_clean: &[bool]) -> Verdict {
        let mut verdict = Verdict { is_clean: vec![true; documents.len()], ..Verdict::default() };
        let mut schemas = Schemas::new(&settings.definitions);
        let mut objects = Object::all(documents, settings.namespace);
        let mut admission = Admission::new(self, settings);
        let mut to_admit = Vec::new();
        for object in objects.iter_mut().filter(|object| was_clean.get(object.document) != Some(&true)) {
            let mut walk = Walk::new(object.root, self.minor);
            let without_schema = self.walk_object(&mut walk, &mut schemas);
            let is_judged_alone = without_schema.is_none() && walk.is_final;
            if let Some(kind) = without_schema {
                walk.violations.extend(settings.requires_schemas.then(|| no_schema(object, &kind)));
                verdict.without_schema.push(kind);
            }
            let (mut violations, is_understood) = walk.finish();
            let misleads =
                |violation: &Violation| matches!(violation.problem, Problem::SelectorMismatch | Problem::DuplicateItem);
            object.is_understood = is_understood && !violations.iter().any(misleads);
            if let Some(level) = settings.pod_security {
                violations.extend(pod_security::check(object, level, self.minor));
            }
            // The server cannot decode the others, so no policy sees them.
            if is_understood && violations.iter().all(|violation| violation.problem != Problem::WrongType) {
                to_admit.push(&*object);
            }
            verdict.is_clean[object.document] &= is_judged_alone && is_understood && violations.is_empty();
            verdict.violations.extend(violations.into_iter().map(|violation| violation.in_document(object.document)));
        }
        verdict.unevaluated = schemas.unevaluated;
        admission.check_creations(&to_admit, &mut verdict);
        release::check(&objects, settings, &mut verdict);
        Verdict { objects: objects.len(), ..verdict }
    }

    /// What the policies say of the update of each object: to its form among `changed`, or else to itself. The violations
    /// lie in `before`.
    pub fn check_updates(self, before: &[&Node], changed: &[&Node], settings: &Settings) -> Verdict {
        let mut verdict = Verdict { is_clean: vec![true; before.len()], ..Verdict::default() };
        Admission::new(self, settings).check_updates(before, changed, &mut verdict);
        verdict
    }

    /// Returns the kind, if it has no schema.
    fn walk_object(self, walk: &mut Walk, schemas: &mut Schemas) -> Option<String> {
        let root = walk.object;
        let [api_version, kind] = identity::head(walk)?;
        let version = api_version.text()?;
        let name = kind.text()?;
        for (violation, loses_block) in duplicates::find(root.node) {
            walk.lost.extend(loses_block.then_some(violation.offset));
            walk.violations.push(violation);
        }
        let deprecation = kinds::deprecation(api_version, name, self.minor);
        let is_removed = deprecation.as_ref().is_some_and(|violation| violation.problem == Problem::RemovedApi);
        walk.violations.extend(deprecation);
        if is_removed {
            return None;
        }
        let builtin = kinds::type_of(version, name, self.minor);
        walk.derive(root, identity::name_violations(root, if builtin.is_some() { name } else { "" }, self.minor));
        if let Some(ty) = builtin {
            walk.value(root, ty);
            return None;
        }
        match schemas.find(api_version, name) {
            Ok(Some(schema)) => walk.is_final = schemas.check(walk, schema),
            Err(violation) => walk.violations.push(*violation),
            Ok(None) if let Some(violation) = kinds::unserved(api_version, kind, self.minor) => {
                walk.violations.push(violation)
            }
            Ok(None) => {
                if let Some(metadata) = root.find("metadata") {
                    walk.value(metadata, "meta.v1.ObjectMeta");
                }
                return Some(format!("{version} {name}"));
            }
        }
        None
    }
}

fn no_schema(object: &Object, kind: &str) -> Violation {
    let offset = object.root.get("kind").unwrap_or(object.root).offset();
    let message = format!("there is no schema for {}", quoted(kind));
    Violation::new(Problem::NoSchema, offset, message, "give its definition with --crds")
}
