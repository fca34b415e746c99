use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, SystemTime};

/// How often the files are looked at, while waiting for a change.
const POLL_INTERVAL: Duration = Duration::from_millis(200);

/// The paths that a job has read, listed or looked for. Clones share the record.
#[derive(Clone, Debug, Default)]
pub struct Reads(Arc<Mutex<BTreeSet<PathBuf>>>);

impl Reads {
    /// The absolute paths so far, sorted. A path through a link is there both as it was asked for and resolved.
    pub fn paths(&self) -> Vec<PathBuf> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).iter().cloned().collect()
    }

    /// Waits until one of the paths changes on the disk, comes or goes. A change since the job `started` counts too,
    /// except in a file that is the job's own output.
    pub fn wait_for_change(&self, started: SystemTime) {
        let outputs = ["/dev/stdout", "/dev/stderr"].map(|stream| std::fs::canonicalize(stream).ok());
        let mut paths = self.paths();
        paths.retain(|path| !outputs.iter().flatten().any(|output| output == path));
        let state = |path: &PathBuf| path.metadata().ok().map(|it| (it.len(), it.modified().ok()));
        let states = || Vec::from_iter(paths.iter().map(state));
        let before = states();
        // The times of files lag behind the clock by a few milliseconds.
        let during = started - POLL_INTERVAL / 10..SystemTime::now();
        let has_changed = before.iter().flatten().any(|(_, time)| time.is_some_and(|time| during.contains(&time)));
        loop {
            std::thread::sleep(POLL_INTERVAL);
            if has_changed || states() != before {
                return;
            }
        }
    }

    pub(crate) fn add(&self, path: &Path) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).insert(crate::native::clean(path));
    }
}
