//! Compares two objects field by field.
//!
//! The stored forms decide whether a field changes. What is reported is the field as it is written.

use std::fmt;

use rutter_chart::Metadata;
use rutter_value::limits::with_stack;
use rutter_value::{Data, Text};
use rutter_yaml::Step;

use crate::change::VersionLabel;
use crate::equality::Classes;
use crate::lists::pair_items;
use crate::masking::holds_secrets;
use crate::object::Object;

/// A map that comes or goes under one of these keys is shown entry by entry.
const SHOWN_BY_ENTRY: [&str; 8] =
    ["metadata", "annotations", "labels", "data", "nodeSelector", "resources", "limits", "requests"];
const VERSION_LABELS: [&str; 3] = ["helm.sh/chart", "chart", "app.kubernetes.io/version"];

/// A field that is added, changed or removed.
pub(crate) struct FieldChange {
    pub path: Path,
    pub old: Option<Data>,
    pub new: Option<Data>,
    /// How many steps the field lies below the `data` of a Secret, if it lies in one.
    pub depth_in_secret: Option<usize>,
}

#[derive(Clone, Default)]
pub(crate) struct Path(pub Vec<Part>);

#[derive(Clone, PartialEq)]
pub(crate) enum Part {
    Key(String),
    /// What tells an item from the others in its list: `name=web`, or its index.
    Item(String),
}

impl Path {
    pub fn of(steps: &[Step]) -> Path {
        let part = |step: &Step| match step {
            Step::Key(key) => Part::Key(key.clone()),
            Step::Index(index) => Part::Item(index.to_string()),
        };
        Path(steps.iter().map(part).collect())
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_plain = |key: &str| !key.is_empty() && key.chars().all(|c| c.is_alphanumeric() || "_-".contains(c));
        self.0.iter().enumerate().try_for_each(|(position, part)| match part {
            Part::Key(key) if !is_plain(key) => write!(f, "[{key:?}]"),
            Part::Key(key) if position == 0 => write!(f, "{key}"),
            Part::Key(key) => write!(f, ".{key}"),
            Part::Item(item) => write!(f, "[{item}]"),
        })
    }
}

/// Empty only if the server would store the same for both. An object that one side lacks is one change.
pub(crate) fn compare(objects: [Option<&Object>; 2]) -> Vec<FieldChange> {
    let [old, new] = objects.map(|object| object.map(|object| &object.data));
    if old.is_none() || new.is_none() {
        return vec![FieldChange {
            path: Path::default(),
            old: old.cloned(),
            new: new.cloned(),
            depth_in_secret: None,
        }];
    }
    let mut comparison = Comparison::default();
    comparison.compare(objects.map(|object| Field {
        written: object.map(|object| &object.data),
        stored: object.map(|object| &object.stored),
    }));
    comparison.changes
}

/// One side of a field. Either form may lack it.
#[derive(Clone, Copy)]
struct Field<'a> {
    written: Option<&'a Data>,
    stored: Option<&'a Data>,
}

impl<'a> Field<'a> {
    fn entry(self, key: &Text) -> Field<'a> {
        let stored = self.stored.and_then(|map| map.get(key));
        let written = self.written.and_then(|map| map.get(key));
        Field { written: written.filter(|written| stored.is_some() || !matches!(written, Data::Null)), stored }
    }

    fn item(self, index: Option<usize>) -> Field<'a> {
        let item = |list: Option<&'a Data>| list?.as_list()?.get(index?);
        Field { written: item(self.written), stored: item(self.stored) }
    }
}

#[derive(Default)]
struct Comparison<'a> {
    classes: Classes<'a>,
    path: Path,
    /// The length that the path had at the `data` of the Secret that is being compared.
    secret_start: Option<usize>,
    changes: Vec<FieldChange>,
}

