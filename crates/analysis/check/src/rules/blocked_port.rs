use rutter_report::Severity;

use crate::rule::RuleInfo;

pub(super) const INFO: RuleInfo = RuleInfo {
    name: "blocked-port",
    severity: Severity::Warning,
    summary: "A network policy shuts a port that the release's Ingress routes to.",
    page: r"
A warning, where policies of the release select the pods behind an Ingress, and none of their rules allows the port.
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
       ports: [{containerPort: 80}, {containerPort: 9090}]
# templates/service.yaml
 apiVersion: v1
 kind: Service
 metadata: {name: shop}
 spec:
   selector: {app: shop}
   ports: [{port: 80}]
# templates/ingress.yaml
 apiVersion: networking.k8s.io/v1
 kind: Ingress
 metadata: {name: shop}
 spec: {defaultBackend: {service: {name: shop, port: {number: 80}}}}
# templates/policy.yaml
 apiVersion: networking.k8s.io/v1
 kind: NetworkPolicy
 metadata: {name: shop}
 spec:
   podSelector: {matchLabels: {app: shop}}
   ingress:
-    - ports: [{port: 9090}]
+    - ports: [{port: 9090}, {port: 80}]
",
    relates_values: true,
    ..RuleInfo::DEFAULTS
};
