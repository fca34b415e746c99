//! Turns a report into diagnostics, and publishes those that have changed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use lsp_server::Notification;
use lsp_types::{
    Code, Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, DiagnosticTag, Position,
    PublishDiagnosticsParams, Range, WorkspaceEdit,
};
use rutter_check::{Finding, Report, Rule, Severity};
use rutter_report::count_lines;
use rutter_workspace::{Cause, Error};

use crate::project::Project;
use crate::snapshot::Snapshot;

/// More would only slow the editor down.
const MAX_FINDINGS: usize = 1000;

/// A diagnostic with its file.
#[derive(Clone)]
pub(crate) struct Entry {
    pub path: PathBuf,
    pub diagnostic: Diagnostic,
    /// The title and the edit of its quick fix.
    pub fix: Option<(String, WorkspaceEdit)>,
    pub rule: Option<Rule>,
}

/// The diagnostics of one check.
pub(crate) fn of_outcome(project: &Project, outcome: &Result<Report, Error>) -> Vec<Entry> {
    match outcome {
        Ok(report) => of_findings(project, report).into_iter().chain(dimmed_branches(project, report)).collect(),
        Err(error) => of_error(project, error),
    }
}

pub(crate) fn of_findings(project: &Project, report: &Report) -> Vec<Entry> {
    let mut findings = Vec::from_iter(&report.findings);
    findings.sort_by_key(|finding| (finding.location.file != project.name, std::cmp::Reverse(finding.severity)));
    findings.into_iter().take(MAX_FINDINGS).map(|finding| of_finding(project, finding)).collect()
}

fn entry(path: PathBuf, range: Range, severity: DiagnosticSeverity, message: String) -> Entry {
    let diagnostic =
        Diagnostic::new(range, Some(severity), None, None, Some("rutter".into()), message.into(), None, None, None);
    Entry { path, diagnostic, fix: None, rule: None }
}

fn of_finding(project: &Project, finding: &Finding) -> Entry {
    let related =
        Vec::from_iter(finding.related.iter().filter_map(|(location, role)| Some((project.place(location)?, role))));
    let mut message = format!("{}\nFix: {}", finding.message, finding.fix);
    // A finding in an archive is shown at the nearest place that can be opened.
    let (path, range) = project.place(&finding.location).unwrap_or_else(|| {
        message = format!("{}:{}: {message}", finding.location.file, finding.location.line);
        related.first().map_or_else(|| (project.path.clone(), Range::default()), |(place, _)| place.clone())
    });
    let values =
        Vec::from_iter(finding.origin.values_files.iter().filter(|file| **file != finding.location.file).cloned());
    match &finding.witness {
        Some(witness) => message += &format!("\nTo see it: {}", witness.command),
        None if !values.is_empty() => message += &format!("\nWith {}", values.join(", ")),
        None => {}
    }
    let severity = match finding.severity {
        Severity::Error => DiagnosticSeverity::Error,
        Severity::Warning => DiagnosticSeverity::Warning,
        Severity::Note => DiagnosticSeverity::Information,
    };
    let mut entry = entry(path, range, severity, message);
    let information = related.into_iter().map(|((path, range), role)| DiagnosticRelatedInformation {
        location: lsp_types::Location { uri: project.snapshot.uri_of(&path), range },
        message: role.label().into(),
    });
    entry.diagnostic.related_information = Some(Vec::from_iter(information)).filter(|all| !all.is_empty());
    entry.diagnostic.code = Some(Code::String(finding.rule.name().into()));
    Entry {
        fix: project.workspace_edit(&finding.edits).map(|edit| (finding.fix.clone(), edit)),
        rule: Some(finding.rule),
        ..entry
    }
}

/// The outermost branches of the open templates that no render has run. After a failure, that would be nearly all.
fn dimmed_branches(project: &Project, report: &Report) -> Vec<Entry> {
    let mut entries = Vec::new();
    for file in report.coverage.files.iter().filter(|_| report.failed_renders < report.renders) {
        let path = project.absolute(&file.path);
        let Some(lines) = project.snapshot.documents.0.get(&path).and_then(|_| project.lines(&path)) else { continue };
        let mut bodies = Vec::from_iter(file.arms.iter().filter(|arm| arm.runs == 0).map(|arm| arm.arm.body.clone()));
        bodies.sort_by_key(|body| (body.start, std::cmp::Reverse(body.end)));
        bodies.dedup_by(|inner, outer| inner.end <= outer.end);
        for body in bodies {
            let text = &file.source[body.clone()];
            let bytes = body.end - text.trim_ascii_start().len()..body.start + text.trim_ascii_end().len();
            let message = "this branch does not run with the checked values".into();
            let mut dimmed = entry(path.clone(), lines.range(bytes.clone()), DiagnosticSeverity::Hint, message);
            dimmed.diagnostic.tags = Some(vec![DiagnosticTag::Unnecessary]);
            entries.extend((!bytes.is_empty()).then_some(dimmed));
        }
    }
    entries
}

