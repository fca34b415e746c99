use rutter_report::Severity;

use crate::rule::RuleInfo;

pub(super) const INFO: RuleInfo = RuleInfo {
    name: "server-side-apply",
    severity: Severity::Error,
    summary: "Helm 4's server-side apply refuses what Helm 3 installs.",
    page: r"
An error when rutter follows Helm 4. It is a warning for Helm 3, which installs the release, and for plain manifests.

A variable of `extraEnv` repeats one of the chart's, or a custom resource has `null` in a field that is not nullable.
Remove one of the two, or leave the field out.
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
       env:
         - {name: MODE, value: fast}
-        - {name: MODE, value: safe}
",
    judges_content: true,
    relates_values: true,
    ..RuleInfo::DEFAULTS
};
