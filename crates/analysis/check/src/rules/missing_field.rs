use rutter_report::Severity;

use crate::rule::RuleInfo;

pub(super) const INFO: RuleInfo = RuleInfo {
    name: "missing-field",
    severity: Severity::Error,
    summary: "A field that Kubernetes needs is absent or empty.",
    page: r"
An error.

An Ingress's path has no `pathType`, or a container no `image`. Add it.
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
       volumeMounts:
         - name: data
+          mountPath: /data
   volumes: [{name: data, emptyDir: {}}]
",
    relates_values: true,
    ..RuleInfo::DEFAULTS
};
