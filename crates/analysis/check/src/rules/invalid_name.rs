use rutter_report::Severity;

use crate::rule::RuleInfo;

pub(super) const INFO: RuleInfo = RuleInfo {
    name: "invalid-name",
    severity: Severity::Error,
    summary: "A name is too long, or has a character that it may not.",
    page: r"
An error. A name is also too long if the pods or labels that are made from it would be: a StatefulSet's and a CronJob's
may have 52 characters.

`web-nightlyReport` needs lower case. A long name needs `trunc 63` after its last suffix.
",
    example: r"
# templates/config.yaml
 apiVersion: v1
 kind: ConfigMap
-metadata: {name: nightlyReport}
+metadata: {name: nightly-report}
",
    judges_content: true,
    ..RuleInfo::DEFAULTS
};
