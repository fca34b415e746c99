//! Lays documents out as `helm template` prints or writes them.

use memchr::memmem;
use rutter_chart::{Error, HelmVersion, Pattern};
use rutter_value::{Text, utf8};

use crate::manifests::{Document, Hook, RenderedFile, split_documents};
use crate::rendering::Rendering;

/// Which documents go out, and in which form. Each field is the flag of its name, unless it says otherwise.
#[derive(Clone, Debug, Default)]
pub struct Layout {
    pub include_crds: bool,
    pub no_hooks: bool,
    pub skip_tests: bool,
    pub show_only: Vec<String>,
    /// `--output-dir`: the documents come as files, not as text.
    pub as_files: bool,
    pub debug: bool,
}

/// One document for `--output-dir`, with its separator and `# Source:` line.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct OutputFile {
    pub path: String,
    pub bytes: Vec<u8>,
    /// `--release-name` does not move these.
    pub is_crd: bool,
    /// Hooks are appended to a file that exists, even from an earlier run.
    pub is_hook: bool,
}

impl OutputFile {
    fn new(path: &str, text: &[u8]) -> OutputFile {
        let mut bytes = Vec::new();
        push(&mut bytes, path, text);
        OutputFile { path: path.to_owned(), bytes, is_crd: false, is_hook: false }
    }
}

impl Layout {
    /// Whether a document goes out.
    pub fn keeps(&self, document: &Document) -> bool {
        match document.hook {
            Hook::None => true,
            Hook::Test if self.skip_tests => false,
            _ => !self.no_hooks,
        }
    }

    /// Whether `show_only` lets the documents of a path through.
    pub fn shows(&self, path: &str) -> bool {
        let below_chart = path.split_once('/').map_or(path, |(_, below)| below);
        self.show_only.is_empty()
            || self.show_only.iter().any(|pattern| Pattern::new(pattern).matches(below_chart) == Some(true))
    }

    /// The first part of what Helm prints, which is all that Helm 3 gives a post-renderer.
    pub(crate) fn text_without_hooks(&self, rendering: &Rendering) -> Vec<u8> {
        let documents = &rendering.manifests.documents;
        let size: usize = documents.iter().map(|document| document.path.len() + document.text.len() + 16).sum();
        let mut out = Vec::with_capacity(size + 1);
        for (path, text) in self.crds(rendering) {
            push(&mut out, path, text);
        }
        for document in documents.iter().filter(|document| document.hook == Hook::None) {
            push(&mut out, &document.path, &document.text);
        }
        out
    }

    /// Completes that first part.
    pub(crate) fn add_hooks(&self, text: Vec<u8>, rendering: &Rendering) -> Vec<u8> {
        let mut out = end_with_one_line_break(text);
        let hooks = rendering.manifests.documents.iter().filter(|document| document.hook != Hook::None);
        for hook in hooks.filter(|hook| self.keeps(hook)) {
            push(&mut out, &hook.path, &hook.text);
        }
        out
    }

    /// What `--output-dir` writes, in Helm's order.
    pub(crate) fn files(&self, rendering: &Rendering) -> Vec<OutputFile> {
        let crds = self.crds(rendering).map(|(path, text)| OutputFile { is_crd: true, ..OutputFile::new(path, text) });
        let kept = rendering.manifests.documents.iter().filter(|document| self.keeps(document));
        let documents = kept.map(|document| OutputFile {
            is_hook: document.hook != Hook::None,
            ..OutputFile::new(&document.path, &document.text)
        });
        crds.chain(documents).collect()
    }

    /// Applies `show_only` as Helm does: it cuts the whole output up again, and keeps the documents whose `# Source:`
    /// line a pattern matches.
    pub(crate) fn select(&self, output: Vec<u8>, helm: &HelmVersion) -> Result<Vec<u8>, Error> {
        if self.show_only.is_empty() {
            return Ok(output);
        }
        let documents = split_documents(&output.into(), helm.splitting);
        let mut out = Vec::new();
        for written in &self.show_only {
            let pattern = Pattern::new(written);
            let is_wanted = |document: &&Text| {
                source(document).is_some_and(|path| pattern.matches(&String::from_utf8_lossy(path)) == Some(true))
            };
            let len_before = out.len();
            for document in documents.iter().filter(is_wanted) {
                out.extend([b"---\n", &document[..], b"\n"].concat());
            }
            if out.len() == len_before {
                return Err(Error::invalid(format!("could not find template {written} in chart")));
            }
        }
        Ok(out)
    }

    /// What `--debug` prints when a document is invalid: every file whole, which Helm gives in no fixed order.
    pub(crate) fn unchecked_text(files: &[RenderedFile]) -> Vec<u8> {
        let mut out = Vec::new();
        let printed = files.iter().filter(|file| !file.is_notes() && !utf8::trim_space_start(&file.text).is_empty());
        printed.for_each(|file| push(&mut out, &file.path, &file.text));
        end_with_one_line_break(out)
    }

    fn crds<'a>(&self, rendering: &'a Rendering) -> impl Iterator<Item = (&'a str, &'a Text)> {
        let wanted = if self.include_crds { &rendering.crds[..] } else { &[] };
        wanted.iter().map(|(path, contents)| (path.as_str(), contents.bytes()))
    }
}

fn push(out: &mut Vec<u8>, path: &str, text: &[u8]) {
    for part in [b"---\n# Source: ", path.as_bytes(), b"\n", text, b"\n"] {
        out.extend_from_slice(part);
    }
}

fn end_with_one_line_break(mut out: Vec<u8>) -> Vec<u8> {
    out.drain(..out.len() - utf8::trim_space_start(&out).len());
    out.truncate(utf8::trim_space_end(&out).len());
    out.push(b'\n');
    out
}

/// The path in the first `# Source:` line, without the chart's name.
fn source(document: &[u8]) -> Option<&[u8]> {
    const MARK: &str = "# Source: ";
    memmem::find_iter(document, MARK).find_map(|start| {
        let rest = &document[start + MARK.len()..];
        let below = &rest[memchr::memchr(b'/', rest).filter(|&slash| slash > 0)? + 1..];
        below.split(|&byte| byte == b'\n').next().filter(|path| !path.is_empty())
    })
}
