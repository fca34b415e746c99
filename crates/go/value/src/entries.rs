//! The entries of a map, in the order of their insertion.
//!
//! Most maps are tiny or never searched, so an index is built only when a large one is. `IndexMap` would hash every key
//! of the values each time that they are copied for a render.

use std::cell::OnceCell;
use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use crate::{Text, Value};

/// A map of up to so many entries is searched from end to end.
const MAX_UNINDEXED: usize = 12;

#[derive(Default)]
pub(crate) struct Entries {
    items: Vec<(Text, Value)>,
    index: OnceCell<Box<HashTable<u32>>>,
}

#[inline]
fn hash(key: &[u8]) -> u64 {
    FxBuildHasher.hash_one(key)
}

impl Entries {
    /// No key may stand twice.
    pub fn of_distinct(items: Vec<(Text, Value)>) -> Entries {
        Entries { items, index: OnceCell::new() }
    }

    #[inline]
    pub fn items(&self) -> &[(Text, Value)] {
        &self.items
    }

    #[inline]
    pub fn get(&self, key: &[u8]) -> Option<&Value> {
        Some(&self.items[self.position(key)?].1)
    }

    /// Returns the value that it replaces.
    pub fn insert(&mut self, key: Text, value: Value) -> Option<Value> {
        if let Some(position) = self.position(&key) {
            return Some(std::mem::replace(&mut self.items[position].1, value));
        }
        if let Some(index) = self.index.get_mut() {
            index.insert_unique(hash(&key), self.items.len() as u32, |&other| hash(&self.items[other as usize].0));
        }
        self.items.push((key, value));
        None
    }

    /// The last entry takes its place.
    pub fn remove(&mut self, key: &[u8]) -> Option<Value> {
        let position = self.position(key)?;
        let (_, value) = self.items.swap_remove(position);
        if let Some(index) = self.index.get_mut() {
            index.find_entry(hash(key), |&other| other as usize == position).ok()?.remove();
            if let Some((moved, _)) = self.items.get(position) {
                *index.find_mut(hash(moved), |&other| other as usize == self.items.len())? = position as u32;
            }
        }
        Some(value)
    }

    #[inline]
    pub fn position(&self, key: &[u8]) -> Option<usize> {
        if self.items.len() <= MAX_UNINDEXED {
            return self.items.iter().position(|(own, _)| own == key);
        }
        let index = self.index.get_or_init(|| self.build_index());
        index.find(hash(key), |&position| self.items[position as usize].0 == key).map(|&position| position as usize)
    }

    #[cold]
    fn build_index(&self) -> Box<HashTable<u32>> {
        let mut index = HashTable::with_capacity(self.items.capacity());
        let hash_at = |position: &u32| hash(&self.items[*position as usize].0);
        for position in 0..self.items.len() as u32 {
            index.insert_unique(hash_at(&position), position, hash_at);
        }
        Box::new(index)
    }
}

#[cfg(test)]
mod tests {
    use indexmap::IndexMap;

    use super::*;

    #[test]
    fn it_acts_as_an_index_map_across_the_size_that_gets_an_index() {
        let mut rng = fastrand::Rng::with_seed(1);
        let (mut entries, mut model) = (Entries::default(), IndexMap::new());
        let number = |value: Option<&Value>| value.map(|value| format!("{value:?}"));
        for step in 0..5000 {
            let key = Text::from(rng.usize(..2 * MAX_UNINDEXED).to_string());
            let (ours, expected) = if rng.bool() {
                (entries.insert(key.clone(), Value::Int(step)), model.insert(key.clone(), Value::Int(step)))
            } else {
                (entries.remove(&key), model.swap_remove(&key))
            };
            assert_eq!(number(ours.as_ref()), number(expected.as_ref()));
            assert!(entries.items().iter().map(|(key, _)| key).eq(model.keys()));
            assert!(model.iter().all(|(key, value)| number(entries.get(key)) == number(Some(value))));
        }
    }
}
