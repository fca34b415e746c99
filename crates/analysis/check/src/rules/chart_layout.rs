use rutter_report::Severity;

use crate::rule::RuleInfo;

pub(super) const INFO: RuleInfo = RuleInfo {
    name: "chart-layout",
    severity: Severity::Error,
    summary: "A file of the chart is missing, misnamed or unreadable.",
    page: r"
An error if the chart does not load, and otherwise a warning or a note, as in `helm lint`.

`templates/notes.md` has an extension that Helm's linter refuses. Rename or move the file.
",
    example: r"
# templates/notes.md
-Thank you.
",
    shares_lines: true,
    ..RuleInfo::DEFAULTS
};
