//! The changes to one release, from the manifests of its two sides.

use std::collections::HashSet;

use rutter_chart::{Error, HelmVersion, Metadata};
use rutter_kube::Applier;
use rutter_value::Text;

use crate::alerts::{self, Alert, Concern};
use crate::change::{Action, Field, ObjectChange, OwnNames};
use crate::masking::{Mask, Secrets};
use crate::object::{self, Documents, Identity};
use crate::settings::Settings;
use crate::unrun::UnrunLines;
use crate::{fields, immutable};

/// The changes to one release.
#[derive(Default)]
pub struct Diff {
    pub(crate) name: String,
    pub(crate) namespace: String,
    /// What the report calls the release in place of its name, where it is only a chart or a folder that is compared.
    pub chart: Option<String>,
    pub environment: Option<String>,
    pub(crate) own_names: OwnNames,
    /// Why the release could not be compared.
    pub(crate) error: Option<String>,
    pub(crate) objects: Vec<ObjectChange>,
    pub(crate) alerts: Vec<Alert>,
    /// What was not compared, and what changes in the chart's values.
    pub notes: Vec<String>,
    pub(crate) unrun: Vec<UnrunLines>,
}

/// What two sets of documents are compared under.
pub(crate) struct Context<'a> {
    /// The Helm that applies the new side.
    pub helm: &'a HelmVersion,
    /// The old and the new top chart.
    pub charts: Option<[&'a Metadata; 2]>,
    pub mask: &'a Mask,
}

/// Identifies a difference, whichever values show it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Difference {
    /// One scalar is one difference, whatever its value. A list's item or a long string also has the digest of its lines.
    Field {
        template: String,
        kind: String,
        path: String,
        digest: Option<[u8; 32]>,
    },
    Object {
        identity: Identity,
        action: Action,
    },
    Alert {
        concern: Concern,
        subject: String,
        message: String,
    },
}

impl Diff {
    /// A release without changes.
    pub fn new(name: &str, namespace: &str) -> Diff {
        let own_names = OwnNames(vec![name.to_owned(), namespace.to_owned()]);
        Diff { name: name.into(), namespace: namespace.into(), own_names, ..Diff::default() }
    }

    /// A release that could not be compared.
    pub fn failed(name: &str, namespace: &str, error: String) -> Diff {
        Diff { error: Some(error), ..Diff::new(name, namespace) }
    }

    /// Compares two streams of manifests, as if `helm` had applied the first and now applied the second.
    pub fn of_manifests(
        manifests: [&Text; 2],
        namespace: &str,
        helm: &HelmVersion,
        secrets: Secrets,
    ) -> Result<Diff, Error> {
        Diff::of_documents(manifests.map(|side| Documents::new(side, namespace)), helm, Mask::new(secrets))
    }

    /// As [`Diff::of_manifests`], for objects that Flux or Argo CD applies.
    pub fn of_applied(
        manifests: [&Text; 2],
        namespace: &str,
        applier: Applier,
        settings: &Settings,
    ) -> Result<Diff, Error> {
        let sides = manifests.map(|side| Documents { applier, ..Documents::new(side, namespace) });
        Diff::of_documents(sides, HelmVersion::DEFAULT, Mask::knowing(settings.secrets, &settings.known_secrets))
    }

    fn of_documents(sides: [Documents; 2], helm: &HelmVersion, mut mask: Mask) -> Result<Diff, Error> {
        let namespace = &sides[1].namespace;
        sides.iter().for_each(|side| mask.learn(&side.texts));
        let mut diff = Diff::new("", namespace);
        diff.add_changes(sides.each_ref(), &Context { helm, charts: None, mask: &mask })?;
        Ok(diff)
    }

    pub fn has(&self, concern: Concern) -> bool {
        let has_alert = |concern| self.alerts.iter().any(|alert| alert.concern == concern);
        match concern {
            Concern::Change => !self.objects.is_empty() || has_alert(Concern::Breaking),
            _ => has_alert(concern),
        }
    }

    pub fn has_failed(&self) -> bool {
        self.error.is_some()
    }

    pub(crate) fn add_changes(&mut self, sides: [&Documents; 2], context: &Context) -> Result<(), Error> {
        for pair in &object::changed_pairs(sides)? {
            let Some(change) = ObjectChange::new(pair, context.charts, context.mask, &self.own_names) else { continue };
            let mut alerts = Vec::from_iter(alerts::of_object(pair));
            // Nothing in an object's own metadata is immutable, and often a new version changes nothing else.
            if let [Some(old), Some(new)] = pair
                && change.goes_beyond_metadata
            {
                alerts.extend(immutable::alerts(old, new, sides[0], context.helm)?);
            }
            self.add_alerts(alerts, context.mask);
            self.objects.push(change);
        }
        Ok(())
    }

