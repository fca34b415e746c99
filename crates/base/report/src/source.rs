//! Source files, and positions in them.

use std::ops::Range;
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rustc_hash::FxHashMap;
use rutter_value::Text;
use rutter_yaml::{Entry, Node, Step};

use crate::Edit;

/// The contents of a file, under the name by which the user knows it. Clones are cheap.
#[derive(Clone)]
pub struct SourceFile(Arc<Contents>);

pub struct Contents {
    pub name: String,
    pub text: Text,
    /// For a part of a file, the number of lines before that part.
    pub lines_above: usize,
    origin: Option<AssertUnwindSafe<Box<FindOrigin>>>,
    documents: OnceLock<Vec<Node>>,
    line_starts: OnceLock<Vec<usize>>,
    /// The position of each key in the large maps that were searched, by where the map starts and how deep it is.
    key_indexes: Mutex<FxHashMap<(usize, usize), Option<KeyIndex>>>,
}

/// Says where the byte at an offset of a generated file was written.
type FindOrigin = dyn Fn(&SourceFile, usize) -> Option<Span> + Send + Sync;

type KeyIndex = FxHashMap<String, usize>;

/// A smaller map is searched from end to end.
const LARGE_MAP: usize = 64;

/// A range of bytes in a source file.
#[derive(Clone)]
pub struct Span {
    pub source: SourceFile,
    pub offset: usize,
    /// `None` ends the span with the word that starts at `offset`.
    pub end: Option<usize>,
}

/// A span for display. Lines and columns count from 1, columns count characters, and the end is exclusive.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Location {
    /// The path as the user gave it. A value from the command line is in the file `--set`.
    pub file: String,
    pub line: usize,
    pub column: usize,
    pub end_line: usize,
    pub end_column: usize,
    /// The whole line in which the span starts.
    pub text: String,
    /// The line above that, which may hold a comment that switches a rule off.
    pub above: String,
    /// The byte of the file at which its first line starts.
    pub line_start: usize,
}

impl std::ops::Deref for SourceFile {
    type Target = Contents;

    fn deref(&self) -> &Contents {
        &self.0
    }
}

impl std::fmt::Debug for SourceFile {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.name)
    }
}

impl SourceFile {
    pub fn new(name: impl Into<String>, text: Text) -> SourceFile {
        SourceFile::part(name, text, 0)
    }

    /// A part of a file, such as one YAML document. Locations have the line numbers of the whole file.
    pub fn part(name: impl Into<String>, text: Text, lines_above: usize) -> SourceFile {
        SourceFile::with_origin(name.into(), text, lines_above, None)
    }

    /// Text that was made from other files, such as a patched object. Its locations are those that `origin` gives.
    pub fn generated(
        name: impl Into<String>,
        text: Text,
        origin: impl Fn(&SourceFile, usize) -> Option<Span> + Send + Sync + 'static,
    ) -> SourceFile {
        SourceFile::with_origin(name.into(), text, 0, Some(Box::new(origin)))
    }

    fn with_origin(name: String, text: Text, lines_above: usize, origin: Option<Box<FindOrigin>>) -> SourceFile {
        SourceFile(Arc::new(Contents {
            name,
            text,
            lines_above,
            origin: origin.map(AssertUnwindSafe),
            documents: OnceLock::new(),
            line_starts: OnceLock::new(),
            key_indexes: Mutex::default(),
        }))
    }

    /// Nobody can edit a generated file.
    pub fn is_generated(&self) -> bool {
        self.origin.is_some()
    }

    /// As [`SourceFile::new`], without the byte-order mark that the file may start with.
    pub fn without_bom(name: &str, text: Text) -> SourceFile {
        const BOM: &[u8] = b"\xef\xbb\xbf";
        SourceFile::new(name, if text.starts_with(BOM) { text.slice(BOM.len()..) } else { text })
    }

    /// The word that starts at an offset.
    pub fn at(&self, offset: usize) -> Span {
        Span { source: self.clone(), offset: offset.min(self.text.len()), end: None }
    }

    pub fn span(&self, span: Range<usize>) -> Span {
        Span { end: Some(span.end.min(self.text.len())).filter(|&end| end > span.start), ..self.at(span.start) }
    }

    pub fn edit(&self, range: Range<usize>, replacement: impl Into<String>) -> Edit {
        let [start, end] = [range.start, range.end].map(|offset| {
            let (line, column) = self.position(offset.min(self.text.len()));
            (self.lines_above + line, column)
        });
        let original = String::from_utf8_lossy(self.text.get(range.clone()).unwrap_or_default()).into_owned();
        Edit { file: self.name.clone(), range, replacement: replacement.into(), original, start, end }
    }

    /// The byte at a line and a column, counted as in a [`Location`].
    pub fn offset_at(&self, (line, column): (usize, usize)) -> Option<usize> {
        let index = line.checked_sub(1 + self.lines_above)?;
        let start = *self.line_starts().get(index)?;
        let end = self.line_starts().get(index + 1).copied().unwrap_or(self.text.len());
        let valid = self.text[start..end].utf8_chunks().next().map_or("", |chunk| chunk.valid());
        let mut starts = valid.char_indices().map(|(at, _)| at).chain([valid.len()]);
        Some(start + starts.nth(column.checked_sub(1)?)?)
    }

