//! Reads a kustomization, and runs its steps.

use std::cell::{Cell, RefCell};
use std::path::{Path, PathBuf};

use rutter_files::Files;
use rutter_manifest::{Dialect, Error, Node, Place, Scalar, Value, read, read_objects};
use rutter_report::SourceFile;

use crate::config::Config;
use crate::fields::{self, Affix};
use crate::resource::{Resource, check_distinct};
use crate::{generators, images, kinds, patch, references, replacements};

const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
const KEYS: [&str; 25] = [
    "apiVersion",
    "kind",
    "metadata",
    "resources",
    "bases",
    "components",
    "configurations",
    "namespace",
    "namePrefix",
    "nameSuffix",
    "commonLabels",
    "labels",
    "commonAnnotations",
    "images",
    "imageTags",
    "replicas",
    "replacements",
    "patches",
    "patchesStrategicMerge",
    "patchesJson6902",
    "configMapGenerator",
    "secretGenerator",
    "generatorOptions",
    "helmCharts",
    "helmGlobals",
];
/// Keys that kustomize has, and rutter does not build.
const UNSUPPORTED_KEYS: [&str; 8] = [
    "vars",
    "generators",
    "transformers",
    "validators",
    "crds",
    "openapi",
    "buildMetadata",
    "helmChartInflationGenerator",
];
/// A few small files can include and copy one another without end. A build of this many bytes is far beyond any real one.
const MAX_BUILD_SIZE: usize = 512 << 20;
/// What opening a file counts as.
const SIZE_OF_OPENING: usize = 4 << 10;
const MAX_NESTING: usize = 100;

/// Renders an item of `helmCharts`. It also gets the whole kustomization, and its folder.
pub type ChartInflater<'a> = &'a dyn Fn(&Node, &Node, &Path) -> Result<Vec<Node>, Error>;

/// Runs one build.
pub struct Builder<'a> {
    files: &'a Files,
    inflate: Option<ChartInflater<'a>>,
    budget: Budget,
    /// The kustomizations that are being read, the outermost first.
    open_folders: RefCell<Vec<PathBuf>>,
    is_unsupported: Cell<bool>,
}

/// Counts the bytes that a build has read and copied.
#[derive(Default)]
pub(crate) struct Budget(Cell<usize>);

/// What a kustomization has gathered so far.
#[derive(Default)]
struct Gathered {
    resources: Vec<Resource>,
    config: Config,
}

impl Budget {
    pub fn spend(&self, bytes: usize, cause: &Node) -> Result<(), Error> {
        self.0.set(self.0.get() + bytes);
        if self.0.get() > MAX_BUILD_SIZE {
            return Err(cause.error(format!("the build exceeds the limit of {} MiB", MAX_BUILD_SIZE >> 20)));
        }
        Ok(())
    }
}

/// The kustomization file in a folder.
pub fn find_kustomization(files: &Files, folder: &Path) -> Option<PathBuf> {
    FILE_NAMES.iter().map(|name| folder.join(name)).find(|file| files.is_file(file))
}

/// kustomize refuses a key that it does not know.
pub(crate) fn check_keys(map: &Node, what: &str, known: &[&str]) -> Result<(), Error> {
    if !map.is_map() && !map.is_null() {
        return Err(map.error(format!("{what} must be a map")));
    }
    let Some((key, value)) = map.entries().find(|(key, _)| !known.contains(&&*key.to_str())) else { return Ok(()) };
    let nearest = rutter_error::nearest(&key.to_str(), known.iter().copied());
    let hint = nearest.map(|known| format!("; did you mean `{known}`?")).unwrap_or_default();
    Err(value.error(format!("{what} has no key `{key}`{hint}")))
}

