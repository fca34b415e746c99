//! A set of values, and where each value was written.

use rutter_chart::Warning;
use rutter_chart::values::UserValues;
use rutter_report::{SourceFile, Span, count_lines, line_at};
use rutter_value::{Data, DataMap};
use rutter_yaml::{Content, Entry, Node, Step, Style, data_at, show_path};

use crate::source::{FLAGS, indent_of};
use crate::tree::ChartTree;

/// What a user lays over a chart's defaults, with the files that it came from.
pub(crate) struct ValueSet {
    /// Always a map.
    merged: Data,
    /// In the order in which they apply. What none of them explains came from flags.
    pub files: Vec<SourceFile>,
    /// What was lost on reading them.
    pub warnings: Vec<Warning>,
    /// Exploration has changed some of the values.
    pub is_explored: bool,
}

impl ValueSet {
    pub fn new(values: &UserValues) -> ValueSet {
        let files = values.files().iter().map(|(name, text)| SourceFile::without_bom(name, text.clone()));
        ValueSet {
            merged: Data::Map(values.as_map().clone()),
            files: files.collect(),
            warnings: values.warnings().to_vec(),
            is_explored: false,
        }
    }

    /// The same set, with these in place of the files that have their text. They may know where they were made from.
    pub fn with_sources(mut self, sources: &[SourceFile]) -> ValueSet {
        for file in &mut self.files {
            let same = sources.iter().find(|source| source.name == file.name && source.text == file.text);
            same.into_iter().for_each(|source| file.clone_from(source));
        }
        self
    }

    /// Other values in place of these, as a map. Those that differ count as given by flags.
    pub fn replaced_by(&self, values: Data) -> ValueSet {
        ValueSet { merged: values, files: self.files.clone(), warnings: Vec::new(), is_explored: true }
    }

    /// What a template finds at a path: what the user has set, or else a default.
    pub fn effective<'v>(&'v self, tree: &'v ChartTree, path: &'v [Step]) -> Option<&'v Data> {
        let replaces_defaults = |len| self.get(&path[..len]).is_some_and(|given| given.as_map().is_none());
        let found = match self.get(path) {
            None if (1..path.len()).any(replaces_defaults) => None,
            None => tree.defaults(path).next(),
            given => given,
        };
        found.filter(|found| **found != Data::Null)
    }

    pub fn as_map(&self) -> &DataMap {
        self.merged.as_map().expect("a set is made of a map")
    }

    /// What the user has set at a path.
    pub fn get(&self, path: &[Step]) -> Option<&Data> {
        data_at(&self.merged, path)
    }

    /// Where the value at a path was written, by the user or else in a chart's defaults. `before` is the part of its
    /// text before the byte that is meant; without it, the key is meant.
    pub fn locate(&self, tree: &ChartTree, path: &[Step], before: Option<&[u8]>) -> Option<Span> {
        let locate_at = |path| match self.get(path) {
            Some(given) => Some(self.locate_given(path, given, before)),
            None => locate_default(tree, path, before),
        };
        locate_at(tree.unscoped(path)).or_else(|| locate_at(path))
    }

    /// As [`ValueSet::locate`], for the key at the longest start of the path that is written anywhere.
    pub fn locate_nearest(&self, tree: &ChartTree, path: &[Step]) -> Option<Span> {
        (1..=path.len()).rev().find_map(|len| self.locate(tree, &path[..len], None))
    }

    fn locate_given(&self, path: &[Step], given: &Data, before: Option<&[u8]>) -> Span {
        let last = self.files.iter().rev().find_map(|file| Some((file, file.entry(path)?)));
        match last.filter(|(_, entry)| explains(entry.value, given)) {
            Some((file, entry)) => span_in(file, entry, before),
            None => {
                let flag = SourceFile::new(FLAGS, show_path(path).into());
                flag.span(0..flag.text.len())
            }
        }
    }
}

fn locate_default(tree: &ChartTree, path: &[Step], before: Option<&[u8]>) -> Option<Span> {
    let mut owners = tree.owners(path).filter(|(chart, inner)| data_at(&chart.loaded.values, inner).is_some());
    owners.find_map(|(chart, inner)| Some(span_in(&chart.values, chart.values.entry(inner)?, before)))
}

/// Whether what a file has is what the merged values have, so that no flag has replaced it.
fn explains(node: &Node, given: &Data) -> bool {
    match (node.as_scalar(), given) {
        (Some(Data::Int(written)), Data::Float(given)) => *written as f64 == *given,
        // Helm 4 ends a file's last line, which a block of text there keeps.
        (Some(Data::Str(written)), Data::Str(given)) => written.trim_ascii_end() == given.trim_ascii_end(),
        (Some(written), _) => written == given,
        (None, _) => matches!(given, Data::Map(_) | Data::List(_)),
    }
}

fn span_in(source: &SourceFile, entry: Entry, before: Option<&[u8]>) -> Span {
    let span = entry.value.span.clone();
    let (Content::Scalar { style, .. }, Some(before)) = (&entry.value.content, before.filter(|_| !span.is_empty()))
    else {
        return source.key_of(entry);
    };
    let last = span.end - 1;
    match style {
        Style::Plain => source.span(last.min(span.start + before.len())..span.end),
        Style::SingleQuoted | Style::DoubleQuoted => source.span(last.min(span.start + 1 + before.len())..last),
        Style::Folded => source.key_of(entry),
        Style::Literal => {
            let mut line_starts = memchr::memchr_iter(b'\n', &source.text[span.clone()]).map(|at| span.start + at + 1);
            let margin =
                line_starts.clone().next().map_or(0, |first| indent_of(&source.text[line_at(&source.text, first)]));
            match line_starts.nth(count_lines(before)) {
                Some(start) => source.at(last.min(start + margin + line_at(before, before.len()).len())),
                None => source.key_of(entry),
            }
        }
    }
}
