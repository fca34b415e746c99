use std::cmp::Reverse;
use std::ops::Range;

/// One change to a source file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub file: String,
    /// The bytes to replace. Offsets do not count a byte-order mark.
    pub range: Range<usize>,
    pub replacement: String,
}

impl Edit {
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
        let edit = |range, replacement: &str| Edit { file: "a".into(), range, replacement: replacement.into() };
        assert_eq!(Edit::apply_all(&[edit(0..1, "xx"), edit(3..3, "!")], b"abc").unwrap(), b"xxbc!");
        assert_eq!(Edit::apply_all(&[edit(0..2, ""), edit(1..3, "")], b"abc"), None);
        assert_eq!(Edit::apply_all(&[edit(2..4, "")], b"abc"), None);
    }
}
