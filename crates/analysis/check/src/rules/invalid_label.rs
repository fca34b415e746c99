use std::collections::BTreeMap;

use memchr::memmem;
use rutter_report::Severity;
use rutter_yaml::Node;

use crate::document::Document;
use crate::finding::{Finding, Fix};
use crate::rule::{Rule, RuleInfo};
use crate::source::contains;
use crate::tree::ChartTree;

pub(super) const INFO: RuleInfo = RuleInfo {
    name: "invalid-label",
    severity: Severity::Error,
    summary: "A label, or an annotation's key, is malformed.",
    page: r#"
An error.

`helm.sh/chart: web-1.0.0+7` needs `replace "+" "_"`.

With `--explore` it is a warning where a label of your own chart would break once the chart's version has a `+`, as it
does in a build from `helm package --version 1.0.0+7`, or when Flux adds the revision to it.
"#,
    example: r"
# templates/config.yaml
 apiVersion: v1
 kind: ConfigMap
 metadata:
   name: shop
-  labels: {version: 1.0.0+7}
+  labels: {version: 1.0.0_7}
",
    judges_content: true,
    ..RuleInfo::DEFAULTS
};

/// One finding for all the lines that put the chart's version into a label as it is.
pub(crate) fn with_plus_in_version(documents: &[Document], tree: &ChartTree) -> Option<Finding> {
    let version = &tree.root().loaded.metadata.version;
    let finding = |document: &Document, label: &Node| {
        let offset = label.span.start + memmem::find(&document.text[label.span.clone()], version.as_bytes())?;
        let trail = document.file.trail(document.base + offset);
        let lines = || trail.writes.iter().map(|write| write.span.line());
        let span = &trail.writes.iter().rfind(|write| contains(write.span.line(), ".Chart.Version"))?.span;
        let is_changed =
            lines().any(|line| ["eplace", "regex", "split", "semver"].iter().any(|word| contains(line, word)));
        if is_changed || tree.charts[1..].iter().any(|chart| document.file.source.name.starts_with(&chart.folder)) {
            return None;
        }
        let message = format!("this label is invalid once the chart's version has a `+`, as in {version}+7");
        let fix = Fix::new(span, "pass the version through `replace \"+\" \"_\"`");
        Some(document.locate(Finding::traced(Rule::InvalidLabel, message, fix, &trail), offset))
    };
    let mut by_line = BTreeMap::new();
    for document in documents.iter().filter(|_| !version.is_empty() && !version.contains('+')) {
        let pod = document.root.get("spec").and_then(|spec| spec.get("template"));
        let maps =
            [Some(&**document.root), pod].into_iter().filter_map(|object| object?.get("metadata")?.get("labels"));
        for found in maps.flat_map(Node::entries).filter_map(|(_, label)| finding(document, label)) {
            by_line.entry(found.cause()).or_insert(found);
        }
    }
    let count = by_line.len();
    let first = by_line.into_values().next()?;
    Some(Finding { severity: Severity::Warning, needs_exploration: true, count, ..first })
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_label_must_survive_a_plus_in_the_charts_version() {
        let labelled =
            |label| format!("---\napiVersion: v1\nkind: Secret\nmetadata:\n  name: b\n  labels:\n    chart: {label}");
        crate::testing::assert_explored(&[
            ("invalid-label", "", &labelled("shop-{{ .Chart.Version }}\n    version: v{{ .Chart.Version }}")),
            (
                "invalid-label",
                "",
                &labelled("{{ include `b` . }}\n{{ define `b` }}{{ printf `a-%s` .Chart.Version }}{{ end }}"),
            ),
            ("", "", &labelled("shop-{{ .Chart.Version | replace `+` `_` }}")),
            ("", "", &labelled("shop-1.0.0")),
            ("", "", "  chart: shop-{{ .Chart.Version }}"),
        ]);
    }
}
