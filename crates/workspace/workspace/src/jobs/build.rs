//! `build`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use rutter_gitops::{Gap, Unit};
use rutter_manifest::{Node, to_yaml};
use rutter_release::{Named, ReleaseOptions};
use rutter_report::terminal::printable;
use rutter_value::Text;

use crate::deployment::{Deployment, EntryPoint, Reach};
use crate::{Error, Workspace, run};

/// The first line of each file in an output folder. Only files that have it are ever replaced or removed.
const MARK: &str = "# Written by rutter build.\n";
const LEFT_OUT: &str = "rutter/values-left-out";

/// What to build.
#[derive(Clone, Debug, Default)]
pub struct BuildOptions {
    /// A kustomization, manifests, a chart, or `-`. Without one, the environments.
    pub path: Option<String>,
    /// The values are for a path that is a chart.
    pub release: ReleaseOptions,
    /// Follows nothing.
    pub is_shallow: bool,
    /// Only these environments. None stands for all.
    pub environments: Vec<String>,
}

/// The objects that one declaration gives.
pub struct Built {
    environment: String,
    owner: rutter_manifest::ObjectId,
    title: String,
    objects: Vec<Node>,
}

impl Workspace {
    /// Every object that the cluster gets. Fails if any is missing that the settings do not accept.
    pub fn build(&self, options: &BuildOptions) -> Result<Vec<Built>, Error> {
        let (workspace, given) = (&self.without_writes(), &options.release);
        workspace.check_environment_names(&options.environments, options.path.is_some())?;
        let reach = if options.is_shallow { Reach::Nothing } else { Reach::Everything };
        let mut deployments = match &options.path {
            Some(path) if path != "-" && !workspace.files.exists(path.as_ref()) => {
                return Err(format!("path {path:?} not found").into());
            }
            Some(_) if options.is_shallow => Vec::new(),
            Some(path) => workspace.deployments_at(path, given, false)?,
            None if options.is_shallow => {
                workspace.deployments(workspace.listed_entry_points(&options.environments), given, reach, false)?
            }
            None => workspace.listed_deployments(&options.environments, given, false)?,
        };
        if deployments.is_empty() {
            let path = options
                .path
                .as_ref()
                .ok_or("build needs a path, since there is no environment and no entry point here")?;
            deployments.push(workspace.deployment(EntryPoint::at(Named::by_user(path)), given, reach, false)?);
        }
        let built = workspace.objects_of_all(&mut deployments)?;
        match (&options.path, built.iter().all(|it| it.objects.is_empty())) {
            (Some(path), true) if !workspace.is_kustomization(path) => Err(format!("{path} holds no object").into()),
            _ => Ok(built),
        }
    }

    fn is_kustomization(&self, path: &str) -> bool {
        rutter_kustomize::find_kustomization(&self.files, path.as_ref()).is_some()
    }

    pub(crate) fn check_environment_names(&self, names: &[String], has_path: bool) -> Result<(), Error> {
        let known = Vec::from_iter(self.settings.environments.iter().map(|it| it.name.as_str()));
        match names.iter().find(|name| has_path || !known.contains(&name.as_str())) {
            Some(_) if has_path => {
                Err("--environment selects among those of rutter.yaml, and cannot go with a path".into())
            }
            Some(name) => Err(format!("rutter.yaml has no environment {name:?}; it has [{}]", known.join(", ")).into()),
            None => Ok(()),
        }
    }

    /// Renders all releases, and then judges the gaps.
    pub(crate) fn objects_of_all(&self, deployments: &mut [Deployment]) -> Result<Vec<Built>, Error> {
        let mut built = Vec::new();
        for deployment in &mut *deployments {
            let mut gaps = Vec::new();
            if deployment.site.reach != Reach::Nothing {
                deployment.load_charts();
            }
            let render = |unit: &Unit| {
                let (environment, title) = (deployment.entry_point.environment.name.clone(), deployment.title_of(unit));
                Ok::<_, Gap>(Built {
                    environment,
                    owner: unit.owner.clone(),
                    title,
                    objects: deployment.objects(unit)?,
                })
            };
            let units = Vec::from_iter(&deployment.inventory.units);
            run::in_order(units, run::cores(), render, |_| 0, |it| built.extend(it.map_err(|gap| gaps.push(gap))));
            deployment.inventory.gaps.extend(gaps);
        }
        self.judge_gaps(deployments).map(|()| built)
    }

