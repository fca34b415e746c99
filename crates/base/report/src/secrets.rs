//! Masks known secret strings wherever they appear.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use aho_corasick::{AhoCorasick, MatchKind};

/// A longer string is found by this many bytes at its start. Messages cut long strings short, and the start of a
/// secret is secret too.
const PREFIX_LENGTH: usize = 32;

/// The strings that a report must not show.
#[derive(Clone, Default)]
pub struct Secrets {
    strings: BTreeSet<String>,
    searcher: OnceLock<Option<AhoCorasick>>,
}

impl std::fmt::Debug for Secrets {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} secrets", self.strings.len())
    }
}

impl Secrets {
    /// What stands in the place of a secret.
    pub const MASK: &str = "********";
    /// A shorter value is masked only within its Secret. Elsewhere it would match ordinary words.
    pub const MIN_LENGTH: usize = 8;

    /// Adds a value, unless it is too short. The forms in which reports and YAML may quote it are added too.
    pub fn add(&mut self, value: &str) {
        let value = value.trim();
        if value.chars().count() < Secrets::MIN_LENGTH || self.strings.contains(value) {
            return;
        }
        let quoted = rutter_value::strconv::quote(value);
        // Reports show a value of several lines one line at a time. A short line with spaces is a common setting, such
        // as `enabled: true`, and not a key.
        let is_key_like = |line: &&str| line.len() >= Secrets::MIN_LENGTH * if line.contains(' ') { 3 } else { 2 };
        let lines = value.lines().map(str::trim).filter(is_key_like);
        let forms = [value, &quoted[1..quoted.len() - 1], &value.replace('\'', "''")].map(str::to_owned);
        self.strings.extend(forms.into_iter().chain(lines.map(str::to_owned)));
        self.searcher.take();
    }

    pub fn merge(&mut self, other: Secrets) {
        if !other.strings.is_empty() {
            self.strings.extend(other.strings);
            self.searcher.take();
        }
    }

    pub fn is_empty(&self) -> bool {
        self.strings.is_empty()
    }

    /// Replaces each secret with [`Secrets::MASK`].
    pub fn mask(&self, text: &str) -> String {
        self.replace(text, |_| Secrets::MASK.to_owned())
    }

    /// Replaces each character of a secret with `*`, so that columns in the line keep their meaning.
    pub fn mask_in_place(&self, line: &str) -> String {
        self.replace(line, |secret| "*".repeat(secret.chars().count()))
    }

    fn replace(&self, text: &str, replacement: impl Fn(&str) -> String) -> String {
        let Some(searcher) = self.searcher() else { return text.to_owned() };
        let mut spans: Vec<_> =
            searcher.find_overlapping_iter(text).map(|found| self.extend(text, found.range())).collect();
        spans.sort_unstable_by_key(|span| span.start);
        spans.dedup_by(|later, earlier| {
            let overlaps = later.start <= earlier.end;
            earlier.end = earlier.end.max(if overlaps { later.end } else { 0 });
            overlaps
        });
        let mut masked = String::new();
        let mut copied = 0;
        for span in spans {
            masked += &text[copied..span.start];
            masked += &replacement(&text[span.clone()]);
            copied = span.end;
        }
        masked + &text[copied..]
    }

    /// Extends the match of a secret's start for as long as the text goes on to agree with any secret.
    fn extend(&self, text: &str, found: std::ops::Range<usize>) -> std::ops::Range<usize> {
        let (start, rest) = (&text[found.clone()], &text[found.start..]);
        let candidates = self.strings.range(start.to_owned()..).take_while(|secret| secret.starts_with(start));
        let agreeing = |secret: &String| secret.bytes().zip(rest.bytes()).take_while(|(a, b)| a == b).count();
        found.start..text.floor_char_boundary(found.start + candidates.map(agreeing).max().unwrap_or(found.len()))
    }

    fn searcher(&self) -> Option<&AhoCorasick> {
        let build = || {
            let starts: BTreeSet<&str> =
                self.strings.iter().map(|secret| &secret[..secret.floor_char_boundary(PREFIX_LENGTH)]).collect();
            let searcher = AhoCorasick::builder().match_kind(MatchKind::Standard).build(starts);
            searcher.expect("the limit on a render's output keeps the automaton small")
        };
        self.searcher.get_or_init(|| (!self.is_empty()).then(build)).as_ref()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_masked_whole_quoted_cut_short_and_line_by_line() {
        let long = "0123456789".repeat(20);
        let mut secrets = Secrets::default();
        for value in ["short", "pear-pear", "a\"b\\c-d-e", &long, "on: true\nMIIEvQIBADANBgkqhki"] {
            secrets.add(value);
        }
        assert_eq!(secrets.mask("short pear-pear-pear, on: true"), "short ********, on: true");
        assert_eq!(secrets.mask(r#"not "a\"b\\c-d-e""#), r#"not "********""#);
        assert_eq!(secrets.mask(&format!("{}... MIIEvQIBADANBgkqhki", &long[..100])), "********... ********");
        assert_eq!(secrets.mask_in_place("é: pear-pear!"), "é: *********!");
    }
}
