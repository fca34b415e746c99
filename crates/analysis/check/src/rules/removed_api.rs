use rutter_report::Severity;

use crate::rule::RuleInfo;

pub(super) const INFO: RuleInfo = RuleInfo {
    name: "removed-api",
    severity: Severity::Error,
    summary: "The API version has been removed from Kubernetes.",
    page: r"
An error.

A CronJob of `batch/v1beta1` needs `batch/v1`.
",
    example: r"
# templates/budget.yaml
-apiVersion: policy/v1beta1
+apiVersion: policy/v1
 kind: PodDisruptionBudget
 metadata: {name: shop}
",
    is_in_template_text: true,
    ..RuleInfo::DEFAULTS
};
