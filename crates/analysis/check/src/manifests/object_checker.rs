//! Has `kube` judge the documents.

use rutter_kube::{Cluster, Definitions, Policies, Problem, Settings, Verdict, Violation};
use rutter_report::Severity;
use rutter_yaml::Node;

use super::recheck::Rechecker;
use super::violations;
use crate::clean_documents::{CleanDocumentCache, Digest};
use crate::document::{Document, Documents};
use crate::finding::Finding;
use crate::policies::OwnPolicies;
use crate::report::Report;
use crate::rule::Rule;
use crate::rules::dangling_reference::ObjectTemplates;
use crate::rules::{garbled_output, large_number};

/// Each finding holds the text of its line, so very many on very long lines would fill the memory.
const MAX_BYTES_OF_LINES: usize = 256 << 20;

/// What objects are checked against.
#[derive(Clone)]
pub(crate) struct ObjectChecker<'a> {
    pub cluster: Cluster,
    pub settings: Settings<'a>,
    pub applies_server_side: bool,
    /// The cache must not be shared with other settings.
    pub cache: Option<&'a CleanDocumentCache>,
}

impl<'a> ObjectChecker<'a> {
    /// A copy in which these definitions come first.
    pub fn with(&self, definitions: &'a Definitions) -> ObjectChecker<'a> {
        let mut target = self.clone();
        target.settings.definitions.insert(0, definitions);
        target
    }

    /// `templates` are those that wrote the documents, if any did.
    pub fn check(&self, documents: &Documents, templates: Option<&ObjectTemplates>) -> Report {
        let Documents { valid, invalid } = documents;
        let definitions = documents.definitions();
        let mut own = OwnPolicies::of(&documents.roots(), self.settings.namespace, &self.settings.policies);
        let invalid_policies = std::mem::take(&mut own.violations);
        let mut settings = self.with(&definitions).settings;
        settings.policies.push(&own.policies);
        let judge = |roots: &[&Node]| self.cluster.check(roots, &settings);
        let mut verdict = self.verdict(documents, (&definitions, &own), &settings);
        verdict.violations.extend(invalid_policies);
        // What seems to be missing may be in a document that could not be read.
        if !invalid.is_empty() {
            let needs_all = |violation: &Violation| {
                violation.problem.relates_objects() && violation.problem != Problem::DuplicateObject
            };
            verdict.violations.retain(|violation| !needs_all(violation));
            verdict.unresolved.clear();
        }
        let mut report = Report {
            findings: invalid.iter().map(|(_, finding)| finding.clone()).collect(),
            objects: verdict.objects,
            ..Report::default()
        };
        report.findings.extend(self.place_all(verdict.violations, valid, &mut Rechecker::new(valid, &judge)));
        report.findings.extend(valid.iter().flat_map(large_number::find));
        report.findings.extend(valid.iter().flat_map(garbled_output::find));
        for reference in &verdict.unresolved {
            report.findings.extend(templates.and_then(|all| all.finding(reference, &valid[reference.document])));
        }
        report.unchecked = verdict.without_schema.len();
        report.unchecked_kinds.extend(verdict.without_schema);
        report.count_unevaluated(verdict.unevaluated);
        report.policies = Policies::census(&settings.policies);
        report
    }

    /// What the policies say of the next upgrade, in which the objects are as in `changed`, or else as they are now.
    pub fn check_updates(&self, documents: &Documents, changed: &[&Node]) -> Report {
        let roots = documents.roots();
        let own = OwnPolicies::of(&roots, self.settings.namespace, &self.settings.policies);
        if !own.has_bindings {
            return Report::default();
        }
        let definitions = documents.definitions();
        let mut settings = self.with(&definitions).settings;
        settings.policies.push(&own.policies);
        let verdict = self.cluster.check_updates(&roots, changed, &settings);
        let judge = |roots: &[&Node]| self.cluster.check_updates(roots, changed, &settings);
        let findings =
            self.place_all(verdict.violations, &documents.valid, &mut Rechecker::new(&documents.valid, &judge));
        let mut report = Report { findings, ..Report::default() };
        report.count_unevaluated(verdict.unevaluated);
        report
    }

    /// `own` are the definitions and the policies among the documents.
    fn verdict(&self, documents: &Documents, own: (&Definitions, &OwnPolicies), settings: &Settings) -> Verdict {
        let Some(cache) = self.cache else { return self.cluster.check(&documents.roots(), settings) };
        let is_context = |each: &&Document| each.may_be_definition() || own.1.depend_on(&each.root);
        let context = Vec::from_iter(documents.valid.iter().filter(is_context).map(Document::digest));
        let context = Digest::of((self.cluster.minor(), context));
        // A reused file had no violation. Only the render's own definitions, a policy or another Kubernetes could give it one.
        let is_judged_alone = own.0.texts().next().is_none() && !own.1.has_bindings;
        let is_unchanged =
            |document: &Document| document.file.reused_from == Some(self.cluster.minor()) && is_judged_alone;
        let unless_clean = |document: &Document| {
            (!is_unchanged(document)).then(|| Digest::of((context, document.digest()))).filter(|it| !cache.has(*it))
        };
        let to_judge = Vec::from_iter(documents.valid.iter().map(unless_clean));
        let was_clean = Vec::from_iter(to_judge.iter().map(Option::is_none));
        let verdict = self.cluster.check_again(&documents.roots(), settings, &was_clean);
        let clean = to_judge.into_iter().zip(&verdict.is_clean).filter(|(_, is_clean)| **is_clean);
        clean.flat_map(|(digest, _)| digest).for_each(|digest| cache.add(digest));
        verdict
    }

    fn place_all(&self, violations: Vec<Violation>, documents: &[Document], rechecker: &mut Rechecker) -> Vec<Finding> {
        let mut findings = Vec::new();
        let mut bytes = 0;
        let count = violations.len();
        for violation in violations {
            let is_tolerated = match violation.problem {
                Problem::ServerSideApply if !self.applies_server_side => true,
                // The second is applied over the first.
                Problem::DuplicateObject if self.applies_server_side => true,
                _ => violation.is_tolerated,
            };
            let mut finding = violations::place(violation, documents, rechecker);
            if is_tolerated {
                finding.severity = Severity::Warning;
            }
            bytes += finding.locations().map(|each| each.text.len() + each.above.len()).sum::<usize>();
            if bytes > MAX_BYTES_OF_LINES {
                let message =
                    format!("{} more violations were found, and are too many to place", count - findings.len());
                let fix = "fix the others first".into();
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
