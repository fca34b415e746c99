use rutter_report::Severity;

use crate::rule::RuleInfo;

pub(super) const INFO: RuleInfo = RuleInfo {
    name: "unmatched-selector",
    severity: Severity::Warning,
    summary: "A budget, a policy or a monitor just misses the release's pods or Services.",
    page: r"
A warning, where the selector of a PodDisruptionBudget, a NetworkPolicy, a ServiceMonitor or a PodMonitor finds nothing,
and misses an object of the release by one label. It is not given if an operator or the release itself may label pods.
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
# templates/budget.yaml
 apiVersion: policy/v1
 kind: PodDisruptionBudget
 metadata: {name: shop}
 spec:
   selector:
-    matchLabels: {app: shop, tier: web}
+    matchLabels: {app: shop}
",
    relates_values: true,
    ..RuleInfo::DEFAULTS
};
