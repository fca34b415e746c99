//! Which renders are compared.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::hash::Hash;
use std::path::Path;
use std::sync::Arc;

use rutter_chart::find;
use rutter_git::Revision;
use rutter_release::{Release, ReleaseOptions, SavedObjectsInput, ValueLayer};
use rutter_settings::ReleaseList;

use super::dependencies::DependencyBuilder;
use super::{DiffOptions, DiffTarget};
use crate::charts::{Task, task_maker};
use crate::jobs::render::without_output;
use crate::select::{MovedCharts, Selector};
use crate::{Error, Planned, Workspace};

/// The files and the settings of each side. Without a revision, the two are the same.
pub(super) struct Sides {
    pub old: Workspace,
    pub new: Workspace,
}

/// One release. A side is `None` if the release does not exist there.
pub(super) struct Pair {
    pub title: String,
    pub is_listed_chart: bool,
    /// Empty if the entry is too malformed to have a name.
    pub name: String,
    pub namespace: String,
    pub environment: Option<String>,
    pub old: Option<Result<Task, Error>>,
    pub new: Option<Result<Task, Error>>,
}

/// The old and the new entry of one release.
type Entries = [Option<Planned>; 2];

pub(super) fn find(new: &Workspace, options: &DiffOptions) -> Result<(Sides, Vec<Pair>), Error> {
    let named_list = if let DiffTarget::List(file) = &options.target { Some(new.read_list(file)?) } else { None };
    let list = named_list.as_ref().unwrap_or(&new.settings.releases);
    let (selector, within) = match &options.target {
        DiffTarget::Charts { old, new: chart } => {
            let inputs = new.release(chart, options.new.clone())?.input_paths();
            (Selector::of_paths(new, &options.selection, chart.as_ref(), &inputs)?, Path::new(old))
        }
        _ => (Selector::of_list(new, &options.selection, list, &[])?, &*list.file.folder),
    };
    let revision = match (&options.base, &selector.since) {
        (Some(base), Some(since)) if since.revision.name() == base => Some(since.revision.clone()),
        (Some(base), _) => Some(Arc::new(Revision::merge_base(&new.present, base, within)?)),
        (None, _) => None,
    };
    let old = revision.as_ref().map_or_else(|| Ok(new.clone()), |revision| new.at_revision(revision))?;
    let sides = Sides { old, new: new.clone() };
    let moved = revision.as_ref().map(|revision| MovedCharts::new(&new.present, revision));
    let mut entries = match &options.target {
        DiffTarget::Charts { old, new } => Vec::from_iter(
            selector.takes_chart(new).then(|| sides.pair_of_charts(old, new, options, moved.as_ref())).transpose()?,
        ),
        DiffTarget::List(file) => sides.pairs_of_list(file, list, options)?,
        DiffTarget::Listed => sides.pairs_of_settings(options, moved.as_ref())?,
    };
    // Selection comes first, since a side may have dependencies to fetch.
    if !matches!(options.target, DiffTarget::Charts { .. }) {
        entries.retain(|entries| match entries {
            [_, Some(new)] => selector.takes_planned(new),
            [old, None] => old.as_ref().is_some_and(|gone| selector.takes(&gone.entry, |_| true)),
        });
    }
    selector.tell_count();
    let pairs = sides.make_pairs(entries);
    selector.warn_of_stale_copies();
    Ok((sides, pairs))
}

impl Sides {
    fn pair_of_charts(
        &self,
        old: &str,
        new: &str,
        options: &DiffOptions,
        moved: Option<&MovedCharts>,
    ) -> Result<Entries, Error> {
        let former =
            moved.and_then(|moved| moved.former_place(old.as_ref())).map(|former| self.new.files.relative(former));
        let old = former.as_deref().unwrap_or(old);
        // Each side gets the `values` of the first of the two charts for which its settings have any.
        let plan = |workspace: &Workspace, [chart, other]: [&str; 2], given: &ReleaseOptions| {
            let mut listed = [chart, other].into_iter().map(|chart| workspace.settings.chart_at(chart.as_ref()).values);
            let values = listed.find(|values| !values.is_empty()).unwrap_or_default();
            let release =
                workspace.release(chart, given.clone().over(ReleaseOptions { values, ..ReleaseOptions::default() }))?;
            let entry = rutter_settings::Entry { line: Some(0), ..Default::default() };
            Ok::<_, Error>(Planned { title: new.to_owned(), entry, release: Ok(release) })
        };
        let (planned_new, planned_old) =
            (plan(&self.new, [new, old], &options.new)?, plan(&self.old, [old, new], &options.old)?);
        let is_deleted = !self.new.files.exists(new.as_ref()) && find::is_chart_folder(&self.old.files, new.as_ref());
        if let Some(revision) = self.old.revision.as_ref().filter(|_| self.is_new_chart(old.as_ref())) {
            self.new.host.warn(&format!("{old} is not in {}, so all its objects are new", revision.name()));
        }
        Ok([Some(planned_old), (!is_deleted).then_some(planned_new)])
    }

