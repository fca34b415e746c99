//! What Flux or Argo CD deploys from an entry point.
//!
//! `entry_points` finds where to start. A `site` gives `rutter_gitops` the `repositories` and the charts, and turns what that
//! declares into releases. `authors` leads from a chart's output back to its templates and values.

mod authors;
mod chart_cache;
mod entry_points;
mod repositories;
mod site;

use std::collections::BTreeSet;

use rutter_gitops::{Content, Follower, Gap, GapKind, Inventory, Surroundings, Unit};
use rutter_kube::Definitions;
use rutter_manifest::{Dialect, Node, Place, read_objects, to_yaml};
use rutter_release::{Release, ReleaseOptions};
use rutter_report::{SourceFile, counted};
use rutter_settings::{Entry, Environment};
use rutter_value::Text;

use crate::select::{Selector, Since};
use crate::{Error, Workspace};
pub(crate) use chart_cache::ChartCache;
pub(crate) use entry_points::EntryPoint;
pub(crate) use site::{Loaded, Site, as_on_cluster, may_declare};

/// How far a job follows what is declared.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reach {
    Nothing,
    /// Only to charts that need no download. What is left is a note.
    Local,
    Everything,
}

/// An entry point, and all that was found from it.
pub(crate) struct Deployment {
    pub entry_point: EntryPoint,
    pub site: Site,
    pub inventory: Inventory,
    /// The entry point's own release, if it is a chart. Its objects are those of the first unit.
    pub root: Option<Release>,
    /// If a file is named, only what it has a part in is kept once the charts are loaded.
    pub only_file: Option<String>,
    /// The objects that the settings say the cluster has from elsewhere.
    pub supplied: Vec<Node>,
}

impl Workspace {
    /// With `fixes_randomness`, the charts that are rendered on the way give the same each time.
    pub(crate) fn deployment(
        &self,
        entry_point: EntryPoint,
        given: &ReleaseOptions,
        reach: Reach,
        fixes_randomness: bool,
    ) -> Result<Deployment, Error> {
        let site = Site::new(self, &entry_point, given, reach, fixes_randomness)?;
        let mut follower = Follower::new(&site);
        let mut supplied = Vec::new();
        for name in &entry_point.environment.objects {
            let objects = follower.read(&site.source_of(name), &self.files.absolute(&name.path()));
            let objects = objects.map_err(|gap| name.origin.place(gap.to_string().into()))?;
            objects.iter().for_each(|it| follower.supply(it));
            supplied.extend(objects);
        }
        let root = site.root_release(&entry_point, given)?;
        let path = &entry_point.environment.path;
        let absolute = self.files.absolute(&path.path());
        let place = Place::at(&SourceFile::new(path.shown(&self.files), Text::EMPTY), 0);
        let objects = match &root {
            Some(release) => Ok(site.objects_of_root(release)?),
            None if path.written == "-" => {
                read_objects(&rutter_manifest::decoded("-", self.read_file(path)?), Dialect::Kubernetes)
                    .map_err(Gap::from)
            }
            None => {
                let paths = entry_point.loose_files.as_deref().unwrap_or(std::slice::from_ref(&absolute));
                let read = paths.iter().map(|each| follower.read(&site.source_of(path), each));
                read.collect::<Result<Vec<_>, _>>().map(|all| all.into_iter().flatten().collect())
            }
        };
        let inventory = match objects {
            Err(gap) => Inventory { gaps: vec![gap], ..Inventory::default() },
            Ok(objects) if reach == Reach::Nothing => Inventory::of_objects(objects, &place),
            Ok(objects) => follower.follow(objects, &place, Some(&absolute)),
        };
        let mut deployment = Deployment { entry_point, site, inventory, root, only_file: None, supplied };
        deployment.site.helm_of_flux = deployment.inventory.helm_of_flux;
        Ok(deployment)
    }

    pub(crate) fn accepts(&self, gap: &Gap) -> bool {
        self.settings.general.accepted_gaps.contains(&gap.kind.name())
    }

