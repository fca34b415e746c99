use rutter_report::github::Annotation;

use crate::finding::Finding;
use crate::report::Report;

pub(super) fn render(report: &Report) -> String {
    report.shown().into_iter().map(command).collect::<String>() + &report.summary()
}

fn command(finding @ Finding { rule, severity, location, .. }: &Finding) -> String {
    let annotation = Annotation {
        severity: *severity,
        file: &location.file,
        line: Some(location.line),
        column: Some(location.column),
        title: rule.name(),
        message: &finding.description(),
    };
    annotation.command()
}
