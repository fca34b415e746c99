//! Cuts suite files and rendered files at `---`, where the plugin does.

use std::ops::Range;

use memchr::memmem;

/// The stretches between the `---` that start a line, without the white space on either side of those.
///
/// So `{{-` may join a document's first line to its `---`, and the first line of a document loses its indentation.
pub(crate) fn parts(text: &[u8]) -> Vec<Range<usize>> {
    let after_space = |from: usize| text.len() - text[from..].trim_ascii_start().len();
    let mut parts = Vec::new();
    let mut start = if text.starts_with(b"---") { after_space(3) } else { 0 };
    while let Some(length) = memmem::find(&text[start..], b"\n---") {
        parts.push(start..start + text[start..start + length].trim_ascii_end().len());
        start = after_space(start + length + "\n---".len());
    }
    parts.push(start..text.len());
    parts
}

#[cfg(test)]
mod tests {
    #[test]
    fn white_space_goes_with_the_mark() {
        let text = "---\na: 1 \n\n---b: 2\n---\n  c: 3\n";
        let parts: Vec<&str> = super::parts(text.as_bytes()).into_iter().map(|part| &text[part]).collect();
        assert_eq!(parts, ["a: 1", "b: 2", "c: 3\n"]);
    }
}
