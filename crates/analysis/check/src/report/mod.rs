//! What a run found.

mod paths;
mod references;
mod secrets;
mod shared_values;
mod summary;

use std::cmp::Reverse;
use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};
use rutter_coverage::Coverage;
use rutter_report::Secrets;
use rutter_report::Severity;
use sha2::{Digest, Sha256};

use crate::chart_digests::Digests;
use crate::finding::{Finding, Witness};
use crate::rule::Rule;

/// Nobody reads more, and GitHub takes no more than 25,000. JSON has them all.
const MAX_SHOWN: usize = 2000;

/// What one run found, and how much it looked at.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    pub findings: Vec<Finding>,
    pub charts: usize,
    pub renders: usize,
    /// How many renders failed, or could not start. Nothing of theirs was checked.
    pub failed_renders: usize,
    pub objects: usize,
    /// What was followed in each environment, and what was not, a line for each.
    pub environments: Vec<String>,
    /// How many of the objects have no schema, and their kinds.
    pub unchecked: usize,
    pub unchecked_kinds: BTreeSet<String>,
    /// How often a rule of a CRD or a policy could not be evaluated, by the kind or the policy, and the reason.
    pub unevaluated: BTreeMap<String, usize>,
    /// The admission policies that were seen, each by its name, and with why it was not judged if it was not.
    pub policies: BTreeSet<(Option<&'static str>, String)>,
    /// Findings that were switched off, or are in the baseline.
    pub ignored: usize,
    pub coverage: Coverage,
    /// The templates that wrote nothing in any render.
    pub silent_templates: Vec<String>,
    /// How many renders exploration took, beside the others.
    pub explored_renders: usize,
    pub is_exploration_cut_short: bool,
    /// The values of the Secrets that were rendered.
    pub(crate) secrets: Secrets,
    /// The name and the parts of each chart that was explored, if a baseline needs them.
    pub(crate) explored_charts: Vec<(String, Digests)>,
    /// Of the listed and the declared releases.
    pub(crate) values_of_releases: Vec<shared_values::ValuesOfRelease>,
}

impl Report {
    /// The findings and the counts of several reports, in their order.
    pub fn sum(parts: impl IntoIterator<Item = Report>) -> Report {
        let mut sum = Report::default();
        for part in parts {
            sum.absorb(part);
        }
        sum
    }

    /// As one report, in which a cause that several have is one finding.
    pub fn merged(parts: impl IntoIterator<Item = Report>) -> Report {
        let mut sum = Report::sum(parts);
        sum.merge_causes();
        sum.drop_values_that_others_read();
        sum
    }

    /// Adds other renders of the same chart.
    pub(crate) fn with_other_use(mut self, mut other: Report) -> Report {
        let also_silent = std::mem::take(&mut other.silent_templates);
        self.silent_templates.retain(|name| also_silent.contains(name));
        self.absorb(other);
        self
    }

    pub(crate) fn absorb(&mut self, mut other: Report) {
        self.findings.append(&mut other.findings);
        self.unchecked_kinds.append(&mut other.unchecked_kinds);
        self.policies.append(&mut other.policies);
        for (reason, count) in other.unevaluated {
            *self.unevaluated.entry(reason).or_default() += count;
        }
        if !other.coverage.files.is_empty() {
            self.coverage.merge(other.coverage);
        }
        self.silent_templates.append(&mut other.silent_templates);
        self.secrets.merge(other.secrets);
        self.environments.append(&mut other.environments);
        self.values_of_releases.append(&mut other.values_of_releases);
        self.explored_charts.append(&mut other.explored_charts);
        self.charts += other.charts;
        self.renders += other.renders;
        self.failed_renders += other.failed_renders;
        self.explored_renders += other.explored_renders;
        self.is_exploration_cut_short |= other.is_exploration_cut_short;
        self.objects += other.objects;
        self.unchecked += other.unchecked;
        self.ignored += other.ignored;
    }

    pub(crate) fn count_unevaluated(&mut self, reasons: Vec<String>) {
        for reason in reasons {
            *self.unevaluated.entry(reason).or_default() += 1;
        }
    }

    /// The different witnesses of the findings that need any values or flags.
    pub fn witnesses(&self) -> Vec<Witness> {
        let mut seen = FxHashSet::default();
        let all = self.findings.iter().filter_map(|finding| finding.witness.as_ref());
        all.filter(|witness| !witness.scenario.0.is_empty() && seen.insert(&witness.command)).cloned().collect()
    }

