//! Compares what two sides deploy, declaration by declaration.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use rutter_diff::{Concern, Diff, Secrets, Settings, Side};
use rutter_engine::Request;
use rutter_git::Revision;
use rutter_gitops::{Content, Gap, Unit};
use rutter_kube::Applier;
use rutter_manifest::{Dialect, Node, ObjectId, read_objects};
use rutter_release::ReleaseOptions;
use rutter_report::SourceFile;
use rutter_value::Text;

use super::{DiffOptions, DiffTarget};
use crate::deployment::{Deployment, EntryPoint, Loaded, Reach, Site, to_manifests};
use crate::run::{self, MemoryShare};
use crate::select::Selector;
use crate::{Error, Workspace};

/// The old and the new. One may be missing.
type Both<T> = [Option<T>; 2];

/// A declaration; for a release, what must stay for that to be upgraded in place; and which of the declaration's such units it is.
type UnitKey = (ObjectId, Option<String>, usize);

/// Compares one environment.
struct Comparer<'a> {
    deployments: Both<&'a Deployment>,
    options: &'a DiffOptions,
    settings: &'a Settings,
    share: MemoryShare,
}

impl Workspace {
    /// `None` if neither side deploys anything through Flux, Argo CD or kustomize.
    pub(super) fn diff_of_deployments(
        &self,
        options: &DiffOptions,
        settings: &Settings,
    ) -> Result<Option<Vec<Diff>>, Error> {
        let Some([mut old, mut new]) = self.deployments_of_sides(options)? else { return Ok(None) };
        old.iter_mut().chain(&mut new).for_each(|deployment| _ = deployment.load_charts());
        let mut pairs = BTreeMap::<String, Both<&Deployment>>::new();
        let is_single = old.len() == 1 && new.len() == 1 && !matches!(options.target, DiffTarget::Listed);
        for (index, deployment) in
            [&old, &new].into_iter().enumerate().flat_map(|(index, all)| all.iter().map(move |it| (index, it)))
        {
            let name = if is_single { String::new() } else { deployment.entry_point.environment.name.clone() };
            pairs.entry(name).or_default()[index] = Some(deployment);
        }
        if settings.explored_renders.is_some() {
            self.host.warn("--explore does not apply to declared releases, which are compared with their own values");
        }
        let mut diffs = Vec::new();
        for deployments in pairs.into_values() {
            let mut known_secrets = rutter_report::Secrets::default();
            deployments
                .iter()
                .flatten()
                .for_each(|deployment| known_secrets.merge(deployment.inventory.secrets.clone()));
            let settings = &Settings { known_secrets, explored_renders: None, ..*settings };
            diffs
                .extend(Comparer { deployments, options, settings, share: MemoryShare::among(run::cores()) }.run(self));
        }
        Ok(Some(diffs))
    }

    fn deployments_of_sides(&self, options: &DiffOptions) -> Result<Option<[Vec<Deployment>; 2]>, Error> {
        let paths = match &options.target {
            DiffTarget::List(_) => return Ok(None),
            DiffTarget::Listed => [None, None],
            DiffTarget::Charts { old, new } => [Some(old.as_str()), Some(new.as_str())],
        };
        let find = |workspace: &Workspace, path: Option<&str>, given: &ReleaseOptions| match path {
            Some(path) if path != "-" && !workspace.files.exists(path.as_ref()) => Ok(Vec::new()),
            Some(path) => workspace.deployments_at(path, given, true),
            None => workspace.listed_deployments(&options.selection.environments, given, true),
        };
        let mut new = find(self, paths[1], &options.new)?;
        let is_chart = paths[1].is_some_and(|path| self.files.exists(path.as_ref()) && !self.holds_manifests(path));
        let within = paths[0].map_or(self.settings.folder(), AsRef::as_ref);
        let earlier = match &options.base {
            _ if new.is_empty() && (is_chart || paths[1].is_none()) => return Ok(None),
            None => self.clone(),
            Some(base) => match Revision::merge_base(&self.present, base, within) {
                // What is not there may be a chart in a repository.
                Err(_) if new.is_empty() => return Ok(None),
                revision => self.at_revision(&Arc::new(revision?))?,
            },
        };
        let mut old = find(&earlier, paths[0], &options.old)?;
        if old.is_empty() && new.is_empty() {
            return Ok(None);
        }
        // A side that declares nothing has plain manifests, unless a revision lacks it.
        for (side, workspace, path, given) in
            [(&mut old, &earlier, paths[0], &options.old), (&mut new, self, paths[1], &options.new)]
        {
            match path.filter(|_| side.is_empty()) {
                Some(path) if workspace.files.exists(path.as_ref()) || options.base.is_none() => {
                    let entry_point = EntryPoint::at(rutter_release::Named::by_user(path));
                    side.push(workspace.deployment(entry_point, given, Reach::Everything, true)?);
                }
                _ => {}
            }
        }
        if options.selection.shard.is_some() {
            let selection = crate::Selection { since: None, environments: Vec::new(), ..options.selection.clone() };
            let selector = Selector::of_paths(self, &selection, within, &[])?;
            [&mut old, &mut new]
                .into_iter()
                .for_each(|side| side.retain(|deployment| deployment.is_selected_by(&selector)));
        }
        Ok(Some([old, new]))
    }
}