    /// Adds an alert for what differs between two renders of the new side that differ only in their random numbers.
    pub(crate) fn add_random(&mut self, renders: [&Documents; 2], mask: &Mask) -> Result<(), Error> {
        let restarted = self.alerts.iter().filter(|alert| alert.concern == Concern::Restart);
        let restarted = HashSet::<String>::from_iter(restarted.map(|alert| alert.subject.clone()));
        let added = self.objects.iter().filter(|object| object.action == Action::Add);
        let added = HashSet::<String>::from_iter(added.map(|object| object.identity.to_string()));
        for pair in &object::changed_pairs(renders)? {
            let Some(object) = pair[0].as_ref().filter(|object| !object.is_hook()) else { continue };
            let subject = mask.string(&object.identity.to_string());
            let changes = fields::compare(pair.each_ref().map(Option::as_ref));
            let Some(first) = changes.first().filter(|_| !added.contains(&subject)) else { continue };
            let what = match changes.len() {
                _ if pair[1].is_none() => "name".to_owned(),
                1 => format!("value in {}", first.path),
                count => format!("value in {} and {}", first.path, rutter_report::counted(count - 1, "other field")),
            };
            let random = Alert::of(Concern::Random, &subject, format!("gets a new random {what} with each upgrade"));
            let restart = alerts::of_object(pair).filter(|alert| alert.concern == Concern::Restart);
            self.add_alerts([random].into_iter().chain(restart.filter(|_| !restarted.contains(&subject))), mask);
        }
        Ok(())
    }

    pub(crate) fn add_alerts(&mut self, alerts: impl IntoIterator<Item = Alert>, mask: &Mask) {
        let masked = |alert: Alert| Alert {
            subject: mask.string(&alert.subject),
            message: mask.string(&alert.message),
            ..alert
        };
        self.alerts.extend(alerts.into_iter().map(masked));
    }

    pub(crate) fn differences(&self) -> Vec<Difference> {
        let of_objects =
            self.objects.iter().flat_map(|object| object.fields.iter().map(|field| object.difference(field)));
        // A restart follows from a changed field, and is no difference of its own.
        let alerts = self.alerts.iter().filter(|alert| alert.concern != Concern::Restart);
        alerts.map(Alert::difference).chain(of_objects).collect()
    }

    /// Adds what the same release shows with further flags, without the differences that are `known`, and updates those.
    pub(crate) fn absorb(&mut self, other: Diff, witness: &str, known: &mut HashSet<Difference>) {
        let differences = other.differences();
        let has_version_labels = self.objects.iter().any(|object| !object.version_labels.is_empty());
        let mut changed_anew = HashSet::new();
        for mut object in other.objects {
            let fields = std::mem::take(&mut object.fields).into_iter();
            object.fields = fields.filter(|field| !known.contains(&object.difference(field))).collect();
            if !object.fields.is_empty() || !has_version_labels && !object.version_labels.is_empty() {
                changed_anew.insert(object.identity.to_string());
                self.objects.push(ObjectChange { witness: Some(witness.to_owned()), ..object });
            }
        }
        for alert in self.alerts.iter().filter(|alert| alert.concern == Concern::Restart) {
            changed_anew.remove(&alert.subject);
        }
        let alerts = other.alerts.into_iter().filter(|alert| match alert.concern {
            Concern::Restart => changed_anew.contains(&alert.subject),
            _ => !known.contains(&alert.difference()),
        });
        self.alerts.extend(alerts.map(|alert| Alert { witness: Some(witness.to_owned()), ..alert }));
        let notes = Vec::from_iter(other.notes.into_iter().filter(|note| !self.notes.contains(note)));
        self.notes.extend(notes);
        known.extend(differences);
    }
}

impl ObjectChange {
    fn difference(&self, field: &Field) -> Difference {
        if self.action != Action::Change {
            return Difference::Object { identity: self.identity.clone(), action: self.action };
        }
        // Other values may put an item at another index.
        let is_index = |part: &&str| part.bytes().all(|byte| byte.is_ascii_digit());
        let path = field.path.split(['[', ']']).filter(|part| !is_index(part)).collect();
        let is_item =
            field.path.strip_suffix(']').and_then(|path| path.rsplit('[').next()).is_some_and(|last| is_index(&last));
        let digest = (is_item || field.lines.len() > 2).then_some(field.digests[0]);
        Difference::Field { template: self.template.clone(), kind: self.identity.kind.clone(), path, digest }
    }
}

impl Alert {
    fn difference(&self) -> Difference {
        let (subject, message) = match self.concern {
            // Other values may give the object another name, so only its kind counts.
            Concern::Immutable => (self.subject.split(' ').next().unwrap_or_default(), &*self.message),
            Concern::Breaking => (&*self.subject, ""),
            _ => (&*self.subject, &*self.message),
        };
        Difference::Alert { concern: self.concern, subject: subject.to_owned(), message: message.to_owned() }
    }
}
