//! Files, and places in them.

use std::io::Read;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use rutter_chart::{Error, File};
use rutter_value::Text;
use rutter_yaml::Node;
use rutter_yaml::Step;

use crate::Location;

/// Far more than any values file or bundle of CRDs.
const MAX_SIZE: u64 = 64 << 20;

/// A text under the name by which the user knows it. Clones share it.
#[derive(Clone)]
pub(crate) struct Source(Arc<Contents>);

pub(crate) struct Contents {
    pub name: String,
    pub text: Text,
    documents: OnceLock<Vec<Node>>,
}

#[derive(Clone)]
pub(crate) struct Spot {
    pub source: Source,
    pub offset: usize,
}

impl std::ops::Deref for Source {
    type Target = Contents;

    fn deref(&self) -> &Contents {
        &self.0
    }
}

impl Source {
    pub fn new(name: impl Into<String>, text: Text) -> Source {
        Source(Arc::new(Contents { name: name.into(), text, documents: OnceLock::new() }))
    }

    /// A file as it was saved, which may start with a byte-order mark.
    pub fn saved(name: &str, text: Text) -> Source {
        Source::new(name, File::new(name, text).text().clone())
    }

    pub fn read(location: &Path) -> Result<Source, Error> {
        let (mut bytes, failed) = (Vec::new(), |error| Error::io("open", location, &error));
        let status = location.metadata().map_err(failed)?;
        if !status.is_file() || status.len() > MAX_SIZE {
            return Err(Error::invalid(format!(
                "{} is not a regular file of at most {MAX_SIZE} bytes",
                location.display()
            )));
        }
        std::fs::File::open(location).and_then(|file| file.take(MAX_SIZE).read_to_end(&mut bytes)).map_err(failed)?;
        Ok(Source::saved(&location.to_string_lossy(), bytes.into()))
    }

    pub fn at(&self, offset: usize) -> Spot {
        Spot { source: self.clone(), offset: offset.min(self.text.len()) }
    }

    /// Lines count from 1, and columns are bytes from 0.
    pub fn at_line(&self, line: usize, column: usize) -> Spot {
        let start = line.checked_sub(2).and_then(|skipped| memchr::memchr_iter(b'\n', &self.text).nth(skipped));
        self.at(start.map_or(0, |newline| newline + 1) + column)
    }

    /// Where the entry at a path starts and its value, in the last document that has it.
    pub fn entry(&self, path: &[Step]) -> Option<(usize, &Node)> {
        let documents = self.documents.get_or_init(|| rutter_yaml::read_nodes(&self.text).unwrap_or_default());
        documents.iter().rev().find_map(|document| document.entry_at(path)).map(|entry| (entry.start(), entry.value))
    }

    /// A top-level key, or else the start of the file.
    pub fn key(&self, name: &str) -> Spot {
        self.at(self.entry(&[Step::Key(name.to_owned())]).map_or(0, |(start, _)| start))
    }
}

impl Spot {
    pub fn location(&self) -> Location {
        let mut text = self.source.text.clone();
        if !text.contains(&b'\n') {
            // To YAML, a carriage return alone ends a line too.
            text = text.iter().map(|&byte| if byte == b'\r' { b'\n' } else { byte }).collect::<Vec<u8>>().into();
        }
        let text = &text;
        let line = line_at(text, self.offset);
        let decoded = |range: Range<usize>| String::from_utf8_lossy(&text[range]).into_owned();
        Location {
            file: self.source.name.clone(),
            line: 1 + count_lines(&text[..line.start]),
            column: 1 + decoded(line.start..self.offset).chars().count(),
            above: line.start.checked_sub(1).map(|end| decoded(line_at(text, end))).unwrap_or_default(),
            text: decoded(line).trim_end_matches('\r').to_owned(),
        }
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

pub(crate) fn count_lines(text: &[u8]) -> usize {
    memchr::memchr_iter(b'\n', text).count()
}

pub(crate) fn indent_of(line: &[u8]) -> usize {
    line.len() - line.trim_ascii_start().len()
}

pub(crate) fn contains(text: &[u8], part: impl AsRef<[u8]>) -> bool {
    memchr::memmem::find(text, part.as_ref()).is_some()
}
