use super::json::{self, list, number, object};
use crate::{Finding, Report, Severity};

pub(super) fn render(report: &Report) -> String {
    let issue = |(finding, fingerprint): (&Finding, String)| {
        let severity = match finding.severity {
            Severity::Error => "major",
            Severity::Warning => "minor",
            Severity::Info => "info",
        };
        let lines = object([("begin", number(finding.location.line)), ("end", number(finding.location.end_line))]);
        object([
            ("description", super::description(finding).into()),
            ("check_name", finding.rule.name().into()),
            ("fingerprint", fingerprint.into()),
            ("severity", severity.into()),
            ("location", object([("path", finding.location.file.as_str().into()), ("lines", lines)])),
        ])
    };
    json::text(&list(report.fingerprinted().into_iter().map(issue)))
}
