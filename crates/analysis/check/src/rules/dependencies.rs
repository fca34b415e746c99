use rutter_report::Severity;

use crate::rule::RuleInfo;

pub(super) const INFO: RuleInfo = RuleInfo {
    name: "dependencies",
    severity: Severity::Error,
    summary: "Chart.yaml and the folder charts/ disagree.",
    page: r"
An error if a listed chart is not in `charts/`, since nothing can be rendered then. A chart there that is not listed is
a warning.

Run `rutter dependency build`.
",
    example: r"
# Chart.yaml
 apiVersion: v2
 name: shop
 version: 1.0.0
-dependencies: [{name: db, version: 1.0.0}]
",
    shares_lines: true,
    ..RuleInfo::DEFAULTS
};
