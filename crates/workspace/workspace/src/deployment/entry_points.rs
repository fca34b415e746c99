//! Finds where following starts.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rutter_chart::find;
use rutter_files::{Files, Kind};
use rutter_gitops::{is_declaration, may_hold_declaration};
use rutter_kustomize::find_kustomization;
use rutter_manifest::{Dialect, read_objects};
use rutter_release::{Named, ReleaseOptions};
use rutter_report::SourceFile;
use rutter_settings::Environment;

use super::{Deployment, Reach};
use crate::{Error, Workspace, run};

#[derive(Clone, Default)]
pub(crate) struct EntryPoint {
    /// Has no name if the user named the path, and that is the only entry point there.
    pub environment: Environment,
    /// The files that are read, where that is not all below the path.
    pub loose_files: Option<Vec<PathBuf>>,
}

/// What lies below a folder, outside charts. All paths are absolute.
#[derive(Default)]
struct Survey {
    kustomizations: BTreeSet<PathBuf>,
    /// The YAML and JSON files that no folder with a kustomization holds.
    loose_files: Vec<PathBuf>,
    /// The files, loose or not, with a declaration for Flux, and those with one for Argo CD.
    of_flux: BTreeSet<PathBuf>,
    of_argocd: BTreeSet<PathBuf>,
    has_charts: bool,
}

pub(super) fn is_kustomization(file: &Path) -> bool {
    file.file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case("kustomization"))
}

impl EntryPoint {
    pub fn at(path: Named) -> EntryPoint {
        EntryPoint { environment: Environment { path, ..Environment::default() }, loose_files: None }
    }

    pub fn title(&self, files: &Files) -> String {
        Some(self.environment.name.clone())
            .filter(|name| !name.is_empty())
            .unwrap_or_else(|| self.environment.path.shown(files))
    }

    /// As under Argo CD, a kustomization wins over a chart in the same folder.
    pub fn is_chart(&self, files: &Files) -> bool {
        let path = &self.environment.path.path();
        find::is_archive(path) || find::is_chart_folder(files, path) && find_kustomization(files, path).is_none()
    }
}

impl Workspace {
    /// The environments of the settings that have these names, or all of them.
    pub(crate) fn listed_entry_points(&self, names: &[String]) -> Vec<EntryPoint> {
        let wanted = self.settings.environments.iter().filter(|it| names.is_empty() || names.contains(&it.name));
        wanted.map(|environment| EntryPoint { environment: environment.clone(), loose_files: None }).collect()
    }

    /// Follows what the settings list. If they list nothing at all, it is what can be found below them.
    pub(crate) fn listed_deployments(
        &self,
        names: &[String],
        given: &ReleaseOptions,
        fixes_randomness: bool,
    ) -> Result<Vec<Deployment>, Error> {
        if self.settings.lists_nothing() {
            let root = self.settings.chart_at(self.settings.folder()).chart.shown(&self.files);
            return self.deployments_at(&root, given, fixes_randomness);
        }
        self.deployments(self.listed_entry_points(names), given, Reach::Everything, fixes_randomness)
    }

    pub(crate) fn deployments(
        &self,
        entry_points: Vec<EntryPoint>,
        given: &ReleaseOptions,
        reach: Reach,
        fixes_randomness: bool,
    ) -> Result<Vec<Deployment>, Error> {
        let follow = |entry_point: EntryPoint| {
            let name = entry_point.environment.name.clone();
            let deployment = self.deployment(entry_point, given, reach, fixes_randomness);
            deployment.map_err(|error| {
                if name.is_empty() { error } else { error.context(format_args!("the environment {name}")) }
            })
        };
        let mut all = Vec::new();
        run::in_order(entry_points, run::cores(), follow, |_| 0, |deployment| all.push(deployment));
        all.into_iter().collect()
    }

    /// What a chart's own Applications and HelmReleases declare. `None` if it is not on this machine, or does not render.
    pub(crate) fn deployment_of_chart(&self, path: &str, given: &ReleaseOptions) -> Option<Deployment> {
        let mut entry_point = EntryPoint::at(Named::by_user(path));
        entry_point.environment.values = self.settings.chart_at(path.as_ref()).values;
        let is_local = entry_point.is_chart(&self.files) && self.files.exists(path.as_ref());
        is_local.then(|| self.deployment(entry_point, given, Reach::Local, true).ok())?
    }

