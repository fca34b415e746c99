//! Compares two objects field by field.

use std::fmt;

use rutter_chart::Metadata;
use rutter_value::Data;
use rutter_value::limits::with_stack;

use crate::{VersionLabel, lists};

/// An empty map under one of these keys is the same as none. Under others, such as `emptyDir`, it means something.
pub(crate) const MAY_BE_EMPTY: [&str; 8] =
    ["annotations", "labels", "data", "nodeSelector", "resources", "limits", "requests", "affinity"];
const VERSION_LABELS: [&str; 3] = ["helm.sh/chart", "chart", "app.kubernetes.io/version"];
const SECRET_FIELDS: [&str; 2] = ["data", "stringData"];
const MASK: &str = "(masked)";

/// A field that is added, changed or removed. What one side lacks is null there.
pub(crate) struct FieldChange {
    pub path: Path,
    pub old: Data,
    pub new: Data,
}

#[derive(Clone, Default)]
pub(crate) struct Path(pub Vec<Part>);

#[derive(Clone, PartialEq)]
pub(crate) enum Part {
    Key(String),
    /// What tells an item from the others in its list: `name=web`, or its index.
    Item(String),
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

pub(crate) fn compare(old: &Data, new: &Data) -> Vec<FieldChange> {
    let mut comparison = Comparison::default();
    comparison.compare(old, new);
    comparison.changes
}

#[derive(Default)]
struct Comparison {
    path: Path,
    changes: Vec<FieldChange>,
}

impl Comparison {
    fn compare(&mut self, old: &Data, new: &Data) {
        let key = match self.path.0.last() {
            Some(Part::Key(key)) => key.clone(),
            _ => String::new(),
        };
        match (old, new) {
            (Data::Map(_), Data::Map(_)) => self.compare_maps(old, new),
            (Data::Map(_), Data::Null) | (Data::Null, Data::Map(_))
                if key == "metadata" || MAY_BE_EMPTY.contains(&&*key) =>
            {
                self.compare_maps(old, new);
            }
            (Data::List(items), Data::Null) | (Data::Null, Data::List(items)) if items.is_empty() => {}
            (Data::List(old), Data::List(new)) => {
                let matching = lists::match_items(&key, old, new);
                if let Some([old, new]) = matching.changed_order {
                    self.inside(Part::Item("order".into()), &old, &new);
                }
                for (label, old, new) in matching.pairs {
                    self.inside(Part::Item(label), old, new);
                }
            }
            (Data::Int(whole), Data::Float(number)) | (Data::Float(number), Data::Int(whole))
                if *whole as f64 == *number => {}
            (Data::Map(_) | Data::List(_), _) | (_, Data::Map(_) | Data::List(_)) => self.note(old, new),
            _ if old != new => self.note(old, new),
            _ => {}
        }
    }

    fn compare_maps(&mut self, old: &Data, new: &Data) {
        let mut keys: Vec<_> = [old, new].into_iter().filter_map(Data::as_map).flat_map(|map| map.keys()).collect();
        keys.sort();
        keys.dedup();
        for key in keys {
            let [old, new] = [old, new].map(|map| map.get(key).unwrap_or(&crate::ABSENT));
            self.inside(Part::Key(key.to_string()), old, new);
        }
    }

    fn inside(&mut self, part: Part, old: &Data, new: &Data) {
        self.path.0.push(part);
        with_stack(self.path.0.len(), || self.compare(old, new));
        self.path.0.pop();
    }

    fn note(&mut self, old: &Data, new: &Data) {
        self.changes.push(FieldChange { path: self.path.clone(), old: old.clone(), new: new.clone() });
    }
}

impl FieldChange {
    pub fn is_in_metadata(&self) -> bool {
        matches!(self.path.0.first(), Some(Part::Key(key)) if key == "metadata")
    }

    /// The label, if this is one that only follows a chart's version. `charts` are the old and the new top chart.
    pub fn as_version_label(&self, charts: Option<[&Metadata; 2]>) -> Option<VersionLabel> {
        let [.., Part::Key(metadata), Part::Key(labels), Part::Key(name)] = &self.path.0[..] else { return None };
        let [old, new] = [self.old.as_text()?.to_string(), self.new.as_text()?.to_string()];
        let follows = |version: fn(&Metadata) -> &str| {
            charts.is_some_and(|[before, after]| old == version(before) && new == version(after))
        };
        let carries_version = VERSION_LABELS.contains(&name.as_str()) && stem(&old) == stem(&new)
            || follows(|chart| &chart.version)
            || follows(|chart| &chart.app_version);
        (metadata == "metadata" && labels == "labels" && carries_version).then(|| VersionLabel {
            name: name.clone(),
            old,
            new,
        })
    }

    /// Hides the values in this field of a Secret, and keeps their keys.
    pub fn mask(&mut self) {
        let is_value = matches!(self.path.0.first(), Some(Part::Key(key)) if SECRET_FIELDS.contains(&&**key));
        for side in [&mut self.old, &mut self.new] {
            if is_value {
                hide(side, self.path.0.len() == 1);
            } else if self.path.0.is_empty() {
                hide_fields(side);
            }
        }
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

fn hide_fields(secret: &mut Data) {
    let Data::Map(fields) = secret else { return };
    for (_, value) in fields.iter_mut().filter(|(key, _)| SECRET_FIELDS.contains(&&*key.to_str())) {
        hide(value, true);
    }
}

fn hide(value: &mut Data, keeps_keys: bool) {
    match value {
        Data::Null => {}
        Data::Map(entries) if keeps_keys => entries.values_mut().for_each(|value| hide(value, false)),
        _ => *value = Data::Str(MASK.into()),
    }
}
