//! Pairs the items of two lists, so that a change is shown in the item that it belongs to.
//!
//! The pairing only affects how a change is shown. Any other order of the items is a change too.

use std::collections::{HashMap, HashSet};

use rutter_value::Data;

use crate::sequence::hunks;

/// The fields that tell items apart. A list's key is the first that all its items have, each with a value of its own.
#[rustfmt::skip]
const KEYS: [&str; 13] = [
    "mountPath", "devicePath", "name", "metadata.name", "containerPort", "port", "key", "host", "path", "ip", "topologyKey",
    "alert", "record",
];

#[derive(Default)]
pub(crate) struct Pairing {
    /// A label for the path, and the item's index on each side that has it.
    pub pairs: Vec<(String, [Option<usize>; 2])>,
    /// The keys that both sides have, in each side's order, if the orders differ.
    pub changed_order: Option<[String; 2]>,
}

/// `classes` has a number for each item, which equal items share.
pub(crate) fn pair_items([old, new]: [&[Data]; 2], classes: [Vec<usize>; 2]) -> Pairing {
    if let Some((key, labels)) = KEYS.iter().find_map(|key| Some((key, [labels(old, key)?, labels(new, key)?]))) {
        return by_key(key, &labels);
    }
    let mut pairs = Vec::new();
    for mut hunk in hunks(&classes[0], &classes[1]) {
        // Removed items are paired with added ones by position.
        pairs.extend(hunk.new.map(|index| (index.to_string(), [hunk.old.next(), Some(index)])));
        pairs.extend(hunk.old.map(|index| (index.to_string(), [Some(index), None])));
    }
    Pairing { pairs, changed_order: None }
}

fn by_key(key: &str, labels: &[Vec<String>; 2]) -> Pairing {
    let indexes = labels.each_ref().map(|labels| HashMap::<_, _>::from_iter(labels.iter().zip(0..)));
    let removed = labels[0].iter().filter(|label| !indexes[1].contains_key(label));
    let pair = |label| (format!("{key}={label}"), indexes.each_ref().map(|side| side.get(label).copied()));
    let orders = labels.each_ref().map(|labels| {
        Vec::from_iter(
            labels.iter().filter(|label| indexes.iter().all(|side| side.contains_key(label))).map(String::as_str),
        )
    });
    Pairing {
        pairs: labels[1].iter().chain(removed).map(pair).collect(),
        changed_order: (orders[0] != orders[1]).then(|| orders.map(|order| order.join(", "))),
    }
}

/// Each item's value under a key, if all have one and no two the same.
fn labels(items: &[Data], key: &str) -> Option<Vec<String>> {
    let label = |item: &Data| match key.split('.').try_fold(item, |data, key| data.get(key))? {
        Data::Str(text) => Some(text.to_string()),
        Data::Int(number) => Some(number.to_string()),
        _ => None,
    };
    let labels: Vec<_> = items.iter().map(label).collect::<Option<_>>()?;
    (HashSet::<&String>::from_iter(&labels).len() == labels.len()).then_some(labels)
}
