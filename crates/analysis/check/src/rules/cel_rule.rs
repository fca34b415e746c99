use rutter_report::Severity;

use crate::rule::RuleInfo;

pub(super) const INFO: RuleInfo = RuleInfo {
    name: "cel-rule",
    severity: Severity::Error,
    summary: "A custom resource breaks a rule of its definition.",
    page: r"
An error. A rule that cannot be evaluated is counted in the summary. One that reads `oldSelf` is for updates, and is
left out.

A route's backend has no `port`, and the definition has `self.kind != 'Service' || has(self.port)`. Add the port.
",
    example: r"
# crds/pool.yaml
 apiVersion: apiextensions.k8s.io/v1
 kind: CustomResourceDefinition
 metadata: {name: pools.shop.example}
 spec:
   group: shop.example
   scope: Namespaced
   names: {kind: Pool, plural: pools}
   versions:
     - name: v1
       served: true
       storage: true
       schema:
         openAPIV3Schema:
           type: object
           properties:
             size: {type: integer, x-kubernetes-validations: [{rule: self % 2 == 1}]}
# templates/pool.yaml
 apiVersion: shop.example/v1
 kind: Pool
 metadata: {name: shop}
-size: 2
+size: 3
",
    judges_content: true,
    relates_values: true,
    ..RuleInfo::DEFAULTS
};
