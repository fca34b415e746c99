//! Documents, read with their positions.

use std::hash::BuildHasher;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak};

use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};
use rutter_chart::Splitting;
use rutter_kube::Definitions;
use rutter_value::Text;
use rutter_yaml::{Node, Step};

use crate::checked_file::CheckedFile;
use crate::clean_documents::{CleanDocumentCache, Digest};
use crate::finding::{Finding, ObjectId};
use crate::rules::invalid_yaml;
use crate::source_map::Trail;

/// Less text than this is read faster than another thread wakes.
const PARALLEL_SIZE: usize = 1 << 20;
/// A finding in a deeper field has only the start of its path, so that memory does not grow with the square of the depth.
const MAX_FIELD_DEPTH: usize = 64;

/// What Helm takes for one document of a file.
pub(crate) struct RawDocument<'a> {
    pub file: &'a CheckedFile<'a>,
    /// Where it starts in the file.
    pub base: usize,
    pub text: Text,
}

/// A document that is YAML. The spans of its nodes count from `base`.
pub(crate) struct Document<'a> {
    pub file: &'a CheckedFile<'a>,
    pub base: usize,
    pub text: Text,
    pub root: Arc<Root>,
}

/// The root node of a document, which later renders with the same output share.
pub(crate) struct Root {
    node: Node,
    text: Text,
    digest: OnceLock<Digest>,
    may_be_definition: bool,
}

impl std::ops::Deref for Root {
    type Target = Node;

    fn deref(&self) -> &Node {
        &self.node
    }
}

/// Finds the parsed form of a document that an earlier render of the chart had too, as most of them do.
///
/// The large ones, such as CRDs, are kept here. The others are found for as long as a kept run of their file holds them.
#[derive(Default)]
pub(crate) struct ParsedDocuments(Mutex<ParsedTexts>);

#[derive(Default)]
struct ParsedTexts {
    by_hash: FxHashMap<u64, Weak<Root>>,
    large: Vec<Arc<Root>>,
    bytes_of_large: usize,
}

impl ParsedDocuments {
    const SMALLEST_LARGE: usize = 16 << 10;
    const MAX_BYTES: usize = 8 << 20;

    fn known(&self) -> MutexGuard<'_, ParsedTexts> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn read(&self, text: &Text, definitions: &[&Definitions]) -> Result<Vec<Arc<Root>>, rutter_yaml::Error> {
        let hash = FxBuildHasher.hash_one(text);
        let earlier = self.known().by_hash.get(&hash).and_then(Weak::upgrade);
        if let Some(root) = earlier.filter(|root| root.text == *text) {
            return Ok(vec![root]);
        }
        let may_be_definition = Definitions::may_be_in(text);
        let nodes = match definitions.iter().filter(|_| may_be_definition).find_map(|each| each.skim_of(text)) {
            Some(skim) => vec![skim.node()?],
            None => rutter_yaml::read_valid_nodes(text)?,
        };
        let root = |node| Arc::new(Root { node, text: text.clone(), digest: OnceLock::new(), may_be_definition });
        let roots = Vec::from_iter(nodes.into_iter().map(root));
        if let [root] = &roots[..] {
            let mut known = self.known();
            if known.by_hash.len() == known.by_hash.capacity() {
                known.by_hash.retain(|_, root| root.strong_count() > 0);
                let alive = known.by_hash.len();
                known.by_hash.reserve(alive);
            }
            known.by_hash.insert(hash, Arc::downgrade(root));
            if text.len() >= Self::SMALLEST_LARGE && known.bytes_of_large + text.len() <= Self::MAX_BYTES {
                known.bytes_of_large += text.len();
                known.large.push(root.clone());
            }
        }
        Ok(roots)
    }
}

/// A [`Document`] that outlives its render.
pub(crate) struct KeptDocument {
    base: usize,
    root: Arc<Root>,
}

impl KeptDocument {
    pub fn in_file<'a>(&self, file: &'a CheckedFile<'a>) -> Document<'a> {
        Document { file, base: self.base, text: self.root.text.clone(), root: self.root.clone() }
    }
}

/// The documents of a release, or of a plain file.
#[derive(Default)]
pub(crate) struct Documents<'a> {
    pub valid: Vec<Document<'a>>,
    /// The documents that are not YAML, each with its finding.
    pub invalid: Vec<(RawDocument<'a>, Finding)>,
}

