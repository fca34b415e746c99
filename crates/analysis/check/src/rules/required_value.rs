use rutter_report::Severity;

use crate::rule::RuleInfo;

pub(super) const INFO: RuleInfo = RuleInfo {
    name: "required-value",
    severity: Severity::Error,
    summary: "A template stops the render with `required` or `fail`.",
    page: r#"
An error. It is a note where only the defaults lack the value and a file in `ci/` renders.

`required "set the host" .Values.host` has no host. Set the value, in `values.yaml` or in the values that you check
with.
"#,
    example: r#"
# values.yaml
+host: example.com
# templates/config.yaml
 apiVersion: v1
 kind: ConfigMap
 metadata: {name: shop}
 data:
   host: {{ required "set the host" .Values.host }}
"#,
    ..RuleInfo::DEFAULTS
};
