use rutter_report::{Severity, SourceFile};

use crate::finding::{Finding, Role};
use crate::rule::RuleInfo;

pub(super) const INFO: RuleInfo = RuleInfo {
    name: "duplicate-key",
    severity: Severity::Warning,
    summary: "A key stands twice in one map, and a value is lost.",
    page: r"
A warning, in an object or in a values file: Helm keeps the last of the two. Where two objects have no `---`
between them, the first is lost.

A container has `env` twice, or `values.yaml` has `image` twice. Merge them.
",
    example: r"
# values.yaml
-image: {name: shop}
-image: {tag: v1}
+image: {name: shop, tag: v1}
",
    ..RuleInfo::DEFAULTS
};

/// The keys that stand twice in a values file.
pub(crate) fn in_values_file(file: &SourceFile) -> Vec<Finding> {
    let place = |violation: rutter_kube::Violation| {
        let mut finding =
            Finding::new(violation.problem.into(), &file.at(violation.offset), violation.message, violation.fix);
        if let Some((_, first)) = violation.other {
            finding.relate(&file.at(first), Role::Other);
        }
        finding.with_severity(Severity::Warning)
    };
    file.documents().iter().flat_map(rutter_kube::duplicate_keys).map(place).collect()
}