    /// Says what was followed and what was not. Fails unless the settings accept all of the latter.
    pub(crate) fn judge_gaps(&self, deployments: &[Deployment]) -> Result<(), Error> {
        let mut failures = Vec::new();
        for deployment in deployments {
            deployment.inventory.notes.iter().for_each(|note| self.warn_once(note.clone()));
            for gap in &deployment.inventory.gaps {
                match deployment.excuses(gap) || self.accepts(gap) {
                    true => self.warn_once(deployment.shown(gap)),
                    false => failures.push((gap.kind, deployment.shown(gap))),
                }
            }
            deployment.summary().into_iter().for_each(|summary| self.host.note(&summary));
        }
        let kinds =
            BTreeSet::from_iter(failures.iter().map(|(kind, _)| *kind).filter(|kind| *kind != GapKind::Failure));
        let kinds = Vec::from_iter(kinds.into_iter().map(GapKind::name)).join(", ");
        let error = match &failures[..] {
            [] => return Ok(()),
            [(_, message)] => Error::from(message.as_str()),
            _ => {
                failures.iter().for_each(|(_, message)| self.host.report_failure(&message.as_str().into()));
                Error::from(format!("{} failed or could not be followed", counted(failures.len(), "part")))
            }
        };
        let advice =
            format!("To go on without what is not followed, write `acceptUnfollowed: [{kinds}]` in rutter.yaml.");
        Err(if kinds.is_empty() { error } else { error.with_note(advice) })
    }
}

impl Deployment {
    /// Nobody has asked for more than a chart, so what that declares beyond this machine is only named.
    pub fn excuses(&self, gap: &Gap) -> bool {
        self.site.reach == Reach::Local && gap.kind != GapKind::Failure
    }

    /// A gap in words, which may quote a value.
    pub fn shown(&self, gap: &Gap) -> String {
        if self.site.workspace.shows_secrets { gap.to_string() } else { self.inventory.secrets.mask(&gap.to_string()) }
    }

    /// Loads the charts of all releases, and tells their templates which APIs the cluster serves. A release whose chart cannot be
    /// had becomes a gap. Returns the CustomResourceDefinitions that the cluster gets.
    pub fn load_charts(&mut self) -> Vec<Text> {
        let Deployment { site, inventory: Inventory { units, gaps, .. }, .. } = self;
        site.preload(&Vec::from_iter(&*units), site.helm_of_flux);
        let (mut definitions, mut apis, mut seen_charts) = (Definitions::default(), BTreeSet::new(), BTreeSet::new());
        let has_releases = units.iter().any(|unit| unit.release().is_some());
        units.retain(|unit| {
            if let Content::Objects(objects) = &unit.content {
                for object in objects {
                    if object.kind() == "CustomResourceDefinition" {
                        to_yaml(object).into_iter().for_each(|text| _ = definitions.add(text.into()));
                    }
                    // A cluster serves what is applied to it, wherever the definition comes from.
                    let api = object.at("apiVersion").text();
                    if has_releases && api.contains('.') && !api.contains(".k8s.io/") {
                        apis.extend([format!("{api}/{}", object.kind()), api.into_owned()]);
                    }
                }
                return true;
            }
            let loaded = site.load(unit).map_err(|gap| gaps.push(gap.of(&unit.title())));
            for Loaded { chart, .. } in loaded.iter().filter(|it| seen_charts.insert(std::sync::Arc::as_ptr(&it.chart)))
            {
                chart
                    .renderer()
                    .into_iter()
                    .for_each(|renderer| rutter_diff::add_crds(renderer.chart(), &mut definitions));
            }
            loaded.is_ok()
        });
        if has_releases {
            site.api_versions = apis.into_iter().chain(definitions.api_versions()).collect();
        }
        if let Some(file) = &self.only_file {
            let mut keeps_root = self.root.is_some();
            units.retain(|unit| std::mem::take(&mut keeps_root) || !lines_in_file(unit, file).is_empty());
            gaps.retain(|gap| gap.place.span().location().file == *file);
        }
        definitions.texts().cloned().collect()
    }

