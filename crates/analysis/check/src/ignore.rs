//! The ways in which a chart switches rules off.

use memchr::memmem;
use rutter_chart::Chart;
use rutter_report::{Location, SourceFile, line_at};

use crate::{Finding, Rule};

/// In a comment of any syntax, with rules' names after it, or none for every rule.
const MARK: &str = "rutter:ignore";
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

/// The names in a file's comments that are no rule's. Words that follow a real rule are taken for the reason.
pub(crate) fn unknown_in_comments(file: &SourceFile) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut line_end = 0;
    for start in memmem::find_iter(&file.text, MARK).map(|at| at + MARK.len()) {
        if start < line_end {
            continue;
        }
        line_end = line_at(&file.text, start).end;
        let rest = String::from_utf8_lossy(&file.text[start..line_end]);
        for (index, name) in names_in_comment(&rest).enumerate() {
            let is_near_a_rule = || Rule::ALL.iter().any(|rule| strsim::osa_distance(rule.name(), name) <= 2);
            if let Err(advice) = name.parse::<Rule>()
                && (index == 0 || is_near_a_rule())
            {
                let spot = file.at(start + rest.find(name).unwrap_or(0));
                findings.push(Finding::new(Rule::UnknownRule, &spot, format!("{MARK} names an unknown rule"), advice));
                break;
            }
        }
    }
    findings
}

/// The rules that `Chart.yaml` switches off. A name that is no rule's adds a finding.
pub(crate) fn by_chart(chart: &Chart, chart_file: &SourceFile, findings: &mut Vec<Finding>) -> Vec<Rule> {
    let listed = chart.metadata.annotations.as_ref().and_then(|all| all.get(ANNOTATION)).map_or("", String::as_str);
    let mut report = |advice: String| {
        let spot = chart_file.key(&["annotations", ANNOTATION]);
        findings.push(Finding::new(Rule::UnknownRule, &spot, format!("{ANNOTATION} names an unknown rule"), advice));
    };
    names(listed).filter_map(|name| name.parse().map_err(&mut report).ok()).collect()
}

fn names_in_comment(rest: &str) -> impl Iterator<Item = &str> {
    names(rest.split("*/").next().unwrap_or_default())
}

fn names(list: &str) -> impl Iterator<Item = &str> {
    list.split(|c: char| c == ',' || c.is_whitespace()).filter(|name| !name.is_empty())
}
