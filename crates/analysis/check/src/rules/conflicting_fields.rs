use rutter_report::Severity;

use crate::rule::RuleInfo;

pub(super) const INFO: RuleInfo = RuleInfo {
    name: "conflicting-fields",
    severity: Severity::Error,
    summary: "Two fields are each valid, but not together.",
    page: r"
An error.

A request is above its limit, or a disruption budget has both `minAvailable` and `maxUnavailable`. Change either; `null`
removes a default.
",
    example: r"
# templates/pod.yaml
 apiVersion: v1
 kind: Pod
 metadata: {name: shop, labels: {app: shop}}
 spec:
   containers:
     - name: shop
       image: shop:1
       resources:
         requests: {cpu: 2}
-        limits: {cpu: 1}
+        limits: {cpu: 2}
",
    relates_values: true,
    ..RuleInfo::DEFAULTS
};