    /// Follows the entry points at or below a path. Empty for a chart, and for plain manifests that declare nothing.
    pub(crate) fn deployments_at(
        &self,
        name: &str,
        given: &ReleaseOptions,
        fixes_randomness: bool,
    ) -> Result<Vec<Deployment>, Error> {
        let (files, path) = (&self.files, &self.files.absolute(name.as_ref()));
        let mut whole = EntryPoint::at(Named::by_user(name));
        // A path of an environment has that environment's objects and versions.
        let is_same = |it: &&Environment| files.absolute(&it.path.path()) == *path && it.values.is_empty();
        if let Some(listed) = self.settings.environments.iter().find(is_same) {
            whole.environment = Environment { name: String::new(), path: whole.environment.path, ..listed.clone() };
        }
        let follow = |entry_points| self.deployments(entry_points, given, Reach::Everything, fixes_randomness);
        if find::is_chart_folder(files, path) || find::is_archive(path) {
            return Ok(Vec::new());
        }
        if !files.is_folder(path) {
            let is_readable_twice = name == "-" || files.is_file(path);
            let text = is_readable_twice.then(|| self.read_file(&whole.environment.path).ok()).flatten();
            let is_kustomization = is_kustomization(path) && files.is_file(path);
            return follow(Vec::from_iter(
                (is_kustomization || text.is_some_and(|it| declarers(&it) != [false; 2])).then_some(whole),
            ));
        }
        if find_kustomization(files, path).is_some() {
            return follow(vec![whole]);
        }
        let survey = self.survey(path)?;
        let declares = !survey.of_flux.is_empty() || !survey.of_argocd.is_empty();
        if !declares && (survey.has_charts || survey.kustomizations.is_empty()) {
            return Ok(Vec::new());
        }
        let clusters = survey.clusters(path);
        let is_own_file = |file: &PathBuf| file.parent() == Some(path);
        if clusters.contains(path)
            || clusters.is_empty() && survey.of_flux.iter().any(is_own_file) && !survey.has_charts
        {
            return follow(vec![whole]);
        }
        let named = |folder: &PathBuf| {
            let path = Named::by_user(files.relative(folder));
            let name = files.relative_to(folder, &files.absolute(name.as_ref()));
            EntryPoint { environment: Environment { name, path, ..Environment::default() }, loose_files: None }
        };
        let folders = if clusters.is_empty() { &survey.kustomizations } else { &clusters };
        let mut candidates = self.unincluded(folders.iter().map(named).collect(), given)?;
        let loose = |files| EntryPoint { loose_files: Some(files), ..whole.clone() };
        let declaring =
            survey.loose_files.iter().filter(|it| survey.of_flux.contains(*it) || survey.of_argocd.contains(*it));
        candidates.extend(clusters.is_empty().then(|| loose(declaring.cloned().collect())));
        let mut deployments = follow(candidates)?;
        let reached = Vec::from_iter(deployments.iter().map(|it| BTreeSet::from_iter(it.site.reached())));
        // What another entry point leads to is none itself.
        let mut indexes = 0..;
        deployments.retain(|Deployment { entry_point, site, .. }| {
            let (own, included) = (indexes.next(), site.included());
            let folder = files.absolute(&entry_point.environment.path.path());
            let first_file =
                find_kustomization(files, &folder).or_else(|| included.into_iter().find(|it| files.is_file(it)));
            let is_reached_by = |(other, paths): (usize, &BTreeSet<_>)| {
                Some(other) != own && first_file.as_ref().is_some_and(|it| paths.contains(it))
            };
            entry_point.loose_files.is_none() && !reached.iter().enumerate().any(is_reached_by)
        });
        if !clusters.is_empty() {
            return Ok(deployments);
        }
        // Beside charts, a stray file is more likely one of values or an example than a manifest.
        let is_wanted = |file: &&PathBuf| {
            let is_reached = reached.iter().any(|paths| paths.contains(*file));
            survey.of_argocd.contains(*file) || !is_reached && (!survey.has_charts || survey.of_flux.contains(*file))
        };
        let mut rest = Vec::from_iter(survey.loose_files.iter().filter(is_wanted).cloned());
        // Declarations may reach one another in a circle, and then none of them is first.
        if deployments.is_empty()
            && rest.iter().all(|file| !survey.of_flux.contains(file) && !survey.of_argocd.contains(file))
        {
            rest.extend(survey.of_flux.iter().cloned());
        }
        deployments.extend(follow(Vec::from_iter((!rest.is_empty()).then(|| loose(rest))))?);
        Ok(deployments)
    }

    /// Whether a file below the working folder has a declaration for Flux or Argo CD.
    pub fn has_declarations(&self) -> bool {
        self.survey(&self.files.absolute(".".as_ref()))
            .is_ok_and(|it| !it.of_flux.is_empty() || !it.of_argocd.is_empty())
    }

