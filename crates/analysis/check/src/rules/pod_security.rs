use rutter_report::Severity;

use crate::rule::RuleInfo;

pub(super) const INFO: RuleInfo = RuleInfo {
    name: "pod-security",
    severity: Severity::Error,
    summary: "A pod breaks the Pod Security Standard that --pod-security names.",
    page: r"
An error, only with `--pod-security baseline` or `restricted`.

A container has `privileged: true`, or for `restricted` does not drop `ALL` capabilities. The message names the setting.
",
    example: r"
$ --pod-security=baseline
# templates/pod.yaml
 apiVersion: v1
 kind: Pod
 metadata: {name: shop, labels: {app: shop}}
 spec:
   containers:
     - name: shop
       image: shop:1
-      securityContext: {privileged: true}
",
    ..RuleInfo::DEFAULTS
};
