//! `--since`, `--shard` and `--environment`.

mod chart_inputs;
mod moved;
mod reason;
mod shard;
mod since;

use std::cell::{Cell, RefCell};
use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rutter_chart::{LoadOptions, load};
use rutter_files::Files;
use rutter_git::Revision;
use rutter_settings::{Entry, ReleaseList};

use crate::{Error, Planned, Workspace, stale};
pub(crate) use moved::MovedCharts;
pub use reason::Reason;
pub use shard::Shard;
pub(crate) use since::Since;

/// Which of the charts and releases a job works on.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// Only what differs from the commit at which this branch left that revision.
    pub since: Option<String>,
    pub shard: Option<Shard>,
    /// Only the releases of these environments. None stands for all.
    pub environments: Vec<String>,
}

impl Selection {
    pub fn is_given(&self) -> bool {
        self.since.is_some() || self.shard.is_some() || !self.environments.is_empty()
    }
}

/// Says of each piece of work whether this run does it, and counts them.
pub(crate) struct Selector<'a> {
    workspace: &'a Workspace,
    selection: &'a Selection,
    pub since: Option<Since<'a>>,
    is_new_entry: Box<dyn Fn(&Entry) -> bool>,
    is_of_settings: bool,
    offered: Cell<usize>,
    taken: Cell<usize>,
    /// Each with the view of whoever named it.
    taken_charts: RefCell<Vec<(PathBuf, Files)>>,
}

