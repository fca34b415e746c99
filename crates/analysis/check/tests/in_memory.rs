//! A table of charts in memory, with the stretch of text that each finding points at.

use rutter_chart::load::ChartFiles;
use rutter_chart::values::UserValues;
use rutter_chart::{File, HelmVersion, LoadOptions};
use rutter_check::{Checker, Finding, Location};
use rutter_engine::{Options, ProgramCache};
use rutter_lint::LintTarget;

#[test]
fn a_finding_spans_what_is_to_be_edited() {
    let table = [
        ("a: Never", "restartPolicy: {{ .Values.a }}", ""),
        ("a: never", "restartPolicy: {{ .Values.a }}", "invalid-value c/values.yaml never"),
        ("a: Never", "restartPolicy: {{ .Values.a | upper }}", "invalid-value c/templates/a.yaml upper"),
        ("a: 1", "hostname: {{ .Values.a }}", "wrong-type c/templates/a.yaml .Values.a"),
        ("a: {name: x, nmae2: y}", "volumes: [{{ toJson .Values.a }}]", "unknown-field c/values.yaml nmae2"),
        ("host: a", "hostname: a{{ .Values.hosts }}", "undefined-value c/templates/a.yaml hosts"),
    ];
    let options = LoadOptions::default();
    for (values, line, wanted) in table {
        let pod = format!(
            "apiVersion: v1\nkind: Pod\nmetadata: {{name: a}}\nspec:\n  containers: [{{name: a, image: a}}]\n  {line}\n"
        );
        let files = vec![
            File::new("Chart.yaml", "apiVersion: v2\nname: c\nversion: 1.0.0\nicon: https://example.com/a.png"),
            File::new("values.yaml", values),
            File::new("templates/a.yaml", pod),
        ];
        let subject = LintTarget::new("c", ChartFiles::in_memory(files), &options, &ProgramCache::default());
        let checker = Checker::new(Options::default(), options.clone()).unwrap();
        let report = checker.check_chart(&subject, &UserValues::new(HelmVersion::DEFAULT));
        let show = |Finding { rule, location: Location { file, text, column, end_column, .. }, .. }: &Finding| {
            format!("{} {file} {}", rule.name(), &text[column - 1..end_column - 1])
        };
        assert_eq!(report.findings.iter().map(show).collect::<Vec<_>>().join(", "), wanted);
    }
}
