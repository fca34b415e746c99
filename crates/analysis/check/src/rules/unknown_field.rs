use rutter_report::Severity;

use crate::rule::RuleInfo;

pub(super) const INFO: RuleInfo = RuleInfo {
    name: "unknown-field",
    severity: Severity::Error,
    summary: "The object's type has no such field.",
    page: r"
An error. Helm 4 refuses the release, and Helm 3 warns and loses the field. In a custom resource's map that declares no
fields it is a warning, since an install then passes.

`readynessProbe` should be `readinessProbe`. `backoffLimit` belongs in a CronJob's `jobTemplate.spec`, not in its
`spec`.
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
-      readynessProbe: {tcpSocket: {port: 80}}
+      readinessProbe: {tcpSocket: {port: 80}}
",
    ..RuleInfo::DEFAULTS
};
