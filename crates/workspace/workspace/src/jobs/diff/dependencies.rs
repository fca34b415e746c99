//! Gives each side of a comparison with a revision the subcharts that it asks for. All is written to memory.
//!
//! Git rarely keeps the archives in `charts/`. The old side then has none, and the new side has whatever was last built,
//! which may be from before the change. An archive that git does keep is what Helm would render, so it stays, unless the
//! change has left it behind.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use rutter_chart::{Chart, Dependency, LoadOptions, load};
use rutter_git::Revision;
use rutter_package::archive;
use rutter_release::ChartSource;

use super::pairs::Sides;
use crate::Error;
use crate::stale::{self, Copy};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Side {
    Old,
    New,
}

pub(super) struct DependencyBuilder<'a> {
    sides: &'a Sides,
    /// The chart folders that are done, each with whether the change bears on it.
    done: HashMap<(Side, PathBuf), Result<bool, Error>>,
}

/// The work on one chart.
#[derive(Clone, Copy)]
struct Job<'a> {
    side: Side,
    revision: &'a Revision,
    /// The chart of the release, for its network and its login.
    source: &'a ChartSource,
    folder: &'a Path,
    load: &'a LoadOptions,
}

impl<'a> DependencyBuilder<'a> {
    pub fn new(sides: &'a Sides) -> DependencyBuilder<'a> {
        DependencyBuilder { sides, done: HashMap::new() }
    }

    pub fn complete_new(&mut self, chart: &ChartSource) -> Result<(), Error> {
        self.complete_release(Side::New, chart)
    }

    /// Call this after [`DependencyBuilder::complete_new`], whose archives may serve the old side too.
    pub fn complete_old(&mut self, chart: &ChartSource) -> Result<(), Error> {
        let revision = self.sides.old.revision.as_ref().map(|revision| revision.name()).unwrap_or_default();
        self.complete_release(Side::Old, chart).map_err(|error| error.context(format_args!("in {revision}")))
    }

    fn complete_release(&mut self, side: Side, source: &ChartSource) -> Result<(), Error> {
        let (Some(revision), Some(folder)) = (&self.sides.old.revision, &source.path()) else { return Ok(()) };
        let load = &source.load.with_files(source.load.files.within(folder));
        self.complete(Job { side, revision, source, folder, load }).map(drop)
    }

    /// Returns whether the chart or one of its `file://` dependencies differs from the revision.
    fn complete(&mut self, job: Job) -> Result<bool, Error> {
        let key = (job.side, job.load.files.absolute(job.folder));
        if let Some(outcome) = self.done.get(&key) {
            return outcome.clone();
        }
        self.done.insert(key.clone(), Err(format!("{} depends on itself", job.folder.display()).into()));
        let outcome = self.build(job);
        self.done.insert(key, outcome.clone());
        outcome
    }

    fn build(&mut self, job: Job) -> Result<bool, Error> {
        let Job { folder, load, revision, .. } = job;
        let mut has_changed = revision.changes_at(folder).next().is_some();
        if stale::dependencies_of(&load.files, folder).is_empty() {
            return Ok(has_changed);
        }
        // The render will say why a chart does not load.
        let Ok(chart) = load::from_path_undetected(folder, load) else { return Ok(has_changed) };
        let mut must_fetch = false;
        for wanted in stale::wanted(&chart, load) {
            let is_missing = matches!(stale::copy_of(&chart, &wanted, None, load), Copy::Missing);
            let local = stale::local_folder(folder, &wanted).filter(|local| is_missing || load.files.exists(local));
            let (source, is_source_changed) = match &local {
                Some(local) => match self.load_local(job, local) {
                    Ok((source, is_changed)) => (Some(source), is_changed),
                    Err(error) if is_missing || job.side == Side::New => return Err(error),
                    Err(_) => continue,
                },
                None => (
                    None,
                    ["Chart.yaml", "Chart.lock", "requirements.yaml", "requirements.lock"]
                        .iter()
                        .any(|name| revision.changes_at(&folder.join(name)).next().is_some()),
                ),
            };
            has_changed |= is_source_changed;
            match stale::copy_of(&chart, &wanted, source.as_ref(), load) {
                Copy::Current(_) => continue,
                Copy::Stale(copy) if !self.is_left_behind(job, copy, is_source_changed) => continue,
                Copy::Stale(copy) => {
                    let archive = folder.join("charts").join(&copy.entry);
                    let shown = load.files.relative(&archive);
                    self.sides.new.warn_once(format!(
                        "{shown} is out of date, so the new side has what `dependency build` would give"
                    ));
                    load.files.remove(&archive)?;
                }
                Copy::Missing => {}
            }
            let packed = match &source {
                Some(source) => Some((archive::file_name(&source.metadata), archive::pack(source, load.helm, None)?)),
                None => self.archive_of_new_side(job, &wanted),
            };
            match packed {
                Some((name, bytes)) => load.files.write(&folder.join("charts").join(name), &bytes)?,
                None => must_fetch = true,
            }
        }
        if must_fetch {
            self.fetch(job)?;
        }
        Ok(has_changed)
    }

    fn load_local(&mut self, job: Job, folder: &Path) -> Result<(Chart, bool), Error> {
        let load = &job.load.with_files(job.load.files.for_local_dependency(folder));
        if !load.files.exists(folder) {
            return Err(format!("there is no chart {}", folder.display()).into());
        }
        let has_changed = self.complete(Job { folder, load, ..job })?;
        Ok((load::from_path_undetected(folder, load)?, has_changed))
    }

    /// Whether a stale copy must make way: an archive that git does not keep, or one that has not followed its source.
    fn is_left_behind(&self, job: Job, copy: &Chart, is_source_changed: bool) -> bool {
        let archive = job.folder.join("charts").join(&copy.entry);
        if job.side == Side::Old || !job.load.files.is_file(&archive) {
            return false;
        }
        match job.revision.changes_at(&archive).next() {
            Some((_, is_untracked)) => is_untracked,
            None => is_source_changed || !self.sides.old.files.exists(&archive),
        }
    }

    /// The name and the bytes of the archive that the new side has, if that is of the version which the old side wants.
    fn archive_of_new_side(&self, job: Job, wanted: &Dependency) -> Option<(String, Vec<u8>)> {
        let load = &job.load.with_files(job.source.name.origin.files(&self.sides.new.files).within(job.folder));
        let current = (job.side == Side::Old).then(|| load::from_path_undetected(job.folder, load).ok())??;
        let mut listed = current.metadata.dependencies.iter().flatten();
        let has_same_source = listed.any(|now| now.name == wanted.name && now.repository == wanted.repository);
        let Copy::Current(copy) = stale::copy_of(&current, wanted, None, load) else { return None };
        let archive = job.folder.join("charts").join(&copy.entry);
        // An archive that the change itself commits says nothing of the old side.
        let is_committed = job.revision.changes_at(&archive).any(|(_, is_untracked)| !is_untracked);
        let bytes = (has_same_source && !is_committed)
            .then(|| load.files.read_at_most(&archive, load::MAX_ARCHIVE_SIZE).ok())??;
        Some((copy.entry.clone(), bytes))
    }

    /// Does what `dependency build` does, or `dependency update` where the lock is for other dependencies.
    fn fetch(&self, Job { source, folder, load, .. }: Job) -> Result<(), Error> {
        self.sides.new.build_dependencies(source, folder, load)
    }
}
