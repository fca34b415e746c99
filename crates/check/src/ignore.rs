//! The ways in which a chart switches rules off.

use rutter_chart::Chart;

use crate::source::Source;
use crate::{Finding, Location, Rule, Severity};

/// In a comment of any syntax, with rules' names after it, or none for every rule.
const MARK: &str = "rutter:ignore";
const ANNOTATION: &str = "rutter/ignore";

/// Whether the finding's line, or a comment alone on the line above, switches its rule off.
pub(crate) fn by_comment(finding: &Finding) -> bool {
    let Location { text, above, .. } = &finding.location;
    let is_comment = |line: &&String| ["#", "{{/*", "{{- /*"].iter().any(|start| line.trim_start().starts_with(start));
    [text].into_iter().chain(Some(above).filter(is_comment)).filter_map(|line| line.split_once(MARK)).any(
        |(_, rest)| {
            let mut names = names(rest.split("*/").next().unwrap_or_default()).peekable();
            names.peek().is_none() || names.any(|name| name == finding.rule.name())
        },
    )
}

/// The rules that `Chart.yaml` switches off. A name that is no rule's adds a finding.
pub(crate) fn by_chart(chart: &Chart, chart_file: &Source, findings: &mut Vec<Finding>) -> Vec<Rule> {
    let listed = chart.metadata.annotations.as_ref().and_then(|all| all.get(ANNOTATION)).map_or("", String::as_str);
    let mut report = |advice: String| {
        let spot = chart_file.key(&["annotations", ANNOTATION]);
        let finding = Finding::new(Rule::ChartFile, &spot, format!("{ANNOTATION} names an unknown rule"), advice);
        findings.push(Finding { severity: Severity::Warning, ..finding });
    };
    names(listed).filter_map(|name| name.parse().map_err(&mut report).ok()).collect()
}

fn names(list: &str) -> impl Iterator<Item = &str> {
    list.split(|c: char| c == ',' || c.is_whitespace()).filter(|name| !name.is_empty())
}
