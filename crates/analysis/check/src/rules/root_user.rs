use rutter_report::Severity;

use crate::rule::RuleInfo;

pub(super) const INFO: RuleInfo = RuleInfo {
    name: "root-user",
    severity: Severity::Warning,
    summary: "A container runs as user 0 under runAsNonRoot.",
    page: r"
A warning. The server takes the pod, and the kubelet refuses to start the container.

An init container has `runAsUser: 0` in a pod with `runAsNonRoot: true`. Set `runAsNonRoot: false` for that container.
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
-      securityContext: {runAsUser: 0}
+      securityContext: {runAsUser: 0, runAsNonRoot: false}
   securityContext: {runAsNonRoot: true}
",
    ..RuleInfo::DEFAULTS
};
