use rutter_report::Severity;

use crate::rule::RuleInfo;

pub(super) const INFO: RuleInfo = RuleInfo {
    name: "selector-mismatch",
    severity: Severity::Error,
    summary: "A controller's selector misses its own pods.",
    page: r"
An error.

A Deployment selects `web`, and labels its pods `frontend`. Make them equal.
",
    example: r#"
# templates/deployment.yaml
 apiVersion: apps/v1
 kind: Deployment
 metadata: {name: shop}
 spec:
   selector: {matchLabels: {app: shop}}
   template:
-    metadata: {labels: {app: frontend}}
+    metadata: {labels: {app: shop}}
     spec: {containers: [{name: shop, image: "shop:1"}]}
"#,
    relates_values: true,
    ..RuleInfo::DEFAULTS
};