/// Nothing was checked. The error is shown at its place, and also in the edited file if that is another.
fn of_error(project: &Project, error: &Error) -> Vec<Entry> {
    let place = || {
        let Cause::Input(cause) = error.cause() else { return None };
        if let Some(file) = cause.file() {
            return Some((project.absolute(&file.name), count_lines(file.text.get(..cause.offset()?)?)));
        }
        let settings = project.settings_file()?;
        let of_offset = || Some(project.lines(&settings)?.position(cause.offset()?).line as usize);
        let line = cause
            .line()
            .map(|line| line.saturating_sub(1))
            .or_else(|| project.workspace().err().and_then(|_| of_offset()))?;
        Some((settings, line))
    };
    let mut places = BTreeMap::from([(project.path.clone(), 0)]);
    places.extend(place().filter(|(path, _)| project.lines(path).is_some()));
    let at = |(path, line): (PathBuf, usize)| {
        let end = project.lines(&path).map(|lines| lines.at((line + 1, usize::MAX))).unwrap_or_default();
        entry(path, Range::new(Position::new(line as u32, 0), end), DiagnosticSeverity::Error, error.to_string())
    };
    places.into_iter().map(at).collect()
}

/// What is known, and what the editor has been told.
#[derive(Default)]
pub(crate) struct Published {
    /// By the folder of the chart that was checked, or else by the file.
    pub checked: BTreeMap<PathBuf, Vec<Entry>>,
    pub explored: BTreeMap<PathBuf, Vec<Entry>>,
    sent: BTreeMap<PathBuf, Vec<Diagnostic>>,
    /// The files for which an earlier worker has left diagnostics. They stay until their chart is checked.
    pub inherited: BTreeSet<PathBuf>,
}

impl Published {
    /// A finding that several checks give comes once.
    pub fn by_file(&self, snapshot: &Snapshot) -> BTreeMap<&Path, Vec<&Entry>> {
        let mut by_file = BTreeMap::<&Path, Vec<&Entry>>::new();
        let mut seen = BTreeSet::new();
        for entries in self.checked.values().chain(self.explored.values()) {
            let key = |entry: &'_ Entry| (entry.path.clone(), entry.diagnostic.range, entry.rule);
            let is_shown =
                |entry: &&Entry| entry.diagnostic.tags.is_none() || snapshot.documents.0.contains_key(&entry.path);
            let new = Vec::from_iter(entries.iter().filter(is_shown).filter(|entry| !seen.contains(&key(entry))));
            seen.extend(new.iter().copied().map(key));
            new.into_iter().for_each(|entry| by_file.entry(&entry.path).or_default().push(entry));
        }
        by_file
    }

    /// Drops what exploration found in a file, or would edit there. Its places are no longer known.
    pub fn forget_explored(&mut self, path: &Path, snapshot: &Snapshot) {
        let uri = snapshot.uri_of(path);
        let edits_it = |entry: &Entry| {
            entry.fix.iter().filter_map(|(_, edit)| edit.changes.as_ref()).any(|it| it.contains_key(&uri))
        };
        self.explored.values_mut().for_each(|entries| entries.retain(|entry| entry.path != path && !edits_it(entry)));
    }

    /// Publishes what has changed. The files in `always` are published even if nothing has.
    pub fn flush(&mut self, snapshot: &Snapshot, always: &[PathBuf]) {
        let diagnostics =
            |entries: Vec<&Entry>| Vec::from_iter(entries.into_iter().map(|entry| entry.diagnostic.clone()));
        let now = BTreeMap::from_iter(
            self.by_file(snapshot).into_iter().map(|(path, all)| (path.to_owned(), diagnostics(all))),
        );
        let changed = now
            .keys()
            .chain(self.sent.keys())
            .filter(|path| now.get(*path) != self.sent.get(*path) && !always.contains(path));
        for path in always.iter().chain(BTreeSet::from_iter(changed)) {
            let params = PublishDiagnosticsParams {
                uri: snapshot.uri_of(path),
                version: snapshot.documents.0.get(path).map(|document| document.version),
                diagnostics: now.get(path).cloned().unwrap_or_default(),
            };
            snapshot.session.send(Notification::new("textDocument/publishDiagnostics".into(), params));
        }
        self.sent = now;
    }
}
