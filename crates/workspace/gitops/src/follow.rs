//! The order in which declarations are followed.
//!
//! A declaration that refers to an object which is not known yet waits for it. When all that are left wait, one missing object
//! is given up, and those that waited for it go on without it. Releases come last, as a cluster's sources and settings do first.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use rayon::prelude::*;
use rutter_kube::Applier;
use rutter_kustomize::find_kustomization;
use rutter_manifest::{Dialect, Node, ObjectId, Place, read_objects};
use rutter_report::SourceFile;
use rutter_value::Text;

use crate::referents::{Reference, Referents, Stop};
use crate::versions::FluxVersion;
use crate::{Content, Gap, Inventory, Source, Surroundings, Unit, argocd, flux, helm_charts};

/// An Application can make Applications without end. The largest real repositories have a few thousand.
const MAX_DECLARATIONS: usize = 20_000;

/// Follows one entry point.
pub struct Follower<'a> {
    context: Context<'a>,
    inventory: Inventory,
    /// Each `spec` that a declaration was met with, by an id without its version.
    seen: HashMap<ObjectId, Vec<Node>>,
    declarations: usize,
    /// The Kustomization that applies the entry point.
    itself: Option<ObjectId>,
    ready: Vec<Declaration>,
    waiting: BTreeMap<Reference, Vec<Declaration>>,
    releases: Vec<Declaration>,
    /// The units before this index have been looked into.
    next_unit: usize,
}

/// What following one declaration may look at.
pub(crate) struct Context<'a> {
    pub surroundings: &'a dyn Surroundings,
    pub referents: Referents,
    pub flux: Option<FluxVersion>,
}

struct Declaration {
    object: Node,
    /// Whether whoever applied it would leave it in the cluster.
    outlives_its_file: bool,
}

/// What one declaration gave. It may have units in spite of some gaps.
#[derive(Default)]
pub(crate) struct Followed {
    pub units: Vec<Unit>,
    pub gaps: Vec<Gap>,
    pub notes: Vec<String>,
    /// The strings in a values file that a Secret holds.
    pub secrets: Vec<Text>,
}

type Follow = fn(&Node, &Context) -> Result<Followed, Stop>;

fn follower_of(object: &Node) -> Option<Follow> {
    let all: [(&str, &str, Follow); 4] = [
        ("kustomize.toolkit.fluxcd.io", "Kustomization", flux::follow_kustomization),
        ("helm.toolkit.fluxcd.io", "HelmRelease", flux::follow_helm_release),
        ("argoproj.io", "Application", argocd::follow_application),
        ("argoproj.io", "ApplicationSet", argocd::follow_set),
    ];
    all.iter().find(|(group, kind, _)| object.is(group, kind)).map(|(.., follow)| *follow)
}

pub fn is_declaration(object: &Node) -> bool {
    follower_of(object).is_some()
}

/// A quick test that is true of any text that spells out a declaration's API.
pub fn may_hold_declaration(text: &[u8]) -> bool {
    let has = |word: &str| memchr::memmem::find(text, word.as_bytes()).is_some();
    has(".toolkit.fluxcd.io/v") || has("argoproj.io/v1alpha1") && has("Application")
}

