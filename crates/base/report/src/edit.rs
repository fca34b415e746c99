use std::cmp::Reverse;
use std::ops::Range;

use crate::SourceFile;

/// One change to a source file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Edit {
    pub file: String,
    /// The bytes to replace. Offsets do not count a byte-order mark.
    pub range: Range<usize>,
    pub replacement: String,
    /// The text that is replaced.
    pub original: String,
    /// The line and the column at which the range starts, counted as in a [`Location`](crate::Location).
    pub start: (usize, usize),
    pub end: (usize, usize),
}

impl Edit {
    /// The same edit in the whole file. An edit of a part, such as one document or an inline map, has the right lines and
    /// columns, but not the right bytes. Returns `None` if the file has other text there.
    pub fn placed_in(&self, file: &SourceFile) -> Option<Edit> {
        let edit = file.edit(file.offset_at(self.start)?..file.offset_at(self.end)?, &self.replacement);
        (edit.original == self.original).then_some(edit)
    }

    /// Applies edits to the text of their file. Returns `None` if two overlap, or if one lies outside the text.
    pub fn apply_all<'e>(edits: impl IntoIterator<Item = &'e Edit>, text: &[u8]) -> Option<Vec<u8>> {
        let mut edits = Vec::from_iter(edits);
        edits.sort_by_key(|edit| Reverse((edit.range.start, edit.range.end)));
        edits.dedup();
        let mut edited = text.to_vec();
        let mut untouched = text.len();
        for Edit { range, replacement, .. } in edits {
            text[..untouched].get(range.clone())?;
            edited.splice(range.clone(), replacement.bytes());
            untouched = range.start;
        }
        Some(edited)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn edits_apply_in_any_order_unless_they_overlap() {
        let edit = |range, replacement: &str| SourceFile::new("a", "abcd".into()).edit(range, replacement);
        assert_eq!(Edit::apply_all(&[edit(0..1, "xx"), edit(3..3, "!")], b"abc").unwrap(), b"xxbc!");
        assert_eq!(Edit::apply_all(&[edit(0..2, ""), edit(1..3, "")], b"abc"), None);
        assert_eq!(Edit::apply_all(&[edit(2..4, "")], b"abc"), None);
    }

    #[test]
    fn an_edit_of_a_part_is_placed_by_its_line_and_column() {
        let edit = SourceFile::part("a", "é: x\n".into(), 1).edit(4..5, "y");
        assert_eq!(edit.placed_in(&SourceFile::new("a", "---\r\né: x\r\n".into())).unwrap().range, 9..10);
        assert_eq!(edit.placed_in(&SourceFile::new("a", "---\né: z\n".into())), None);
    }
}