impl<'a> Selector<'a> {
    /// For the entries of a list, which may be that of the settings. `common_files` are read for all of them.
    pub fn of_list(
        workspace: &'a Workspace,
        selection: &'a Selection,
        list: &ReleaseList,
        common_files: &[PathBuf],
    ) -> Result<Selector<'a>, Error> {
        let mut known = BTreeSet::from_iter(list.entries.iter().filter_map(|entry| entry.environment.as_deref()));
        known.extend(workspace.settings.environments.iter().filter(|_| list.is_in_settings).map(|it| it.name.as_str()));
        if let Some(unknown) = selection.environments.iter().find(|name| !known.contains(name.as_str())) {
            let known = if known.is_empty() { "none".to_owned() } else { Vec::from_iter(known).join(", ") };
            return Err(format!("no release has the environment {unknown:?}; the list has {known}").into());
        }
        let mut selector = Selector::new(workspace, selection, &list.file.folder, common_files)?;
        selector.is_of_settings = list.is_in_settings;
        if let Some(since) = &selector.since {
            selector.is_new_entry = since.newness_in(list);
            workspace.check_sparse_checkout(&since.revision, &since.moved)?;
        }
        Ok(selector)
    }

    /// For named charts, in the repository that holds `first`.
    pub fn of_paths(
        workspace: &'a Workspace,
        selection: &'a Selection,
        first: &Path,
        common_files: &[PathBuf],
    ) -> Result<Selector<'a>, Error> {
        if !selection.environments.is_empty() {
            return Err("--environment selects among listed releases, and a chart has no environment".into());
        }
        Selector::new(workspace, selection, first, common_files)
    }

    fn new(
        workspace: &'a Workspace,
        selection: &'a Selection,
        within: &Path,
        common_files: &[PathBuf],
    ) -> Result<Selector<'a>, Error> {
        let revision =
            selection.since.as_ref().map(|name| Revision::merge_base(&workspace.present, name, within)).transpose()?;
        Ok(Selector {
            workspace,
            selection,
            since: revision.map(|revision| Since::new(workspace, Arc::new(revision), common_files)),
            is_new_entry: Box::new(|_| false),
            is_of_settings: false,
            offered: Cell::new(0),
            taken: Cell::new(0),
            taken_charts: RefCell::default(),
        })
    }

    pub fn takes_chart(&self, chart: &str) -> bool {
        self.takes_chart_with(chart, Vec::new)
    }

    /// `inputs` gives what else the job reads for this chart. It is asked only if the chart itself has not changed.
    pub fn takes_chart_with(&self, chart: &str, inputs: impl FnOnce() -> Vec<PathBuf>) -> bool {
        let chart = Path::new(chart);
        // One that is not there is remote or misspelt, and neither must pass in silence.
        let has_changed = |since: &Since| {
            !self.workspace.files.exists(chart) || since.of_chart(chart).or_else(|| since.of_inputs(inputs())).is_some()
        };
        let is_taken = self.takes(&self.workspace.settings.chart_at(chart), has_changed);
        self.taken_charts.borrow_mut().extend(is_taken.then(|| (chart.into(), self.workspace.files.clone())));
        is_taken
    }

    pub fn takes_planned(&self, planned: &Planned) -> bool {
        let is_taken = self.takes(&planned.entry, |_| self.reason_for(planned).is_some());
        let releases = planned.release.iter().filter(|_| is_taken);
        self.taken_charts
            .borrow_mut()
            .extend(releases.filter_map(|it| Some((it.chart.path()?, it.chart.load.files.clone()))));
        is_taken
    }

    /// The entry's key picks the shard.
    pub fn takes(&self, entry: &Entry, has_changed: impl FnOnce(&Since) -> bool) -> bool {
        let wanted = &self.selection.environments;
        let is_in_environment = wanted.is_empty() || entry.environment.as_ref().is_some_and(|own| wanted.contains(own));
        let is_taken = is_in_environment && self.is_in_shard(entry) && self.since.as_ref().is_none_or(has_changed);
        self.offered.update(|count| count + 1);
        self.taken.update(|count| count + usize::from(is_taken));
        is_taken
    }

    pub fn is_in_shard(&self, entry: &Entry) -> bool {
        self.selection.shard.is_none_or(|shard| shard.holds(&entry.key()))
    }

    /// Why `--since` takes an entry. It takes one that is malformed, so that the error is reported.
    pub fn reason_for(&self, Planned { entry, release, .. }: &Planned) -> Option<Reason> {
        let since = self.since.as_ref()?;
        let Ok(release) = release else { return Some(Reason::Entry) };
        let of_chart = match release.chart.path() {
            Some(chart) if entry.line.is_none() => since.of_chart(&chart),
            chart => {
                let of_files = chart.and_then(|chart| since.of_files(&chart));
                of_files.or_else(|| (self.is_new_entry)(entry).then_some(Reason::Entry))
            }
        };
        of_chart.or_else(|| since.of_inputs(release.input_paths()))
    }

    /// Warns of stale copies in the charts that were taken, and in their `file://` dependencies.
    pub fn warn_of_stale_copies(&self) {
        let mut pending = self.taken_charts.take();
        let mut seen = HashSet::new();
        while let Some((folder, files)) = pending.pop() {
            let load = LoadOptions::default().with_files(files.within(&folder));
            let listed = stale::dependencies_of(&load.files, &folder);
            if listed.is_empty() || !seen.insert(load.files.resolve(&folder).unwrap_or_default()) {
                continue;
            }
            let Ok(chart) = load::from_path_undetected(&folder, &load) else { continue };
            for copy in stale::stale_copies(&folder, &chart, &load) {
                let chart = load.files.relative(&folder);
                self.workspace.warn_once(format!("{chart} {copy}; run `rutter dependency update` there"));
            }
            let local = listed.iter().filter_map(|each| stale::local_folder(&folder, each));
            pending.extend(local.map(|local| (local.clone(), load.files.for_local_dependency(&local))));
        }
    }

    /// Says how much was left out, and what would hide a change.
    pub fn tell(&self) {
        if let Some(since) = &self.since {
            self.warn_of_stale_copies();
            for chart in since.newly_unlisted_charts().iter().filter(|_| self.is_of_settings) {
                self.workspace
                    .warn_once(format!("{chart} has changed, and is left out because the settings no longer list it"));
            }
        }
        self.tell_count();
    }

    pub fn tell_count(&self) {
        let Selection { since, shard, environments } = self.selection;
        let since = since.iter().map(|name| format!("--since {name}"));
        let environments = environments.iter().map(|name| format!("--environment {name}"));
        let flags = Vec::from_iter(since.chain(shard.map(|shard| format!("--shard {shard}"))).chain(environments));
        if !flags.is_empty() {
            let (flags, taken, offered) = (flags.join(" and "), self.taken.get(), self.offered.get());
            self.workspace.host.note(&format!("Selected by {flags}: {taken} of {offered} charts and releases."));
        }
    }
}

impl Workspace {
    /// Fails if a listed chart has changed that a sparse checkout leaves out, since nothing would look at it.
    pub(crate) fn check_sparse_checkout(&self, revision: &Revision, moved: &MovedCharts) -> Result<(), Error> {
        let is_missed =
            |chart: &&PathBuf| self.settings.would_list(chart) && revision.changes_at(chart).next().is_some();
        let Some(chart) = moved.outside_checkout().iter().find(is_missed) else { return Ok(()) };
        let (chart, revision) = (self.files.relative(chart), revision.name());
        Err(format!("{chart} differs from {revision}, but lies outside the sparse checkout; run `git sparse-checkout add {chart}`").into())
    }
}
