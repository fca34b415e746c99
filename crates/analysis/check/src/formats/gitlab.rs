use rutter_report::Severity;
use rutter_report::json::{self, json};

use crate::finding::Finding;
use crate::report::Report;

pub(super) fn render(report: &Report) -> String {
    let issue = |(finding, fingerprint): (&Finding, String)| {
        let severity = match finding.severity {
            Severity::Error => "major",
            Severity::Warning => "minor",
            Severity::Note => "info",
        };
        let location = &finding.location;
        json!({
            "description": finding.description(),
            "check_name": finding.rule.name(),
            "fingerprint": fingerprint,
            "severity": severity,
            "location": {"path": location.file, "lines": {"begin": location.line, "end": location.end_line}},
        })
    };
    json::pretty(&report.fingerprinted().into_iter().map(issue).collect())
}
