//! Applies the edits that can be proved right.
//!
//! Edits are applied in memory, and the whole check runs again. They are kept if their findings are gone, if no finding is
//! new, and if no other field has changed under any values that were checked (`outputs`). The `log` has those values, and
//! `reach` the files to render under them. All edits of one kind are tried together, and are halved only if that fails.
//! `indent` chooses among the widths of a block.

mod files;
mod indent;
mod log;
mod outputs;
mod reach;

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use rutter_files::Files;
use rutter_report::{Edit, Secrets, Severity};

use crate::finding::Finding;
use crate::report::Report;
use crate::rule::Rule;
pub use files::{FixedFile, Texts};
pub(crate) use log::InputLog;
pub use log::RenderLog;
use outputs::Allowance;

/// One mistake can hide the next. At most this many in a row are proved together.
const MAX_HIDDEN: usize = 32;

/// What `--fix` would do. Nothing has been written yet.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fixes {
    pub files: Vec<FixedFile>,
    /// The findings that are fixed, each as it was just before its fix.
    pub fixed: Vec<Finding>,
    pub before: Report,
    pub after: Report,
}

/// What a fix is meant to change in the output.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    /// A template that failed gives output. All other output stays as it is.
    Failure,
    /// A field or a block gets its right name, type or place.
    Field,
    /// A value reaches the fields that read it. No object comes or goes.
    Value,
}

/// A finding with the edits to try.
struct Candidate {
    finding: Finding,
    kind: Kind,
}

/// Some texts, and their check.
struct State {
    texts: Texts,
    report: Report,
    log: Arc<RenderLog>,
}

/// Runs the whole check over some texts, and gives each of its checkers the log.
type Check<'a, E> = &'a dyn Fn(&Texts, &Arc<RenderLog>) -> Result<Report, E>;

struct Prover<'a, E> {
    files: &'a Files,
    check: Check<'a, E>,
}

/// Checks, and finds the fixes that can be proved.
pub fn fix<E>(files: &Files, check: Check<E>) -> Result<Fixes, E> {
    let prover = Prover { files, check };
    let log = Arc::default();
    let mut state = State { texts: Texts::new(), report: check(&Texts::new(), &log)?, log };
    let (before, mut fixed) = (state.report.clone(), Vec::new());
    // One fix may let another be proved, so what was refused before the last fix is tried again.
    let mut refused = FxHashMap::default();
    loop {
        let count = fixed.len();
        state = prover.pass(state, &mut fixed, &mut refused);
        if fixed.len() == count {
            break;
        }
        refused.retain(|_, fixes_before| *fixes_before == fixed.len());
    }
    let file = |(name, after): (String, _)| Some(FixedFile { before: files.read(name.as_ref()).ok()?, name, after });
    Ok(Fixes { files: state.texts.into_iter().filter_map(file).collect(), fixed, before, after: state.report })
}

impl Fixes {
    pub fn diff(&self, shows_secrets: bool) -> String {
        let mut secrets = Secrets::default();
        for report in [&self.before, &self.after].into_iter().filter(|_| !shows_secrets) {
            secrets.merge(report.secrets.clone());
        }
        self.files.iter().map(|file| file.diff(&secrets)).collect()
    }

    /// Replaces all the files, or none. Fails if one has changed since it was read.
    pub fn write(&self, files: &Files) -> Result<(), rutter_chart::Error> {
        let mut staged = files.staged();
        for FixedFile { name, before, after } in &self.files {
            if files.read(name.as_ref())? != *before {
                return Err(format!("{name} changed while its fixes were checked, so nothing was written").into());
            }
            staged.add(name.as_ref(), after)?;
        }
        staged.commit()
    }
}

