//! Go's own printing of a value, where it ends up in an object.

use memchr::memmem;
use rutter_report::line_at;
use rutter_report::{Severity, Span};
use rutter_value::Value;
use rutter_yaml::{Content, Style};

use crate::document::Document;
use crate::edits;
use crate::finding::{Finding, Fix};
use crate::rule::{Rule, RuleInfo};
use crate::source::{contains, indent_of};
use crate::source_map::Trail;

pub(super) const INFO: RuleInfo = RuleInfo {
    name: "garbled-output",
    severity: Severity::Warning,
    summary: "Go's own printing of a value ends up in an object.",
    page: r#"
A warning.

A map is printed as `map[a:b]`, a list as `[a b]`, a missing value as `<nil>`, or `printf "%d"` of a float as
`%!d(float64=80)`. Use `toYaml`, `join`, `default` or `%v`. A list that is indented too far becomes a part of the string above it.
"#,
    example: r#"
# values.yaml
 hosts: [a, b]
# templates/config.yaml
 apiVersion: v1
 kind: ConfigMap
 metadata: {name: shop}
 data:
-  hosts: "{{ .Values.hosts }}"
+  hosts: "{{ join "," .Values.hosts }}"
"#,
    judges_content: true,
    ..RuleInfo::DEFAULTS
};

/// How far a printed list is read to see that it has no commas.
const MAX_LIST_LENGTH: usize = 200;

pub(crate) fn find(document: &Document) -> Vec<Finding> {
    if document.file.map.is_none() {
        return Vec::new();
    }
    let text = &document.text;
    let mut findings: Vec<_> = memchr::memchr_iter(b'[', text).filter_map(|at| container(document, at)).collect();
    findings.extend(memmem::find_iter(text, "  - ").filter_map(|at| folded_list(document, at + 2)));
    for marker in ["%!", "<nil>"] {
        findings.extend(memmem::find_iter(text, marker).filter_map(|at| failed_print(document, at, marker)));
    }
    findings
}

/// A list that is indented further than the plain item above it is read as more words of that item.
fn folded_list(document: &Document, dash: usize) -> Option<Finding> {
    let line = line_at(&document.text, dash);
    let above = line_at(&document.text, line.start.checked_sub(1)?);
    let outer = indent_of(&document.text[above.clone()]);
    if outer >= dash - line.start
        || !document.text[above.start + outer..].starts_with(b"- ")
        || document.text[above.clone()].ends_with(b":")
    {
        return None;
    }
    let item = document.root.entry_around(dash).1.value;
    if !matches!(item.content, Content::Scalar { style: Style::Plain, .. }) || !above.contains(&item.span.start) {
        return None;
    }
    let trail = document.file.trail_of_text(document.base + dash);
    let action = &trail.writes.iter().find(|write| write.printed.is_some())?.span;
    let fix = Fix::new(action, "indent the list as far as the item above it").with_edits(edits::shift_action(
        action,
        dash - line.start,
        outer,
    ));
    let mut finding = Finding::traced(
        Rule::GarbledOutput,
        "this list is indented too far, and becomes a part of the item above it",
        fix,
        &trail,
    );
    finding.evidence.is_about_kind = true;
    finding.evidence.is_layout = true;
    Some(document.locate(finding, dash))
}

/// The action that made text of a value.
fn printer(trail: &Trail) -> Option<&Span> {
    trail.writes.last().filter(|write| write.printed.is_some()).map(|write| &write.span)
}

/// A list of one item or none prints as valid YAML, and so does no harm yet.
fn container(document: &Document, at: usize) -> Option<Finding> {
    let text = &document.text;
    let inside = text[at..].iter().take(MAX_LIST_LENGTH).take_while(|byte| !b"]\n".contains(byte));
    let may_be_list = inside.clone().any(|&byte| byte == b' ') && inside.clone().all(|&byte| byte != b',');
    if !may_be_list && !text[..at].ends_with(b"map") {
        return None;
    }
    let trail = document.trail_in_data(at)?;
    let what = match trail.printed_value.as_ref()? {
        Value::Map(_) => "a map is printed in Go's form, as `map[key:value]`",
        Value::List(list) if list.len() > 1 || !may_be_list => "a list is printed in Go's form, with no commas",
        _ => return None,
    };
    let fix = "print it with `toYaml`, `toJson` or `join`, or print one of its members";
    let mut finding = Finding::traced(Rule::GarbledOutput, what, Fix::new(printer(&trail)?, fix), &trail);
    finding.evidence.is_about_kind = true;
    Some(document.locate(finding, at))
}

fn failed_print(document: &Document, at: usize, marker: &str) -> Option<Finding> {
    let rest = &document.text[at + marker.len()..];
    if marker == "%!" && !rest.iter().take(2).any(|&byte| byte == b'(') {
        return None;
    }
    let trail = document.trail_in_data(at)?;
    let is_written_so = trail.printed_value.as_ref().and_then(Value::as_text).is_some_and(|text| {
        memmem::find(text, marker.as_bytes()).is_some() && (trail.data.is_some() || is_in_source(&trail, marker))
    });
    let is_serialized = trail.data.as_ref().is_some_and(|data| data.is_serialized);
    if is_written_so || is_serialized {
        return None;
    }
    let (message, fix) = match marker {
        "%!" => (
            "`printf` was given something that its verb does not take, and prints `%!`",
            "use `%v`, or convert the value",
        ),
        _ => ("a value that is not set is printed as `<nil>`", "give it a default, or guard the line with `with`"),
    };
    Some(document.locate(Finding::traced(Rule::GarbledOutput, message, Fix::new(printer(&trail)?, fix), &trail), at))
}

fn is_in_source(trail: &Trail, marker: &str) -> bool {
    trail.author().is_some_and(|span| contains(span.line(), marker))
}
