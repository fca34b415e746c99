//! The ways in which a chart switches rules off.

use rutter_chart::Chart;
use rutter_report::{Location, SourceFile};

use crate::finding::Finding;
use crate::rule::Rule;

/// In a comment of any syntax, with rules' names after it, or none for every rule.
pub(crate) const MARK: &str = "rutter:ignore";
const ANNOTATION: &str = "rutter/ignore";

/// Whether the finding's line, or a comment alone on the line above, switches its rule off.
pub(crate) fn by_comment(finding: &Finding) -> bool {
    let Location { text, above, .. } = &finding.location;
    let is_comment = ["#", "{{/*", "{{- /*"].iter().any(|start| above.trim_start().starts_with(start));
    let covers = |line: &str| {
        let Some((_, rest)) = line.split_once(MARK) else { return false };
        let mut names = names_in_comment(rest).peekable();
        names.peek().is_none() || names.any(|name| name == finding.rule.name())
    };
    covers(text) || is_comment && covers(above)
}

/// The rules that `Chart.yaml` switches off. A name that is no rule's adds a finding.
pub(crate) fn by_chart(chart: &Chart, chart_file: &SourceFile, findings: &mut Vec<Finding>) -> Vec<Rule> {
    let listed = chart.metadata.annotations.as_ref().and_then(|all| all.get(ANNOTATION)).map_or("", String::as_str);
    let mut report = |advice: String| {
        let span = chart_file.key(&["annotations", ANNOTATION]);
        findings.push(Finding::new(Rule::UnknownRule, &span, format!("{ANNOTATION} names an unknown rule"), advice));
    };
    names(listed).filter_map(|name| name.parse().map_err(&mut report).ok()).collect()
}

pub(crate) fn names_in_comment(rest: &str) -> impl Iterator<Item = &str> {
    names(rest.split("*/").next().unwrap_or_default())
}

fn names(list: &str) -> impl Iterator<Item = &str> {
    list.split(|c: char| c == ',' || c.is_whitespace()).filter(|name| !name.is_empty())
}