impl<'a> Comparer<'a> {
    fn run(&self, workspace: &Workspace) -> Vec<Diff> {
        let mut pairs = BTreeMap::<UnitKey, Both<&Unit>>::new();
        for (index, deployment) in self.deployments.iter().enumerate() {
            let mut counts = HashMap::new();
            for unit in deployment.iter().flat_map(|deployment| &deployment.inventory.units) {
                // Flux uninstalls a release whose name or namespace changes, while Argo CD knows only objects.
                let release = unit.release().map(|it| {
                    it.helm_release.as_ref().map(|_| format!("{}/{}", it.namespace, it.name)).unwrap_or_default()
                });
                let count = counts.entry((&unit.owner, release.clone())).and_modify(|count| *count += 1).or_insert(0);
                pairs.entry((unit.owner.clone(), release, *count)).or_default()[index] = Some(unit);
            }
        }
        // A declaration that one side could not follow has not been added or removed.
        let has_gap = |side: usize, unit: &Unit| {
            self.deployments[side]
                .iter()
                .flat_map(|it| &it.inventory.gaps)
                .any(|gap| gap.subject.is_empty() || gap.subject == unit.title())
        };
        pairs.retain(|_, units| match units {
            [Some(old), None] => !has_gap(1, old),
            [None, Some(new)] => !has_gap(0, new),
            _ => true,
        });
        let old_objects = old_objects_by_unit(&pairs);
        let mut diffs = self.of_gaps(workspace);
        let compare = |(key, units): (&UnitKey, &Both<&'a Unit>)| {
            let outcome = if key.1.is_some() {
                self.compare_releases(*units)
            } else {
                self.compare_objects(*units, old_objects.get(key))
            };
            let failed = |error: String| self.failed(workspace, format!("{}: {error}", key.0));
            let title = units.iter().flatten().next().zip(self.latest()).map(|(unit, deployment)| match unit.title() {
                title if title.is_empty() => deployment.entry_point.environment.path.shown(&workspace.files),
                title => title,
            });
            self.finish(outcome.unwrap_or_else(failed), title)
        };
        run::in_order(Vec::from_iter(&pairs), run::cores(), compare, |_| 0, |diff| diffs.push(diff));
        diffs
    }

    fn masked(&self, message: String) -> String {
        if self.settings.secrets == Secrets::Shown { message } else { self.settings.known_secrets.mask(&message) }
    }

    fn failed(&self, workspace: &Workspace, error: String) -> Diff {
        let error = self.masked(error);
        workspace.host.report_failure(&error.as_str().into());
        Diff::failed("", "", error)
    }

    fn latest(&self) -> Option<&Deployment> {
        self.deployments[1].or(self.deployments[0])
    }

    fn finish(&self, mut diff: Diff, title: Option<String>) -> Diff {
        diff.chart = title;
        diff.environment = self.latest().and_then(|deployment| deployment.site.options.environment.clone());
        self.options.format.into_iter().for_each(|format| diff.shrink_for(format));
        diff
    }

