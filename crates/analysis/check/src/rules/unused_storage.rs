use rutter_report::Severity;

use crate::rule::RuleInfo;

pub(super) const INFO: RuleInfo = RuleInfo {
    name: "unused-storage",
    severity: Severity::Warning,
    summary: "A StatefulSet's claim template leaves another claim unused.",
    page: r"
A warning. A claim template replaces a volume of the same name, so an existing claim that the volume names is never
mounted. A claim with the StatefulSet's own name that no pod mounts is reported too.
",
    example: r#"
# templates/set.yaml
 apiVersion: apps/v1
 kind: StatefulSet
 metadata: {name: shop}
 spec:
   selector: {matchLabels: {app: shop}}
   template:
     metadata: {labels: {app: shop}}
     spec:
       containers: [{name: shop, image: "shop:1"}]
       volumes: [{name: data, persistentVolumeClaim: {claimName: old-data}}]
-  volumeClaimTemplates:
-    - metadata: {name: data}
-      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
"#,
    ..RuleInfo::DEFAULTS
};
