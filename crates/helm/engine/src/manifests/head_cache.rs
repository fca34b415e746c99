//! Keeps the heads of the documents that were read, since most of a chart's next render is the same.

use std::hash::BuildHasher;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustc_hash::{FxBuildHasher, FxHashMap};
use rutter_value::Text;

use super::document::{Document, Hook};

/// Past this much text, all is forgotten.
const MAX_BYTES: usize = 8 << 20;
const BYTES_PER_ENTRY: usize = 200;

#[derive(Default)]
pub(crate) struct HeadCache {
    traced_renders: AtomicUsize,
    kept: Mutex<Heads>,
}

#[derive(Default)]
struct Heads {
    by_hash: FxHashMap<u64, Head>,
    bytes: usize,
}

#[derive(Clone)]
struct Head {
    text: Text,
    kind: Text,
    name: Text,
    hook: Hook,
    /// The steps that reading took. Every render counts them, so that its limits do not depend on the other renders.
    steps: u64,
}

impl HeadCache {
    /// Gives the cache once two renders have been traced, which means that many will follow. Other hosts should not grow.
    pub fn for_next_render(&self, is_traced: bool) -> Option<&HeadCache> {
        (self.traced_renders.fetch_add(is_traced.into(), Relaxed) >= 2).then_some(self)
    }

    fn kept(&self) -> MutexGuard<'_, Heads> {
        self.kept.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Gives a document its head, through `read` if that is not known. Returns the steps too.
    pub fn read<E>(
        &self,
        document: Document,
        read: impl FnOnce(Document) -> (Result<Document, E>, u64),
    ) -> (Result<Document, E>, u64) {
        let hash = FxBuildHasher.hash_one(&document.text);
        let known = self.kept().by_hash.get(&hash).cloned();
        if let Some(Head { kind, name, hook, steps, .. }) = known.filter(|head| head.text == document.text) {
            return (Ok(Document { kind, name, hook, ..document }), steps);
        }
        let (read, steps) = read(document);
        if let Ok(Document { text, kind, name, hook, .. }) = &read
            && text.len() <= MAX_BYTES / 2
        {
            // A slice would keep its whole file alive.
            let [text, kind, name] = [text, kind, name].map(|part| Text::from(part.as_bytes()));
            let mut kept = self.kept();
            if kept.bytes + text.len() > MAX_BYTES {
                *kept = Heads::default();
            }
            kept.bytes += BYTES_PER_ENTRY + text.len();
            kept.by_hash.insert(hash, Head { text, kind, name, hook: *hook, steps });
        }
        (read, steps)
    }
}

#[cfg(test)]
mod tests {
    use rutter_chart::HelmVersion;
    use rutter_value::limits;

    use super::super::head;
    use super::*;

    #[test]
    fn a_known_text_gets_the_same_head_for_the_same_steps_in_any_place() {
        let cache = HeadCache::default();
        let read = |document| limits::measure(|| head::read(document, HelmVersion::DEFAULT).map_err(drop));
        let hook = "kind: Job\nmetadata: {name: a, annotations: {helm.sh/hook: test}}";
        for (offset, text) in ["kind: A\nmetadata: {name: a}", hook, "kind: [", hook, "kind: ["].into_iter().enumerate()
        {
            let document = Document { offset, text: text.into(), ..Document::default() };
            assert_eq!(cache.read(document.clone(), read), read(document));
        }
        assert_eq!(cache.kept().by_hash.len(), 2);
    }
}
