//! Holds a test's output against its assertions.
//!
//! `select` finds the templates and documents that an assertion is about, `documents` has the rules for whole
//! documents, and `values` those for the values at a path. Each gives its mismatches; an assertion without any holds.

mod documents;
mod select;
mod text;
mod values;

use rutter_value::limits;

use crate::outcome::{Detail, Failure, Mismatch, Verdict};
use crate::render::{Job, Output, RAW};
use crate::snapshot::{Snapshots, Taken};
use crate::source::{Remark, SourceFileExt};
use crate::suite::Assertion;
use select::Selected;

const NOTHING_SELECTED: &str = "skipped as 'documentSelector.skipEmptyTemplates: true' and 'selectedTemplates: empty'";

/// Judges one test.
pub(crate) struct Judge<'a> {
    job: &'a Job<'a>,
    output: &'a Output,
    stored: &'a Snapshots,
    /// The path of the template that is being judged.
    template: Option<String>,
    pub taken: Vec<Taken>,
    pub warnings: Vec<Remark>,
}

enum Finding {
    Holds,
    Skipped,
    Fails(Vec<Mismatch>),
}

impl<'a> Judge<'a> {
    pub fn new(job: &'a Job<'a>, output: &'a Output, stored: &'a Snapshots) -> Judge<'a> {
        Judge { job, output, stored, template: None, taken: Vec::new(), warnings: Vec::new() }
    }

    pub fn verdict(&mut self) -> Verdict {
        let Job { suite, test, .. } = self.job;
        let mut failures = Vec::new();
        if test.assertions[0].is_none() {
            let place = suite.source.place(test.offset);
            failures.push(Failure::new("asserts[0] is empty".into(), place, Vec::new()));
        }
        let mut is_skipped = true;
        for (index, assertion) in test.assertions.iter().enumerate() {
            let Some(assertion) = assertion else { continue };
            let finding = self.finding(assertion);
            if let Err(limit) = limits::check() {
                return Verdict::Errored(suite.source.remark(assertion.offset, limit.to_string()));
            }
            is_skipped &= matches!(finding, Finding::Skipped);
            match finding {
                // The plugin forgets the failures before an assertion that it skips.
                Finding::Holds | Finding::Skipped => {}
                Finding::Fails(mismatches) => {
                    let not = if assertion.has_not { " NOT" } else { "" };
                    let title = format!("asserts[{index}]{not} `{}` fail", assertion.name);
                    failures.push(Failure::new(title, suite.source.place(assertion.offset), mismatches));
                }
            }
        }
        match &self.output.error {
            _ if failures.is_empty() && is_skipped => Verdict::Skipped(NOTHING_SELECTED.into()),
            _ if failures.is_empty() => Verdict::Passed,
            Some(error) => Verdict::Errored(suite.source.remark(test.offset, error.as_str())),
            None => Verdict::Failed(failures),
        }
    }

    fn warn(&mut self, assertion: &Assertion, message: impl Into<String>) {
        self.warnings.push(self.job.suite.source.remark(assertion.offset, message));
    }

    fn finding(&mut self, assertion: &Assertion) -> Finding {
        let mut templates = match select::select(self.job, self.output, assertion) {
            Ok(templates) => templates,
            Err(mismatch) => return Finding::Fails(vec![*mismatch]),
        };
        if templates.is_empty() {
            let skips = self.job.test.selector.as_ref().is_some_and(|selector| selector.skips_empty_templates);
            // The plugin skips the assertion even after a failed render.
            if skips && self.output.error.is_none() {
                return Finding::Skipped;
            }
            templates.push(Selected { path: None, all: Some(&[]), chosen: Vec::new() });
        }
        let mut mismatches = Vec::new();
        for template in &templates {
            limits::spend(1 + template.all.map_or(0, <[_]>::len));
            self.template.clone_from(&template.path);
            let found = self.of_template(assertion, template);
            mismatches
                .extend(found.into_iter().map(|mismatch| Mismatch { template: template.path.clone(), ..mismatch }));
        }
        if mismatches.is_empty() { Finding::Holds } else { Finding::Fails(mismatches) }
    }

    fn of_template(&mut self, assertion: &Assertion, template: &Selected) -> Vec<Mismatch> {
        if assertion.needs_render() && template.all.is_none() && !self.output.has_failed {
            return vec![Mismatch::new("the template does not exist, or is not among the suite's `templates`")];
        }
        if assertion.needs_render() != self.output.has_failed {
            return self.check(assertion, template);
        }
        if !self.output.has_failed {
            return vec![Mismatch::new("expected the render to fail, but it succeeded")];
        }
        let message = self.output.documents.values().flatten().find_map(|document| document.get(RAW));
        let detail = message.map_or(Detail::None, |message| Detail::Actual(message.spelling.to_string()));
        vec![Mismatch::new("the render failed").with(detail)]
    }
}

/// The start of a message: what an assertion expected of its subject.
fn expected(assertion: &Assertion, subject: impl std::fmt::Display, to: impl std::fmt::Display) -> Mismatch {
    Mismatch::new(format!("expected {subject} {}to {to}", if assertion.is_negated { "NOT " } else { "" }))
}
