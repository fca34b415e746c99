//! Remembers the searches of the output that found no violation, and those for a shift that fixes a block's indent.
//! Most of the output is the same in a chart's next render.

use std::hash::{Hash, Hasher};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustc_hash::{FxHashMap, FxHashSet};
use sha2::{Digest as _, Sha256};

use crate::document::ParsedDocuments;

/// Stands for a document, and for all else that the verdict on it depends on. The documents themselves would fill the
/// memory. The hash is cryptographic, since a chart could otherwise make an invalid document collide with a valid one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Digest([u8; 32]);

struct Sha256Hasher(Sha256);

impl Hasher for Sha256Hasher {
    fn write(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    fn finish(&self) -> u64 {
        u64::from_le_bytes(std::array::from_fn(|index| self.0.clone().finalize()[index]))
    }
}

impl Digest {
    pub fn of(subject: impl Hash) -> Digest {
        let mut hasher = Sha256Hasher(Sha256::new());
        subject.hash(&mut hasher);
        Digest(hasher.0.finalize().into())
    }
}

/// The renders of one chart share it. It only saves time: the findings are the same whatever it holds.
#[derive(Default)]
pub(crate) struct CleanDocumentCache {
    digests: Mutex<FxHashSet<Digest>>,
    pub parsed: ParsedDocuments,
    /// By a document and a block in it: the best indent that makes the document valid, after the oddity of the result.
    pub repairs: Mutex<FxHashMap<Digest, Option<(usize, usize)>>>,
}

impl CleanDocumentCache {
    fn digests(&self) -> MutexGuard<'_, FxHashSet<Digest>> {
        self.digests.lock().unwrap_or_else(PoisonError::into_inner)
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
