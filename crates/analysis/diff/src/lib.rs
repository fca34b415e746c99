//! Says what would change in a cluster if one render of a release took the place of another.
//!
//! `object` reads each side's documents, and pairs them by their identity. `fields` compares a pair, with `lists` to match
//! items by their keys. `alerts`, `immutable` and `transitions` pick out what a reviewer must not miss, and `report` lays all of it out. A Secret's
//! values are masked before they enter a [`Diff`], so no format can show them by mistake.

mod alerts;
mod fields;
mod immutable;
mod lists;
mod object;
mod report;
mod transitions;

use std::collections::BTreeSet;

use rutter_chart::{Chart, Error};
use rutter_engine::{Options, Renderer};
use rutter_value::{Data, DataMap, Text};

use alerts::Alert;
pub use alerts::Concern;
use fields::FieldChange;
use object::{Identity, Object};
pub use report::{Format, report};

/// Stands for an object, a field or an item that one side lacks.
static ABSENT: Data = Data::Null;

/// One render of a release.
#[derive(Clone, Copy)]
pub struct Side<'a> {
    /// What `template` prints.
    pub manifests: &'a Text,
    pub renderer: &'a Renderer,
    /// The user's.
    pub values: &'a DataMap,
    pub options: &'a Options,
    /// Whether the manifests have the files in `crds/`.
    pub has_crds: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Secrets {
    #[default]
    Masked,
    Shown,
}

/// The changes to one release.
pub struct Diff {
    /// The release's name and namespace.
    name: String,
    namespace: String,
    /// What the report calls it in place of those, where it is only a chart that is compared.
    pub chart: Option<String>,
    objects: Vec<ObjectChange>,
    alerts: Vec<Alert>,
    /// What was not compared.
    notes: Vec<String>,
}

struct ObjectChange {
    identity: Identity,
    is_hook: bool,
    action: Action,
    goes_beyond_metadata: bool,
    /// For an object that is added or deleted, the one change is the whole object.
    fields: Vec<FieldChange>,
    /// The labels that change only because they carry a chart's version.
    version_labels: BTreeSet<VersionLabel>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Action {
    Add,
    Change,
    Delete,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct VersionLabel {
    name: String,
    old: String,
    new: String,
}

/// Makes two renders agree in all that is left to chance or to the clock. A user's own seed is kept, since with it the
/// random values are what would be installed.
pub fn fix_chance(options: &mut Options, now: std::time::SystemTime) {
    options.now.get_or_insert(now);
    if options.seed.is_none() {
        options.seed = Some("diff".into());
        options.repeats_draws = true;
        options.quick_keys = true;
    }
}

impl Diff {
    /// A release that one side lacks is installed or removed.
    pub fn new(old: Option<Side>, new: Option<Side>, secrets: Secrets) -> Result<Diff, Error> {
        let options = new.or(old).map(|side| side.options.clone()).unwrap_or_default();
        let mut diff = Diff {
            name: options.name,
            namespace: options.namespace,
            chart: None,
            objects: Vec::new(),
            alerts: Vec::new(),
            notes: Vec::new(),
        };
        let versions = old.zip(new).map(|(old, new)| [old, new].map(|side| &side.renderer.chart().metadata));
        let pairs = object::changed_pairs(old, new)?;
        let mut may_be_refused = Vec::new();
        for pair in &pairs {
            let Some(change) = ObjectChange::new(pair, versions, secrets) else { continue };
            diff.alerts.extend(alerts::of_object(pair, &change));
            // Nothing in an object's own metadata is immutable, and often a new version changes nothing else.
            if let [Some(old), Some(new)] = pair
                && change.goes_beyond_metadata
            {
                may_be_refused.push((old, new));
            }
            diff.objects.push(change);
        }
        if let Some((old, new)) = old.zip(new) {
            diff.alerts.extend(immutable::alerts(&may_be_refused, old)?);
            match alerts::unread_values(old, new) {
                Ok(alerts) => diff.alerts.extend(alerts),
                Err(gap) => diff.notes.push(format!("Whether each value is still read is not known, since {gap}.")),
            }
            if !new.has_crds
                && !std::ptr::eq(old.renderer, new.renderer)
                && crds(old.renderer.chart()) != crds(new.renderer.chart())
            {
                diff.notes.push(
                    "The files in crds/ differ. An upgrade leaves those alone; --include-crds compares them.".into(),
                );
            }
        }
        diff.alerts.sort_by_key(|alert| alert.concern);
        Ok(diff)
    }

    pub fn has(&self, concern: Concern) -> bool {
        match concern {
            Concern::Change => !self.objects.is_empty(),
            _ => self.alerts.iter().any(|alert| alert.concern == concern),
        }
    }
}

impl ObjectChange {
    /// `None` if the two differ only in how they are written.
    fn new(
        pair: &object::Pair,
        versions: Option<[&rutter_chart::Metadata; 2]>,
        secrets: Secrets,
    ) -> Option<ObjectChange> {
        let (object, action) = match pair {
            [Some(_), Some(new)] => (new, Action::Change),
            [Some(old), None] => (old, Action::Delete),
            [None, new] => (new.as_ref()?, Action::Add),
        };
        let [old, new] = pair.each_ref().map(|side| side.as_ref().map_or(&ABSENT, |object: &Object| &object.data));
        let mut fields = fields::compare(old, new);
        if fields.is_empty() {
            return None;
        }
        let goes_beyond_metadata = !fields.iter().all(FieldChange::is_in_metadata);
        let mut version_labels = BTreeSet::new();
        fields.retain(|field| field.as_version_label(versions).map(|label| version_labels.insert(label)).is_none());
        if secrets == Secrets::Masked && object.identity.is_secret() {
            fields.iter_mut().for_each(FieldChange::mask);
        }
        Some(ObjectChange {
            identity: object.identity.clone(),
            is_hook: object.is_hook(),
            action,
            goes_beyond_metadata,
            fields,
            version_labels,
        })
    }
}

fn crds(chart: &Chart) -> BTreeSet<&Text> {
    chart.crds().map(|file| file.text()).chain(chart.subcharts.iter().flat_map(crds)).collect()
}
