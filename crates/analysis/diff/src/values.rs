//! Compares the values that two versions of a chart take.

use std::collections::{BTreeMap, BTreeSet};

use rutter_engine::Request;
use rutter_explain::Usage;
use rutter_report::json;
use rutter_value::limits::with_stack;
use rutter_value::{Data, DataMap};
use rutter_yaml::{Step, data_at, show_path};

use crate::alerts::{Alert, Concern};
use crate::diff::Diff;
use crate::equality::are_equal;
use crate::masking::Mask;
use crate::side::{Side, read_alike};

pub(crate) type Key = Vec<Step>;

/// A default's JSON is cut short after this many bytes.
const LONGEST_DEFAULT: usize = 200;

/// Each value that is not a map with entries, with its key.
pub(crate) fn leaves(values: &DataMap) -> Vec<(Key, &Data)> {
    fn add<'d>(values: &'d DataMap, key: &mut Key, leaves: &mut Vec<(Key, &'d Data)>) {
        for (name, value) in values {
            key.push(Step::key(name.to_str()));
            match value {
                Data::Map(inner) if !inner.is_empty() => with_stack(key.len(), || add(inner, key, leaves)),
                _ => leaves.push((key.clone(), value)),
            }
            key.pop();
        }
    }
    let mut leaves = Vec::new();
    add(values, &mut Vec::new(), &mut leaves);
    leaves
}

/// Adds an alert for each value that the user sets, which the old side read and the new one does not.
pub(crate) fn add_unread([old, new]: [(Side, &Request); 2], has_changed: bool, mask: &Mask, diff: &mut Diff) {
    // Most releases of a repository are untouched by a change, and a trace costs more than both renders.
    if !has_changed && old.1.values.as_map() == new.1.values.as_map() && read_alike(old.0.chart(), new.0.chart()) {
        return;
    }
    let set =
        leaves(new.1.values.as_map()).into_iter().filter(|(_, value)| !matches!(value, Data::Null | Data::Map(_)));
    let mut keys = Vec::from_iter(set.map(|(key, _)| key));
    // A value that only an install reads is still read.
    let mut as_install = new.1.options.clone();
    (as_install.is_upgrade, as_install.saved_objects) = (old.1.options.is_upgrade, old.1.options.saved_objects.clone());
    let traces = [(new, &new.1.options, false), (old, &old.1.options, true), (new, &as_install, false)];
    for ((side, request), options, must_be_read) in traces {
        if keys.is_empty() {
            return;
        }
        let usage = Usage::of(side.renderer, request.values.as_map(), options);
        if let Some(gap) = usage.gap() {
            return diff
                .notes
                .push(format!("Whether each value is still read is not known, since {}.", mask.string(&gap)));
        }
        keys.retain(|key| usage.reads(key) == must_be_read);
    }
    diff.add_alerts(
        keys.iter().map(|key| Alert::of(Concern::Unread, &show_path(key), "is set, but no longer read")),
        mask,
    );
}

/// The keys that some renders of one chart read.
#[derive(Default)]
pub(crate) struct Reads {
    named: BTreeSet<Key>,
    /// The maps and lists that were used whole.
    whole: BTreeSet<Key>,
}

impl Reads {
    /// Adds those that are not `known`.
    pub fn add(&mut self, usage: &Usage, known: &Reads) {
        let named = usage.keys_read().filter_map(|key| key.split(|step| matches!(step, Step::Index(_))).next());
        self.named.extend(named.filter(|key| !known.named.contains(*key)).map(<[Step]>::to_vec));
        self.whole.extend(usage.keys_used_whole().filter(|key| !known.whole.contains(*key)).map(<[Step]>::to_vec));
    }

    pub fn merge(&mut self, other: Reads) {
        self.named.extend(other.named);
        self.whole.extend(other.whole);
    }

    fn has(&self, key: &[Step]) -> bool {
        let is_read_within = self.named.range(key.to_vec()..).next().is_some_and(|read| read.starts_with(key));
        is_read_within || (0..=key.len()).any(|length| self.whole.contains(&key[..length]))
    }

