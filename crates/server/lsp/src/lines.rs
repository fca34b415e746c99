//! Converts between the protocol's positions, which count UTF-16 units, and bytes or characters.

use lsp_types::{Position, Range};

/// A text with the starts of its lines. Offsets do not count a byte-order mark, as those in findings do not.
pub(crate) struct Lines {
    /// Without the byte-order mark.
    pub text: String,
    has_mark: bool,
    starts: Vec<usize>,
}

impl Lines {
    pub fn new(whole: &str) -> Lines {
        let text = whole.strip_prefix('\u{feff}').unwrap_or(whole);
        let bytes = text.as_bytes();
        let ends_line = |&at: &usize| bytes[at] == b'\n' || bytes[at] == b'\r' && bytes.get(at + 1) != Some(&b'\n');
        let starts = [0].into_iter().chain((0..bytes.len()).filter(ends_line).map(|at| at + 1)).collect();
        Lines { text: text.to_owned(), has_mark: text.len() < whole.len(), starts }
    }

    /// The start and the text of a line, without its line break. Past the last line, there is an empty one.
    fn line(&self, index: usize) -> (usize, &str) {
        let [start, end] = [index, index + 1].map(|line| self.starts.get(line).copied().unwrap_or(self.text.len()));
        (start, self.text[start..end].trim_end_matches(['\r', '\n']))
    }

    /// A position past the end of its line is at that end.
    pub fn offset(&self, Position { line, character }: Position) -> usize {
        let (start, text) = self.line(line as usize);
        let mut units = usize::from(self.has_mark && line == 0);
        let before = text.chars().take_while(|c| {
            units += c.len_utf16();
            units <= character as usize
        });
        start + before.map(char::len_utf8).sum::<usize>()
    }

    pub fn position(&self, offset: usize) -> Position {
        let line = self.starts.partition_point(|&start| start <= offset) - 1;
        let (start, text) = self.line(line);
        self.at((line + 1, 1 + text.char_indices().take_while(|(at, _)| start + at < offset).count()))
    }

    /// The position of a line and a column as findings give them: from 1, and in characters.
    pub fn at(&self, (line, column): (usize, usize)) -> Position {
        let index = line.saturating_sub(1);
        let units: usize = self.line(index).1.chars().take(column.saturating_sub(1)).map(char::len_utf16).sum();
        Position::new(index as u32, (units + usize::from(self.has_mark && index == 0)) as u32)
    }

    pub fn range(&self, bytes: std::ops::Range<usize>) -> Range {
        Range::new(self.position(bytes.start), self.position(bytes.end))
    }

    /// The whole text, with some bytes replaced.
    pub fn replaced(&self, bytes: std::ops::Range<usize>, replacement: &str) -> String {
        let mark = if self.has_mark { "\u{feff}" } else { "" };
        [mark, &self.text[..bytes.start], replacement, &self.text[bytes.end.max(bytes.start)..]].concat()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn positions_count_utf16_units_with_any_line_break() {
        let lines = Lines::new("\u{feff}a\r\né😀b\rc\n");
        for (offset, line, character) in [(0, 0, 1), (1, 0, 2), (3, 1, 0), (5, 1, 1), (9, 1, 3), (11, 2, 0), (13, 3, 0)]
        {
            assert_eq!(lines.position(offset), Position::new(line, character));
            assert_eq!(lines.offset(Position::new(line, character)), offset);
        }
        assert_eq!([lines.offset(Position::new(1, 99)), lines.offset(Position::new(99, 0))], [10, 13]);
    }
}