    /// A gap of the new side fails the comparison. One that only the old side has may be what the change fixes.
    fn of_gaps(&self, workspace: &Workspace) -> Vec<Diff> {
        let [old, new] = self.deployments.map(|side| side.map_or(&[][..], |deployment| &deployment.inventory.gaps));
        let mut notes = Diff::new("", "");
        let is_mended = |gap: &&Gap| new.iter().all(|other| other.subject != gap.subject);
        notes.notes.extend(
            old.iter()
                .filter(is_mended)
                .map(|gap| format!("Not compared, because of the old side: {}", self.masked(gap.to_string()))),
        );
        let (accepted, failures): (Vec<_>, Vec<_>) = new.iter().partition(|gap| workspace.accepts(gap));
        notes.notes.extend(accepted.iter().map(|gap| format!("Not compared: {}", self.masked(gap.to_string()))));
        let failed = failures.into_iter().map(|gap| {
            self.finish(
                self.failed(workspace, gap.to_string()),
                Some(gap.subject.clone()).filter(|it| !it.is_empty()).or(Some(gap.place.to_string())),
            )
        });
        let notes = Some(notes).filter(|diff| !diff.notes.is_empty());
        failed.chain(notes.map(|diff| self.finish(diff, Some("What was not followed".into())))).collect()
    }

    fn compare_objects(&self, [old, new]: Both<&Unit>, old_objects: Option<&Vec<&Node>>) -> Result<Diff, String> {
        let latest = new.or(old).ok_or("neither side has it")?;
        let manifests = [
            to_manifests(old_objects.into_iter().flatten().copied()),
            to_manifests(new.into_iter().flat_map(objects_of)),
        ];
        let [old_text, new_text] = manifests.map(|text| text.map_err(|gap| gap.to_string()));
        Diff::of_applied([&old_text?, &new_text?], &latest.namespace, applier_of([old, new]), self.settings)
            .map_err(|error| error.to_string())
    }

    fn compare_releases(&self, units: Both<&Unit>) -> Result<Diff, String> {
        let prepare = |index: usize| {
            let Some((deployment, unit)) = self.deployments[index].zip(units[index]) else { return Ok(None) };
            let loaded = deployment.site.load(unit).map_err(|gap| gap.to_string())?;
            let mut request = deployment.site.request(&loaded.release).map_err(|error| error.to_string())?;
            // Flux upgrades definitions only if it is told to, while to Argo CD they are objects like any other.
            let replaces_crds = |release: &Node| release.at("spec.upgrade.crds").text() == "CreateReplace";
            let latest = units[1].or(units[0]).and_then(Unit::release);
            request.layout.include_crds &=
                latest.and_then(|it| it.helm_release.as_ref()).is_none_or(|it| replaces_crds(it) && units[1].is_some());
            Ok::<_, String>(Some((deployment, unit, loaded, request)))
        };
        let prepared = [prepare(0)?, prepare(1)?];
        let renders = prepared.each_ref().map(|side| {
            side.as_ref().map(|(deployment, unit, loaded, _)| {
                move |request: &Request| self.render(deployment, unit, loaded, request)
            })
        });
        let side = |index: usize| {
            let Some(((_, _, loaded, request), render)) = prepared[index].as_ref().zip(renders[index].as_ref()) else {
                return Ok(None);
            };
            let renderer = loaded.chart.renderer().map_err(ToString::to_string)?;
            Ok::<_, String>(Some(Side {
                renderer,
                load: &loaded.release.chart.load,
                request,
                further_values: &[],
                render,
                applier: applier_of(units),
            }))
        };
        let mut diff = rutter_diff::compare(side(0)?, side(1)?, self.settings)?;
        if let [Some((_, _, old, _)), Some((_, unit, new, _))] = &prepared
            && waits_for_version(unit, [old, new])
            && units[0].and_then(Unit::release).zip(unit.release()).is_some_and(|(old, new)| old.is_like(new))
            && diff.has(Concern::Change)
        {
            diff.notes.push(
                "Flux deploys this only once the chart's version changes, or with `reconcileStrategy: Revision`."
                    .into(),
            );
        }
        Ok(diff)
    }

