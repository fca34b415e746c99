use std::collections::BTreeMap;

use memchr::memmem;
use rutter_report::Severity;
use rutter_value::Text;
use rutter_value::strconv::quote;

use crate::finding::{Finding, Role};
use crate::outline::Template;
use crate::rule::{Rule, RuleInfo};
use crate::tree::ChartTree;

pub(super) const INFO: RuleInfo = RuleInfo {
    name: "duplicate-template",
    severity: Severity::Warning,
    summary: "Two charts of a release define one helper differently.",
    page: r"
A warning. All charts of a release share one set of helpers, so one of the two definitions wins, and the other chart runs
it. Two versions of one library are exempt, as is a chart that redefines a helper of its own subchart.
",
    example: r#"
# charts/files/Chart.yaml
 {apiVersion: v2, name: files, version: 1.0.0}
# charts/files/templates/_helpers.tpl
 {{ define "store.name" }}files{{ end }}
# charts/logs/Chart.yaml
 {apiVersion: v2, name: logs, version: 1.0.0}
# charts/logs/templates/_helpers.tpl
-{{ define "store.name" }}logs{{ end }}
+{{ define "logs.store.name" }}logs{{ end }}
# Chart.yaml
 apiVersion: v2
 name: shop
 version: 1.0.0
 dependencies: [{name: files, version: 1.0.0}, {name: logs, version: 1.0.0}]
"#,
    ..RuleInfo::DEFAULTS
};

pub(crate) fn find(templates: &[Template], tree: &ChartTree) -> Vec<Finding> {
    let mut first_by_name = BTreeMap::<&Text, &Template>::new();
    let mut findings = Vec::new();
    for template in templates.iter().filter(|template| tree.charts.len() > 2 && !template.chart.scope.is_empty()) {
        for name in &template.outline.definitions {
            let first = *first_by_name.entry(name).or_insert(template);
            let [a, b] = [first.chart, template.chart];
            let are_unrelated = a.loaded.metadata.name != b.loaded.metadata.name
                && !a.scope.starts_with(&b.scope)
                && !b.scope.starts_with(&a.scope);
            if let Some(((other, old), (own, new))) =
                are_unrelated.then(|| definition(first, name).zip(definition(template, name))).flatten()
                && old != new
            {
                let message = format!(
                    "the charts {} and {} define {} differently, and both run one of the two",
                    a.loaded.metadata.name,
                    b.loaded.metadata.name,
                    quote(name)
                );
                let mut finding = Finding::new(
                    Rule::DuplicateTemplate,
                    &template.source.at(own),
                    message,
                    "start each helper's name with its chart's",
                );
                finding.relate(&first.source.at(other), Role::Other);
                findings.push(finding);
            }
        }
    }
    findings
}

/// Where a definition starts, and its words up to its last `end`.
fn definition<'t>(template: &'t Template, name: &Text) -> Option<(usize, Vec<&'t [u8]>)> {
    let text = &template.source.text;
    let start = memmem::find(text, format!("define {}", quote(name)).as_bytes())?;
    let rest = &text[start + 1..];
    let rest = &rest[..memmem::find(rest, b"define \"").unwrap_or(rest.len())];
    let rest = &rest[..memmem::rfind(rest, b"/*")
        .filter(|at| {
            memmem::find(&rest[*at..], b"end }}").is_none() && memmem::find(&rest[*at..], b"end -}}").is_none()
        })
        .unwrap_or(rest.len())];
    let body = &rest[..memmem::rfind(rest, b"end")?];
    Some((
        start,
        body.split(|byte| byte.is_ascii_whitespace() || *byte == b'-').filter(|word| !word.is_empty()).collect(),
    ))
}
