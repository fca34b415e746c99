use rutter_report::Severity;

use crate::rule::RuleInfo;

pub(super) const INFO: RuleInfo = RuleInfo {
    name: "duplicate-object",
    severity: Severity::Error,
    summary: "Two objects of one kind have one name.",
    page: r"
An error for Helm 3, which fails to create the second. A warning for Helm 4, which applies it over the first. Hooks are
exempt.

Two Services in one namespace have one name. Rename one.
",
    example: r"
# templates/accounts.yaml
 {apiVersion: v1, kind: ServiceAccount, metadata: {name: shop}}
 ---
-{apiVersion: v1, kind: ServiceAccount, metadata: {name: shop}}
+{apiVersion: v1, kind: ServiceAccount, metadata: {name: worker}}
",
    judges_content: true,
    relates_values: true,
    ..RuleInfo::DEFAULTS
};
