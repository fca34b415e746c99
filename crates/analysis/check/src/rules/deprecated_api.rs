use rutter_report::Severity;

use crate::rule::RuleInfo;

pub(super) const INFO: RuleInfo = RuleInfo {
    name: "deprecated-api",
    severity: Severity::Warning,
    summary: "The API version is to be removed from Kubernetes.",
    page: r"
A warning.

On Kubernetes 1.25, `autoscaling/v2beta2` should become `autoscaling/v2`.
",
    example: r"
$ --kube-version=1.25
# templates/autoscaler.yaml
-apiVersion: autoscaling/v2beta2
+apiVersion: autoscaling/v2
 kind: HorizontalPodAutoscaler
 metadata: {name: shop}
 spec: {maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: shop}}
",
    is_in_template_text: true,
    ..RuleInfo::DEFAULTS
};
