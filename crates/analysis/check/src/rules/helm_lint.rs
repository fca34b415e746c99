use rutter_report::Severity;

use crate::rule::RuleInfo;

pub(super) const INFO: RuleInfo = RuleInfo {
    name: "helm-lint",
    severity: Severity::Error,
    summary: "A template or a CRD breaks another rule of Helm's linter.",
    page: r"
A warning. What Helm also refuses to render is an error under another rule.

A document starts with `---apiVersion: v1`, or `crds/` holds a ConfigMap. The message says what to change.
",
    example: r"
# crds/settings.yaml
-apiVersion: v1
-kind: ConfigMap
-metadata: {name: settings}
",
    shares_lines: true,
    ..RuleInfo::DEFAULTS
};