impl<E> Prover<'_, E> {
    /// Tries each finding's fix once. `refused` has the findings to leave out, each with the number of fixes before it.
    fn pass(&self, mut state: State, fixed: &mut Vec<Finding>, refused: &mut FxHashMap<[String; 3], usize>) -> State {
        'changed: loop {
            let open = state.report.findings.iter().filter(|finding| !refused.contains_key(&finding.identity()));
            let mut candidates = Vec::from_iter(open.filter_map(|finding| Candidate::of(finding, &state.log)));
            candidates.sort_by_key(|candidate| candidate.kind);
            let mut pending = Vec::from_iter(candidates.chunk_by(|a, b| a.kind == b.kind).rev());
            while let Some(group) = pending.pop() {
                match self.prove(&state, group) {
                    Some((next, findings)) => {
                        fixed.extend(findings);
                        state = next;
                        continue 'changed;
                    }
                    None if group.len() == 1 => _ = refused.insert(group[0].finding.identity(), fixed.len()),
                    None => pending.extend([&group[group.len() / 2..], &group[..group.len() / 2]]),
                }
            }
            return state;
        }
    }

    /// Returns the state after some fixes, and the findings that are gone. Among those are any that the first ones hid.
    fn prove(&self, start: &State, group: &[Candidate]) -> Option<(State, Vec<Finding>)> {
        let mut state = self.apply(start, group)?;
        let mut fixed = Vec::from_iter(group.iter().map(|candidate| candidate.finding.clone()));
        let known = Known::without(&start.report, &fixed);
        let was_stopped = start.report.failed_renders > 0 && group[0].kind == Kind::Failure;
        for _ in 0..MAX_HIDDEN {
            let edited =
                FxHashSet::from_iter(fixed.iter().flat_map(|it| &it.edits).map(|edit| (&edit.file, edit.start.0)));
            // A render that failed showed nothing, so what other lines do wrong is not new.
            let was_hidden = |finding: &Finding| {
                was_stopped
                    && !finding.is_blocking
                    && !finding.locations().any(|at| edited.contains(&(&at.file, at.line)))
            };
            let mut new = known.clone().lacking(&state.report);
            new.retain(|finding| !was_hidden(finding));
            if new.is_empty() {
                return Some((state, fixed));
            }
            // A second guess at a line that was just edited proves the first one wrong. Only a failure stops within a line.
            let is_on_edited_line =
                |finding: &&Finding| edited.contains(&(&finding.location.file, finding.location.line));
            let mut hidden =
                new.iter().map(|finding| Candidate::of(finding, &state.log)).collect::<Option<Vec<_>>>()?;
            if hidden.iter().any(|it| it.kind != Kind::Failure && is_on_edited_line(&&it.finding)) {
                return None;
            }
            let first = hidden.iter().map(|candidate| candidate.kind).min()?;
            hidden.retain(|candidate| candidate.kind == first);
            state = self.apply(&state, &hidden)?;
            fixed.extend(hidden.into_iter().map(|candidate| candidate.finding));
        }
        None
    }

    /// Checks again with some edits, all of one kind. Returns `None` if they change more than they may.
    fn apply(&self, state: &State, group: &[Candidate]) -> Option<State> {
        let findings = Vec::from_iter(group.iter().map(|candidate| &candidate.finding));
        let texts = files::applied(findings.iter().flat_map(|finding| &finding.edits), &state.texts, self.files)?;
        let log = Arc::new(RenderLog::after(&state.log));
        let report = (texts != state.texts).then(|| (self.check)(&texts, &log).ok())??;
        Allowance { kind: group[0].kind, findings }.covers(&state.log, &log).then_some(State { texts, report, log })
    }
}

/// The errors and warnings that may stay.
#[derive(Clone)]
struct Known(FxHashMap<[String; 3], usize>);

impl Known {
    fn without(report: &Report, fixed: &[Finding]) -> Known {
        let mut known = Known(FxHashMap::default());
        report.findings.iter().for_each(|finding| *known.0.entry(finding.identity()).or_default() += 1);
        fixed.iter().for_each(|finding| _ = known.take(finding));
        known
    }

    fn take(&mut self, finding: &Finding) -> bool {
        self.0.get_mut(&finding.identity()).filter(|left| **left > 0).map(|left| *left -= 1).is_some()
    }

    /// The errors and warnings of a report that are not among these.
    fn lacking(mut self, report: &Report) -> Vec<&Finding> {
        report.findings.iter().filter(|finding| finding.severity > Severity::Note && !self.take(finding)).collect()
    }
}

impl Candidate {
    /// `None` where an edit would be a guess at what is meant, as another API version or another object's name is.
    fn of(finding: &Finding, log: &RenderLog) -> Option<Candidate> {
        let kind = match finding.rule {
            _ if finding.severity == Severity::Note || finding.evidence.has_doubtful_edits => return None,
            Rule::RenderError | Rule::UndefinedTemplate | Rule::BrokenAction => Kind::Failure,
            Rule::UndefinedValue | Rule::UnusedValue | Rule::VersionAsNumber | Rule::LargeNumber => Kind::Value,
            Rule::InvalidYaml | Rule::UnknownField | Rule::WrongType | Rule::MissingField | Rule::DuplicateKey => {
                Kind::Field
            }
            Rule::InvalidName | Rule::InvalidValue | Rule::GarbledOutput | Rule::HelmLint => Kind::Field,
            _ => return None,
        };
        let mut finding = finding.clone();
        if finding.edits.iter().any(is_bold_rename) {
            return None;
        }
        if kind == Kind::Field && finding.edits.iter().all(changes_indent) {
            match indent::settle(&finding, log) {
                indent::Verdict::Settled(edit) => finding.edits = vec![edit],
                indent::Verdict::Ambiguous => return None,
                // Nothing but a render tells where a line of a plain file belongs.
                indent::Verdict::Unrelated if finding.rule == Rule::InvalidYaml => return None,
                indent::Verdict::Unrelated => {}
            }
        }
        (!finding.edits.is_empty()).then_some(Candidate { finding, kind })
    }
}

fn changes_indent(Edit { original, replacement, .. }: &Edit) -> bool {
    original.bytes().chain(replacement.bytes()).all(|byte| byte == b' ' || byte.is_ascii_digit())
}

/// Advice may name a word that is only similar. A fix corrects no more than a slip of the finger.
fn is_bold_rename(Edit { original, replacement, .. }: &Edit) -> bool {
    let is_word = |text: &str| text.starts_with(char::is_alphabetic) && !text.contains(char::is_whitespace);
    let letters = |word: &str| word.to_lowercase().replace(['_', '-'], "");
    let most = if original.len() < 8 { 1 } else { 2 };
    is_word(original) && is_word(replacement) && strsim::osa_distance(&letters(original), &letters(replacement)) > most
}