    /// Writes a file for each object, and removes the files of an earlier run that are no longer wanted. Returns how many
    /// there are of each.
    pub fn write_built(&self, built: &[Built], folder: &Path) -> Result<(usize, usize), Error> {
        let mut contents = BTreeMap::<String, Vec<u8>>::new();
        for (Built { environment, owner, .. }, object) in
            built.iter().flat_map(|it| it.objects.iter().map(move |object| (it, object)))
        {
            let id = object.id();
            let folders = environment.split('/').map(|part| file_name(&[part])).chain([file_name(&[
                &owner.kind,
                &owner.namespace,
                &owner.name,
            ])]);
            let name =
                folders.filter(|it| !it.is_empty()).chain([file_name(&[&id.kind, &id.namespace, &id.name]) + ".yaml"]);
            let object = if self.shows_secrets { object } else { &without_secret_values(object) };
            let file = contents.entry(Vec::from_iter(name).join("/")).or_insert_with(|| MARK.into());
            file.extend([b"---\n", &to_yaml(object).map_err(|error| error.to_string())?[..]].concat());
        }
        let files = self.files.within(folder);
        let mut earlier = BTreeSet::new();
        if files.is_folder(folder) {
            files.walk(folder, |entry, _| {
                let is_own = entry.kind() == rutter_files::Kind::File
                    && files.read(entry.path()).is_ok_and(|it| it.starts_with(MARK.trim_end().as_bytes()));
                earlier.extend(is_own.then(|| entry.path().to_owned()));
                true
            })?;
        }
        let mut staged = files.staged();
        for (name, bytes) in &contents {
            let path = folder.join(name);
            if !earlier.remove(&path) && files.exists(&path) {
                return Err(format!("{} was not written by rutter, so it is not replaced", path.display()).into());
            }
            staged.add_below(folder, name, bytes)?;
        }
        staged.commit()?;
        earlier.iter().try_for_each(|stale| files.remove(stale))?;
        Ok((contents.len(), earlier.len()))
    }
}

impl Built {
    /// [`Built::manifests`] of each, written on all cores.
    pub fn manifests_of_all(built: &[Built]) -> Result<Vec<Text>, Error> {
        let mut texts = Vec::new();
        run::in_order(built.iter().collect(), run::cores(), Built::manifests, |_| 0, |text| texts.push(text));
        texts.into_iter().collect()
    }

    /// The objects as YAML documents, each below a line that names the declaration.
    pub fn manifests(&self) -> Result<Text, Error> {
        let head = format!("---\n# Source: {}\n", printable(&self.title));
        let mut text = Vec::new();
        for object in &self.objects {
            text.extend([head.as_bytes(), &to_yaml(object).map_err(|error| error.to_string())?].concat());
        }
        Ok(text.into())
    }
}

/// A name that every file system takes. Two objects that come to the same one share a file.
fn file_name(parts: &[&str]) -> String {
    let letter = |it: char| if it.is_ascii_alphanumeric() || "._".contains(it) { it.to_ascii_lowercase() } else { '-' };
    let joined = Vec::from_iter(parts.iter().copied().filter(|part| !part.is_empty())).join("_");
    String::from_iter(joined.trim_start_matches('.').chars().map(letter).take(200))
}

/// The keys stay, with empty values.
fn without_secret_values(object: &Node) -> Node {
    let mut object = object.clone();
    if object.is("", "Secret") && ["data", "stringData"].iter().any(|key| object.at(key).children().next().is_some()) {
        let place = &object.place.clone();
        for key in ["data", "stringData"] {
            object
                .get_mut(key)
                .into_iter()
                .flat_map(Node::children_mut)
                .for_each(|value| *value = Node::string("", place));
        }
        *object.entry("metadata").entry("annotations").entry(LEFT_OUT) = Node::string("true", place);
    }
    object
}
