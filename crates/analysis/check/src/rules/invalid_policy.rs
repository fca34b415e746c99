use rutter_report::Severity;

use crate::rule::RuleInfo;

pub(super) const INFO: RuleInfo = RuleInfo {
    name: "invalid-policy",
    severity: Severity::Error,
    summary: "An expression of a ValidatingAdmissionPolicy does not compile.",
    page: r"
An error, since the API server refuses the policy. The syntax, the names of variables and functions, and constant patterns
are checked. Most mistakes in types are not.
",
    example: r"
# templates/policy.yaml
 apiVersion: admissionregistration.k8s.io/v1
 kind: ValidatingAdmissionPolicy
 metadata: {name: named}
 spec:
   matchConstraints:
     resourceRules: [{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [services]}]
   validations:
-    - expression: self.metadata.name.startsWith('shop')
+    - expression: object.metadata.name.startsWith('shop')
",
    judges_content: true,
    ..RuleInfo::DEFAULTS
};
