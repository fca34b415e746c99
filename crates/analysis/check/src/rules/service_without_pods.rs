use rutter_report::Severity;

use crate::rule::RuleInfo;

pub(super) const INFO: RuleInfo = RuleInfo {
    name: "service-without-pods",
    severity: Severity::Warning,
    summary: "A Service just misses the release's pods.",
    page: r"
A warning, where the selector misses the release's pods by one label. It is not given if the release may patch its pods,
or for a missing label such as `leader` that an election would set.

Correct the label, on the Service or on the pods.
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
# templates/service.yaml
 apiVersion: v1
 kind: Service
 metadata: {name: shop}
 spec:
-  selector: {app: web}
+  selector: {app: shop}
   ports: [{port: 80}]
",
    relates_values: true,
    ..RuleInfo::DEFAULTS
};