    /// Leaves out the bases and the components of the others.
    fn unincluded(&self, candidates: Vec<EntryPoint>, given: &ReleaseOptions) -> Result<Vec<EntryPoint>, Error> {
        let built = self.deployments(candidates, given, Reach::Nothing, true)?;
        let file_of = |it: &Deployment| {
            find_kustomization(&self.files, &self.files.absolute(&it.entry_point.environment.path.path()))
        };
        let included = built.iter().flat_map(|it| {
            let own = file_of(it);
            it.site.included().into_iter().filter(move |path| Some(path) != own.as_ref())
        });
        let included = BTreeSet::from_iter(included);
        let is_component = |file: &PathBuf| {
            let objects = self
                .files
                .within(rutter_files::native::folder_of(file))
                .read(file)
                .ok()
                .and_then(|text| read_objects(&SourceFile::without_bom("", text), Dialect::Kubernetes).ok());
            objects.iter().flatten().any(|object| object.kind() == "Component")
        };
        let is_top =
            |it: &&Deployment| file_of(it).is_none_or(|file| !included.contains(&file) && !is_component(&file));
        Ok(built.iter().filter(is_top).map(|it| it.entry_point.clone()).collect())
    }

    fn survey(&self, root: &Path) -> Result<Survey, Error> {
        let files = &self.files.within(root);
        let (mut survey, mut all) = (Survey::default(), Vec::new());
        files.walk(root, |entry, depth| {
            let path = entry.path();
            if depth > 0 && (entry.name().as_encoded_bytes().starts_with(b".") || self.settings.excludes(path)) {
                return false;
            }
            if entry.kind() == Kind::Folder && find::is_chart_folder(files, path) {
                survey.has_charts = true;
                return false;
            }
            if entry.kind() == Kind::Folder {
                survey.kustomizations.extend(find_kustomization(files, path).map(|_| path.to_owned()));
            } else if ["yaml", "yml", "json"].iter().any(|it| path.extension() == Some(it.as_ref()))
                && !self.settings.owns(path)
            {
                all.push(path.to_owned());
            }
            true
        })?;
        let kinds: Vec<_> =
            all.par_iter().map(|file| files.read(file).map_or([false; 2], |text| declarers(&text))).collect();
        for (file, [is_of_flux, is_of_argocd]) in all.into_iter().zip(kinds) {
            survey.of_flux.extend(is_of_flux.then(|| file.clone()));
            survey.of_argocd.extend(is_of_argocd.then(|| file.clone()));
            survey.loose_files.extend((!file.ancestors().any(|it| survey.kustomizations.contains(it))).then_some(file));
        }
        Ok(survey)
    }
}

/// Whether a file has a declaration for Flux, and one for Argo CD. One that does not parse may have, and must not be left out.
fn declarers(bytes: &rutter_value::Text) -> [bool; 2] {
    let file = rutter_manifest::decoded("", bytes.clone());
    if !may_hold_declaration(&file.text) {
        return [false; 2];
    }
    let Ok(mut objects) = read_objects(&file, Dialect::Kubernetes) else {
        return [".toolkit.fluxcd.io/", "argoproj.io/"].map(|group| file.text.to_str().contains(group));
    };
    objects.retain(is_declaration);
    [false, true].map(|of_argocd| objects.iter().any(|object| object.kind().starts_with("Application") == of_argocd))
}

impl Survey {
    /// The topmost folders that Flux's bootstrap has written to, or that lie in one named `clusters` or `cluster`.
    fn clusters(&self, root: &Path) -> BTreeSet<PathBuf> {
        let bootstrapped = self.of_flux.iter().filter(|file| file.ends_with("flux-system/gotk-sync.yaml"));
        let bootstrapped = bootstrapped.filter_map(|file| file.parent()?.parent());
        let holders = self
            .of_flux
            .iter()
            .filter_map(|file| file.parent())
            .chain(self.kustomizations.iter().map(PathBuf::as_path));
        let above_root = root.parent().unwrap_or(root);
        let is_of_cluster = |folder: &&Path| {
            folder.strip_prefix(above_root).is_ok_and(|rest| rest.iter().any(|it| it == "clusters" || it == "cluster"))
        };
        let all = BTreeSet::from_iter(holders.filter(is_of_cluster).filter(|_| !self.of_flux.is_empty()));
        let all = if all.is_empty() {
            bootstrapped.filter(|it| it.starts_with(root)).collect()
        } else {
            all.into_iter().map(bootstrapped_parent).collect::<BTreeSet<_>>()
        };
        all.iter()
            .filter(|folder| !folder.ancestors().skip(1).any(|it| all.contains(it)))
            .map(|it| it.to_path_buf())
            .collect()
    }
}

/// The folder of a cluster that has nothing but `flux-system` yet.
fn bootstrapped_parent(folder: &Path) -> &Path {
    folder.parent().filter(|_| folder.ends_with("flux-system")).unwrap_or(folder)
}
