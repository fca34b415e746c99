use rutter_report::Severity;

use crate::rule::RuleInfo;

pub(super) const INFO: RuleInfo = RuleInfo {
    name: "no-schema",
    severity: Severity::Error,
    summary: "A kind has no schema, and --require-schemas asks for one.",
    page: r"
An error with `--require-schemas`, and always where a schema of `--crds` is broken or cannot be downloaded.

Give the kind's definition with `--crds`.
",
    example: r"
$ --require-schemas
# templates/pool.yaml
-{apiVersion: shop.example/v1, kind: Pool, metadata: {name: shop}}
",
    ..RuleInfo::DEFAULTS
};
