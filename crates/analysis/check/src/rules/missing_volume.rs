use rutter_report::Severity;

use crate::rule::RuleInfo;

pub(super) const INFO: RuleInfo = RuleInfo {
    name: "missing-volume",
    severity: Severity::Error,
    summary: "A container mounts a volume that its pod lacks.",
    page: r"
An error.

A `volumeMount` names no volume. Add the volume, under the same condition as the mount.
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
       volumeMounts: [{name: data, mountPath: /data}]
+  volumes: [{name: data, emptyDir: {}}]
",
    judges_content: true,
    relates_values: true,
    ..RuleInfo::DEFAULTS
};
