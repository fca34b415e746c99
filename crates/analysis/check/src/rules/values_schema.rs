use rutter_engine::SchemaFailure;
use rutter_report::Severity;
use rutter_report::Span;
use rutter_template::Place;
use rutter_value::Data;
use rutter_yaml::Step;
use rutter_yaml::show_path;

use crate::finding::Finding;
use crate::flow::Flow;
use crate::rule::{Rule, RuleInfo};
use crate::source::{contains, offset_of};
use crate::source_map::SourceMap;
use crate::tree::ChartTree;
use crate::values::schemas::Schemas;

pub(super) const INFO: RuleInfo = RuleInfo {
    name: "values-schema",
    severity: Severity::Error,
    summary: "A value breaks values.schema.json.",
    page: r#"
An error. It is a note where only the defaults break the schema and a file in `ci/` renders.

The values have `workers: 4`, and `values.schema.json` has `"maximum": 2`. Change either.

With `--explore`, a schema with `additionalProperties: false` is an error too if it refuses `global`, or a value that one of
the chart's templates prints.
"#,
    example: r#"
# values.schema.json
 {"properties": {"workers": {"maximum": 2}}}
# values.yaml
-workers: 4
+workers: 2
"#,
    shares_lines: true,
    ..RuleInfo::DEFAULTS
};

pub(crate) fn findings(failure: &SchemaFailure, map: &SourceMap) -> Vec<Finding> {
    let chart = map.tree.chart(&failure.chart_path).unwrap_or(map.tree.root());
    let rutter_schema::Error::Values { violations, .. } = &failure.cause else {
        let schema = chart.descriptor("values.schema.json");
        let line = if let rutter_schema::Error::NotJson { line, .. } = failure.cause { line } else { 1 };
        let span = schema.at(offset_of(&schema.text, &Place { line, ..Place::default() }));
        let fix = "correct the schema; a remote one needs a copy in --schema-dir";
        return vec![Finding::new(Rule::ValuesSchema, &span, failure.cause.to_string().trim_end(), fix)];
    };
    let of_violation = |violation: &rutter_schema::Violation| {
        let path = [&chart.scope[..], &violation.path].concat();
        let span = map.values.locate_nearest(map.tree, &path).unwrap_or_else(|| chart.values.at(0));
        let subject =
            if path.is_empty() { "the values break".into() } else { format!("`{}` breaks", show_path(&path)) };
        let message = format!("{subject} the schema: {}", violation.message);
        Finding::new(Rule::ValuesSchema, &span, message, "change the value, or values.schema.json")
    };
    violations.iter().map(of_violation).collect()
}

/// What a schema with `additionalProperties: false` refuses, and should not: `global`, and the values that templates print.
pub(crate) fn too_closed(flow: &Flow, tree: &ChartTree, schemas: &Schemas) -> Vec<Finding> {
    let root = tree.root();
    let refuses = |path: &[Step]| {
        let (Some((Step::Key(key), parent)), Some(_)) = (path.split_last(), root.loaded.schema()) else { return false };
        let is_closed = |schema: &&Data| {
            schema.get("additionalProperties") == Some(&Data::Bool(false)) && schema.get("patternProperties").is_none()
        };
        schemas
            .of(parent)
            .filter(is_closed)
            .is_some_and(|schema| schema.get("properties").and_then(|all| all.get(key)).is_none())
    };
    let printed = flow
        .own_printed
        .iter()
        .filter_map(|(id, span)| Some((flow.paths.steps(*id)?, span)))
        .filter(|(path, span)| refuses(path) && !contains(span.line(), "fail"));
    let mut findings = Vec::new();
    let mut add = |path: Vec<Step>, span: &Span, message: String| {
        let mut finding =
            Finding::new(Rule::ValuesSchema, span, message, "add it to the `properties` of values.schema.json");
        finding.evidence.value = Some(path);
        findings.push(finding);
    };
    let global = vec![Step::key("global")];
    for (path, span) in printed.filter(|(path, _)| {
        *path != global && !tree.charts.iter().any(|chart| !chart.scope.is_empty() && path.starts_with(&chart.scope))
    }) {
        let message = format!("this prints `{}`, which values.schema.json does not let anybody set", show_path(&path));
        add(path, span, message);
    }
    if refuses(&global) {
        let message =
            "the schema refuses `global`, which Helm gives to every subchart, so no chart can depend on this one";
        add(global, &root.descriptor("values.schema.json").key(&["additionalProperties"]), message.to_owned());
    }
    findings
}
