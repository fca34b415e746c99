//! Reads the text tables in `data/`. As text they cost nothing until they are asked.

use std::ops::RangeInclusive;

/// The rest of each line whose first words are these.
pub(crate) fn rows<'t>(table: &'t str, key: &[&str]) -> Vec<&'t str> {
    if key.iter().any(|word| word.contains(char::is_whitespace)) {
        return Vec::new();
    }
    let start = format!("\n{} ", key.join(" "));
    let found = memchr::memmem::find_iter(table.as_bytes(), &start);
    found.filter_map(|at| table[at + start.len()..].lines().next()).collect()
}

/// Reads `25-37`. Anything else is an empty range.
pub(crate) fn minors(text: &str) -> RangeInclusive<u32> {
    let (first, last) = text.split_once('-').unwrap_or_default();
    first.parse().unwrap_or(1)..=last.parse().unwrap_or(0)
}
