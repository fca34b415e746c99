use rutter_report::Severity;

use crate::rule::RuleInfo;

pub(super) const INFO: RuleInfo = RuleInfo {
    name: "invalid-image",
    severity: Severity::Warning,
    summary: "An image's name cannot be pulled.",
    page: r"
A warning. The server takes the pod, and no node can pull its image.

`nginx:` has an empty tag, and `registry.example/Shop` has a capital letter.
",
    example: r#"
# templates/pod.yaml
 apiVersion: v1
 kind: Pod
 metadata: {name: shop, labels: {app: shop}}
 spec:
   containers:
     - name: shop
       image: shop:1
-    - {name: proxy, image: "nginx:"}
+    - {name: proxy, image: "nginx:1"}
"#,
    judges_content: true,
    ..RuleInfo::DEFAULTS
};
