use rutter_report::xml::{Element, element};
use rutter_report::{Location, Severity};

use crate::finding::Finding;
use crate::report::Report;

const SUITE: &str = "rutter check";

/// Each finding is a test, which fails unless it is a note. The last test always passes and holds the summary, so that a
/// clean run is not taken for one that never happened.
pub(super) fn render(report: &Report) -> String {
    let findings = report.shown();
    let failures = findings.iter().filter(|finding| finding.severity != Severity::Note).count();
    let counted =
        |element: Element| element.with("tests", findings.len() + 1).with("failures", failures).with("errors", 0);
    let summary = element("testcase").with("classname", SUITE).with("name", "summary");
    let suite = counted(element("testsuite").with("name", SUITE))
        .children(findings.iter().copied().map(case))
        .child(summary.child(element("system-out").text(report.summary().trim_end())));
    format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{}", counted(element("testsuites")).child(suite).to_document())
}

fn case(finding: &Finding) -> Element {
    let Location { file, line, column, .. } = &finding.location;
    let body = match finding.severity {
        Severity::Note => element("system-out"),
        severity => element("failure").with("type", severity.name()).with("message", &finding.message),
    };
    element("testcase")
        .with("classname", file)
        .with("name", format!("{} at {line}:{column}", finding.rule.name()))
        .with("file", file)
        .with("line", line)
        .child(body.text(&finding.description()))
}
