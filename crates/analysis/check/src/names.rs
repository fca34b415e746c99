//! Finds the real name that a mistyped one stands for.

use rutter_kube::names::MAX_CANDIDATES;

/// Names, of which there may be too many to compare each with every mistyped one.
pub(crate) struct Names<'a> {
    /// Each under its lower-case form, in the order of those.
    by_start: Vec<(String, &'a str)>,
    /// The names under their reversed lower-case form.
    by_end: Vec<(String, &'a str)>,
}

fn reversed(name: &str) -> String {
    name.to_lowercase().chars().rev().collect()
}

impl<'a> Names<'a> {
    pub fn new(names: impl IntoIterator<Item = &'a str>) -> Names<'a> {
        let mut by_start: Vec<_> = names.into_iter().map(|name| (name.to_lowercase(), name)).collect();
        by_start.sort_unstable();
        by_start.dedup();
        let mut by_end = Vec::new();
        if by_start.len() > MAX_CANDIDATES {
            by_end.extend(by_start.iter().map(|(_, name)| (reversed(name), *name)));
            by_end.sort_unstable();
        }
        Names { by_start, by_end }
    }

    /// All other names, or of very many those that share the most of the word's start or end, which a typo leaves alone.
    pub fn around(&self, word: &str) -> Vec<&'a str> {
        const REACH: usize = 8;
        let neighbours = |sorted: &[(String, &'a str)], key: String| {
            let at = sorted.partition_point(|(own, _)| *own < key);
            sorted[at.saturating_sub(REACH)..sorted.len().min(at + REACH)]
                .iter()
                .map(|(_, name)| *name)
                .collect::<Vec<_>>()
        };
        let mut names = if self.by_end.is_empty() {
            self.by_start.iter().map(|(_, name)| *name).collect()
        } else {
            [neighbours(&self.by_start, word.to_lowercase()), neighbours(&self.by_end, reversed(word))].concat()
        };
        names.retain(|name| *name != word);
        names
    }

    /// The name that differs from `word` as a typo does: by case, or by a letter or two.
    pub fn likely_typo_of(&self, word: &str) -> Option<&'a str> {
        let letters = |word: &str| word.to_lowercase().replace(['_', '-'], "");
        let undigited = |word: &str| word.replace(|c: char| c.is_ascii_digit(), "");
        // Two edits make another word, as `existingCASecret` is, unless they leave its start and its length.
        let most = |other: &str| match word.len() {
            ..4 => 0,
            12.. if other.len() == word.len() && other.get(..2) == word.get(..2) => 2,
            _ => 1,
        };
        let own = letters(word);
        let others =
            self.around(word).into_iter().filter(|other| other.len().abs_diff(word.len()) <= 3 && word.len() < 100);
        // Each edit adds or removes at most two kinds of letter, which is far quicker to count than the edits.
        let kinds =
            |word: &str| word.bytes().filter(u8::is_ascii_alphabetic).fold(0_u32, |all, byte| all | 1 << (byte & 31));
        let others = others.filter(|other| (kinds(word) ^ kinds(other)).count_ones() as usize <= 2 * most(other));
        let distances = others.map(|other| (strsim::osa_distance(&own, &letters(other)), other));
        let is_typo = |(distance, other): &(usize, &str)| {
            *distance <= most(other)
                && undigited(other) != undigited(word)
                && !rutter_kube::names::are_opposites(word, other)
        };
        distances.filter(is_typo).min().map(|(_, other)| other)
    }

    /// As a suggestion, which may be bolder.
    pub fn nearest(&self, word: &str) -> Option<&'a str> {
        rutter_kube::names::nearest(word, self.around(word))
    }
}
