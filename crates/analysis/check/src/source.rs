//! Files, and places in them.

use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rustc_hash::FxHashMap;
use rutter_chart::{Error, File};
use rutter_value::Text;
use rutter_yaml::{Entry, Node, Step};

/// A text under the name by which the user knows it. Clones share it.
#[derive(Clone)]
pub(crate) struct Source(Arc<Contents>);

pub(crate) struct Contents {
    pub name: String,
    pub text: Text,
    documents: OnceLock<Vec<Node>>,
    line_starts: OnceLock<Vec<usize>>,
    /// The position of each key in the large maps that were searched, by where the map starts and how deep it is.
    key_indexes: Mutex<FxHashMap<(usize, usize), Option<KeyIndex>>>,
}

type KeyIndex = FxHashMap<String, usize>;

/// A smaller map is searched from end to end.
const LARGE_MAP: usize = 64;

/// A stretch of a source that a finding points at.
#[derive(Clone)]
pub(crate) struct Spot {
    pub source: Source,
    pub offset: usize,
    /// Without one, it ends with the word that starts at `offset`.
    pub end: Option<usize>,
}

/// A stretch of a file. Lines and columns count from 1, columns count characters, and the end is just after its last.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Location {
    /// From the path that was given. A value from the command line is in the file `--set`.
    pub file: String,
    pub line: usize,
    pub column: usize,
    pub end_line: usize,
    pub end_column: usize,
    /// The whole line in which it starts.
    pub text: String,
    /// The line above that, which may hold a comment that switches a rule off.
    pub(crate) above: String,
    /// The byte of the file at which its first line starts.
    pub(crate) line_start: usize,
}

impl std::ops::Deref for Source {
    type Target = Contents;

    fn deref(&self) -> &Contents {
        &self.0
    }
}

impl Source {
    pub fn new(name: impl Into<String>, text: Text) -> Source {
        Source(Arc::new(Contents {
            name: name.into(),
            text,
            documents: OnceLock::new(),
            line_starts: OnceLock::new(),
            key_indexes: Mutex::default(),
        }))
    }

    /// A file that Helm has no say in: UTF-8, or what its byte-order mark says.
    pub fn decoded(name: &str, bytes: &[u8]) -> Result<Source, Error> {
        match encoding_rs::UTF_8.decode(bytes) {
            (text, _, false) => Ok(Source::new(name, text.into_owned().into())),
            (_, _, true) => Err(Error::invalid(format!("{name}: the file is not UTF-8; save it as UTF-8"))),
        }
    }

    /// A file as it was saved, which may start with a byte-order mark.
    pub fn saved(name: &str, text: Text) -> Source {
        Source::new(name, File::new(name, text).text().clone())
    }

    pub fn at(&self, offset: usize) -> Spot {
        Spot { source: self.clone(), offset: offset.min(self.text.len()), end: None }
    }

    pub fn span(&self, span: Range<usize>) -> Spot {
        Spot { end: Some(span.end.min(self.text.len())).filter(|&end| end > span.start), ..self.at(span.start) }
    }

    /// From a token in an action to the end of its pipeline.
    pub fn pipeline_at(&self, offset: usize) -> Spot {
        self.span(rutter_template::pipeline_span(&self.text, offset))
    }

    /// The entry at a path, in the last document that has it.
    pub fn entry(&self, path: &[Step]) -> Option<Entry<'_>> {
        self.documents().iter().rev().find_map(|document| {
            let whole = document.entry_at(&[])?;
            path.iter().enumerate().try_fold(whole, |outer, (depth, step)| self.member(outer.value, step, depth))
        })
    }

    /// None, if it is not YAML.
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
    pub fn key_of(&self, entry: Entry) -> Spot {
        entry.key.map_or_else(|| self.at(entry.start()), |key| self.span(key.span.clone()))
    }

    /// The key at a path of names, or else the start of the file.
    pub fn key(&self, names: &[&str]) -> Spot {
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

impl Spot {
    pub fn location(&self) -> Location {
        let (line, column) = self.source.position(self.offset);
        let (end_line, end_column) = self.source.position(self.end.unwrap_or_else(|| self.word_end()));
        Location {
            file: self.source.name.clone(),
            line,
            column,
            end_line,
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
pub(crate) fn line_at(text: &[u8], offset: usize) -> Range<usize> {
    let offset = offset.min(text.len());
    let start = memchr::memrchr(b'\n', &text[..offset]).map_or(0, |newline| newline + 1);
    start..memchr::memchr(b'\n', &text[offset..]).map_or(text.len(), |len| offset + len)
}

/// The offset of a place as Go gives it: lines count from 1, and columns are bytes from 0.
pub(crate) fn offset_of(text: &[u8], place: &rutter_template::Place) -> usize {
    let lines_above = text.split_inclusive(|&byte| byte == b'\n').take(place.line.saturating_sub(1));
    lines_above.map(<[u8]>::len).sum::<usize>() + place.column
}

pub(crate) fn count_lines(text: &[u8]) -> usize {
    memchr::memchr_iter(b'\n', text).count()
}

pub(crate) fn indent_of(line: &[u8]) -> usize {
    line.len() - line.trim_ascii_start().len()
}

/// A text in which some whole lines have moved together, so that the first has `indent`; and where they lie in it.
pub(crate) fn reindented(text: &[u8], block: Range<usize>, indent: usize) -> (Text, Range<usize>) {
    let lines = text[block.clone()].split_inclusive(|&byte| byte == b'\n');
    let old = lines.clone().next().map_or(0, indent_of);
    let mut moved = text[..block.start].to_vec();
    for line in lines {
        match line.trim_ascii_start() {
            [] => moved.push(b'\n'),
            content => {
                moved.resize(moved.len() + (indent_of(line) + indent).saturating_sub(old), b' ');
                moved.extend_from_slice(content);
            }
        }
    }
    let span = block.start..moved.len();
    moved.extend_from_slice(&text[block.end..]);
    (moved.into(), span)
}

pub(crate) fn contains(text: &[u8], part: impl AsRef<[u8]>) -> bool {
    memchr::memmem::find(text, part.as_ref()).is_some()
}
