//! Documents, read with their positions.

use rayon::prelude::*;
use rutter_chart::Splitting;
use rutter_kube::Definitions;
use rutter_value::Text;
use rutter_yaml::{Node, show_path};

use crate::blame::CheckedFile;
use crate::fruitless::Fruitless;
use crate::{Finding, syntax};

/// Less text than this is read faster than another thread wakes.
const PARALLEL_SIZE: usize = 1 << 20;

/// What Helm takes for one document of a file.
pub(crate) struct Part<'a> {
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
    pub root: Node,
}

/// The documents of a release, or of a plain file.
#[derive(Default)]
pub(crate) struct Documents<'a> {
    pub valid: Vec<Document<'a>>,
    /// One for each that is not YAML.
    pub invalid: Vec<Finding>,
}

impl<'a> Part<'a> {
    /// Cuts a file that no template wrote.
    pub fn all_of(file: &'a CheckedFile<'a>, splitting: Splitting) -> impl Iterator<Item = Part<'a>> {
        let spans = rutter_engine::document_spans(&file.text, splitting).into_iter();
        spans.map(move |span| Part { file, base: span.start, text: file.text.slice(span) })
    }
}

impl<'a> Documents<'a> {
    pub fn read(parts: impl IntoIterator<Item = Part<'a>>, fruitless: &Fruitless) -> Documents<'a> {
        let parts = Vec::from_iter(parts);
        let texts: Vec<&Text> = parts.iter().map(|part| &part.text).collect();
        let is_large = texts.iter().map(|text| text.len()).sum::<usize>() >= PARALLEL_SIZE;
        let per_job = if is_large { 1 } else { usize::MAX };
        let read: Vec<_> = texts.into_par_iter().with_min_len(per_job).map(rutter_yaml::read_valid_nodes).collect();
        let mut documents = Documents::default();
        for (Part { file, base, text }, roots) in parts.into_iter().zip(read) {
            match roots {
                Ok(roots) => {
                    let document = |root| Document { file, base, text: text.clone(), root };
                    documents.valid.extend(roots.into_iter().map(document));
                }
                Err(error) => {
                    let finding = syntax::diagnose(file, base, &text, &error, fruitless);
                    documents.invalid.push(Finding { is_blocking: true, ..finding });
                }
            }
        }
        documents
    }

    pub fn roots(&self) -> Vec<&Node> {
        self.valid.iter().map(|document| &document.root).collect()
    }

    /// The CustomResourceDefinitions among them.
    pub fn definitions(&self) -> Definitions {
        let mut definitions = Definitions::default();
        for document in &self.valid {
            definitions.add(document.text.clone());
        }
        definitions
    }
}

impl Document<'_> {
    /// The object and the field at an offset, as in `Service web, at spec.type`.
    pub fn describe(&self, offset: usize) -> Option<String> {
        let name = self.root.get("metadata").and_then(|metadata| metadata.get("name")?.as_text());
        let title = format!("{} {}", self.root.get("kind")?.as_text()?, name.cloned().unwrap_or_default());
        Some(format!("{}, at {}", title.trim_end(), show_path(&self.root.entry_around(offset).0)))
    }
}
