//! Says which item of one list is which of another.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::{Duration, Instant};

use rutter_value::Data;
use rutter_value::limits::with_stack;
use similar::{Algorithm, DiffTag};

/// The fields that tell items apart. The first that all the items have, each with a value of its own, is the list's key.
#[rustfmt::skip]
const KEYS: [&str; 13] = [
    "mountPath", "devicePath", "name", "metadata.name", "containerPort", "port", "key", "host", "path", "ip", "topologyKey",
    "alert", "record",
];
/// Lists without a key whose order means nothing. In any other, such as `args`, it may.
#[rustfmt::skip]
const SETS: [&str; 24] = [
    "accessModes", "add", "apiGroups", "apiVersions", "dnsNames", "drop", "egress", "finalizers", "from", "hosts", "ingress",
    "matchExpressions", "nonResourceURLs", "operations", "policyTypes", "ports", "resourceNames", "resources", "subjects",
    "tls", "to", "tolerations", "topologySpreadConstraints", "verbs",
];
/// After this long, a diff of sequences settles for one that is right but not the shortest.
const PATIENCE: Duration = Duration::from_secs(1);

/// How the items of two lists pair off.
#[derive(Default)]
pub(crate) struct Matching<'a> {
    /// Each with a label for its path. An item that one side lacks is null there.
    pub pairs: Vec<(String, &'a Data, &'a Data)>,
    /// The names in each side's order, where that matters and differs.
    pub changed_order: Option<[Data; 2]>,
}

/// `field` is the key that the lists stand under.
pub(crate) fn match_items<'a>(field: &str, old: &'a [Data], new: &'a [Data]) -> Matching<'a> {
    if let Some((key, labels)) = KEYS.iter().find_map(|key| Some((key, [labels(old, key)?, labels(new, key)?]))) {
        return by_key(field, key, [old, new], &labels);
    }
    let [old_prints, new_prints] =
        [old, new].map(|items| items.iter().map(|item| fingerprint(item, 0)).collect::<Vec<_>>());
    let is_role_rule = |item: &Data| item.get("verbs").is_some();
    let mut matching = Matching::default();
    if SETS.contains(&field) || field == "rules" && old.iter().all(is_role_rule) {
        matching.pair_in_order(old, lacking_in(&old_prints, &new_prints), new, lacking_in(&new_prints, &old_prints));
        return matching;
    }
    for operation in similar::capture_diff_slices_deadline(Algorithm::Myers, &old_prints, &new_prints, deadline()) {
        if operation.tag() != DiffTag::Equal {
            matching.pair_in_order(old, operation.old_range(), new, operation.new_range());
        }
    }
    matching
}

pub(crate) fn deadline() -> Option<Instant> {
    Instant::now().checked_add(PATIENCE)
}

fn by_key<'a>(
    field: &str,
    key: &str,
    [old, new]: [&'a [Data]; 2],
    [old_labels, new_labels]: &[Vec<String>; 2],
) -> Matching<'a> {
    let [earlier, later] = [(old_labels, old), (new_labels, new)]
        .map(|(labels, items)| HashMap::<_, _>::from_iter(labels.iter().zip(items)));
    let all = new_labels.iter().chain(old_labels.iter().filter(|label| !later.contains_key(label)));
    let item = |side: &HashMap<&String, &'a Data>, label| side.get(label).copied().unwrap_or(&crate::ABSENT);
    let pairs = all.map(|label| (format!("{key}={label}"), item(&earlier, label), item(&later, label))).collect();
    // Init containers run one after another.
    let changed_order = (field == "initContainers").then(|| {
        [old_labels, new_labels].map(|labels| {
            let common = labels.iter().filter(|label| earlier.contains_key(label) && later.contains_key(label));
            Data::Str(Vec::from_iter(common.map(String::as_str)).join(", ").into())
        })
    });
    Matching { pairs, changed_order }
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

/// The indexes of the items that the other list does not have, or not so often.
fn lacking_in(own: &[u64], other: &[u64]) -> Vec<usize> {
    let mut counts = HashMap::<u64, usize>::new();
    for print in other {
        *counts.entry(*print).or_default() += 1;
    }
    let mut take = |print| counts.get_mut(print).filter(|count| **count > 0).map(|count| *count -= 1).is_some();
    (0..own.len()).filter(|&index| !take(&own[index])).collect()
}

/// Equal for equal items, whatever the order of their keys and of the sets in them.
fn fingerprint(data: &Data, depth: usize) -> u64 {
    let mut hasher = DefaultHasher::new();
    let of_items = |items: &[Data]| items.iter().map(|item| fingerprint(item, depth + 1)).collect::<Vec<_>>();
    with_stack(depth, || match data {
        Data::List(items) => of_items(items).hash(&mut hasher),
        Data::Map(entries) => {
            let of_entry = |(key, value): (&rutter_value::Text, &Data)| match value {
                Data::List(items) if SETS.contains(&&*key.to_str()) => {
                    (key.clone(), of_items(items).into_iter().fold(0, u64::wrapping_add))
                }
                _ => (key.clone(), fingerprint(value, depth + 1)),
            };
            let mut entries: Vec<_> = entries.iter().filter(|(_, value)| **value != Data::Null).map(of_entry).collect();
            entries.sort();
            (true, entries).hash(&mut hasher);
        }
        Data::Str(text) => (false, text).hash(&mut hasher),
        scalar => format!("{scalar:?}").hash(&mut hasher),
    });
    hasher.finish()
}

impl<'a> Matching<'a> {
    /// Takes the first that went for the first that came, and so on.
    fn pair_in_order(
        &mut self,
        old: &'a [Data],
        gone: impl IntoIterator<Item = usize>,
        new: &'a [Data],
        come: impl IntoIterator<Item = usize>,
    ) {
        let mut gone = gone.into_iter();
        for index in come {
            self.pairs.push((index.to_string(), gone.next().map_or(&crate::ABSENT, |index| &old[index]), &new[index]));
        }
        self.pairs.extend(gone.map(|index| (index.to_string(), &old[index], &crate::ABSENT)));
    }
}