    /// The YAML entry at a path, in the last document that has it.
    pub fn entry(&self, path: &[Step]) -> Option<Entry<'_>> {
        self.documents().iter().rev().find_map(|document| {
            let whole = document.entry_at(&[])?;
            path.iter().enumerate().try_fold(whole, |outer, (depth, step)| self.member(outer.value, step, depth))
        })
    }

    /// The YAML documents of the file. Empty if it is not valid YAML.
    pub fn documents(&self) -> &[Node] {
        self.documents.get_or_init(|| rutter_yaml::read_nodes(&self.text).unwrap_or_default())
    }

    fn member<'n>(&self, parent: &'n Node, step: &Step, depth: usize) -> Option<Entry<'n>> {
        let entries = parent.entries();
        if let (Step::Key(name), LARGE_MAP..) = (step, entries.len()) {
            let mut indexes = self.key_indexes.lock().unwrap_or_else(PoisonError::into_inner);
            // A map that merges others in gets no index.
            let position =
                |(at, (key, _)): (usize, &(Node, Node))| (!key.is_merge_key()).then(|| (key.spelling().into(), at));
            let index = || entries.iter().enumerate().map(position).collect();
            if let Some(positions) = indexes.entry((parent.span.start, depth)).or_insert_with(index) {
                let (key, value) = &entries[*positions.get(name)?];
                return Some(Entry { key: Some(key), value });
            }
        }
        parent.entry_at(std::slice::from_ref(step))
    }

    /// The key of an entry, or the first word of an item.
    pub fn key_of(&self, entry: Entry) -> Span {
        entry.key.map_or_else(|| self.at(entry.start()), |key| self.span(key.span.clone()))
    }

    /// The key at a path of names, or else the start of the file.
    pub fn key(&self, names: &[&str]) -> Span {
        let path: Vec<Step> = names.iter().copied().map(Step::key).collect();
        self.entry(&path).map_or_else(|| self.at(0), |entry| self.key_of(entry))
    }

    fn line_starts(&self) -> &[usize] {
        self.line_starts.get_or_init(|| {
            // To YAML, a carriage return alone ends a line too.
            let line_break = if self.text.contains(&b'\n') { b'\n' } else { b'\r' };
            [0].into_iter().chain(memchr::memchr_iter(line_break, &self.text).map(|at| at + 1)).collect()
        })
    }

    /// The line and the column of a byte.
    fn position(&self, offset: usize) -> (usize, usize) {
        let line = self.line_starts().partition_point(|&start| start <= offset);
        let before = &self.text[self.line_starts()[line - 1]..offset];
        (line, 1 + String::from_utf8_lossy(before).chars().count())
    }

    /// A line without its line break. There is nothing in line 0.
    fn line_text(&self, line: usize) -> String {
        let Some(index) = line.checked_sub(1) else { return String::new() };
        let end = self.line_starts().get(line).copied().unwrap_or(self.text.len());
        String::from_utf8_lossy(&self.text[self.line_starts()[index]..end]).trim_end_matches(['\r', '\n']).to_owned()
    }
}

impl Span {
    /// The span itself, or for one in a generated file the place where its text was written.
    pub fn written(&self) -> Span {
        let origin = self.source.origin.as_ref().and_then(|origin| origin(&self.source, self.offset));
        origin.map_or_else(|| self.clone(), |span| span.written())
    }

    pub fn location(&self) -> Location {
        self.written().own_location()
    }

    fn own_location(&self) -> Location {
        let (line, column) = self.source.position(self.offset);
        let (end_line, end_column) = self.source.position(self.end.unwrap_or_else(|| self.word_end()));
        Location {
            file: self.source.name.clone(),
            line: self.source.lines_above + line,
            column,
            end_line: self.source.lines_above + end_line,
            end_column,
            text: self.source.line_text(line),
            line_start: self.source.line_starts()[line - 1],
            above: self.source.line_text(line - 1),
        }
    }

    /// A word has at least one character, unless the line has ended.
    fn word_end(&self) -> usize {
        let rest = &self.source.text[self.offset..];
        let ends_word = |&(index, byte): &(usize, &u8)| {
            b"\r\n".contains(byte) || index > 0 && (byte.is_ascii_whitespace() || b":,".contains(byte))
        };
        self.offset + rest.iter().enumerate().find(ends_word).map_or(rest.len(), |(len, _)| len)
    }

    pub fn line(&self) -> &[u8] {
        &self.source.text[line_at(&self.source.text, self.offset)]
    }
}

/// The line that holds an offset, without its line break.
pub fn line_at(text: &[u8], offset: usize) -> Range<usize> {
    let offset = offset.min(text.len());
    let start = memchr::memrchr(b'\n', &text[..offset]).map_or(0, |newline| newline + 1);
    start..memchr::memchr(b'\n', &text[offset..]).map_or(text.len(), |len| offset + len)
}

pub fn count_lines(text: &[u8]) -> usize {
    memchr::memchr_iter(b'\n', text).count()
}
