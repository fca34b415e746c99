use rutter_report::Severity;

use crate::rule::RuleInfo;

pub(super) const INFO: RuleInfo = RuleInfo {
    name: "invalid-label",
    severity: Severity::Error,
    summary: "A label, or an annotation's key, is malformed.",
    page: r#"
An error.

`helm.sh/chart: web-1.0.0+7` needs `replace "+" "_"`.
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
