use rutter_engine::SchemaFailure;
use rutter_report::Severity;
use rutter_template::Place;
use rutter_yaml::show_path;

use crate::finding::Finding;
use crate::rule::{Rule, RuleInfo};
use crate::source::offset_of;
use crate::source_map::SourceMap;

pub(super) const INFO: RuleInfo = RuleInfo {
    name: "values-schema",
    severity: Severity::Error,
    summary: "A value breaks values.schema.json.",
    page: r#"
An error. It is a note where only the defaults break the schema and a file in `ci/` renders.

The values have `workers: 4`, and `values.schema.json` has `"maximum": 2`. Change either.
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
