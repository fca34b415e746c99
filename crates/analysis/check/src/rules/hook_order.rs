use rutter_report::Severity;

use crate::rule::RuleInfo;

pub(super) const INFO: RuleInfo = RuleInfo {
    name: "hook-order",
    severity: Severity::Error,
    summary: "A hook needs an object that Helm makes only after it.",
    page: r"
An error. Helm makes the hooks of one event by weight and then by name, and waits for each Job and Pod before it goes
on.

A `pre-install` Job uses the chart's ServiceAccount, ConfigMap or Secret. Make that object a hook with a lower
`helm.sh/hook-weight`, or run the Job `post-install`.
",
    example: r#"
# templates/migration.yaml
 {apiVersion: v1, kind: ServiceAccount, metadata: {name: shop}}
 ---
 apiVersion: v1
 kind: Pod
 metadata:
   name: migration
-  annotations: {helm.sh/hook: pre-install}
+  annotations: {helm.sh/hook: post-install}
 spec:
   serviceAccountName: shop
   containers: [{name: migration, image: "shop:1"}]
"#,
    ..RuleInfo::DEFAULTS
};
