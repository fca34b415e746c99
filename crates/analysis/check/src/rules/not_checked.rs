use rutter_report::Severity;

use crate::rule::RuleInfo;

pub(super) const INFO: RuleInfo = RuleInfo {
    name: "not-checked",
    severity: Severity::Note,
    summary: "A part of the check could not be done.",
    page: r"
A note, where the next upgrade does not render, the trace was cut short, or exploration used up its renders. It is an
error where there were too many violations to place.

The message says what was left out, and why.
",
    shares_lines: true,
    ..RuleInfo::DEFAULTS
};
