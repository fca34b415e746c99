use rutter_report::Severity;

use crate::rule::RuleInfo;

pub(super) const INFO: RuleInfo = RuleInfo {
    name: "chart-file",
    severity: Severity::Error,
    summary: "Chart.yaml breaks a rule of Helm's linter.",
    page: r#"
As severe as in `helm lint`, so a missing icon is a note. It is a warning at most if the chart loads, since Helm then
installs it.

`appVersion: 2.1` is a number. Write `appVersion: "2.1"`.
"#,
    example: r#"
# Chart.yaml
 apiVersion: v2
 name: shop
 version: 1.0.0
 icon: https://example.com/shop.png
-appVersion: 2.1
+appVersion: "2.1"
"#,
    shares_lines: true,
    ..RuleInfo::DEFAULTS
};
