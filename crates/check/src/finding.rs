use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use rutter_lint::Severity;

use crate::Rule;
use crate::source::{Location, Spot};

/// Stands for the file of a value that came from the command line.
pub(crate) const FLAGS: &str = "--set";

/// A few lines of what a template wrote, numbered within their document.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Excerpt {
    pub first_line: usize,
    pub lines: Vec<String>,
    /// The index of the line at fault.
    pub marked: usize,
}

/// One mistake, at the place to edit.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    pub rule: Rule,
    pub severity: Severity,
    /// What to edit.
    pub location: Location,
    pub message: String,
    pub fix: String,
    /// Other places that took part, each with its role.
    pub related: Vec<(Location, &'static str)>,
    pub rendered: Option<Excerpt>,
    /// The first object that showed it, and the field in it.
    pub object: Option<String>,
    /// The values that it takes to show it, if the defaults do not.
    pub values: Option<String>,
    /// The chart's name, and the file's path within the chart.
    pub(crate) stable_file: String,
    /// Other findings on its line have other causes. Only a map can lack several things, for instance.
    pub(crate) shares_line: bool,
}

/// What one run found, and how much it looked at.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    pub findings: Vec<Finding>,
    pub charts: usize,
    pub renders: usize,
    pub objects: usize,
    /// How many of the objects have no schema, and their kinds.
    pub unchecked: usize,
    pub unchecked_kinds: BTreeSet<String>,
    /// Findings that were switched off, or are in the baseline.
    pub ignored: usize,
}

impl Finding {
    pub(crate) fn new(rule: Rule, spot: &Spot, message: impl Into<String>, fix: impl Into<String>) -> Finding {
        let location = spot.location();
        Finding {
            rule,
            severity: rule.severity(),
            stable_file: location.file.clone(),
            location,
            message: message.into(),
            fix: fix.into(),
            related: Vec::new(),
            rendered: None,
            object: None,
            values: None,
            shares_line: rule.has_no_line_of_its_own(),
        }
    }

    /// Adds a place, unless its line is named already.
    pub(crate) fn relate(&mut self, spot: &Spot, role: &'static str) {
        let new = spot.location();
        let differs = |known: &Location| (&known.file, known.line) != (&new.file, new.line);
        if differs(&self.location) && self.related.iter().all(|(known, _)| differs(known)) {
            self.related.push((new, role));
        }
    }
}

impl Report {
    /// The findings and the counts of several reports, in their order.
    pub(crate) fn sum(parts: impl IntoIterator<Item = Report>) -> Report {
        let mut sum = Report::default();
        for part in parts {
            sum.absorb(part);
        }
        sum
    }

    pub(crate) fn absorb(&mut self, mut other: Report) {
        self.findings.append(&mut other.findings);
        self.unchecked_kinds.append(&mut other.unchecked_kinds);
        self.charts += other.charts;
        self.renders += other.renders;
        self.objects += other.objects;
        self.unchecked += other.unchecked;
        self.ignored += other.ignored;
    }

    pub fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|finding| finding.severity == severity).count()
    }

    pub(crate) fn ignore(&mut self, mut is_ignored: impl FnMut(&Finding) -> bool) {
        self.ignored += self.findings.extract_if(.., |finding| is_ignored(finding)).count();
    }

    /// Leaves one finding for each cause, in the order of the files. One line is one cause, however many objects and
    /// rules it breaks, unless a finding [shares its line](Finding::shares_line).
    pub(crate) fn merge_causes(&mut self) {
        // The gravest finding on a line stands for it. An undefined template explains the failure that it causes.
        self.findings.sort_by_key(|finding| (Reverse(finding.severity), finding.rule != Rule::UndefinedTemplate));
        let mut kept = Vec::<Finding>::new();
        let mut by_cause = FxHashMap::default();
        for finding in self.findings.drain(..) {
            let Location { file, line, .. } = &finding.location;
            let own_cause = (finding.shares_line || file == FLAGS).then(|| finding.message.clone());
            match by_cause.entry((file.clone(), *line, own_cause)) {
                Entry::Vacant(slot) => {
                    slot.insert(kept.len());
                    kept.push(finding);
                }
                // The typo is the better advice for the failure that it caused.
                Entry::Occupied(first) if finding.rule == Rule::UndefinedValue => kept[*first.get()].fix = finding.fix,
                Entry::Occupied(_) => {}
            }
        }
        kept.sort_by(|a, b| (&a.location, a.rule).cmp(&(&b.location, b.rule)));
        self.findings = kept;
    }
}