    fn pairs_of_list(&self, file: &str, list: &ReleaseList, options: &DiffOptions) -> Result<Vec<Entries>, Error> {
        let mut old = Vec::new();
        if !self.old.is_new(file.as_ref()) {
            let in_revision = |error: Error| {
                self.old.revision.iter().fold(error, |error, it| error.context(format_args!("in {}", it.name())))
            };
            let earlier = self.old.read_list(file).map_err(in_revision)?;
            old = self.old.plan(&earlier, &earlier.entries, &options.old);
        }
        Ok(pair_releases(old, self.new.plan(list, &list.entries, &options.new)))
    }

    /// A chart is compared with what stood in its place or has moved there, whether that was listed or not. So is one that
    /// is no longer listed.
    fn pairs_of_settings(&self, options: &DiffOptions, moved: Option<&MovedCharts>) -> Result<Vec<Entries>, Error> {
        let Sides { old, new } = self;
        let plan = |workspace: &Workspace, chart: &Path, given| {
            workspace.plan(&workspace.settings.releases, &[workspace.settings.chart_at(chart)], given).pop()
        };
        let mut charts = new.plan_charts(&options.new)?;
        let mut deleted = BTreeSet::new();
        if let Some((moved, revision)) = moved.zip(old.revision.as_ref()) {
            new.check_sparse_checkout(revision, moved)?;
            deleted.extend(moved.deleted().iter().map(|chart| &**chart).filter(|chart| old.settings.would_list(chart)));
            let was_listed = |chart: &Path| !old.settings.file().is_empty() && old.settings.would_list(chart);
            let unlisted = moved.kept().iter().filter(|chart| was_listed(chart) && !new.settings.would_list(chart));
            charts.extend(
                unlisted
                    .filter_map(|chart| plan(new, chart, &options.new))
                    .filter(|it| !new.is_library(&it.entry.chart)),
            );
        }
        let mut entries = Vec::new();
        for chart in charts {
            let path = chart.entry.chart.path();
            let former = moved.and_then(|moved| moved.former_place(&path));
            former.iter().for_each(|former| _ = deleted.remove(former));
            entries.push([plan(old, former.unwrap_or(&path), &options.old), Some(chart)]);
        }
        entries.extend(deleted.into_iter().map(|gone| [plan(old, gone, &options.old), None]));
        entries.extend(pair_releases(old.plan_releases(&options.old), new.plan_releases(&options.new)));
        Ok(entries)
    }

    fn make_pairs(&self, entries: Vec<Entries>) -> Vec<Pair> {
        let mut builder = DependencyBuilder::new(self);
        // With a revision, the same path is another chart on each side.
        let mut task_makers = [task_maker(), task_maker()];
        let mut pairs = Vec::new();
        for [old, new] in entries {
            let old = old.filter(|old| self.has_old_side(old));
            let Some(latest) = new.as_ref().or(old.as_ref()) else { continue };
            let (title, is_listed_chart) = (latest.title.clone(), latest.entry.line.is_none());
            let release = latest.release.as_ref().ok();
            let (name, namespace) =
                release.map(|it| (it.options.name.clone(), it.options.namespace.clone())).unwrap_or_default();
            let environment = release.map_or(&latest.entry.environment, |it| &it.environment).clone();
            let [old, new] = [old, new].map(|side| side.map(|planned| planned.release.map(without_output)));
            let new =
                new.map(|release| release.and_then(|release| builder.complete_new(&release.chart).map(|()| release)));
            let old = old.map(|release| {
                let release = self.without_new_files(release?, new.as_ref().and_then(|new| new.as_ref().ok()));
                builder.complete_old(&release.chart).map(|()| release)
            });
            let old = old.map(|release| release.map(&mut task_makers[0]));
            let new = new.map(|release| release.map(&mut task_makers[usize::from(self.old.revision.is_some())]));
            pairs.push(Pair { title, is_listed_chart, name, namespace, environment, old, new });
        }
        pairs
    }

