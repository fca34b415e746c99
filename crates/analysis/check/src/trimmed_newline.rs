//! Finds the `{{-` or `-}}` that joined two lines of YAML, or a key and its value.

use memchr::memmem;
use rutter_report::{Span, line_at};

use rutter_trace::{Piece, Site};

use crate::source::contains;
use crate::source_map::{SourceMap, Trail};

impl SourceMap<'_> {
    /// The marker, if one took a line break, or the space after the key, out of the line that a trail starts from.
    pub fn join(&self, trail: &Trail) -> Option<Span> {
        trail.writes.iter().find_map(|write| {
            let frame = self.trace.frame(write.frame);
            let line = line_at(&frame.output, write.offset);
            let first = frame.pieces.partition_point(|piece| piece.start <= line.start).max(1);
            let mut pairs = frame.pieces[first - 1..].windows(2).take_while(|pair| pair[1].start < line.end);
            pairs.find_map(|pair| {
                let (left, right) = frame.output[line.clone()].split_at(pair[1].start - line.start);
                match left.trim_ascii() {
                    b"" | b"-" => None,
                    _ if starts_a_line(right.trim_ascii()) => self.span(self.marker_before(&pair[1])?),
                    _ if lacks_space(left, right) => self.span(self.marker_after_colon(&pair[1])?),
                    _ => None,
                }
            })
        })
    }

    /// The marker in `key: {{- value }}`.
    fn marker_after_colon(&self, piece: &Piece) -> Option<Site> {
        let source = self.trace.source_of(piece.site);
        let mut marker = piece.site;
        marker.offset = memmem::rfind(&source[..piece.site.offset], b"{{").filter(|_| piece.is_action())?;
        (source[..marker.offset].ends_with(b": ") && source[marker.offset..].starts_with(b"{{-")).then_some(marker)
    }

    /// The marker that took the line break before a piece, looking past actions that printed nothing.
    fn marker_before(&self, piece: &Piece) -> Option<Site> {
        let source = self.trace.source_of(piece.site);
        let opening = |end: usize| memmem::rfind(&source[..end], b"{{");
        let mut start = if piece.is_action() { opening(piece.site.offset)? } else { piece.site.offset };
        loop {
            let before = source[..start].trim_ascii_end();
            if source[before.len()..start].contains(&b'\n') {
                let closing = before.ends_with(b"-}}").then(|| before.len() - 3);
                let mut marker = piece.site;
                marker.offset = closing.or(source[start..].starts_with(b"{{-").then_some(start))?;
                return Some(marker);
            }
            start = opening(before.strip_suffix(b"}}")?.len())?;
        }
    }
}

/// Whether a value touches the colon of the line's first key.
fn lacks_space(left: &[u8], right: &[u8]) -> bool {
    left.ends_with(b":") && !contains(left, ": ") && right.first().is_some_and(|first| !first.is_ascii_whitespace())
}

fn starts_a_line(text: &[u8]) -> bool {
    text.starts_with(b"- ") || text.starts_with(b"---") || text.ends_with(b":") || contains(text, ": ")
}
