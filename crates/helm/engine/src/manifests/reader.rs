//! Reads the documents of a release's files. Other threads can begin with the large ones while later templates execute.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;
use rutter_chart::{Error, HelmVersion};
use rutter_value::{helpers, limits};

use super::size::{self, MAX_STEPS, SURELY_READABLE};
use super::{Document, HeadCache, Rejected, RenderedFile, document_spans, head};

/// Less text than this is checked faster than another thread wakes.
const PARALLEL_SIZE: usize = 128 << 10;

type Read = Result<Document, Box<Rejected>>;
/// A file's path, and its documents.
type ReadFile = (String, Result<Vec<Read>, Error>);

pub(crate) struct Reader<'a> {
    pub helm: &'a HelmVersion,
    cache: Option<&'a HeadCache>,
    /// Aliases make nodes that the text does not show, so the steps are counted too.
    spent: AtomicU64,
    offered_size: AtomicUsize,
    read_ahead: Mutex<Vec<ReadFile>>,
}

impl<'a> Reader<'a> {
    pub fn new(helm: &'a HelmVersion, cache: Option<&'a HeadCache>) -> Reader<'a> {
        Reader {
            helm,
            cache,
            spent: AtomicU64::new(0),
            offered_size: AtomicUsize::new(0),
            read_ahead: Mutex::default(),
        }
    }

    /// Has a file read within the scope, if it is worth a thread. It must come to [`Reader::finish`] unchanged.
    pub fn offer<'s>(&'s self, file: &RenderedFile, scope: &rayon::Scope<'s>) {
        let size = file.text.len();
        if size < PARALLEL_SIZE || self.offered_size.fetch_add(size, Relaxed) + size >= SURELY_READABLE {
            return;
        }
        helpers::wanted();
        let file = file.clone();
        scope.spawn(move |_| {
            let read = self.read([&file]);
            self.read_ahead.lock().unwrap_or_else(PoisonError::into_inner).push((file.path, read));
        });
    }

    /// The documents of all files, which must be in the order of their paths. Fails only if they are too large to read.
    pub fn finish(mut self, files: &[RenderedFile]) -> Result<Vec<Read>, Error> {
        size::check(files)?;
        let read_ahead = std::mem::take(self.read_ahead.get_mut().unwrap_or_else(PoisonError::into_inner));
        let mut documents =
            self.read(files.iter().filter(|file| read_ahead.iter().all(|(path, _)| *path != file.path)))?;
        for (path, read) in read_ahead {
            let place = documents.partition_point(|other| match other {
                Ok(document) => document.path < path,
                Err(rejected) => rejected.document.path < path,
            });
            documents.splice(place..place, read?);
        }
        Ok(documents)
    }

    fn read<'f>(&self, files: impl IntoIterator<Item = &'f RenderedFile>) -> Result<Vec<Read>, Error> {
        let mut documents = Vec::new();
        for file in files.into_iter().filter(|file| !file.is_notes()) {
            documents.extend(document_spans(&file.text, self.helm.splitting).into_iter().map(|span| Document {
                path: file.path.clone(),
                offset: span.start,
                text: file.text.slice(span),
                ..Document::default()
            }));
        }
        let read = |document: Document| {
            if self.spent.load(Relaxed) > MAX_STEPS {
                return Err(size::too_many_nodes(&document.path));
            }
            let read = |document| limits::measure(|| head::read(document, self.helm));
            let (read, steps) = match self.cache {
                Some(cache) => cache.read(document, read),
                None => read(document),
            };
            self.spent.fetch_add(steps, Relaxed);
            Ok(read)
        };
        if documents.iter().map(|document| document.text.len()).sum::<usize>() >= PARALLEL_SIZE {
            helpers::wanted();
            documents.into_par_iter().map(read).collect::<Vec<_>>().into_iter().collect()
        } else {
            documents.into_iter().map(read).collect()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_that_are_read_ahead_give_the_same_documents_in_the_same_order() {
        let file = |(path, size): (&str, usize)| {
            let text = format!("kind: A\ndata: {}\n---\nkind: [\n---\nkind: B\n", "x".repeat(size));
            RenderedFile { path: path.into(), text: text.into() }
        };
        let large = PARALLEL_SIZE;
        let sizes =
            [("a", large), ("b", 1), ("c", large), ("d", SURELY_READABLE), ("e/NOTES.txt", large), ("f", large)];
        let files = sizes.map(file);
        let ahead = Reader::new(HelmVersion::DEFAULT, None);
        rayon::scope(|scope| [2, 5, 4, 1, 0, 3].into_iter().for_each(|index| ahead.offer(&files[index], scope)));
        assert_eq!(ahead.read_ahead.lock().unwrap().len(), 4);
        let [early, late] = [ahead, Reader::new(HelmVersion::DEFAULT, None)].map(|reader| {
            let documents = reader.finish(&files).unwrap().into_iter();
            Vec::from_iter(documents.map(|read| read.map_err(|rejected| rejected.document)))
        });
        assert_eq!(late.len(), 15);
        assert!(early == late);
    }
}
