use rutter_report::Severity;

use crate::rule::RuleInfo;

pub(super) const INFO: RuleInfo = RuleInfo {
    name: "version-bump",
    severity: Severity::Error,
    summary: "A chart has changed, and --require-version-bump asks for a higher version.",
    page: r"
An error, with `--since` and `--require-version-bump`. It is a note where only a `file://` dependency has changed.

A template has changed since `origin/main`, and `Chart.yaml` still has `version: 1.2.0`. Write `version: 1.2.1`.
",
    shares_lines: true,
    ..RuleInfo::DEFAULTS
};