impl<'a> RawDocument<'a> {
    /// Cuts a file that no template wrote.
    pub fn all_of(file: &'a CheckedFile<'a>, splitting: Splitting) -> impl Iterator<Item = RawDocument<'a>> {
        let spans = rutter_engine::document_spans(&file.text, splitting).into_iter();
        spans.map(move |span| RawDocument { file, base: span.start, text: file.text.slice(span) })
    }
}

impl<'a> Documents<'a> {
    /// `definitions` may have read some of the parts already.
    pub fn read(
        parts: impl IntoIterator<Item = RawDocument<'a>>,
        cache: &CleanDocumentCache,
        definitions: &[&Definitions],
    ) -> Documents<'a> {
        let parts = Vec::from_iter(parts);
        let texts: Vec<&Text> = parts.iter().map(|part| &part.text).collect();
        let is_large = texts.iter().map(|text| text.len()).sum::<usize>() >= PARALLEL_SIZE;
        let per_job = if is_large { 1 } else { usize::MAX };
        let read: Vec<_> =
            texts.into_par_iter().with_min_len(per_job).map(|text| cache.parsed.read(text, definitions)).collect();
        let mut documents = Documents::default();
        for (RawDocument { file, base, text }, roots) in parts.into_iter().zip(read) {
            match roots {
                Ok(roots) => {
                    let document = |root| Document { file, base, text: text.clone(), root };
                    documents.valid.extend(roots.into_iter().map(document));
                }
                Err(error) => {
                    let finding = invalid_yaml::diagnose(file, base, &text, &error, cache);
                    documents
                        .invalid
                        .push((RawDocument { file, base, text }, Finding { is_blocking: true, ..finding }));
                }
            }
        }
        documents
    }

    pub fn roots(&self) -> Vec<&Node> {
        self.valid.iter().map(|document| &document.root.node).collect()
    }

    /// The CustomResourceDefinitions among them.
    pub fn definitions(&self) -> Definitions {
        let mut definitions = Definitions::default();
        for document in self.valid.iter().filter(|document| document.may_be_definition()) {
            definitions.add(document.text.clone());
        }
        definitions
    }
}

impl Document<'_> {
    pub fn kept(&self) -> KeptDocument {
        KeptDocument { base: self.base, root: self.root.clone() }
    }

    pub fn may_be_definition(&self) -> bool {
        self.root.may_be_definition
    }

    pub fn digest(&self) -> Digest {
        *self.root.digest.get_or_init(|| Digest::of((&self.text, self.root.span.start)))
    }

    /// Records in a finding which object and field it is about, given an offset in this document.
    pub fn locate(&self, finding: Finding, offset: usize) -> Finding {
        self.file.needs_trace.set(true);
        let (mut field, _) = self.root.entry_around(offset);
        let mut object = &self.root.node;
        if let [Step::Key(key), Step::Index(index), ..] = &field[..]
            && key == "items"
            && let Some(item) =
                self.root.get(key).and_then(|items| items.items().get(*index)).filter(|item| item.get("kind").is_some())
        {
            object = item;
            field.drain(..2);
        }
        let text_at =
            |path: &[&str]| Some(path.iter().try_fold(object, |node, key| node.get(key))?.as_text()?.to_string());
        let object = text_at(&["kind"]).map(|kind| ObjectId {
            kind,
            api_version: text_at(&["apiVersion"]).unwrap_or_default(),
            namespace: text_at(&["metadata", "namespace"]).unwrap_or_default(),
            name: text_at(&["metadata", "name"]).unwrap_or_default(),
        });
        field.truncate(MAX_FIELD_DEPTH);
        field.shrink_to_fit();
        Finding { object, field, ..finding }
    }

    /// The trail of a byte, unless the byte is in a comment.
    pub fn trail_in_data(&self, offset: usize) -> Option<Trail> {
        let (_, entry) = self.root.entry_around(offset);
        let is_in_scalar = entry.value.as_scalar().is_some() && entry.value.span.contains(&offset);
        (is_in_scalar || entry.value.span.start == offset).then(|| self.file.trail_of_text(self.base + offset))
    }
}