    pub fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|finding| finding.severity == severity).count()
    }

    pub(crate) fn ignore(&mut self, mut is_ignored: impl FnMut(&Finding) -> bool) {
        self.ignored += self.findings.extract_if(.., |finding| is_ignored(finding)).count();
    }

    /// Takes out the findings in some files, but for the reason that a chart was not rendered.
    pub fn ignore_files(&mut self, is_ignored: impl Fn(&str) -> bool) {
        self.ignore(|finding| !finding.is_blocking && is_ignored(&finding.location.file));
    }

    /// Takes out the notes, which then count as ignored.
    pub fn drop_notes(&mut self) {
        self.ignore(|finding| finding.severity == Severity::Note);
    }

    /// Leaves one finding for each cause, in the order of the files.
    pub(crate) fn merge_causes(&mut self) {
        // The most severe finding on a line stands for it.
        self.findings.sort_by_key(|finding| Reverse(finding.severity));
        let mut kept = Vec::<Finding>::new();
        let mut by_cause = FxHashMap::default();
        let mut counted = FxHashSet::default();
        for finding in self.findings.drain(..) {
            // The same field of the same object counts once, however many renders show it.
            let is_new = counted.insert((finding.cause(), finding.object.clone(), finding.field.clone()));
            match by_cause.entry(finding.cause()) {
                Entry::Vacant(slot) => {
                    slot.insert(kept.len());
                    kept.push(finding);
                }
                Entry::Occupied(first) => {
                    let first = &mut kept[*first.get()];
                    let are_alike = first.rule == finding.rule && first.object.is_some() && finding.object.is_some();
                    // Exploration has counted the places of its own findings.
                    first.count += usize::from(is_new && are_alike && !first.is_explored());
                    explain(first, finding);
                }
            }
        }
        kept.sort_by(|a, b| (&a.location, a.rule).cmp(&(&b.location, b.rule)));
        self.findings = kept;
    }

    /// The findings to show, in their order. Where there are too many, the most severe stay.
    pub(crate) fn shown(&self) -> Vec<&Finding> {
        let mut indexes: Vec<usize> = (0..self.findings.len()).collect();
        indexes.sort_by_key(|&index| Reverse(self.findings[index].severity));
        indexes.truncate(MAX_SHOWN);
        indexes.sort_unstable();
        indexes.into_iter().map(|index| &self.findings[index]).collect()
    }

    /// As [`Report::shown`], each with a digest that tells it from the others in this run and in later ones.
    pub(crate) fn fingerprinted(&self) -> Vec<(&Finding, String)> {
        let mut counts = FxHashMap::<_, usize>::default();
        let with_digest = |finding| {
            let identity = Finding::identity(finding).join("\0");
            let digest = hex::encode(&Sha256::digest(&identity)[..16]);
            let count = counts.entry(identity).or_default();
            *count += 1;
            (finding, format!("{digest}:{count}"))
        };
        self.shown().into_iter().map(with_digest).collect()
    }
}

/// A lesser finding on the same line may say why the more severe one came about.
fn explain(kept: &mut Finding, mut lesser: Finding) {
    lesser.origin.releases.retain(|release| !kept.origin.releases.contains(release));
    kept.origin.releases.append(&mut lesser.origin.releases);
    // A bug that somebody's own values show is not one that exploration happened to reach.
    if lesser.depends_on.is_none() && lesser.severity > Severity::Note {
        kept.depends_on = None;
    }
    match lesser.evidence.missing_objects.is_empty() {
        // The line has a further error, which no other release can mend.
        true => kept.evidence.missing_objects.clear(),
        false if kept.evidence.missing_objects.is_empty() => {}
        false => kept.evidence.missing_objects.append(&mut lesser.evidence.missing_objects),
    }
    match lesser.rule {
        // A typo has an edit, and the blank that it prints has none.
        Rule::UndefinedValue if kept.rule == lesser.rule && lesser.edits.is_empty() => {}
        Rule::UndefinedValue => (kept.fix, kept.edits) = (lesser.fix, lesser.edits),
        Rule::UndefinedTemplate if kept.rule == Rule::RenderError => {
            let Finding { rule, location, message, fix, edits, .. } = lesser;
            *kept = Finding { rule, location, message, fix, edits, ..kept.clone() };
        }
        _ => {}
    }
}
