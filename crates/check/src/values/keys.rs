//! Finds the real key that a mistyped one stands for.

use rutter_value::{Data, DataMap};
use rutter_yaml::Step;

use crate::tree::ChartTree;

/// The candidate that differs from `word` as a typo does: by case, or by a letter or two.
pub(super) fn likely_typo_of<'c>(word: &str, candidates: impl IntoIterator<Item = &'c str>) -> Option<&'c str> {
    let letters = |word: &str| word.to_lowercase().replace(['_', '-'], "");
    let undigited = |word: &str| word.replace(|c: char| c.is_ascii_digit(), "");
    // Two edits make another word, as `existingCASecret` is, unless they leave its start and its length.
    let most = |other: &str| match word.len() {
        ..4 => 0,
        12.. if other.len() == word.len() && other.get(..2) == word.get(..2) => 2,
        _ => 1,
    };
    let others = candidates.into_iter().filter(|other| {
        other.len().abs_diff(word.len()) <= 3 && word.len() < 100 && undigited(other) != undigited(word)
    });
    let distances = others.map(|other| (strsim::osa_distance(&letters(word), &letters(other)), other));
    distances.filter(|(distance, other)| *distance <= most(other)).min().map(|(_, other)| other)
}

pub(super) fn with_key(path: &[Step], key: &str) -> Vec<Step> {
    [path, &[Step::Key(key.to_owned())]].concat()
}

/// The keys that the charts' defaults have below a path.
pub(super) fn default_keys<'a>(tree: &'a ChartTree, path: &'a [Step]) -> impl Iterator<Item = &'a str> {
    tree.defaults(path).filter_map(Data::as_map).flat_map(DataMap::keys).filter_map(|key| str::from_utf8(key).ok())
}
