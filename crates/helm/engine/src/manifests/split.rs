use std::ops::Range;

use rutter_chart::Splitting;
use rutter_value::{Text, scan, utf8};

pub(super) const SEPARATOR: &[u8; 4] = b"\n---";

/// Cuts a file at each line that starts with `---`, as Helm does: by a pattern, not by YAML's rules.
pub fn split_documents(text: &Text, splitting: Splitting) -> Vec<Text> {
    document_spans(text, splitting).into_iter().map(|span| text.slice(span)).collect()
}

/// Where in a file the documents of [`split_documents`] lie.
pub fn document_spans(text: &[u8], splitting: Splitting) -> Vec<Range<usize>> {
    let mut rest = if splitting == Splitting::Trim { utf8::trim_space(text) } else { utf8::trim_space_start(text) };
    let mut documents = Vec::new();
    let mut at_separator = rest.starts_with(b"---");
    while !rest.is_empty() {
        if at_separator {
            // The older pattern takes the line breaks after it too, and so misses a separator that follows at once.
            rest = if splitting == Splitting::KeepEveryEnd { &rest[3..] } else { rest[3..].trim_ascii_start() };
        }
        let end = scan::find_mark(rest, SEPARATOR).map(|newline| newline + 1);
        let (document, after) = rest.split_at(end.unwrap_or(rest.len()));
        let document =
            if end.is_some() && splitting != Splitting::KeepEveryEnd { document.trim_ascii_end() } else { document };
        let trimmed =
            if splitting == Splitting::Trim { utf8::trim_space(document) } else { utf8::trim_space_start(document) };
        if !trimmed.is_empty() || splitting == Splitting::Trim && !document.is_empty() {
            let start = (trimmed.as_ptr().addr().saturating_sub(text.as_ptr().addr())).min(text.len());
            documents.push(start..start + trimmed.len());
        }
        rest = after;
        at_separator = true;
    }
    documents
}