    /// `None` where nothing is declared.
    pub fn summary(&self) -> Option<String> {
        let Inventory { units, gaps, .. } = &self.inventory;
        let releases = units.iter().filter(|unit| unit.release().is_some()).count();
        let others = units.iter().filter(|unit| unit.release().is_none() && !unit.title().is_empty()).count();
        let unfollowed = BTreeSet::from_iter(gaps.iter().map(|gap| &gap.subject).filter(|it| !it.is_empty())).len();
        let (releases_followed, others_followed) = (counted(releases, "release"), counted(others, "other source"));
        let rest = if unfollowed > 0 {
            format!("; not or not wholly: {}", counted(unfollowed, "declaration"))
        } else {
            String::new()
        };
        let name = self.entry_point.title(&self.site.workspace.files);
        (releases + others + unfollowed > 0)
            .then(|| format!("Followed from {name}: {releases_followed} and {others_followed}{rest}"))
    }

    /// What reports call a unit.
    pub fn title_of(&self, unit: &Unit) -> String {
        match (unit.title(), self.entry_point.environment.name.as_str()) {
            (title, _) if title.is_empty() => self.entry_point.title(&self.site.workspace.files),
            (title, "") => title,
            (title, environment) => format!("{title} in {environment}"),
        }
    }

    /// The objects that the cluster gets of a unit. A release is rendered for that.
    pub fn objects(&self, unit: &Unit) -> Result<Vec<Node>, Gap> {
        match &unit.content {
            Content::Objects(objects) => Ok(objects.clone()),
            Content::Release(_) => self.site.objects(unit, &self.site.load(unit)?).map_err(|gap| gap.of(&unit.title())),
        }
    }

    /// Whether `--since`, `--shard` and `--environment` take it.
    pub fn is_selected_by(&self, selector: &Selector) -> bool {
        let Environment { name, path, .. } = &self.entry_point.environment;
        let entry = Entry { chart: path.clone(), environment: Some(name.clone()), ..Entry::default() };
        selector.takes(&entry, |since| !self.inventory.gaps.is_empty() || self.has_changed(since))
    }

    /// Whether any file differs that the deployment was made from.
    fn has_changed(&self, since: &Since) -> bool {
        let charts = self.inventory.units.iter().filter_map(Unit::release).filter(|it| !it.needs_download());
        let charts =
            charts.map(|release| release.chart.path()).chain(self.root.iter().filter_map(|it| it.chart.path()));
        let own = self.root.iter().flat_map(Release::input_paths).chain([self.entry_point.environment.path.path()]);
        let root = &self.site.own_repository().root;
        let read = self.site.included().into_iter().chain(self.site.reached()).filter(|path| path != root);
        since.of_inputs(own.chain(read)).is_some() || charts.into_iter().any(|chart| since.of_files(&chart).is_some())
    }
}

/// The lines of a file from which a release or its values come, or at which a unit's objects start.
pub(crate) fn lines_in_file(unit: &Unit, file: &str) -> BTreeSet<usize> {
    let mut spans = Vec::new();
    match &unit.content {
        Content::Objects(objects) => spans.extend(objects.iter().map(|object| object.place.span())),
        Content::Release(declared) => {
            spans.push(declared.place.span());
            spans.extend(declared.helm_release.iter().map(|it| it.place_at("spec.values").span()));
            for values in &declared.values_files {
                let mut start = 0;
                for line in
                    values.text.split(|&byte| byte == b'\n').take(if values.is_generated() { usize::MAX } else { 1 })
                {
                    spans.push(values.at(start + line.len() - line.trim_ascii_start().len()));
                    start += line.len() + 1;
                }
            }
        }
    }
    spans
        .iter()
        .map(rutter_report::Span::written)
        .filter(|span| span.source.name == file)
        .map(|span| span.location().line)
        .collect()
}

/// Objects as one stream, each below a line that names its source.
pub(crate) fn to_manifests<'a>(objects: impl IntoIterator<Item = &'a Node>) -> Result<Text, Gap> {
    let mut text = Vec::new();
    for object in objects {
        let source = rutter_report::terminal::printable(&object.place.file.name);
        text.extend([format!("---\n# Source: {source}\n").as_bytes(), &to_yaml(object)?].concat());
    }
    Ok(text.into())
}
