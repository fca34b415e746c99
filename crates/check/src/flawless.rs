//! Remembers the output that a rule found no fault in. Most of it is the same in a chart's next render.

use std::hash::{BuildHasher, Hash};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustc_hash::{FxBuildHasher, FxHashSet};

/// The hash of a text, and of all else that the verdict on it depends on. The texts would fill the memory.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Digest(u64);

impl Digest {
    pub fn of(subject: impl Hash) -> Digest {
        Digest(FxBuildHasher.hash_one(subject))
    }
}

/// The renders of one chart share it. It only saves time: the findings are the same whatever it holds.
#[derive(Default)]
pub(crate) struct Flawless(Mutex<FxHashSet<Digest>>);

impl Flawless {
    fn digests(&self) -> MutexGuard<'_, FxHashSet<Digest>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn has(&self, digest: Digest) -> bool {
        self.digests().contains(&digest)
    }

    pub fn add(&self, digest: Digest) {
        self.digests().insert(digest);
    }

    /// Runs a rule, unless it has found nothing in the same subject before.
    pub fn faults<T>(&self, digest: Digest, rule: impl FnOnce() -> Vec<T>) -> Vec<T> {
        if self.has(digest) {
            return Vec::new();
        }
        let faults = rule();
        if faults.is_empty() {
            self.add(digest);
        }
        faults
    }
}