impl<'a> Follower<'a> {
    pub fn new(surroundings: &'a dyn Surroundings) -> Follower<'a> {
        let (inventory, seen, declarations, itself, ready, waiting, releases, next_unit) = Default::default();
        let context = Context { surroundings, referents: Referents::default(), flux: None };
        Follower { context, inventory, seen, declarations, itself, ready, waiting, releases, next_unit }
    }

    /// Adds an object that the cluster has from elsewhere.
    pub fn supply(&mut self, object: &Node) {
        self.learn(object, "default");
    }

    /// The objects of a kustomization or of a file, or all those below a folder. Files that are no manifests are left alone.
    pub fn read(&self, source: &Source, path: &Path) -> Result<Vec<Node>, Gap> {
        let files = &source.files;
        let cause = &Node::null(&Place::at(&SourceFile::new(files.relative(path), Default::default()), 0));
        let folder = path.parent().filter(|folder| find_kustomization(files, folder).is_some_and(|file| file == path));
        if let Some(folder) = folder.or_else(|| find_kustomization(files, path).map(|_| path)) {
            return helm_charts::kustomize(source, folder, cause, &self.context, |_| Ok(()));
        }
        if !files.is_folder(path) {
            return objects_in(&source.read(path, &cause.place)?);
        }
        let is_hidden = |path: &Path| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        let is_plain =
            |folder: &Path| find_kustomization(files, folder).is_none() && !files.exists(&folder.join("Chart.yaml"));
        let mut objects = Vec::new();
        for (name, is_folder) in source.list(path, &cause.place, |folder| !is_hidden(folder) && is_plain(folder))? {
            let inner = &path.join(&name);
            let is_manifest = !is_folder && [".yaml", ".yml", ".json"].iter().any(|end| name.ends_with(end));
            if !is_hidden(inner) && (is_manifest || is_folder && find_kustomization(files, inner).is_some()) {
                objects.extend(self.read(source, inner)?);
            }
        }
        Ok(objects)
    }

    /// Follows all that some objects declare. `folder` is where they were read from, if that is one.
    pub fn follow(mut self, objects: Vec<Node>, place: &Place, folder: Option<&Path>) -> Inventory {
        let own_root = &self.context.surroundings.own_repository().root;
        let applies_folder = |object: &Node| {
            let path = own_root.join(object.at("spec.path").text().trim_start_matches('/'));
            folder == Some(&rutter_files::native::clean(&path))
        };
        let kustomizations = objects.iter().filter(|object| object.is("kustomize.toolkit.fluxcd.io", "Kustomization"));
        let mut kustomizations = kustomizations.map(|it| flux::as_applied_by_itself(it, &objects, &self.context));
        // A cluster's folder applies itself, and only that Kustomization has the patches and the variables.
        if let Some(itself) = &kustomizations.find(applies_folder) {
            objects.iter().for_each(|object| self.supply(object));
            self.declare(itself, "default", false);
            self.itself = Some(itself.id());
            self.run();
            if !self.inventory.units.is_empty() {
                return self.inventory;
            }
        }
        self.inventory.units.extend(Inventory::of_objects(objects, place).units);
        self.run();
        self.inventory
    }

    fn run(&mut self) {
        loop {
            self.look_into_new_units();
            if self.declarations > MAX_DECLARATIONS {
                let cause = format!("there are more than {MAX_DECLARATIONS} declarations, which is the limit");
                return self
                    .inventory
                    .gaps
                    .extend(self.seen.values().flatten().next().map(|any| Gap::failure(any, cause)));
            }
            if !self.ready.is_empty() {
                self.follow_ready();
            } else if let Some(reference) = self.least_likely_to_come() {
                self.ready = self.waiting.remove(&reference).unwrap_or_default();
                self.context.referents.give_up(reference);
            } else if !self.releases.is_empty() {
                self.ready = std::mem::take(&mut self.releases);
            } else {
                return;
            }
        }
    }

    /// Secrets are the most often kept outside git, and sources the least.
    fn least_likely_to_come(&self) -> Option<Reference> {
        let rank = |(reference, waiters): &(&Reference, &Vec<Declaration>)| {
            (reference.is_bootstrap_source(), reference.kind == "Secret", reference.kind == "ConfigMap", waiters.len())
        };
        self.waiting.iter().max_by_key(rank).map(|(reference, _)| reference.clone())
    }

    fn follow_ready(&mut self) {
        let (ready, context) = (std::mem::take(&mut self.ready), &self.context);
        let follow =
            |Declaration { object, .. }: &Declaration| follower_of(object).map(|follow| follow(object, context));
        let outcomes: Vec<_> = ready.par_iter().filter_map(follow).collect();
        for (declaration, outcome) in ready.into_iter().zip(outcomes) {
            let subject = declaration.object.id().to_string();
            let Followed { units, gaps, notes, secrets } = match outcome {
                Ok(followed) => followed,
                Err(Stop::Gap(gap)) => Followed { gaps: vec![gap], ..Followed::default() },
                Err(Stop::Waits(reference)) => {
                    self.waiting.entry(reference).or_default().push(declaration);
                    continue;
                }
            };
            let stays = |unit: Unit| Unit {
                goes_with_declaration: unit.goes_with_declaration && !declaration.outlives_its_file,
                ..unit
            };
            self.inventory.units.extend(units.into_iter().map(stays));
            secrets.iter().for_each(|secret| self.inventory.secrets.add(&secret.to_str()));
            self.inventory.gaps.extend(gaps.into_iter().map(|gap| gap.of(&subject)));
            self.inventory.notes.extend(notes.into_iter().map(|note| format!("{subject}: {note}")));
        }
    }

    fn look_into_new_units(&mut self) {
        let units = self.inventory.units.split_off(self.next_unit);
        let releases = Vec::from_iter(units.iter().filter(|unit| unit.release().is_some()));
        let mut rendered =
            self.context.surroundings.declarations_in(&releases, self.inventory.helm_of_flux).into_iter();
        for unit in &units {
            let of_release = unit.release().and_then(|_| rendered.next()).unwrap_or_default();
            for object in if let Content::Objects(objects) = &unit.content { objects } else { &of_release } {
                self.learn(object, &unit.namespace);
                if is_declaration(object) {
                    self.declare(object, &unit.namespace, unit.applier.keeps(&object.metadata_as_data()));
                }
            }
        }
        self.inventory.units.extend(units);
        self.next_unit = self.inventory.units.len();
    }

    fn learn(&mut self, object: &Node, default_namespace: &str) {
        self.context.flux = FluxVersion::shown_by(object).or(self.context.flux);
        self.inventory.helm_of_flux = self.context.flux.map(FluxVersion::helm);
        if object.is("", "Secret") {
            // A cluster's name and address are in each of its Applications.
            let is_public = |key: &Text| object.label("argocd.argoproj.io/secret-type") == "cluster" && key != "config";
            for (_, value) in
                object.data().entries().filter(|(key, value)| !is_public(key) && !value.place.is_stand_in())
            {
                self.inventory.secrets.add(&value.text());
            }
        }
        for reference in self.context.referents.add(object, default_namespace) {
            self.ready.extend(self.waiting.remove(&reference).into_iter().flatten());
        }
    }

    fn declare(&mut self, object: &Node, default_namespace: &str, outlives_its_file: bool) {
        let mut object = object.clone();
        if object.namespace().is_empty() {
            object.set("metadata.namespace", Node::string(default_namespace.to_owned(), &object.place.clone()));
        }
        let (id, spec) = (object.id(), object.get("spec").unwrap_or(&object));
        let is_itself = self.itself.as_ref() == Some(&id);
        let earlier = self.seen.entry(ObjectId { version: String::new(), ..id.clone() }).or_default();
        if is_itself || earlier.contains(spec) {
            return;
        }
        // The two may be meant for different clusters.
        let twice = |first: &Node| {
            format!("{id} is declared at {} and differently at {}; both were followed", first.place, spec.place)
        };
        self.inventory.notes.extend(earlier.first().map(twice));
        earlier.push(spec.clone());
        self.declarations += 1;
        let queue = if object.kind() == "HelmRelease" { &mut self.releases } else { &mut self.ready };
        queue.push(Declaration { object, outlives_its_file });
    }
}

/// The objects in a file that may hold none, such as one of values or of a workflow.
pub(crate) fn objects_in(file: &SourceFile) -> Result<Vec<Node>, Gap> {
    let has = |word: &str| memchr::memmem::find(&file.text, word.as_bytes()).is_some();
    if ["apiVersion", "kind", "metadata"].into_iter().filter(|word| has(word)).count() < 2 {
        return Ok(Vec::new());
    }
    let mut objects = match read_objects(file, Dialect::Kubernetes) {
        Err(_) if !["apiVersion", "kind", "metadata"].into_iter().all(has) => Vec::new(),
        outcome => outcome?,
    };
    // An object that lacks its kind or its API is a mistake to report. Other programs' settings lack the metadata.
    let is_object = |it: &Node| {
        it.get("metadata").or(it.get("spec")).is_some() && it.get("kind").or(it.get("apiVersion")).is_some()
    };
    objects.retain(is_object);
    Ok(objects)
}

impl Unit {
    pub(crate) fn of(
        declaration: &Node,
        namespace: &str,
        applier: Applier,
        goes_with_declaration: bool,
        content: Content,
    ) -> Unit {
        let (owner, place) =
            (ObjectId { version: String::new(), ..declaration.id() }, declaration.place_at("metadata.name").clone());
        Unit { owner, place, namespace: namespace.to_owned(), applier, goes_with_declaration, content }
    }
}