impl<'a> Comparison<'a> {
    fn compare(&mut self, sides: [Field<'a>; 2]) {
        let [old_class, new_class] = sides.map(|side| side.stored.map(|stored| self.classes.of(stored)));
        if old_class == new_class {
            return;
        }
        let found_before = self.changes.len();
        let is_shown_by_entry = matches!(self.path.0.last(), Some(Part::Key(key)) if SHOWN_BY_ENTRY.contains(&&**key));
        match sides.map(|side| side.written) {
            [Some(Data::Map(_)), Some(Data::Map(_))] => {
                self.compare_maps(sides);
                // Two definitions can give different defaults to a field that neither side writes.
                if self.changes.len() == found_before {
                    self.compare_maps(sides.map(|side| Field { written: side.stored, ..side }));
                }
            }
            [Some(Data::Map(_)), None] | [None, Some(Data::Map(_))] if is_shown_by_entry => self.compare_maps(sides),
            // The keys of a list in a Secret would show its values in the path.
            [Some(Data::List(old)), Some(Data::List(new))] if self.secret_start.is_none() => {
                self.compare_lists(sides, [old, new]);
            }
            _ => {}
        }
        if self.changes.len() == found_before {
            self.add(sides.map(|side| side.written.cloned()));
        }
    }

    fn compare_maps(&mut self, sides: [Field<'a>; 2]) {
        let maps = || sides.into_iter().filter_map(|side| side.written);
        let mut keys = Vec::from_iter(maps().filter_map(Data::as_map).flat_map(|map| map.keys()));
        keys.sort_unstable();
        keys.dedup();
        for key in keys {
            let outer_secret = self.secret_start;
            if maps().any(|map| holds_secrets(map, key)) {
                self.secret_start.get_or_insert(self.path.0.len() + 1);
            }
            self.inside(Part::Key(key.to_string()), |this| this.compare(sides.map(|side| side.entry(key))));
            self.secret_start = outer_secret;
        }
    }

    fn compare_lists(&mut self, sides: [Field<'a>; 2], lists: [&'a [Data]; 2]) {
        let stored = sides.map(|side| side.stored.and_then(Data::as_list).unwrap_or_default());
        // A list that is written empty may be stored with a default.
        if stored.map(<[Data]>::len) != lists.map(<[Data]>::len) {
            return;
        }
        let pairing = pair_items(lists, stored.map(|items| items.iter().map(|item| self.classes.of(item)).collect()));
        if let Some(orders) = pairing.changed_order {
            self.inside(Part::Item("order".into()), |this| this.add(orders.map(|order| Some(Data::Str(order.into())))));
        }
        for (label, [old, new]) in pairing.pairs {
            self.inside(Part::Item(label), |this| this.compare([sides[0].item(old), sides[1].item(new)]));
        }
    }

    fn inside(&mut self, part: Part, work: impl FnOnce(&mut Self)) {
        self.path.0.push(part);
        with_stack(self.path.0.len(), || work(self));
        self.path.0.pop();
    }

    fn add(&mut self, [old, new]: [Option<Data>; 2]) {
        let depth_in_secret = self.secret_start.map(|start| self.path.0.len() - start);
        self.changes.push(FieldChange { path: self.path.clone(), old, new, depth_in_secret });
    }
}

impl FieldChange {
    pub fn is_in_metadata(&self) -> bool {
        matches!(self.path.0.first(), Some(Part::Key(key)) if key == "metadata")
    }

    /// The label, if this is one that only follows a chart's version. `charts` are the old and the new top chart.
    pub fn as_version_label(&self, charts: Option<[&Metadata; 2]>) -> Option<VersionLabel> {
        let [.., Part::Key(metadata), Part::Key(labels), Part::Key(name)] = &self.path.0[..] else { return None };
        let [old, new] = [self.old.as_ref()?.as_text()?.to_string(), self.new.as_ref()?.as_text()?.to_string()];
        let follows = |version: fn(&Metadata) -> &str| {
            charts.is_some_and(|[before, after]| old == version(before) && new == version(after))
        };
        let carries_version = VERSION_LABELS.contains(&name.as_str()) && stem(&old) == stem(&new)
            || follows(|chart| &chart.version)
            || follows(|chart| &chart.app_version);
        let is_label = metadata == "metadata" && labels == "labels" && self.depth_in_secret.is_none();
        (is_label && carries_version).then(|| VersionLabel { name: name.clone(), old, new })
    }
}

/// What comes before the version in a label: the chart's name, if it has one.
fn stem(label: &str) -> &str {
    let is_version = |rest: &str| {
        let rest = rest.trim_start_matches('v');
        let after_number = rest.trim_start_matches(|c: char| c.is_ascii_digit());
        after_number.len() < rest.len() && (after_number.is_empty() || after_number.starts_with('.'))
    };
    let mut starts = [0].into_iter().chain(label.match_indices('-').map(|(dash, _)| dash + 1));
    starts.find(|&start| is_version(&label[start..])).map_or(label, |start| &label[..start])
}
