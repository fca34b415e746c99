//! The change to one object, masked and ready to be reported.

use std::collections::BTreeSet;

use rutter_chart::Metadata;
use rutter_value::Data;
use sha2::{Digest, Sha256};

use crate::fields::{self, FieldChange, Part};
use crate::lines::{self, Line};
use crate::masking::Mask;
use crate::object::{Identity, Pair};

pub(crate) struct ObjectChange {
    pub identity: Identity,
    pub template: String,
    pub is_hook: bool,
    pub action: Action,
    pub goes_beyond_metadata: bool,
    /// For an object that is added or deleted, the one field is the whole object.
    pub fields: Vec<Field>,
    /// The labels that change only because they carry a chart's version.
    pub version_labels: BTreeSet<VersionLabel>,
    /// The further flags with which this shows, if the release's own values do not show it.
    pub witness: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Action {
    Add,
    Change,
    Delete,
    /// The object leaves the release, but stays in the cluster.
    Keep,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct VersionLabel {
    pub name: String,
    pub old: String,
    pub new: String,
}

pub(crate) struct Field {
    pub path: String,
    /// Null on a side that lacks the field.
    pub values: [Data; 2],
    pub lines: Vec<Line>,
    /// Whether lines were dropped to save memory.
    pub is_cut_short: bool,
    /// Digests of the whole lines: as they are, and with the release's own names taken out.
    pub digests: [[u8; 32]; 2],
}

/// The words in which releases differ though they have the same change: the names of the release, its namespace and its chart.
#[derive(Clone, Default)]
pub(crate) struct OwnNames(pub Vec<String>);

impl OwnNames {
    /// Replaces each of the names, where it is a whole word, with one mark.
    pub fn blank_out(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for name in self.0.iter().filter(|name| !name.is_empty()) {
            let (mut blanked, mut copied) = (String::new(), 0);
            for (start, _) in text.match_indices(name) {
                let end = start + name.len();
                if !text[..start].ends_with(char::is_alphanumeric) && !text[end..].starts_with(char::is_alphanumeric) {
                    blanked.extend([&text[copied..start], "\0"]);
                    copied = end;
                }
            }
            if copied > 0 {
                text = blanked + &text[copied..];
            }
        }
        text
    }
}

impl ObjectChange {
    /// `None` if the two differ only in how they are written. `charts` are the old and the new top chart.
    pub fn new(pair: &Pair, charts: Option<[&Metadata; 2]>, mask: &Mask, names: &OwnNames) -> Option<ObjectChange> {
        let (object, action) = match pair {
            [Some(_), Some(new)] => (new, Action::Change),
            [Some(old), None] => (old, if old.is_kept() { Action::Keep } else { Action::Delete }),
            [None, new] => (new.as_ref()?, Action::Add),
        };
        let mut fields = fields::compare(pair.each_ref().map(Option::as_ref));
        if fields.is_empty() {
            return None;
        }
        let goes_beyond_metadata = !fields.iter().all(FieldChange::is_in_metadata);
        let mut version_labels = BTreeSet::new();
        fields.retain(|field| {
            let Some(VersionLabel { name, old, new }) = field.as_version_label(charts) else { return true };
            version_labels.insert(VersionLabel { name, old: mask.string(&old), new: mask.string(&new) });
            false
        });
        let Identity { name, namespace, .. } = &object.identity;
        Some(ObjectChange {
            identity: Identity {
                name: mask.string(name),
                namespace: mask.string(namespace),
                ..object.identity.clone()
            },
            template: object.template.clone(),
            is_hook: object.is_hook(),
            action,
            goes_beyond_metadata,
            fields: fields.into_iter().map(|field| Field::new(field, mask, names)).collect(),
            version_labels,
            witness: None,
        })
    }
}

impl Field {
    fn new(mut change: FieldChange, mask: &Mask, names: &OwnNames) -> Field {
        fn with_lines(value: &Option<Data>) -> Option<&str> {
            str::from_utf8(value.as_ref()?.as_text()?).ok().filter(|string| string.contains('\n'))
        }
        let is_hidden = change.depth_in_secret.is_some() && mask.hides();
        let strings = with_lines(&change.old).zip(with_lines(&change.new)).filter(|_| !is_hidden);
        let by_line = strings.map(|(old, new)| lines::of_strings(old, new, mask));
        [&mut change.old, &mut change.new]
            .into_iter()
            .flatten()
            .for_each(|value| mask.value(value, change.depth_in_secret));
        for Part::Key(step) | Part::Item(step) in &mut change.path.0 {
            *step = mask.string(step);
        }
        let mut lines = by_line.unwrap_or_else(|| lines::of_values(change.old.as_ref(), change.new.as_ref()));
        let mut digests = [Sha256::new(), Sha256::new()];
        for line in &lines {
            digests[0].update(format!("{line}\n"));
            digests[1].update(names.blank_out(&format!("{line}\n")));
        }
        lines::shorten(&mut lines);
        Field {
            path: change.path.to_string(),
            values: [change.old, change.new].map(Option::unwrap_or_default),
            lines,
            is_cut_short: false,
            digests: digests.map(|digest| digest.finalize().into()),
        }
    }
}