    /// The outermost keys that are read here and not in `other`.
    fn not_in(&self, other: &Reads) -> Vec<&Key> {
        let mut keys = Vec::from_iter(self.named.iter().filter(|key| !other.has(key)));
        keys.dedup_by(|inner, outer| inner.starts_with(outer));
        keys
    }
}

/// Lists the values that were removed, renamed or retyped, and the defaults that changed. Both arrays have the old side first.
pub(crate) fn add_interface_changes(defaults: [&Data; 2], reads: &[Reads; 2], mask: &Mask, diff: &mut Diff) {
    let [old, new] = defaults;
    let default = |side, key: &[Step]| data_at(side, key).filter(|value| !matches!(value, Data::Null));
    let (removed, added) = (reads[0].not_in(&reads[1]), reads[1].not_in(&reads[0]));
    let mut alerts = Vec::new();
    for key in &removed {
        let has_same_default =
            |other: &&Key| default(old, key).zip(default(new, other)).is_some_and(|(a, b)| are_equal(a, b));
        let is_moved = |other: &&Key| other.last() == key.last();
        let is_sibling = |other: &&Key| other.split_last().map(|(_, map)| map) == key.split_last().map(|(_, map)| map);
        // A key may have moved into a map that is new as a whole.
        let within_added = reads[1].named.iter().filter(|other| added.iter().any(|outer| other.starts_with(outer)));
        let candidates = [
            Vec::from_iter(within_added.clone().filter(is_moved)),
            added.iter().copied().filter(|other| has_same_default(other) && is_sibling(other)).collect(),
            within_added.filter(has_same_default).collect(),
        ];
        let message = match candidates.iter().find(|found| found.len() == 1) {
            Some(found) => format!("is renamed to {}", show_path(found[0])),
            None => "is removed".to_owned(),
        };
        alerts.push(Alert::of(Concern::Breaking, &show_path(key), message));
    }

    let no_values = DataMap::default();
    let declared = defaults.map(|side| leaves(side.as_map().unwrap_or(&no_values)));
    let keys = BTreeMap::from_iter(declared.into_iter().flatten());
    let mut retyped: Option<Key> = None;
    for key in keys.keys().filter(|key| !removed.iter().chain(&added).any(|outer| key.starts_with(outer))) {
        if retyped.as_ref().is_some_and(|outer| key.starts_with(outer)) {
            continue;
        }
        let values = [default(old, key), default(new, key)];
        let shown = |value: Option<&Data>| show_default(value, mask);
        match values {
            [Some(old), Some(new)] if type_name(old) != type_name(new) => {
                let message = format!("changes from {} to {}", type_name(old), type_name(new));
                alerts.push(Alert::of(Concern::Breaking, &show_path(key), message));
                retyped = Some(key.clone());
            }
            // The entries of the map are listed.
            [Some(Data::Map(_)), Some(Data::Map(_))] | [None, None] => {}
            [Some(old), Some(new)] if are_equal(old, new) => {}
            [Some(_), None] if !reads[1].has(key) => {
                diff.notes.push(format!("The unused value {} is removed.", show_path(key)))
            }
            [old, new] => diff.notes.push(format!(
                "The default of {} changes from {} to {}.",
                show_path(key),
                shown(old),
                shown(new)
            )),
        }
    }
    diff.add_alerts(alerts, mask);
}

fn type_name(value: &Data) -> &'static str {
    match value {
        Data::Null => "null",
        Data::Bool(_) => "a boolean",
        Data::Int(_) | Data::Float(_) => "a number",
        Data::Str(_) => "a string",
        Data::List(_) => "a list",
        Data::Map(_) => "a map",
    }
}

fn show_default(value: Option<&Data>, mask: &Mask) -> String {
    let Some(mut value) = value.cloned() else { return "none".into() };
    mask.value(&mut value, None);
    let shown = json::compact(&json::from_data(&value));
    if shown.len() > LONGEST_DEFAULT {
        format!("{}...", &shown[..shown.floor_char_boundary(LONGEST_DEFAULT)])
    } else {
        shown
    }
}
