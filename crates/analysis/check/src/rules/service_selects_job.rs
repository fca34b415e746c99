use rutter_report::Severity;

use crate::rule::RuleInfo;

pub(super) const INFO: RuleInfo = RuleInfo {
    name: "service-selects-job",
    severity: Severity::Warning,
    summary: "A Service also selects the pod of a hook or a Job.",
    page: r"
A warning, where the Service also has pods that serve, and sends to a port by its number. Test hooks are exempt.

A migration Job's pod has the labels of the application, and so gets some of its requests. Give it a label of its own in
place of one that the Service selects.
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
# templates/service.yaml
 apiVersion: v1
 kind: Service
 metadata: {name: shop}
 spec:
   selector: {app: shop}
   ports: [{port: 80}]
# templates/job.yaml
 apiVersion: batch/v1
 kind: Job
 metadata: {name: migration}
 spec:
   template:
-    metadata: {labels: {app: shop}}
+    metadata: {labels: {app: migration}}
     spec: {restartPolicy: Never, containers: [{name: migration, image: "shop:1"}]}
"#,
    relates_values: true,
    ..RuleInfo::DEFAULTS
};
