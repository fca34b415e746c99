use rutter_report::{Severity, count_lines, line_at};
use rutter_value::Text;
use rutter_value::strconv::quote;
use rutter_yaml::{Content, Node, Style};

use crate::checked_file::prints_a_scalar;
use crate::clean_documents::{CleanDocumentCache, Digest};
use crate::document::Document;
use crate::finding::{Finding, Fix};
use crate::rule::{Rule, RuleInfo};
use crate::source::contains;

pub(super) const INFO: RuleInfo = RuleInfo {
    name: "invalid-embedded-file",
    severity: Severity::Warning,
    summary: "An action breaks the YAML or JSON file that a ConfigMap or a Secret holds.",
    page: r"
A warning, for a key that ends in `.yaml`, `.yml` or `.json`, where the file does not parse and an action printed a part of
the line with the error. A file that holds templates of its own is exempt. The server takes the object, and the program
that reads the file fails.
",
    example: r#"
# values.yaml
 tenant: "*"
# templates/config.yaml
 apiVersion: v1
 kind: ConfigMap
 metadata: {name: shop}
 data:
   agent.yml: |
-    tenant: {{ .Values.tenant }}
+    tenant: {{ .Values.tenant | quote }}
"#,
    judges_content: true,
    ..RuleInfo::DEFAULTS
};

pub(crate) fn find(document: &Document, cache: &CleanDocumentCache) -> Vec<Finding> {
    let field = match document.root.get("kind").map(Node::spelling).as_deref() {
        Some("ConfigMap") => "data",
        Some("Secret") => "stringData",
        _ => return Vec::new(),
    };
    let files = document.root.get(field).into_iter().flat_map(Node::entries);
    files.filter_map(|(name, contents)| in_file(document, &name.spelling(), contents, cache)).collect()
}

fn in_file(document: &Document, name: &str, contents: &Node, cache: &CleanDocumentCache) -> Option<Finding> {
    let is_block = matches!(contents.content, Content::Scalar { style: Style::Literal, .. });
    let text =
        contents.as_text().filter(|_| is_block && [".yaml", ".yml", ".json"].iter().any(|end| name.ends_with(end)))?;
    let (offset, problem) = cache.search(Digest::of(("embedded", text)), || Vec::from_iter(first_error(text))).pop()?;
    if ["{{", "{%", "${", "<%", "$("].iter().any(|marker| contains(text, marker))
        || name.ends_with(".json") && contains(text, "//")
    {
        return None;
    }
    // The block's first line follows the one with the `|`.
    let breaks = memchr::memchr_iter(b'\n', &document.text[contents.span.clone()]);
    let start = contents.span.start
        + breaks.into_iter().nth(count_lines(&text[..offset.min(text.trim_ascii_end().len())]))?
        + 1;
    let line = line_at(&document.text, start);
    let last = line.start + document.text[line].trim_ascii_end().len().checked_sub(1)?;
    let trail = document.file.trail(document.base + last);
    let is_serialized = trail.data.as_ref().is_some_and(|data| data.is_serialized);
    let action = trail.writes.iter().find(|write| prints_a_scalar(write)).filter(|_| !is_serialized);
    let action = action.or(trail.writes.iter().find(|write| write.printed.is_some()).filter(|_| is_serialized))?;
    let advice =
        if is_serialized { "check the indent of this block" } else { "quote the value, or print it with `toJson`" };
    let message = format!("the file {} does not parse: {problem}", quote(name));
    let mut finding = Finding::traced(Rule::InvalidEmbeddedFile, message, Fix::new(&action.span, advice), &trail);
    finding.evidence.is_layout = is_serialized;
    Some(document.locate(finding, last))
}

/// JSON is read as YAML too, which takes more, and says where it stops.
fn first_error(text: &Text) -> Option<(usize, String)> {
    if rutter_yaml::Skim::new(text, Default::default()).is_some() {
        return None;
    }
    let error = rutter_yaml::read_nodes(text).err()?;
    Some((error.offset(), error.problem().to_owned()))
}
