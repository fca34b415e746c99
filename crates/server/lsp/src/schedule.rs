//! Decides what is checked when. The edited file comes at once; other files and exploration wait for a pause.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use lsp_server::Notification;

use crate::diagnostics::{self, Entry, Published};
use crate::documents::Change;
use crate::project::Project;
use crate::snapshot::Snapshot;

/// The time without an edit after which the other work starts.
const PAUSE: Duration = Duration::from_millis(300);

pub(crate) struct Schedule {
    state: Mutex<State>,
    has_changed: Condvar,
}

/// Work is named by the path of an open document.
struct State {
    snapshot: Snapshot,
    last_edit: Instant,
    /// The last is checked first.
    edited: Vec<PathBuf>,
    /// The documents whose findings an edit of another file may have changed.
    stale: BTreeSet<PathBuf>,
    unexplored: BTreeSet<PathBuf>,
    is_checking: bool,
    /// For each document that has been checked, the folder of its chart, or else its own path.
    owners: BTreeMap<PathBuf, PathBuf>,
    published: Published,
}

impl Schedule {
    pub fn new(snapshot: Snapshot, published: &BTreeSet<String>) -> Schedule {
        let mut state = State {
            last_edit: Instant::now(),
            edited: Vec::new(),
            stale: BTreeSet::new(),
            unexplored: BTreeSet::new(),
            is_checking: false,
            owners: BTreeMap::new(),
            published: Published::default(),
            snapshot,
        };
        state.published.inherited.extend(published.iter().filter_map(|uri| state.snapshot.documents.path_of(uri)));
        Schedule { state: Mutex::new(state), has_changed: Condvar::new() }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn snapshot(&self) -> Snapshot {
        self.state().snapshot.clone()
    }

    pub fn notify(&self, notification: &Notification) {
        let mut state = self.state();
        match state.snapshot.documents.apply(notification) {
            Some(Change::Opened(path)) => state.queue(path),
            Some(Change::Edited(path)) => {
                state.invalidate(&path);
                state.queue(path);
            }
            Some(Change::Closed(path)) => state.close(&path),
            None if matches!(&*notification.method, "textDocument/didSave" | "workspace/didChangeWatchedFiles") => {
                drop(state);
                return self.check_all_again();
            }
            None => {}
        }
        self.has_changed.notify_all();
    }

    /// Files on the disk have changed.
    pub fn check_all_again(&self) {
        let state = &mut *self.state();
        state.snapshot.session.clear_caches();
        state.stale.extend(state.snapshot.documents.0.keys().cloned());
        self.has_changed.notify_all();
    }

    /// The diagnostics of a document, once the checks of the edits so far are done. `None` if there is a newer edit.
    pub fn entries_of(&self, path: &Path, snapshot: &Snapshot) -> Option<Vec<Entry>> {
        let is_current = || !snapshot.cancellation.is_cancelled();
        let is_busy = |state: &mut State| is_current() && (state.is_checking || !state.edited.is_empty());
        let state = self.has_changed.wait_while(self.state(), is_busy).unwrap_or_else(PoisonError::into_inner);
        let entries = state.published.by_file(snapshot).remove(path).unwrap_or_default();
        is_current().then(|| entries.into_iter().cloned().collect())
    }

    /// Waits for work. `take` is told whether the user has paused.
    fn next(&self, take: impl Fn(&mut State, bool) -> Option<PathBuf>) -> (PathBuf, Snapshot) {
        let mut state = self.state();
        loop {
            let wait = PAUSE.saturating_sub(state.last_edit.elapsed());
            if let Some(path) = take(&mut state, wait.is_zero()) {
                return (path, state.snapshot.clone());
            }
            let wait = if wait.is_zero() { Duration::from_secs(3600) } else { wait };
            state = self.has_changed.wait_timeout(state, wait).unwrap_or_else(PoisonError::into_inner).0;
        }
    }

    pub fn run_checks(&self) {
        loop {
            let (path, snapshot) = self.next(|state, has_paused| {
                let path = state.edited.pop().or_else(|| has_paused.then(|| state.stale.pop_first())?)?;
                let covered = state.siblings_of(&path);
                state.stale.retain(|other| !covered.contains(other));
                state.is_checking = true;
                Some(path)
            });
            let project = Project::around(&snapshot, &path);
            let (outcome, chart) = (project.check(false), project.chart());
            let entries = diagnostics::of_outcome(&project, &outcome);

            let state = &mut *self.state();
            state.is_checking = false;
            self.has_changed.notify_all();
            if !state.snapshot.documents.0.contains_key(&path) {
                continue;
            }
            if snapshot.cancellation.is_cancelled() {
                if !state.edited.contains(&path) {
                    state.edited.insert(0, path);
                }
                continue;
            }
            let owner = chart.clone().unwrap_or_else(|| path.clone());
            let mut always = vec![path.clone()];
            always.extend(state.published.inherited.extract_if(.., |file| file.starts_with(&owner)));
            state.owners.insert(path.clone(), owner.clone());
            state.published.checked.insert(owner.clone(), entries);
            if chart.is_some() && outcome.is_ok() && snapshot.session.explores {
                let covered = state.siblings_of(&path);
                state.unexplored.retain(|other| !covered.contains(other));
                state.unexplored.insert(path);
            } else {
                state.published.explored.remove(&owner);
            }
            state.flush(&always);
        }
    }

    pub fn run_explorations(&self) {
        loop {
            let is_idle = |state: &State| !state.is_checking && state.edited.is_empty() && state.stale.is_empty();
            let (path, snapshot) =
                self.next(|state, has_paused| (has_paused && is_idle(state)).then(|| state.unexplored.pop_first())?);
            let project = Project::around(&snapshot, &path);
            let entries = project.check(true).map(|mut report| {
                // The plain check has those that need no further values, and is never out of date.
                report.findings.retain(rutter_check::Finding::is_explored);
                diagnostics::of_findings(&project, &report)
            });

            let state = &mut *self.state();
            let Some(owner) = state.owners.get(&path).cloned() else { continue };
            if snapshot.cancellation.is_cancelled() {
                state.unexplored.insert(path);
            } else {
                state.published.explored.insert(owner, entries.unwrap_or_default());
                state.flush(&[]);
            }
        }
    }
}

impl State {
    fn queue(&mut self, path: PathBuf) {
        self.last_edit = Instant::now();
        self.edited.retain(|other| *other != path);
        self.edited.push(path);
    }

