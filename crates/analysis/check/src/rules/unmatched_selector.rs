use rutter_report::Severity;

use crate::rule::RuleInfo;

pub(super) const INFO: RuleInfo = RuleInfo {
    name: "unmatched-selector",
    severity: Severity::Warning,
    summary: "A budget, a policy or a monitor just misses the release's pods or Services.",
    page: r"
A warning, where the selector of a PodDisruptionBudget, a NetworkPolicy, a ServiceMonitor or a PodMonitor finds nothing,
and misses an object of the release by one label. It is not given if an operator or the release itself may label pods, or
if a ConfigMap describes a pod with that label.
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

#[cfg(test)]
mod tests {
    #[test]
    fn a_pod_may_be_started_from_a_file_in_a_config_map() {
        let chart = |tier| {
            format!(
                "  pod.yaml: |\n    kind: Pod\n    metadata:\n      labels:\n        tier: {tier}\n---\napiVersion: v1\nkind: Pod\n\
                metadata: {{name: b, labels: {{app: b, tier: web}}}}\nspec: {{containers: [{{name: b, image: b}}]}}\n---\n\
                apiVersion: policy/v1\nkind: PodDisruptionBudget\nmetadata: {{name: b}}\n\
                spec: {{selector: {{matchLabels: {{app: b, tier: worker}}}}}}\n---\napiVersion: v1\nkind: Service\n\
                metadata: {{name: b}}\nspec: {{ports: [{{port: 80}}], selector: {{app: b, tier: worker}}}}"
            )
        };
        crate::testing::assert_explored(&[
            ("", "", &chart("worker")),
            ("unmatched-selector service-without-pods", "", &chart("other")),
        ]);
    }
}