impl<'a> Builder<'a> {
    /// Without an inflater, `helmCharts` is an error, as it is under Flux.
    pub fn new(files: &'a Files, inflate: Option<ChartInflater<'a>>) -> Builder<'a> {
        let (budget, open_folders, is_unsupported) = Default::default();
        Builder { files, inflate, budget, open_folders, is_unsupported }
    }

    /// Whether the build failed on something that kustomize could have built, such as a plugin or a remote base.
    pub fn met_unsupported(&self) -> bool {
        self.is_unsupported.get()
    }

    /// The kustomization in a file, for a caller that edits it before it is built. `cause` is what names the file.
    pub fn read_kustomization(&self, file: &Path, cause: &Node) -> Result<Node, Error> {
        let file = self.read_yaml(file, cause)?;
        let first = read(&file, Dialect::Kubernetes)?.into_iter().next();
        let mut kustomization = first.ok_or_else(|| Place::at(&file, 0).error("the kustomization is empty"))?;
        // Go reads a key in any case.
        if let Some(entries) = kustomization.entries_mut() {
            let proper = |key: &[u8]| KEYS.into_iter().find(|known| key.eq_ignore_ascii_case(known.as_bytes()));
            *entries = entries.drain(..).map(|(key, value)| (proper(&key).map_or(key, Into::into), value)).collect();
        }
        Ok(kustomization)
    }

    /// Builds a kustomization whose paths start in a folder. `objects` go before its resources.
    pub fn build(&self, kustomization: &Node, folder: &Path, objects: Vec<Node>) -> Result<Vec<Node>, Error> {
        let resources = objects.into_iter().map(Resource::checked).collect::<Result<_, _>>()?;
        let mut gathered = Gathered { resources, config: Config::default() };
        self.run(kustomization, &self.files.absolute(folder), &mut gathered)?;
        let Gathered { mut resources, config } = gathered;
        resources.iter_mut().filter(|resource| resource.needs_hash).try_for_each(generators::add_hash)?;
        references::update(&mut resources, &config)?;
        let mut objects = Vec::from_iter(resources.into_iter().map(|resource| resource.node));
        objects.retain(|object| matches!(&*object.annotation("config.kubernetes.io/local-config"), "" | "false"));
        objects.iter_mut().for_each(tidy_annotations);
        if kustomization.at("sortOptions.order").text() != "fifo" {
            objects.sort_by_cached_key(|object| kinds::print_order(&object.id()));
        }
        Ok(objects)
    }

    fn run(&self, kustomization: &Node, folder: &Path, gathered: &mut Gathered) -> Result<(), Error> {
        self.check(kustomization)?;
        let list = |key| kustomization.at(key).items();
        for name in list("resources").iter().chain(list("bases")) {
            self.add_resource(name, folder, gathered)?;
        }
        check_distinct(&gathered.resources)?;
        for name in list("configurations") {
            let file = self.read_yaml(&folder.join(&*name.text()), name)?;
            read(&file, Dialect::Kubernetes)?.iter().try_for_each(|document| gathered.config.add(document))?;
        }
        self.generate(kustomization, folder, &mut gathered.resources)?;
        for name in list("components") {
            self.enter(name, &self.local_path(name, folder)?, true, gathered)?;
        }
        self.transform(kustomization, folder, gathered)
    }

    fn check(&self, kustomization: &Node) -> Result<(), Error> {
        let is_used = |key: &&&str| kustomization.at(key).children().next().is_some();
        if let Some(key) = UNSUPPORTED_KEYS.iter().find(is_used) {
            return Err(self.unsupported(kustomization.at(key), &format!("`{key}`")));
        }
        check_keys(kustomization, "a kustomization", &[&KEYS[..], &UNSUPPORTED_KEYS, &["sortOptions"]].concat())?;
        let is_list = |key: &str| {
            !key.starts_with("name")
                && !key.starts_with("common")
                && !key.ends_with("Options")
                && !["apiVersion", "kind", "metadata", "helmGlobals", "openapi"].contains(&key)
        };
        match kustomization.entries().find(|(key, value)| !value.is_null() && value.is_list() != is_list(&key.to_str()))
        {
            Some((key, value)) => {
                Err(value.error(format!("`{key}` must {}be a list", if value.is_list() { "not " } else { "" })))
            }
            None => Ok(()),
        }
    }

    fn unsupported(&self, cause: &Node, what: &str) -> Error {
        self.is_unsupported.set(true);
        cause.error(format!("rutter does not build {what}"))
    }

    fn local_path(&self, name: &Node, folder: &Path) -> Result<PathBuf, Error> {
        let text = name.text();
        let path = self.files.absolute(&folder.join(&*text));
        let is_remote =
            text.contains("://") || ["git@", "git::", "github.com"].iter().any(|start| text.starts_with(start));
        match name.given() {
            None => Err(name.error("a path is missing here")),
            Some(_) if is_remote && !self.files.exists(&path) => {
                Err(self.unsupported(name, &format!("the remote resource {text}")))
            }
            Some(_) => Ok(path),
        }
    }

    fn add_resource(&self, name: &Node, folder: &Path, gathered: &mut Gathered) -> Result<(), Error> {
        let path = self.local_path(name, folder)?;
        if self.files.is_folder(&path) {
            let mut inner = Gathered::default();
            self.enter(name, &path, false, &mut inner)?;
            gathered.resources.append(&mut inner.resources);
            gathered.config.absorb(inner.config);
            return Ok(());
        }
        for object in read_objects(&self.read_yaml(&path, name)?, Dialect::Kustomize)? {
            self.budget.spend(object.size(), name)?;
            gathered.resources.push(Resource::checked(object)?);
        }
        Ok(())
    }

    fn enter(&self, name: &Node, folder: &Path, as_component: bool, gathered: &mut Gathered) -> Result<(), Error> {
        let shown = || self.files.relative(folder);
        let file = find_kustomization(self.files, folder);
        let file = file.ok_or_else(|| name.error(format!("{} has no kustomization.yaml", shown())))?;
        let kustomization = self.read_kustomization(&file, name)?;
        if (kustomization.kind() == "Component") != as_component {
            let cause = if as_component { "is no Component" } else { "is a Component, so it belongs in `components`" };
            return Err(name.error(format!("{} {cause}", shown())));
        }
        if self.open_folders.borrow().iter().any(|open| open == folder)
            || self.open_folders.borrow().len() > MAX_NESTING
        {
            return Err(name.error(format!("{} includes itself", shown())));
        }
        self.open_folders.borrow_mut().push(folder.to_owned());
        let outcome = self.run(&kustomization, folder, gathered);
        self.open_folders.borrow_mut().pop();
        outcome
    }

    fn generate(&self, kustomization: &Node, folder: &Path, resources: &mut Vec<Resource>) -> Result<(), Error> {
        let read_file = |path: &str, cause: &Node| self.read_file(&folder.join(path), cause);
        for (key, kind) in [("configMapGenerator", "ConfigMap"), ("secretGenerator", "Secret")] {
            for generator in kustomization.at(key).items() {
                generators::generate(resources, kind, generator, kustomization.at("generatorOptions"), &read_file)?;
            }
        }
        for chart in kustomization.at("helmCharts").items() {
            let inflate =
                self.inflate.ok_or_else(|| chart.error("Flux does not run `helmCharts`: use a HelmRelease"))?;
            for object in inflate(chart, kustomization, folder)? {
                self.budget.spend(object.size(), chart)?;
                resources.push(Resource { is_from_chart: true, ..Resource::checked(object)? });
            }
        }
        Ok(())
    }

    fn transform(&self, kustomization: &Node, folder: &Path, gathered: &mut Gathered) -> Result<(), Error> {
        let Gathered { resources, config } = gathered;
        let list = |key| kustomization.at(key).items();
        let mut apply = |entry: &Node| patch::apply(resources, &self.patch_file(entry, folder)?, entry, &self.budget);
        list("patchesStrategicMerge").iter().chain(list("patches")).try_for_each(&mut apply)?;
        if let Some(namespace) = kustomization.at("namespace").given() {
            fields::set_namespace(resources, namespace, config)?;
        }
        for (key, affix) in [("namePrefix", Affix::Prefix), ("nameSuffix", Affix::Suffix)] {
            kustomization
                .at(key)
                .given()
                .into_iter()
                .for_each(|text| fields::add_affix(resources, affix, &text.text(), config));
        }
        list("labels").iter().for_each(|labels| fields::add_labels(resources, labels, config));
        for key in ["commonLabels", "commonAnnotations"] {
            kustomization
                .get(key)
                .into_iter()
                .for_each(|pairs| fields::add_pairs(resources, pairs, &config.fields(key)));
        }
        for entry in list("patchesJson6902") {
            patch::apply(resources, &self.patch_file(entry, folder)?, entry, &self.budget)?;
        }
        list("replicas").iter().try_for_each(|replicas| fields::set_replicas(resources, replicas, config))?;
        list("images").iter().chain(list("imageTags")).for_each(|rule| images::replace(resources, rule, config));
        for entry in list("replacements") {
            let in_file = entry
                .get("path")
                .map(|name| read(&self.read_yaml(&folder.join(&*name.text()), name)?, Dialect::Kubernetes));
            let in_file = in_file.transpose()?;
            let whole = in_file.as_ref().and_then(|documents| documents.first()).unwrap_or(entry);
            let all = if whole.is_list() { whole.items() } else { std::slice::from_ref(whole) };
            all.iter().try_for_each(|replacement| replacements::apply(resources, replacement, &self.budget))?;
        }
        Ok(())
    }

    /// An item of `patchesStrategicMerge` is a path or the patch itself. Those of the other lists are maps.
    fn patch_file(&self, entry: &Node, folder: &Path) -> Result<SourceFile, Error> {
        let (path, text) = match entry.as_string() {
            Some(text) if text.contains(&b'\n') || text.starts_with(b"{") => (None, Some(entry)),
            Some(_) => (Some(entry), None),
            None => {
                check_keys(entry, "a patch", &["path", "patch", "target", "options"])?;
                (entry.at("path").given(), entry.at("patch").given())
            }
        };
        match (path, text.and_then(|text| Some((text.as_string()?, &text.place)))) {
            (Some(name), None) => self.read_yaml(&self.local_path(name, folder)?, name),
            (None, Some((text, place))) => Ok(place.file_of_string(text)),
            _ => Err(entry.error("a patch has either a `path` or a string in `patch`")),
        }
    }

    fn read_yaml(&self, path: &Path, cause: &Node) -> Result<SourceFile, Error> {
        self.read_file(path, cause).map(|file| rutter_manifest::decoded(&file.name, file.text.clone()))
    }

    fn read_file(&self, path: &Path, cause: &Node) -> Result<SourceFile, Error> {
        let name = self.files.relative(path);
        let text = self.files.read(name.as_ref()).map_err(|error| cause.error(error.to_string()))?;
        self.budget.spend(SIZE_OF_OPENING + text.len(), cause)?;
        Ok(SourceFile::new(name, text))
    }
}

/// kustomize keeps notes of its own among the annotations. Taking them out makes strings of the rest.
fn tidy_annotations(object: &mut Node) {
    let metadata = object.entry("metadata");
    if metadata.at("annotations").entries().next().is_none() {
        metadata.remove("annotations");
    }
    for annotation in metadata.get_mut("annotations").into_iter().flat_map(Node::children_mut) {
        if let Value::Scalar(scalar, _) = &mut annotation.value {
            *scalar = Scalar::Str { is_quoted: true };
        }
    }
}
