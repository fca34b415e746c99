//! Helm reads every number in a values file as a float, and Go prints a large float with an exponent.

use memchr::memmem;
use rutter_report::Severity;
use rutter_value::{Value, fmt};

use crate::document::Document;
use crate::edits;
use crate::finding::{Finding, Fix};
use crate::rule::{Rule, RuleInfo};

pub(super) const INFO: RuleInfo = RuleInfo {
    name: "large-number",
    severity: Severity::Warning,
    summary: "A whole number is printed with an exponent.",
    page: r#"
A warning.

`size: 10485760` goes through `quote` and is printed as `"1.048576e+07"`. Quote it in the values, or use `int64`.
"#,
    example: r"
# values.yaml
 size: 10485760
# templates/config.yaml
 apiVersion: v1
 kind: ConfigMap
 metadata: {name: shop}
 data:
-  size: {{ .Values.size | quote }}
+  size: {{ .Values.size | int64 | quote }}
",
    ..RuleInfo::DEFAULTS
};

pub(crate) fn find(document: &Document) -> Vec<Finding> {
    let exponents = memmem::find_iter(&document.text, "e+").filter(|_| document.file.map.is_some());
    exponents.filter_map(|at| exponent(document, at)).collect()
}

fn exponent(document: &Document, at: usize) -> Option<Finding> {
    let is_digit = |at: usize| document.text.get(at).is_some_and(u8::is_ascii_digit);
    if at == 0 || ![at - 1, at + 2, at + 3].into_iter().all(is_digit) {
        return None;
    }
    // Where YAML reads the exponent as a number again, no harm is done.
    document.root.entry_around(at).1.value.as_text()?;
    let trail = document.trail_in_data(at)?;
    let data = trail.data.as_ref().filter(|data| !data.is_serialized)?;
    let Value::Float(number) = data.value else { return None };
    let literal = data.span.source.at(data.span.offset
        - data.span.source.text[..data.span.offset].iter().rev().take_while(|byte| byte.is_ascii_digit()).count());
    let fix = Fix::new(&data.span, "quote it in the values, or put `| int64` before it is printed")
        .with_edits(edits::quote(&literal));
    let mut finding =
        document.locate(Finding::traced(Rule::LargeNumber, "a number is printed with an exponent", fix, &trail), at);
    if !finding.is_in_secret_value() {
        finding.message = format!("the number {number} is printed as {}", fmt::display(&data.value).ok()?);
    }
    Some(finding)
}
