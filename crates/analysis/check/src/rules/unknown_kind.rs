use rutter_report::Severity;

use crate::rule::RuleInfo;

pub(super) const INFO: RuleInfo = RuleInfo {
    name: "unknown-kind",
    severity: Severity::Error,
    summary: "Kubernetes has no such kind in that API version.",
    page: r"
An error. A group that is one slip from a built-in one is not taken for a custom resource's.

`kind: Configmap` should be `ConfigMap`, and `network.k8s.io/v1` should be `networking.k8s.io/v1`.
",
    example: r"
# templates/config.yaml
 apiVersion: v1
-kind: Configmap
+kind: ConfigMap
 metadata: {name: shop}
",
    relates_values: true,
    ..RuleInfo::DEFAULTS
};
