use rutter_report::Severity;
use rutter_value::{Text, fmt};
use rutter_yaml::{Step, show_path};

use crate::edits;
use crate::finding::{Finding, Fix};
use crate::rule::{Rule, RuleInfo};
use crate::source_map::SourceMap;

pub(super) const INFO: RuleInfo = RuleInfo {
    name: "version-as-number",
    severity: Severity::Warning,
    summary: "A tag such as 1.10 is read as a number, and loses a digit.",
    page: r#"
A warning, for a key that ends in `tag` or `version`.

`tag: 1.10` is printed as `1.1`. Write `tag: "1.10"`.
"#,
    example: r#"
# values.yaml
-tag: 1.10
+tag: "1.10"
# templates/config.yaml
 apiVersion: v1
 kind: ConfigMap
 metadata: {name: shop}
 data:
   image: shop:{{ .Values.tag }}
"#,
    ..RuleInfo::DEFAULTS
};

/// The tags and versions that were read, and are written as numbers which print otherwise.
pub(crate) fn find(map: &SourceMap) -> Vec<Finding> {
    let is_version =
        |key: &Text| ["tag", "Tag", "version", "Version"].iter().any(|word| key.ends_with(word.as_bytes()));
    let finding = |path: Vec<Step>| {
        let value = map.values.get(&path).or_else(|| map.tree.defaults(&path).next())?;
        let printed = fmt::display(&value.to_value()).ok().filter(|_| matches!(value, rutter_value::Data::Float(_)))?;
        let span = map.values.locate(map.tree, &path, Some(b""))?;
        let written = String::from_utf8_lossy(&span.source.text[span.offset..span.end?]).into_owned();
        let is_changed = written.parse::<f64>().is_ok() && written != printed.to_str() && !printed.contains(&b'e');
        let message = format!("`{}` is the number {written}, which is printed as {printed}", show_path(&path));
        let fix = Fix::new(&span, format!("write \"{written}\", in quotes")).with_edits(edits::quote(&span));
        is_changed.then(|| Finding::with_fix(Rule::VersionAsNumber, message, fix))
    };
    map.trace.present_values(is_version).filter_map(finding).collect()
}
