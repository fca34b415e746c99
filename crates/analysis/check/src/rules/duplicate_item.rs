use rutter_report::Severity;

use crate::rule::RuleInfo;

pub(super) const INFO: RuleInfo = RuleInfo {
    name: "duplicate-item",
    severity: Severity::Error,
    summary: "Two items of a list have one name or number.",
    page: r"
An error. A custom resource's defaults are filled in before its items are compared.

Two ports are named `http`. Rename one.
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
       ports:
         - {name: http, containerPort: 80}
-        - {name: http, containerPort: 81}
+        - {name: admin, containerPort: 81}
",
    judges_content: true,
    relates_values: true,
    ..RuleInfo::DEFAULTS
};
