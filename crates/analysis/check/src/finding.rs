//! A finding, as data. `formats` turns it into words.

use std::fmt;
use std::sync::Arc;

use rutter_kube::ObjectName;
use rutter_report::{Edit, Location, Secrets, Severity, Span, line_at};
use rutter_value::Data;
use rutter_yaml::Step;

use crate::chart_digests::Digests;
use crate::rule::Rule;
use crate::scenario::Scenario;
use crate::source::FLAGS;
use crate::source_map::Trail;

/// A few lines of what a template wrote, numbered within their document.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Excerpt {
    pub first_line: usize,
    pub lines: Vec<String>,
    /// The index of the line with the error.
    pub marked: usize,
    /// The lines again, with the values of a Secret masked.
    pub(crate) masked_lines: Vec<String>,
}

/// One mistake, at the place to edit.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finding {
    pub rule: Rule,
    pub severity: Severity,
    /// What to edit.
    pub location: Location,
    pub message: String,
    /// What to do, in words.
    pub fix: String,
    /// What to do, as changes to files. Empty if the exact change is not known.
    pub edits: Vec<Edit>,
    /// Other places that took part.
    pub related: Vec<(Location, Role)>,
    pub rendered: Option<Excerpt>,
    /// The first object that showed the finding.
    pub object: Option<ObjectId>,
    /// The path of the field in that object.
    pub field: Vec<Step>,
    pub origin: Origin,
    /// In how many places the same cause shows: fields of objects, or lines of a template.
    pub count: usize,
    /// Present if the chart was explored.
    pub witness: Option<Witness>,
    /// Because of this finding nothing was rendered, or a part of the check is missing. No baseline lets that pass.
    pub(crate) is_blocking: bool,
    /// The rule is for the chart's author, so a check without `--explore` does not give this finding.
    pub(crate) needs_exploration: bool,
    pub(crate) evidence: Evidence,
    /// The parts of the chart that the finding depends on, if only exploration shows it and a baseline needs them.
    pub(crate) depends_on: Option<Digests>,
    /// The chart's name, and the file's path within the chart.
    pub(crate) stable_file: String,
    /// The text of the line with secrets masked, whether or not the report masks them. Empty until the check ends.
    pub(crate) stable_line: String,
    /// The text of the line as it is in the file.
    pub(crate) unmasked_line: Unprinted<String>,
    /// Other findings on the line have other causes. For instance, one map can lack several fields.
    pub(crate) shares_line: bool,
    /// The secrets of the render that showed the finding.
    pub(crate) secrets: Option<Arc<Secrets>>,
}

/// Data that debug output leaves out, since it may hold a secret.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Unprinted<T>(pub T);

impl<T> fmt::Debug for Unprinted<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}

/// A Kubernetes object. A part that the object does not state is empty.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct ObjectId {
    pub api_version: String,
    pub kind: String,
    pub namespace: String,
    pub name: String,
}

/// The inputs that show a finding.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Origin {
    /// The values files of the first render that shows it. Empty for the defaults.
    pub values_files: Vec<String>,
    /// The listed releases that show it.
    pub releases: Vec<String>,
    /// The minor version of the first Kubernetes that shows it, if several were checked.
    pub kube_minor: Option<u32>,
    /// The index of that render's set of values. Set 0 is the defaults, or what the user gave.
    pub(crate) value_set: usize,
}

/// The part that a related location has in a finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    Included,
    Written,
    ValueSet,
    Called,
    Read,
    /// What the finding conflicts with, or should agree with.
    Other,
    /// The template that would make a missing object.
    WouldCreate,
}

impl Role {
    pub fn label(self) -> &'static str {
        match self {
            Role::Included => "included here",
            Role::Written => "written here",
            Role::ValueSet => "the value is set here",
            Role::Called => "called from here",
            Role::Read => "it is read here",
            Role::Other => "the other one is here",
            Role::WouldCreate => "it would be made here",
        }
    }
}

/// Where to edit, and how.
pub(crate) struct Fix {
    pub span: Span,
    pub advice: String,
    pub edits: Vec<Edit>,
}

impl Fix {
    pub fn new(span: &Span, advice: impl Into<String>) -> Fix {
        Fix { span: span.clone(), advice: advice.into(), edits: Vec::new() }
    }

    pub fn with_edits(self, edits: impl IntoIterator<Item = Edit>) -> Fix {
        Fix { edits: edits.into_iter().collect(), ..self }
    }

    /// Adds the edit that replaces a word, if the word is spelt out in the span's line at or after the span.
    pub fn replacing(self, old: &str, new: &str) -> Fix {
        let Span { source, offset, .. } = &self.span.written();
        let rest = &source.text[*offset..line_at(&source.text, *offset).end];
        let is_in_word = |at: usize| rest.get(at).is_some_and(|byte| byte.is_ascii_alphanumeric() || *byte == b'_');
        let is_whole = |&at: &usize| !is_in_word(at.wrapping_sub(1)) && !is_in_word(at + old.len());
        let found = memchr::memmem::find_iter(rest, old).find(is_whole).filter(|_| !old.is_empty());
        let edit = found.map(|at| source.edit(offset + at..offset + at + old.len(), new));
        self.with_edits(edit)
    }

    /// As [`Fix::replacing`], if the right word is known.
    pub fn correcting(self, old: &str, new: Option<&str>) -> Fix {
        match new {
            Some(new) => self.replacing(old, new),
            None => self,
        }
    }
}

/// Equal for findings that are one and the same: a file, a line, and what tells findings on that line apart.
pub(crate) type Cause = (String, usize, Option<String>);

