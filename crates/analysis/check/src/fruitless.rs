//! Remembers the searches of the output that found nothing: for faults, and for a shift that mends a block.
//! Most of the output is the same in a chart's next render.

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
pub(crate) struct Fruitless(Mutex<FxHashSet<Digest>>);

impl Fruitless {
    fn digests(&self) -> MutexGuard<'_, FxHashSet<Digest>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn has(&self, digest: Digest) -> bool {
        self.digests().contains(&digest)
    }

    pub fn add(&self, digest: Digest) {
        self.digests().insert(digest);
    }

    /// Runs a search, unless it has found nothing in the same subject before.
    pub fn search<T>(&self, digest: Digest, search: impl FnOnce() -> Vec<T>) -> Vec<T> {
        if self.has(digest) {
            return Vec::new();
        }
        let found = search();
        if found.is_empty() {
            self.add(digest);
        }
        found
    }
}
