use rutter_report::Severity;

use crate::rule::RuleInfo;

pub(super) const INFO: RuleInfo = RuleInfo {
    name: "undeclared-port",
    severity: Severity::Warning,
    summary: "A Service sends to another number than the container's port.",
    page: r"
A warning, where the pod declares no port with the Service's number, and has one that no Service uses, with the same name
or with none. One of the two numbers is then usually fixed in the template while the other follows a value. Exploration
does not report it for a changed `targetPort`, which says where the program listens, nor where the user has a value
for each side.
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
       ports: [{name: http, containerPort: 8080}]
# templates/service.yaml
 apiVersion: v1
 kind: Service
 metadata: {name: shop}
 spec:
   selector: {app: shop}
-  ports: [{name: http, port: 80}]
+  ports: [{name: http, port: 80, targetPort: http}]
",
    relates_values: true,
    ..RuleInfo::DEFAULTS
};
