//! The files that fixes edit.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use rutter_files::Files;
use rutter_report::terminal::printable;
use rutter_report::{Edit, Secrets, SourceFile};
use rutter_value::Text;

use crate::report::Report;

/// New contents of files, by the names that findings give them.
pub type Texts = BTreeMap<String, Text>;

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FixedFile {
    pub name: String,
    pub before: Text,
    pub after: Text,
}

/// Reads a file that edits may be applied to. A pipe cannot be written, and neither is a link written through.
fn read(files: &Files, name: &str) -> Option<Text> {
    let is_plain = files.is_file(name.as_ref()) && files.read_link(name.as_ref()).is_none();
    is_plain.then(|| files.read(name.as_ref()).ok())?
}

impl Report {
    /// Gives each edit the bytes that it has in its whole file. A finding loses its edits if they are in no file that can be
    /// edited, as those in an archive are.
    pub fn place_edits(&mut self, files: &Files) {
        let mut sources = FxHashMap::<String, Option<SourceFile>>::default();
        for finding in self.findings.iter_mut().filter(|finding| finding.location.file != "-") {
            let place = |edit: &Edit| {
                let source = || Some(SourceFile::without_bom(&edit.file, read(files, &edit.file)?));
                edit.placed_in(sources.entry(edit.file.clone()).or_insert_with(source).as_ref()?)
            };
            finding.edits = finding.edits.iter().map(place).collect::<Option<_>>().unwrap_or_default();
        }
    }
}

/// Applies edits over the texts so far. Returns `None` if two overlap, or if a file cannot be edited.
pub(super) fn applied<'e>(edits: impl Iterator<Item = &'e Edit>, texts: &Texts, files: &Files) -> Option<Texts> {
    let mut by_file = BTreeMap::<&String, Vec<&Edit>>::new();
    edits.for_each(|edit| by_file.entry(&edit.file).or_default().push(edit));
    let mut texts = texts.clone();
    for (name, edits) in by_file {
        let whole = texts.get(name).cloned().or_else(|| read(files, name))?;
        let body = SourceFile::without_bom(name, whole.clone()).text.clone();
        let edited = [&whole[..whole.len() - body.len()], &Edit::apply_all(edits, &body)?].concat();
        texts.insert(name.clone(), edited.into());
    }
    Some(texts)
}

impl FixedFile {
    /// A unified diff, which `git apply` takes unless it has a masked secret or a control character.
    pub(super) fn diff(&self, secrets: &Secrets) -> String {
        let (before, after) = (self.before.to_str(), self.after.to_str());
        let [old, new] = ["a", "b"].map(|side| format!("{side}/{}", printable(self.name.trim_start_matches('/'))));
        let diff = similar::TextDiff::from_lines(&*before, &*after).unified_diff().header(&old, &new).to_string();
        let shown = |line: &str| {
            let content = line.trim_end_matches(['\r', '\n']);
            printable(&secrets.mask(content)) + &line[content.len()..]
        };
        diff.split_inclusive('\n').map(shown).collect()
    }
}
