use rutter_report::Severity;

use crate::rule::RuleInfo;

pub(super) const INFO: RuleInfo = RuleInfo {
    name: "repeated-key",
    severity: Severity::Warning,
    summary: "A key stands twice in one map, with the same value.",
    page: r"
A warning.

One label stands twice with one value. Remove one.
",
    example: r"
# templates/config.yaml
 apiVersion: v1
 kind: ConfigMap
 metadata: {name: shop}
 data:
   mode: fast
-  mode: fast
",
    ..RuleInfo::DEFAULTS
};