    /// The open documents of the same chart, which one check serves.
    fn siblings_of(&self, path: &Path) -> BTreeSet<PathBuf> {
        let owner = self.owners.get(path);
        self.owners.iter().filter(|(_, other)| Some(*other) == owner).map(|(path, _)| path.clone()).collect()
    }

    /// Stops the work on the old text of a file. The file of one chart bears on no other chart.
    fn invalidate(&mut self, path: &Path) {
        std::mem::take(&mut self.snapshot.cancellation).cancel();
        self.published.forget_explored(path, &self.snapshot);
        let is_in_chart = |path: &Path| self.owners.get(path).is_some_and(|owner| owner != path);
        let affected = self.snapshot.documents.0.keys().filter(|other| !is_in_chart(path) || !is_in_chart(other));
        self.stale.extend(affected.filter(|other| *other != path).cloned());
    }

    /// The file is as it is on the disk again.
    fn close(&mut self, path: &Path) {
        self.invalidate(path);
        self.stale.extend(self.siblings_of(path));
        self.edited.retain(|other| other != path);
        self.stale.remove(path);
        self.unexplored.remove(path);
        self.owners.remove(path);
        let inherited = Vec::from_iter(self.published.inherited.take(path));
        self.flush(&inherited);
    }

    /// Diagnostics stay only as long as a document that led to them is open.
    fn flush(&mut self, always: &[PathBuf]) {
        let owners = BTreeSet::from_iter(self.owners.values());
        self.published.checked.retain(|owner, _| owners.contains(owner));
        self.published.explored.retain(|owner, _| owners.contains(owner));
        self.published.flush(&self.snapshot, always);
    }
}
