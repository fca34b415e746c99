use rutter_report::{Location, Severity, Span};
use rutter_value::Data;
use rutter_yaml::Step;

use crate::Rule;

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
#[derive(Clone, Debug, PartialEq)]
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
    /// The listed releases that show it.
    pub releases: Vec<String>,
    /// The first version of Kubernetes that shows it, if several were checked.
    pub kube_version: Option<String>,
    /// There is one where the chart was explored.
    pub witness: Option<Witness>,
    /// Nothing was rendered, or a part of the check is missing, because of it. No baseline lets that pass.
    pub(crate) is_blocking: bool,
    pub(crate) basis: Basis,
    /// The chart's name, and the file's path within the chart.
    pub(crate) stable_file: String,
    /// Other findings on its line have other causes. Only a map can lack several things, for instance.
    pub(crate) shares_line: bool,
}

/// The least that a user must set to get a finding.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Witness {
    /// A map, to lay over the values that were given.
    pub values: Data,
    pub flags: Vec<String>,
    /// For a POSIX shell.
    pub command: String,
}

/// What a finding rests on, which tells a chart's fault from that of the values that it was given.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Basis {
    /// The value that the faulty text came from.
    pub value: Option<Vec<Step>>,
    /// An action printed the faulty text; it is not a template's own.
    pub is_printed: bool,
    /// The text is in the wrong place, whatever it says.
    pub is_layout: bool,
    /// Other values may well supply what is lacking.
    pub awaits_values: bool,
}

impl Finding {
    pub(crate) fn new(rule: Rule, spot: &Span, message: impl Into<String>, fix: impl Into<String>) -> Finding {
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
            releases: Vec::new(),
            kube_version: None,
            witness: None,
            is_blocking: false,
            basis: Basis::default(),
            shares_line: rule.has_no_line_of_its_own(),
        }
    }

    pub(crate) fn with_severity(self, severity: Severity) -> Finding {
        Finding { severity, ..self }
    }

    /// Findings with equal causes are one. A line is one cause, however many objects and rules it breaks, unless a
    /// finding [shares its line](Finding::shares_line).
    pub(crate) fn cause(&self) -> (String, usize, Option<String>) {
        let Location { file, line, .. } = &self.location;
        (file.clone(), *line, (self.shares_line || file == FLAGS).then(|| self.message.clone()))
    }

    /// Its rule, its file and the text of its line, which survive edits elsewhere.
    pub(crate) fn identity(&self) -> [String; 3] {
        [self.rule.name(), &self.stable_file, self.location.text.trim()].map(str::to_owned)
    }

    /// The message and the advice, for the formats that have one text for both.
    pub(crate) fn description(&self) -> String {
        let witness = self.witness.as_ref().map(|witness| format!("\nTo see it: {}", witness.command));
        format!("{}\nFix: {}{}", self.message, self.fix, witness.unwrap_or_default())
    }

    /// Adds a place, unless its line is named already.
    pub(crate) fn relate(&mut self, spot: &Span, role: &'static str) {
        let new = spot.location();
        let differs = |known: &Location| (&known.file, known.line) != (&new.file, new.line);
        if differs(&self.location) && self.related.iter().all(|(known, _)| differs(known)) {
            self.related.push((new, role));
        }
    }
}
