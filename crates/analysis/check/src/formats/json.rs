use rutter_report::json::{self, Value, json};
use rutter_report::{Edit, Location, Severity};
use rutter_yaml::Step;

use crate::finding::{Excerpt, Finding};
use crate::report::Report;

pub(super) fn render(report: &Report) -> String {
    let arms = report.coverage.tally();
    let (policies_judged, other_policies) = report.counts_of_policies();
    let summary = json!({
        "arms": arms.all,
        "armsReached": arms.run,
        "templatesWithoutOutput": report.silent_templates.len(),
        "failedRenders": report.failed_renders,
        "exploredRenders": report.explored_renders,
        "rulesNotEvaluated": report.unevaluated.values().sum::<usize>(),
        "policiesJudged": policies_judged,
        "policiesNotJudged": other_policies.values().sum::<usize>(),
        "charts": report.charts,
        "renders": report.renders,
        "objects": report.objects,
        "objectsWithoutSchema": report.unchecked,
        "kindsWithoutSchema": report.unchecked_kinds,
        "errors": report.count(Severity::Error),
        "warnings": report.count(Severity::Warning),
        "notes": report.count(Severity::Note),
        "ignored": report.ignored,
    });
    json::pretty(&json!({"findings": Value::from_iter(report.findings.iter().map(finding)), "summary": summary}))
}

/// A location with further fields. Those that are null are left out.
fn located(Location { file, line, column, end_line, end_column, .. }: &Location, further: Value) -> Value {
    let mut all = json!({"file": file, "line": line, "column": column, "endLine": end_line, "endColumn": end_column});
    if let (Value::Object(all), Value::Object(further)) = (&mut all, further) {
        all.extend(further.into_iter().filter(|(_, value)| !value.is_null()));
    }
    all
}

fn edit(Edit { file, range, replacement, start, end, .. }: &Edit) -> Value {
    json!({
        "file": file, "start": range.start, "end": range.end, "replacement": replacement,
        "line": start.0, "column": start.1, "endLine": end.0, "endColumn": end.1,
    })
}

fn step(step: &Step) -> Value {
    match step {
        Step::Key(key) => json!(key),
        Step::Index(index) => json!(index),
    }
}

fn finding(finding: &Finding) -> Value {
    let related = finding.related.iter().map(|(location, role)| located(location, json!({"role": role.label()})));
    let rendered = finding.rendered.as_ref().map(|Excerpt { first_line, lines, marked, .. }| {
        json!({"firstLine": first_line, "faultyLine": first_line + marked, "lines": lines})
    });
    let witness = finding.witness.as_ref();
    let fields = json!({
        "rule": finding.rule.name(),
        "severity": finding.severity.name(),
        "message": finding.message,
        "fix": finding.fix,
        "edits": Some(&finding.edits).filter(|edits| !edits.is_empty()).map(|edits| Value::from_iter(edits.iter().map(edit))),
        "count": finding.count,
        "object": finding.object_and_field(),
        "objectId": finding.object.as_ref().map(|id| json!({"apiVersion": id.api_version, "kind": id.kind, "namespace": id.namespace, "name": id.name})),
        "field": finding.object.as_ref().map(|_| Value::from_iter(finding.field.iter().map(step))),
        "values": finding.values_files(),
        "kubeVersion": finding.kube_version(),
        "releases": Some(&finding.origin.releases).filter(|names| !names.is_empty()),
        "related": Value::from_iter(related),
        "rendered": rendered,
        "witness": witness.map(|witness| json::from_data(&witness.values)),
        "witnessFlags": witness.map(|witness| &witness.flags),
        "witnessCommand": witness.map(|witness| &witness.command),
    });
    located(&finding.location, fields)
}
