//! `--since` and `--shard`.

use std::cell::{Cell, RefCell};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rutter_revision::Revision;
use rutter_settings::{Entry, Reason, ReleaseList, Settings, Shard, Since, StaleCopy};

use super::Planned;
use crate::cli::flags::SelectionFlags;
use crate::cli::{Failure, output, terminal};

/// Says of each piece of work whether this run does it, and counts them.
pub struct Selector<'a> {
    settings: &'a Settings,
    pub since: Option<Since<'a>>,
    shard: Option<Shard>,
    /// Those of the list in the revision, if it has changed.
    earlier_entries: Option<Vec<Entry>>,
    offered: Cell<usize>,
    taken: Cell<usize>,
    taken_charts: RefCell<Vec<PathBuf>>,
}

impl<'a> Selector<'a> {
    /// For the entries of a list, which may be that of the settings. `common_files` are read for all of them.
    pub fn of_list(
        flags: &SelectionFlags,
        settings: &'a Settings,
        list: &ReleaseList,
        common_files: &[PathBuf],
    ) -> Result<Selector<'a>, Failure> {
        let mut selector = Selector::of_paths(flags, settings, list.folder.as_path(), common_files)?;
        if let Some(since) = &selector.since {
            selector.earlier_entries = since.earlier_entries(list)?;
        }
        Ok(selector)
    }

    /// For named charts, in the repository that holds `first`.
    pub fn of_paths(
        flags: &SelectionFlags,
        settings: &'a Settings,
        first: &Path,
        common_files: &[PathBuf],
    ) -> Result<Selector<'a>, Failure> {
        let compare = |name: &String| Since::new(Arc::new(Revision::merge_base(name, first)?), settings, common_files);
        Ok(Selector {
            settings,
            since: flags.since.as_ref().map(compare).transpose()?,
            shard: flags.shard,
            earlier_entries: None,
            offered: Cell::new(0),
            taken: Cell::new(0),
            taken_charts: RefCell::default(),
        })
    }

    pub fn takes_chart(&self, chart: &str) -> bool {
        // One that is not there is remote or misspelt, and neither must pass in silence.
        let has_changed = |since: &Since| !Path::new(chart).exists() || since.of_chart(chart.as_ref()).is_some();
        let is_taken = self.takes(&self.settings.chart_at(chart.as_ref()).key(), has_changed);
        self.taken_charts.borrow_mut().extend(is_taken.then(|| chart.into()));
        is_taken
    }

    pub fn takes_planned(&self, planned: &Planned) -> bool {
        let is_taken = self.takes(&planned.entry.key(), |_| self.reason_for(planned).is_some());
        let tasks = planned.task.iter().filter(|_| is_taken);
        self.taken_charts.borrow_mut().extend(tasks.filter_map(|task| task.job.chart_path()));
        is_taken
    }

    /// `key` picks the shard.
    pub fn takes(&self, key: &str, has_changed: impl FnOnce(&Since) -> bool) -> bool {
        let is_taken = self.is_in_shard(key) && self.since.as_ref().is_none_or(has_changed);
        self.offered.update(|count| count + 1);
        self.taken.update(|count| count + usize::from(is_taken));
        is_taken
    }

    pub fn is_in_shard(&self, key: &str) -> bool {
        self.shard.is_none_or(|shard| shard.holds(key))
    }

    /// Why `--since` takes an entry. It takes one that is malformed, so that its fault is told.
    pub fn reason_for(&self, Planned { entry, task, .. }: &Planned) -> Option<Reason> {
        let since = self.since.as_ref()?;
        let Ok(task) = task else { return Some(Reason::Entry) };
        let (chart, inputs) = (task.job.chart_path(), task.job.input_paths());
        match chart {
            Some(chart) if entry.line.is_none() => since.of_chart(&chart).or_else(|| since.of_inputs(inputs)),
            _ => since.of_release(entry, self.earlier_entries.as_deref(), chart.as_deref(), inputs),
        }
    }

    /// For the charts that were taken, and only once.
    pub fn warn_of_stale_copies(&self) {
        for StaleCopy { chart, dependency } in rutter_settings::stale_copies(self.taken_charts.take()) {
            output::warn(format_args!(
                "{chart} is rendered with a copy of {dependency} that differs from it; run `rutter dependency update` there"
            ));
        }
    }

    /// Says how much was left out, and what would hide a change.
    pub fn tell(&self) {
        if self.since.is_some() {
            self.warn_of_stale_copies();
        }
        let since = self.since.as_ref().map(|since| format!("--since {}", since.revision().name()));
        let flags = Vec::from_iter(since.into_iter().chain(self.shard.map(|shard| format!("--shard {shard}"))));
        if !flags.is_empty() {
            let (taken, offered) = (self.taken.get(), self.offered.get());
            terminal::note(&format!("Selected by {}: {taken} of {offered} charts and releases.", flags.join(" and ")));
        }
    }
}
