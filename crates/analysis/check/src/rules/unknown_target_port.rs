use rutter_report::Severity;

use crate::rule::RuleInfo;

pub(super) const INFO: RuleInfo = RuleInfo {
    name: "unknown-target-port",
    severity: Severity::Warning,
    summary: "A targetPort names no port of the Service's pods.",
    page: r"
A warning, for Services and for Prometheus' monitors.

`targetPort: web` names no port where the container's is `http`.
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
       ports: [{name: http, containerPort: 80}]
# templates/service.yaml
 apiVersion: v1
 kind: Service
 metadata: {name: shop}
 spec:
   selector: {app: shop}
-  ports: [{port: 80, targetPort: web}]
+  ports: [{port: 80, targetPort: http}]
",
    relates_values: true,
    ..RuleInfo::DEFAULTS
};
