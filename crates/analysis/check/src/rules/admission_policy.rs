use rutter_report::Severity;

use crate::rule::RuleInfo;

pub(super) const INFO: RuleInfo = RuleInfo {
    name: "admission-policy",
    severity: Severity::Error,
    summary: "A ValidatingAdmissionPolicy of the cluster refuses an object, or warns of it.",
    page: r"
An error where the policy's binding has `Deny`, and a warning where it has `Warn`. The policies are those of `--policies`,
and those that are deployed with the object. An expression that fails counts too, unless `failurePolicy` is `Ignore`.

The message is the policy's own. The finding lies at the field that decided the expression.
",
    example: r"
# templates/policy.yaml
 apiVersion: admissionregistration.k8s.io/v1
 kind: ValidatingAdmissionPolicy
 metadata: {name: no-node-ports}
 spec:
   matchConstraints:
     resourceRules: [{apiGroups: [''], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [services]}]
   validations: [{expression: object.spec.type != 'NodePort'}]
 ---
 apiVersion: admissionregistration.k8s.io/v1
 kind: ValidatingAdmissionPolicyBinding
 metadata: {name: no-node-ports}
 spec: {policyName: no-node-ports, validationActions: [Deny]}
# templates/service.yaml
 apiVersion: v1
 kind: Service
 metadata: {name: shop}
 spec:
-  type: NodePort
   ports: [{port: 80}]
",
    shares_lines: true,
    judges_content: true,
    ..RuleInfo::DEFAULTS
};
