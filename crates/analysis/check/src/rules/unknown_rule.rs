use memchr::memmem;
use rutter_report::{Severity, SourceFile, line_at};

use crate::finding::Finding;
use crate::ignore::{MARK, names_in_comment};
use crate::rule::{Rule, RuleInfo};

pub(super) const INFO: RuleInfo = RuleInfo {
    name: "unknown-rule",
    severity: Severity::Warning,
    summary: "A comment or an annotation switches off a rule that does not exist.",
    page: r"
A warning.

A comment that switches off `unknwon-field` has no effect. Correct the rule's name.
",
    example: r"
# values.yaml
-debug: true # rutter:ignore unsued-value
+debug: true # rutter:ignore unused-value
",
    shares_lines: true,
    ..RuleInfo::DEFAULTS
};

/// The names in a file's comments that are no rule's. Words that follow a real rule are taken for the reason.
pub(crate) fn in_comments(file: &SourceFile) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut line_end = 0;
    for start in memmem::find_iter(&file.text, MARK).map(|at| at + MARK.len()) {
        if start < line_end {
            continue;
        }
        line_end = line_at(&file.text, start).end;
        let rest = String::from_utf8_lossy(&file.text[start..line_end]);
        for (index, name) in names_in_comment(&rest).enumerate() {
            let is_near_a_rule = || Rule::ALL.iter().any(|rule| strsim::osa_distance(rule.name(), name) <= 2);
            if let Err(advice) = name.parse::<Rule>()
                && (index == 0 || is_near_a_rule())
            {
                let span = file.at(start + rest.find(name).unwrap_or(0));
                findings.push(Finding::new(Rule::UnknownRule, &span, format!("{MARK} names an unknown rule"), advice));
                break;
            }
        }
    }
    findings
}
