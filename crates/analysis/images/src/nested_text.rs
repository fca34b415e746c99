//! The way back from a string inside a scalar, however deep, to the bytes of the document.

use std::ops::Range;

use memchr::memmem;

/// A document, or the value of a scalar inside another nested text.
pub(crate) struct NestedText<'a> {
    text: &'a [u8],
    /// The text that holds the scalar, and the scalar's span there.
    outer: Option<(&'a NestedText<'a>, Range<usize>)>,
}

impl<'a> NestedText<'a> {
    pub fn document(text: &'a [u8]) -> NestedText<'a> {
        NestedText { text, outer: None }
    }

    pub fn scalar(&'a self, span: Range<usize>, value: &'a [u8]) -> NestedText<'a> {
        NestedText { text: value, outer: Some((self, span)) }
    }

    /// How many scalars this lies in.
    pub fn nesting(&self) -> usize {
        self.outer.as_ref().map_or(0, |(outer, _)| outer.nesting() + 1)
    }

    /// Where a part of this string is written in the document, or `None` if it came from an alias or an escape.
    ///
    /// Quotes and indentation move a part but do not change it, so its third occurrence in a value is also its third in
    /// the scalar as written.
    pub fn locate(&self, part: Range<usize>) -> Option<Range<usize>> {
        let Some((outer, span)) = &self.outer else { return Some(part) };
        let wanted = self.text.get(part.clone())?;
        let in_value: Vec<_> = memmem::find_iter(self.text, wanted).collect();
        let as_written: Vec<_> = memmem::find_iter(outer.text.get(span.clone())?, wanted).collect();
        if in_value.len() != as_written.len() {
            return None;
        }
        let start = span.start + as_written[in_value.binary_search(&part.start).ok()?];
        outer.locate(start..start + wanted.len())
    }
}
