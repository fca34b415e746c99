use super::{description, printable, severity_name};
use crate::{Finding, Location, Report, Severity};

/// Each finding is a test, which fails unless it is a note. The last test always passes and holds the summary, so that a
/// clean run is not taken for one that never happened.
pub(super) fn render(report: &Report) -> String {
    let findings = report.shown();
    let failures = findings.iter().filter(|finding| finding.severity != Severity::Info).count();
    let counts = format!("tests=\"{}\" failures=\"{failures}\" errors=\"0\"", findings.len() + 1);
    let cases: String = findings.into_iter().map(case).collect();
    let summary = escape(&report.summary());
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {counts}>\n  <testsuite name=\"rutter check\" {counts}>\n\
        {cases}    <testcase classname=\"rutter check\" name=\"summary\"><system-out>{summary}</system-out></testcase>\n  \
        </testsuite>\n</testsuites>\n"
    )
}

fn case(finding: &Finding) -> String {
    let Location { file, line, column, .. } = &finding.location;
    let file = escape(&printable(file));
    let text = escape(&description(finding));
    let body = match finding.severity {
        Severity::Info => format!("<system-out>{text}</system-out>"),
        grave => {
            let message = escape(&printable(&finding.message));
            format!("<failure type=\"{}\" message=\"{message}\">{text}</failure>", severity_name(grave))
        }
    };
    let name = format!("{} at {line}:{column}", finding.rule.name());
    format!("    <testcase classname=\"{file}\" name=\"{name}\" file=\"{file}\" line=\"{line}\">{body}</testcase>\n")
}

fn escape(text: &str) -> String {
    let lines: Vec<String> = text.lines().map(printable).collect();
    let text = lines.join("\n").replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