    /// Whether the revision had something to render.
    fn has_old_side(&self, old: &Planned) -> bool {
        let (Some(revision), Ok(Release { chart, .. })) = (&self.old.revision, &old.release) else { return true };
        let Some(path) = chart.path() else { return true };
        if !revision.is_in_work_tree(&path) {
            let chart = &chart.name.written;
            self.new.warn_once(format!("{chart} is outside the repository, so both sides have it as it is now"));
        }
        !self.is_new_chart(&path) && (old.entry.line.is_some() || !self.old.is_library(&chart.name))
    }

    /// What is in neither place may be `REPOSITORY/NAME`.
    fn is_new_chart(&self, path: &Path) -> bool {
        let is_absent =
            |path: &Path| self.old.files.kind(path).is_err_and(|error| error.kind() == std::io::ErrorKind::NotFound);
        self.old.revision.is_some()
            && self.new.files.exists(path)
            && !self.old.files.is_file(path)
            && is_absent(&path.join("Chart.yaml"))
    }

    /// A file that the change adds has had no effect so far, so the old side is rendered without it.
    fn without_new_files(&self, mut old: Release, new: Option<&Release>) -> Release {
        let (Some(revision), Some(new)) = (&self.old.revision, new) else { return old };
        let is_added = |file: &rutter_release::Named| {
            let is_added = self.old.is_new(&file.path()) && new.input_paths().contains(&file.path());
            if is_added {
                let (file, revision) = (file.shown(&self.new.files), revision.name());
                self.new.warn_once(format!("{file} is not in {revision}, so the old side is rendered without it"));
            }
            is_added
        };
        old.values.retain(|layer| !layer.reads().iter().any(is_added));
        old.lookup.retain(|input| !matches!(input, SavedObjectsInput::File(file) if is_added(file)));
        if old.options.schema_dir.as_ref().is_some_and(|(folder, _)| !self.old.files.exists(folder)) {
            old.options.schema_dir.clone_from(&new.options.schema_dir);
        }
        old
    }
}

/// A release is the same one if it has the same name, namespace and environment. Where several have, the most alike are
/// paired first.
fn pair_releases(old: Vec<Planned>, new: Vec<Planned>) -> Vec<Entries> {
    let mut pairing = Pairing {
        unmatched: old.into_iter().map(Some).collect(),
        pairs: new.into_iter().map(|new| [None, Some(new)]).collect(),
    };
    let environment = |it: &Planned| it.entry.environment.clone();
    let place = |it: &Planned| (environment(it), it.entry.output.clone());
    let chart = |it: &Planned| (place(it), it.entry.chart.clone());
    let files = |it: &Planned| (chart(it), Vec::from_iter(it.entry.values.iter().filter_map(ValueLayer::file)));
    pairing.pair_by(|it| it.entry.contents(), |_| true);
    pairing.pair_by(files, |_| true);
    pairing.pair_by(chart, |_| true);
    pairing.pair_by(place, |_| true);
    pairing.pair_by(environment, |_| true);
    // Giving a release its first environment does not move it.
    let had_none = |old: &Planned| old.entry.environment.is_none();
    pairing.pair_by(|it| (it.entry.output.clone(), files(it).1), had_none);
    pairing.pair_by(|_| (), had_none);
    let Pairing { unmatched, mut pairs } = pairing;
    pairs.extend(unmatched.into_iter().flatten().map(|gone| [Some(gone), None]));
    pairs
}

struct Pairing {
    unmatched: Vec<Option<Planned>>,
    pairs: Vec<Entries>,
}

impl Pairing {
    /// Pairs, in their order, the releases that agree in their name, their namespace and this further key.
    fn pair_by<Key: Hash + Eq>(&mut self, further_key: impl Fn(&Planned) -> Key, takes_old: impl Fn(&Planned) -> bool) {
        let key = |it: &Planned| {
            let options = &it.release.as_ref().ok()?.options;
            Some((options.name.clone(), options.namespace.clone(), further_key(it)))
        };
        let mut candidates = HashMap::<_, VecDeque<usize>>::new();
        for (index, old) in self.unmatched.iter().enumerate() {
            if let Some(key) = old.as_ref().filter(|old| takes_old(old)).and_then(key) {
                candidates.entry(key).or_default().push_back(index);
            }
        }
        for pair in &mut self.pairs {
            let [old @ None, Some(new)] = pair else { continue };
            let index = key(new).and_then(|key| candidates.get_mut(&key)?.pop_front());
            *old = index.and_then(|index| self.unmatched[index].take());
        }
    }
}
