//! Keeps what `fromYaml` made of a large text, since some charts read their own CRDs in every render.

use std::hash::BuildHasher;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::{FxBuildHasher, FxHashMap};
use rutter_value::limits::{self, Limits};
use rutter_value::{Data, Text};

const SMALLEST_TEXT: usize = 32 << 10;
/// Counts the bytes of the YAML strings. The parsed documents are a few times as large.
const MAX_BYTES: usize = 8 << 20;

/// State of a runtime, which the renders of one chart may share. A string is kept once it is read a second time.
#[derive(Clone, Default)]
pub struct YamlCache(Arc<Mutex<Documents>>);

#[derive(Default)]
struct Documents {
    /// How often each string was parsed, by its hash.
    readings: FxHashMap<u64, u64>,
    kept: FxHashMap<u64, Arc<Document>>,
    bytes: usize,
    keeps_first_reading: bool,
}

struct Document {
    text: Text,
    data: Data,
    /// The steps that parsing spent. Every render pays that, so that its limits do not depend on the other renders.
    steps: u64,
    limits: Limits,
}

impl YamlCache {
    fn documents(&self) -> MutexGuard<'_, Documents> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Says that further renders will follow.
    pub fn keep_from_first_reading(&self) {
        self.documents().keeps_first_reading = true;
    }

    /// Gives `look` what [`rutter_yaml::read`] makes of the text.
    pub(crate) fn read<T>(&self, text: &Text, look: impl FnOnce(&Data) -> T) -> Result<T, rutter_yaml::Error> {
        if text.len() < SMALLEST_TEXT {
            return Ok(look(&rutter_yaml::read(text)?));
        }
        let hash = FxBuildHasher.hash_one(text);
        let kept = self.documents().kept.get(&hash).cloned();
        if let Some(document) = kept.filter(|it| it.limits == limits::current() && it.text == *text) {
            limits::spend(document.steps as usize);
            return Ok(look(&document.data));
        }
        if !self.documents().admit(hash, text.len()) {
            return Ok(look(&rutter_yaml::read(text)?));
        }
        // The text may be a slice of a far larger one, which it and the data would keep alive.
        let text = limits::unmetered(|| Text::from(text.as_bytes()));
        let (data, steps) = limits::count(|| rutter_yaml::read(&text));
        let document = Arc::new(Document { text, data: data?, steps, limits: limits::current() });
        self.documents().kept.insert(hash, document.clone());
        Ok(look(&document.data))
    }
}

impl Documents {
    /// Counts a reading, and makes room for the text if this is the one to keep.
    fn admit(&mut self, hash: u64, size: usize) -> bool {
        let readings = self.readings.entry(hash).or_default();
        *readings += if *readings == 0 && self.keeps_first_reading { 2 } else { 1 };
        let is_admitted = *readings == 2 && self.bytes + size <= MAX_BYTES;
        self.bytes += if is_admitted { size } else { 0 };
        is_admitted
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kept_text_gives_the_same_data_for_the_same_steps() {
        let kept = YamlCache::default();
        let texts = ["a", "b"].map(|name| (0..4000).map(|index| format!("{name}{index}: [1]\n")).collect::<String>());
        for text in texts.map(Text::from) {
            let expected = limits::measure(|| rutter_yaml::read(&text).unwrap());
            for _ in 0..3 {
                assert_eq!(limits::measure(|| kept.read(&text, Data::clone).unwrap()), expected);
            }
        }
        assert_eq!(kept.documents().kept.len(), 2);
    }

    #[test]
    fn a_kept_slice_lets_go_of_the_text_around_it() {
        let kept = YamlCache::default();
        let whole = Text::from(format!("a: {}", "x".repeat(2 * SMALLEST_TEXT)));
        for _ in 0..2 {
            kept.read(&whole.slice(..SMALLEST_TEXT), |_| ()).unwrap();
        }
        let document = kept.documents().kept.values().next().unwrap().clone();
        for text in [&document.text, document.data.get("a").unwrap().as_text().unwrap()] {
            assert!(!whole.as_ptr_range().contains(&text.as_ptr()));
        }
    }

    #[test]
    fn a_kept_text_meets_the_limits_of_a_later_render() {
        let kept = YamlCache::default();
        let text = Text::from(format!("a: &a [{}]\nb: *a\n", "x, ".repeat(SMALLEST_TEXT / 3)));
        for _ in 0..2 {
            kept.read(&text, |_| ()).unwrap();
        }
        let mut short_strings = Limits::DEFAULT;
        short_strings.string_size = 100;
        let _budget = limits::Budget::begin(short_strings);
        assert!(kept.read(&text, |_| ()).is_err());
    }
}
