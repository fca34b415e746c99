use rutter_report::Severity;

use crate::rule::RuleInfo;

pub(super) const INFO: RuleInfo = RuleInfo {
    name: "wrong-type",
    severity: Severity::Error,
    summary: "A field has a value of the wrong type.",
    page: r"
An error.

`value: {{ .Values.workers }}` in `env` gives a number. Add `| quote`.
",
    example: r"
# values.yaml
 workers: 4
# templates/config.yaml
 apiVersion: v1
 kind: ConfigMap
 metadata: {name: shop}
 data:
-  workers: {{ .Values.workers }}
+  workers: {{ .Values.workers | quote }}
",
    ..RuleInfo::DEFAULTS
};
