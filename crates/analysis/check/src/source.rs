//! Helpers for the text of source files and of rendered output.

use std::ops::Range;

use rutter_chart::Error;
use rutter_report::{SourceFile, Span};
use rutter_value::Text;

/// Stands for the file of a value that came from the command line.
pub(crate) const FLAGS: &str = "--set";

/// Decodes a file that Helm never reads: as UTF-8, or as its byte-order mark says.
pub(crate) fn decoded(name: &str, bytes: &[u8]) -> Result<SourceFile, Error> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => Ok(SourceFile::new(name, text.into_owned().into())),
        (_, _, true) => Err(Error::invalid(format!("{name}: the file is not UTF-8; save it as UTF-8"))),
    }
}

/// Extends a span from a token in an action to the end of its pipeline.
pub(crate) fn to_pipeline_end(Span { source, offset, .. }: &Span) -> Span {
    source.span(rutter_template::pipeline_span(&source.text, *offset))
}

/// The offset of a place as Go gives it: lines count from 1, and columns are bytes from 0.
pub(crate) fn offset_of(text: &[u8], place: &rutter_template::Place) -> usize {
    let lines_above = text.split_inclusive(|&byte| byte == b'\n').take(place.line.saturating_sub(1));
    lines_above.map(<[u8]>::len).sum::<usize>() + place.column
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