/// The least that a user must set to get a finding.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Witness {
    /// A map, to apply over the values that were given.
    pub values: Data,
    pub flags: Vec<String>,
    /// For a POSIX shell.
    pub command: String,
    pub(crate) scenario: Unprinted<Scenario>,
}

/// What tells a bug of the chart from a mistake in the values that the chart was given.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Evidence {
    /// The value that the invalid text came from.
    pub value: Option<Vec<Step>>,
    /// The value that one release does not read.
    pub unused_value: Option<Vec<Step>>,
    /// The objects that are named and absent, each with the listed or declared release that lacks it.
    pub missing_objects: Vec<(ObjectName, String)>,
    /// The key that is asked of a Secret which lacks it.
    pub missing_key: Option<String>,
    /// An action printed the invalid text. It is not a template's own.
    pub is_printed: bool,
    /// The text is in the wrong place, whatever it says.
    pub is_layout: bool,
    /// The edits are worth offering, but no render could show that they are what was meant.
    pub has_doubtful_edits: bool,
    /// The key belongs to the map above it, and so only lacks its indent.
    pub lacks_indent: bool,
    /// Other values may well supply what is missing.
    pub awaits_values: bool,
    /// The template mishandles any value of this kind, whatever the value holds.
    pub is_about_kind: bool,
    /// The finding shows only with the longest release name.
    pub needs_long_name: bool,
}

impl Finding {
    /// Whether nothing was rendered, or a part of the check is missing, because of this finding.
    pub fn is_blocking(&self) -> bool {
        self.is_blocking
    }

    /// Whether only a check with `--explore` gives this finding.
    pub fn is_explored(&self) -> bool {
        let has_settings = |witness: &Witness| !witness.scenario.0.is_empty();
        self.needs_exploration || self.origin.value_set == 0 && self.witness.as_ref().is_some_and(has_settings)
    }

    pub(crate) fn new(rule: Rule, span: &Span, message: impl Into<String>, advice: impl Into<String>) -> Finding {
        Finding::with_fix(rule, message, Fix::new(span, advice))
    }

    pub(crate) fn with_fix(rule: Rule, message: impl Into<String>, Fix { span, advice, edits }: Fix) -> Finding {
        let location = span.location();
        Finding {
            rule,
            severity: rule.severity(),
            stable_file: location.file.clone(),
            stable_line: String::new(),
            unmasked_line: Unprinted::default(),
            edits: if location.file == FLAGS || span.written().source.is_generated() { Vec::new() } else { edits },
            location,
            message: message.into(),
            fix: advice,
            related: Vec::new(),
            rendered: None,
            object: None,
            field: Vec::new(),
            origin: Origin::default(),
            witness: None,
            is_blocking: false,
            needs_exploration: false,
            count: 1,
            evidence: Evidence::default(),
            depends_on: None,
            shares_line: rule.info().shares_lines,
            secrets: None,
        }
    }

    /// A finding about rendered text, which also names the other places that the text came through.
    pub(crate) fn traced(rule: Rule, message: impl Into<String>, fix: Fix, trail: &Trail) -> Finding {
        const MAX_INCLUDES: usize = 2;
        let mut finding = Finding::with_fix(rule, message, fix);
        finding.evidence.value = trail.data.as_ref().and_then(|data| data.path.clone());
        finding.evidence.is_printed = trail.writes.last().is_some_and(|write| write.printed.is_some());
        if let Some((innermost, outer)) = trail.writes.split_last() {
            for write in outer.iter().take(MAX_INCLUDES) {
                finding.relate(&write.span, Role::Included);
            }
            finding.relate(&innermost.span, Role::Written);
        }
        if let Some(data) = &trail.data {
            finding.relate(&data.span, Role::ValueSet);
        }
        finding
    }

    /// Whether the place to edit is a flag such as `--set`, and not a file.
    pub(crate) fn is_on_command_line(&self) -> bool {
        self.location.file == FLAGS
    }

    /// Whether the field is one of the values of a Secret.
    pub(crate) fn is_in_secret_value(&self) -> bool {
        self.object.as_ref().is_some_and(|object| object.kind == "Secret")
            && matches!(&self.field[..], [Step::Key(map), _, ..] if map == "data" || map == "stringData")
    }

    /// The finding's own location, and then the related ones.
    pub(crate) fn locations(&self) -> impl Iterator<Item = &Location> + Clone {
        [&self.location].into_iter().chain(self.related.iter().map(|(location, _)| location))
    }

    pub(crate) fn with_severity(self, severity: Severity) -> Finding {
        Finding { severity, ..self }
    }

    /// Findings with equal causes are one. A line is one cause, however many objects and rules it breaks, unless a
    /// finding [shares its line](Finding::shares_line).
    pub(crate) fn cause(&self) -> Cause {
        let Location { file, line, .. } = &self.location;
        (file.clone(), *line, (self.shares_line || self.is_on_command_line()).then(|| self.message.clone()))
    }

    /// The rule, the file and the text of the line, which survive edits elsewhere.
    pub(crate) fn identity(&self) -> [String; 3] {
        let line = if self.stable_line.is_empty() { &self.location.text } else { &self.stable_line };
        [self.rule.name(), &self.stable_file, line.trim()].map(str::to_owned)
    }

    /// Adds a place, unless its line is named already.
    pub(crate) fn relate(&mut self, span: &Span, role: Role) {
        let new = span.location();
        let differs = |known: &Location| (&known.file, known.line) != (&new.file, new.line);
        if differs(&self.location) && self.related.iter().all(|(known, _)| differs(known)) {
            self.related.push((new, role));
        }
    }
}
