//! Decides in constant time whether two parts of some documents are equal.

use std::collections::HashMap;

use rustc_hash::FxHashMap;
use rutter_value::Data;
use rutter_value::limits::with_stack;

/// Numbers every node of some documents, so that equal nodes, and only those, share a number.
///
/// The order of a map's keys does not count, and neither does the fraction of `1.0`, which Helm drops on the way to JSON.
#[derive(Default)]
pub(crate) struct Classes<'a> {
    by_contents: HashMap<Contents<'a>, usize>,
    by_address: FxHashMap<*const Data, usize>,
}

#[derive(PartialEq, Eq, Hash)]
enum Contents<'a> {
    Null,
    Bool(bool),
    Integer(i128),
    FloatBits(u64),
    String(&'a [u8]),
    List(Vec<usize>),
    Map(Vec<(&'a [u8], usize)>),
}

pub(crate) fn are_equal(a: &Data, b: &Data) -> bool {
    let mut classes = Classes::default();
    classes.of(a) == classes.of(b)
}

impl<'a> Classes<'a> {
    pub fn of(&mut self, data: &'a Data) -> usize {
        self.classify(data, 0)
    }

    fn classify(&mut self, data: &'a Data, depth: usize) -> usize {
        if let Some(&class) = self.by_address.get(&std::ptr::from_ref(data)) {
            return class;
        }
        let contents = with_stack(depth, || match data {
            Data::Null => Contents::Null,
            Data::Bool(flag) => Contents::Bool(*flag),
            Data::Int(number) => Contents::Integer((*number).into()),
            Data::Float(number) if number.fract() == 0.0 && number.abs() < 1e30 => Contents::Integer(*number as i128),
            Data::Float(number) => Contents::FloatBits(number.to_bits()),
            Data::Str(text) => Contents::String(text),
            Data::List(items) => Contents::List(items.iter().map(|item| self.classify(item, depth + 1)).collect()),
            Data::Map(entries) => {
                let mut entries = Vec::from_iter(
                    entries.iter().map(|(key, value)| (key.as_bytes(), self.classify(value, depth + 1))),
                );
                entries.sort_unstable();
                Contents::Map(entries)
            }
        });
        let next = self.by_contents.len();
        let class = *self.by_contents.entry(contents).or_insert(next);
        self.by_address.insert(data, class);
        class
    }
}
