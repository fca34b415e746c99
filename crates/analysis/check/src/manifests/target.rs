//! Has `kube` judge the documents.

use rutter_kube::{Cluster, Definitions, Fault, Problem, Settings, Verdict};
use rutter_report::Severity;
use rutter_yaml::Node;

use super::changes::Experiments;
use super::document::{Document, Documents};
use super::{ObjectTemplates, faults, garbled};
use crate::fruitless::{Digest, Fruitless};
use crate::{Finding, Report, Rule};

/// Each finding holds the text of its line, so very many on very long lines would fill the memory.
const MOST_BYTES_OF_LINES: usize = 256 << 20;

/// What objects are checked against.
#[derive(Clone)]
pub(crate) struct Target<'a> {
    pub cluster: Cluster,
    pub settings: Settings<'a>,
    pub applies_server_side: bool,
    /// It must be used with no other settings.
    pub fruitless: Option<&'a Fruitless>,
}

impl<'a> Target<'a> {
    /// The same, where these definitions come first.
    pub fn with(&self, definitions: &'a Definitions) -> Target<'a> {
        let mut target = self.clone();
        target.settings.definitions.insert(0, definitions);
        target
    }

    /// `templates` are those that wrote the documents, if any did.
    pub fn check(&self, documents: &Documents, templates: Option<&ObjectTemplates>) -> Report {
        let Documents { valid, invalid } = documents;
        let definitions = documents.definitions();
        let settings = self.with(&definitions).settings;
        let judge = |roots: &[&Node]| self.cluster.check(roots, &settings);
        let mut verdict = self.verdict(documents, &definitions, &settings);
        // What seems to be missing may be in a document that could not be read.
        if !invalid.is_empty() {
            let needs_all =
                |fault: &Fault| fault.problem.relates_objects() && fault.problem != Problem::DuplicateObject;
            verdict.faults.retain(|fault| !needs_all(fault));
            verdict.unresolved.clear();
        }
        let mut report = Report { findings: invalid.clone(), objects: verdict.objects, ..Report::default() };
        report.findings.extend(self.place_all(verdict.faults, valid, &mut Experiments::new(valid, &judge)));
        report.findings.extend(valid.iter().flat_map(garbled::find));
        for reference in &verdict.unresolved {
            report.findings.extend(templates.and_then(|all| all.finding(reference, &valid[reference.document])));
        }
        report.unchecked = verdict.without_schema.len();
        report.unchecked_kinds.extend(verdict.without_schema);
        for reason in verdict.unevaluated {
            *report.unevaluated.entry(reason).or_default() += 1;
        }
        report
    }

    /// `own_definitions` are those among the documents.
    fn verdict(&self, documents: &Documents, own_definitions: &Definitions, settings: &Settings) -> Verdict {
        let Some(fruitless) = self.fruitless else { return self.cluster.check(&documents.roots(), settings) };
        let context = Digest::of((self.cluster.minor(), Vec::from_iter(own_definitions.texts())));
        let digest = |Document { text, root, .. }: &Document| Digest::of((context, text, root.span.start));
        let digests: Vec<_> = documents.valid.iter().map(digest).collect();
        let was_flawless: Vec<_> = digests.iter().map(|&digest| fruitless.has(digest)).collect();
        let verdict = self.cluster.check_again(&documents.roots(), settings, &was_flawless);
        for (digest, _) in digests.into_iter().zip(&verdict.is_flawless).filter(|(_, is_flawless)| **is_flawless) {
            fruitless.add(digest);
        }
        verdict
    }

    fn place_all(&self, faults: Vec<Fault>, documents: &[Document], experiments: &mut Experiments) -> Vec<Finding> {
        let mut findings = Vec::new();
        let mut bytes = 0;
        let count = faults.len();
        for fault in faults {
            let is_tolerated = match fault.problem {
                Problem::ServerSideApply if !self.applies_server_side => true,
                // The second is applied over the first.
                Problem::DuplicateObject if self.applies_server_side => true,
                _ => fault.is_tolerated,
            };
            let mut finding = faults::place(fault, documents, experiments);
            if is_tolerated {
                finding.severity = Severity::Warning;
            }
            let related = finding.related.iter().map(|(location, _)| location);
            bytes += related.chain([&finding.location]).map(|each| each.text.len() + each.above.len()).sum::<usize>();
            if bytes > MOST_BYTES_OF_LINES {
                let message = format!("{} more faults were found, and are too many to place", count - findings.len());
                let fix = "mend the others first".into();
                let rest =
                    Finding { rule: Rule::NotChecked, message, fix, is_blocking: true, shares_line: true, ..finding };
                findings.push(rest.with_severity(Severity::Error));
                break;
            }
            findings.push(finding);
        }
        findings
    }
}