    fn render(&self, deployment: &Deployment, unit: &Unit, loaded: &Loaded, request: &Request) -> Result<Text, String> {
        let mut request = request.clone();
        if unit.applier != Applier::Helm {
            (request.options.is_upgrade, request.options.revision, request.options.saved_objects) = (false, 1, None);
        }
        let renderer = loaded.chart.renderer().map_err(ToString::to_string)?;
        let printout = deployment.site.workspace.render_within(&self.share, &loaded.release, renderer, &mut request);
        let text = Text::from(printout.into_result().map_err(|error| error.to_string())?.0);
        let is_changed = |it: &rutter_gitops::DeclaredRelease| {
            it.has_post_renderers()
                || it.helm_release.as_ref().is_none_or(|release| release.at("spec.commonMetadata").is_map())
        };
        if !unit.release().is_some_and(is_changed) {
            return Ok(text);
        }
        let mut objects = Vec::new();
        for document in rutter_engine::split_documents(&text, rutter_chart::Splitting::KeepEveryEnd) {
            let first_line = document.to_str().lines().next().unwrap_or_default().to_owned();
            let file = SourceFile::new(first_line.strip_prefix("# Source: ").unwrap_or_default(), document);
            objects.extend(read_objects(&file, Dialect::Kubernetes).map_err(|error| error.to_string())?);
        }
        let applied = Site::applied(unit, objects);
        applied.and_then(|objects| to_manifests(&objects)).map_err(|gap| gap.to_string())
    }
}

/// Whether Flux would take the new chart in git for the one that it has already.
fn waits_for_version(unit: &Unit, sides: [&Loaded; 2]) -> bool {
    let [old, new] =
        sides.map(|side| side.chart.renderer().ok().map(|it| (&it.chart().metadata.version, it.helm().version)));
    let spec = unit
        .release()
        .filter(|it| !it.needs_download())
        .and_then(|it| it.helm_release.as_ref())
        .map(|it| it.at("spec.chart.spec"));
    old == new && spec.is_some_and(|spec| spec.is_map() && spec.at("reconcileStrategy").text() != "Revision")
}

/// The new side's settings decide. Where the declaration has gone, its objects follow it or stay.
fn applier_of(units: Both<&Unit>) -> Applier {
    match units {
        [_, Some(new)] => new.applier,
        [Some(old), None] => old.applier.with_pruning(old.goes_with_declaration),
        [None, None] => Applier::default(),
    }
}

fn objects_of(unit: &Unit) -> &[Node] {
    if let Content::Objects(objects) = &unit.content { objects } else { &[] }
}

/// An object that moves from one declaration to another is not deleted, so it is compared where it is now.
fn old_objects_by_unit<'u>(pairs: &BTreeMap<UnitKey, Both<&'u Unit>>) -> HashMap<UnitKey, Vec<&'u Node>> {
    let identity = |unit: &Unit, object: &Node| {
        let id = object.id();
        ObjectId {
            version: String::new(),
            namespace: if id.namespace.is_empty() { unit.namespace.clone() } else { id.namespace },
            ..id
        }
    };
    let mut owners = HashMap::<ObjectId, Vec<&UnitKey>>::new();
    for (key, new) in pairs.iter().filter_map(|(key, [_, new])| Some((key, (*new)?))) {
        objects_of(new).iter().for_each(|object| owners.entry(identity(new, object)).or_default().push(key));
    }
    let mut had = HashMap::<ObjectId, Vec<&UnitKey>>::new();
    let old_units = || pairs.iter().filter_map(|(key, [old, _])| Some((key, (*old)?)));
    old_units().for_each(|(key, old)| {
        objects_of(old).iter().for_each(|object| had.entry(identity(old, object)).or_default().push(key))
    });
    let mut by_unit = HashMap::<_, Vec<_>>::new();
    for (key, old) in old_units() {
        for object in objects_of(old) {
            let id = identity(old, object);
            let owners = owners.get(&id).filter(|owners| !owners.contains(&key));
            let heir = owners.and_then(|owners| owners.iter().find(|owner| !had[&id].contains(owner)));
            by_unit.entry(heir.map_or(key, |heir| heir).clone()).or_default().push(object);
        }
    }
    by_unit
}
