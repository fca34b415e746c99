use rutter_chart::{Concern, Warning, native};
use rutter_report::Severity;

use crate::finding::Finding;
use crate::rule::{Rule, RuleInfo};
use crate::rules::lost_value;
use crate::source_map::SourceMap;

pub(super) const INFO: RuleInfo = RuleInfo {
    name: "helm-warning",
    severity: Severity::Note,
    summary: "Helm warns of something, and goes on.",
    page: r"
A note.

The chart is deprecated, or a map is given where the default is a string. The message is Helm's own.
",
    example: r"
# Chart.yaml
 apiVersion: v2
 name: shop
 version: 1.0.0
-deprecated: true
",
    shares_lines: true,
    ..RuleInfo::DEFAULTS
};

/// A warning about a template is left to the rule that says more.
pub(crate) fn finding(warning: &Warning, map: &SourceMap) -> Option<Finding> {
    let root = map.tree.root();
    let chart_file = root.descriptor("Chart.yaml");
    let (span, fix) = match &warning.concern {
        Concern::Template => return None,
        Concern::Value(path) => {
            let span = map.values.locate_nearest(map.tree, path).unwrap_or_else(|| root.values.at(0));
            (span, "give the value the type that the chart expects")
        }
        Concern::Metadata(field) => (chart_file.key(&[field]), "correct this field, unless it is meant so"),
        Concern::File(name) | Concern::LastLine(name) => {
            let given = map.values.files.iter().find(|file| file.name == *name).cloned();
            let file = given.or_else(|| map.tree.descriptor(&native::join(&root.folder, name))).unwrap_or(chart_file);
            if matches!(warning.concern, Concern::LastLine(_)) {
                return Some(lost_value::last_line(&file));
            }
            (file.at(0), "correct this file")
        }
        _ => (chart_file.at(0), "correct what it names"),
    };
    Some(Finding::new(Rule::HelmWarning, &span, format!("Helm warns: {warning}"), fix))
}
