use rutter_report::{Severity, Span};
use rutter_value::strconv::quote;

use crate::finding::{Finding, Fix};
use crate::names::Names;
use crate::rule::{Rule, RuleInfo};
use crate::source::contains;
use crate::tree::ChartInTree;

pub(super) const INFO: RuleInfo = RuleInfo {
    name: "absent-file",
    severity: Severity::Warning,
    summary: "A template prints a file that the chart does not have.",
    page: r#"
A warning. A file that goes through `default`, or is only tested for, is expected to be absent.

`.Files.Get "files/app.cnf"` should name `files/app.conf`. Files in `templates/`, and those in `.helmignore`, cannot be
read.
"#,
    example: r#"
# files/app.conf
 mode = fast
# templates/config.yaml
 apiVersion: v1
 kind: ConfigMap
 metadata: {name: shop}
 data:
-  app.conf: {{ .Files.Get "files/app.cnf" | quote }}
+  app.conf: {{ .Files.Get "files/app.conf" | quote }}
"#,
    ..RuleInfo::DEFAULTS
};

/// The finding for an action that printed nothing, since the chart has no file of this name.
pub(crate) fn finding(chart: &ChartInTree, name: &str, action: &Span) -> Option<Finding> {
    let near = Names::new(chart.loaded.files.iter().map(|file| file.name.as_str())).nearest(name);
    let otherwise = "add it, outside templates/ and not hidden by .helmignore";
    let advice = near.map_or(otherwise.into(), |near| format!("did you mean {}?", quote(near)));
    let message = format!("the chart has no file {}, so nothing is printed", quote(name));
    let start = action.source.at(rutter_report::line_at(&action.source.text, action.offset).start);
    let fix = Fix::new(action, advice).with_edits(Fix::new(&start, "").correcting(name, near).edits);
    let mut finding = Finding::with_fix(Rule::AbsentFile, message, fix);
    finding.evidence.awaits_values = !contains(action.line(), name);
    (!name.is_empty()).then_some(finding)
}
