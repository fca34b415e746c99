//! The pairs of renders for a list of releases, or for all that `rutter.yaml` lists.

use std::sync::Arc;

use rutter_revision::Revision;
use rutter_settings::{ReleaseList, Settings};

use super::Args;
use super::sides::{OldReleaseFlags, Pair, earlier_file};
use crate::cli::Failure;
use crate::cli::commands::template::ReleaseFlags;
use crate::cli::flags::Global;
use crate::cli::work::{self, Planned, Planner, Selector};

/// The old and the new entry of one release.
type Entries = [Option<Planned>; 2];

impl Args {
    pub(super) fn pairs_of_list(&self, file: &str, global: &Global) -> Result<Vec<Pair>, Failure> {
        if self.old.release != OldReleaseFlags::default() || self.release != ReleaseFlags::default() {
            return Err(
                "a list has the values and flags of its releases; with --releases, use --base or --old-helm-version"
                    .into(),
            );
        }
        let list = &work::read_list(file)?;
        let selector = Selector::of_list(&self.selection, &global.settings, list, &[])?;
        let revision = self.revision(list.folder.as_path(), global, &selector)?;
        let old_global = self.old_global(global, revision.as_deref())?;
        let earlier = revision.as_ref().map(|revision| earlier_file(revision, file, ReleaseList::parse));
        let earlier = earlier.transpose()?.flatten();
        let plan = |list, global| Planner::of_list(list, &self.images, global).map(|mut it| it.plan(&list.entries));
        let entries = pair_off(plan(earlier.as_ref().unwrap_or(list), &old_global)?, plan(list, global)?);
        into_pairs(entries, &selector, revision.as_ref())
    }

    pub(super) fn pairs_of_settings(&self, global: &Global) -> Result<Vec<Pair>, Failure> {
        if self.name.is_some() {
            return Err("--name is for a chart that is named; a listed release has a name of its own".into());
        }
        let settings = &*global.settings;
        let selector = Selector::of_list(&self.selection, settings, &settings.releases, &[])?;
        let revision = self.revision(settings.folder().as_path(), global, &selector)?;
        let old_global = self.old_global(global, revision.as_deref())?;
        let old_flags = self.old.release.applied_to(&self.release);
        let mut old = Planner::of_settings(&old_flags, &self.images, &old_global)?;
        let mut new = Planner::of_settings(&self.release, &self.images, global)?;
        let charts = new.plan_renders(&settings.charts()?);
        let mut entries = pair_charts(charts, &mut old, &old_global.settings, revision.as_deref())?;
        entries.extend(pair_off(old.plan(&old_global.settings.releases.entries), new.plan(&settings.releases.entries)));
        into_pairs(entries, &selector, revision.as_ref())
    }
}

/// A chart is compared with what stood in its place or has moved there, whether that was listed or not.
fn pair_charts(
    new: Vec<Planned>,
    planner: &mut Planner,
    old_settings: &Settings,
    revision: Option<&Revision>,
) -> Result<Vec<Entries>, Failure> {
    let deleted = revision.map(|revision| old_settings.charts_deleted_since(revision)).unwrap_or_default();
    let mut deleted = Vec::from_iter(deleted.iter().map(|chart| old_settings.chart_at(chart.as_ref())));
    let mut entries = Vec::new();
    for chart in new {
        let path = old_settings.folder().as_path().join(&chart.entry.chart);
        let former = revision.map(|revision| revision.former_place(&path)).transpose()?.flatten();
        let old = old_settings.chart_at(&former.unwrap_or(path));
        deleted.retain(|gone| gone.chart != old.chart);
        entries.push([planner.plan(&[old]).pop(), Some(chart)]);
    }
    entries.extend(planner.plan(&deleted).into_iter().map(|gone| [Some(gone), None]));
    Ok(entries)
}

/// A release is the same one if it has the same name and namespace. Where several have, the most alike are paired first.
fn pair_off(mut unmatched: Vec<Planned>, new: Vec<Planned>) -> Vec<Entries> {
    let mut pairs: Vec<Entries> = new.into_iter().map(|planned| [None, Some(planned)]).collect();
    for least in (0..=MOST_ALIKE).rev() {
        for pair in &mut pairs {
            let [old @ None, Some(new)] = pair else { continue };
            let position = unmatched.iter().position(|other| likeness(other, new) >= Some(least));
            *old = position.map(|position| unmatched.remove(position));
        }
    }
    pairs.extend(unmatched.into_iter().map(|planned| [Some(planned), None]));
    pairs
}

const MOST_ALIKE: usize = 4;

/// `None` for different releases.
fn likeness(old: &Planned, new: &Planned) -> Option<usize> {
    let [old_options, new_options] = [&old.task.as_ref().ok()?.job.options, &new.task.as_ref().ok()?.job.options];
    if (&old_options.name, &old_options.namespace) != (&new_options.name, &new_options.namespace) {
        return None;
    }
    let [old, new] = [&old.entry, &new.entry];
    let marks: [bool; MOST_ALIKE] = [
        old.output == new.output,
        old.chart == new.chart,
        old.values.files().eq(new.values.files()),
        old.says_the_same_as(new),
    ];
    Some(marks.iter().take_while(|agrees| **agrees).count())
}

/// Selects first, since an old side may have dependencies to fetch.
fn into_pairs(
    mut entries: Vec<Entries>,
    selector: &Selector,
    revision: Option<&Arc<Revision>>,
) -> Result<Vec<Pair>, Failure> {
    entries.retain(|entries| match entries {
        [_, Some(new)] => selector.takes_planned(new),
        [old, None] => old.as_ref().is_some_and(|gone| selector.takes(&gone.entry.key(), |_| true)),
    });
    selector.tell();
    if let Some(revision) = revision {
        selector.warn_of_stale_copies();
        let jobs = entries.iter().flat_map(|[old, _]| old).flat_map(|old| &old.task).map(|task| &task.job);
        revision.copy_ahead(jobs.flat_map(|job| job.chart_path().into_iter().chain(job.input_paths())))?;
        for [old, _] in &mut entries {
            *old = old.take().and_then(|planned| taken_back(planned, revision));
        }
    }
    let pair = |entries: Entries| {
        let latest = entries.iter().flatten().last()?;
        let (title, is_listed_chart) = (latest.title.clone(), latest.entry.line.is_none());
        Some(Pair { title, is_listed_chart, sides: entries.map(|side| side.map(|planned| planned.task)) })
    };
    Ok(entries.into_iter().filter_map(pair).collect())
}

/// `None` if there was nothing to render then.
fn taken_back(mut planned: Planned, revision: &Arc<Revision>) -> Option<Planned> {
    if let Ok(task) = &mut planned.task {
        match task.job.go_back_to(revision) {
            Ok(false) => return None,
            Ok(true) if planned.entry.line.is_none() && task.job.is_library() => return None,
            Ok(true) => {}
            Err(failure) => planned.task = Err(failure),
        }
    }
    Some(planned)
}
