use rutter_report::Severity;

use crate::finding::Finding;
use crate::rule::{Rule, RuleInfo};
use crate::tree::ChartInTree;

pub(super) const INFO: RuleInfo = RuleInfo {
    name: "stale-dependency",
    severity: Severity::Warning,
    summary: "A copy in charts/ is not the dependency that the chart asks for.",
    page: r"
A warning. Helm renders whatever lies in `charts/`, so the check is of another version than `Chart.yaml` asks for, or of
an older copy of a `file://` dependency. Run `rutter dependency update`.
",
    shares_lines: true,
    ..RuleInfo::DEFAULTS
};

/// One command renews all copies, so they are one finding. Each description is the end of a sentence about the chart.
pub(crate) fn finding(chart: &ChartInTree, descriptions: &[String]) -> Option<Finding> {
    (!descriptions.is_empty()).then(|| {
        let message = format!("the chart {}", descriptions.join("; it "));
        let advice = "run `rutter dependency update`";
        Finding {
            count: descriptions.len(),
            ..Finding::new(Rule::StaleDependency, &chart.dependency_list(), message, advice)
        }
    })
}
