use rutter_report::Severity;

use crate::rule::RuleInfo;

pub(super) const INFO: RuleInfo = RuleInfo {
    name: "invalid-value",
    severity: Severity::Error,
    summary: "A value is outside its choices, range or format.",
    page: r"
An error. In a custom resource it covers `enum`, bounds, lengths, `pattern`, `format`, `multipleOf`, `oneOf`, `anyOf`,
`allOf` and `not`.

`imagePullPolicy: always` should be `Always`, and `256MB` should be `256Mi`.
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
-      imagePullPolicy: always
+      imagePullPolicy: Always
",
    judges_content: true,
    ..RuleInfo::DEFAULTS
};
