//! Finds the values of the Secrets in a YAML document, so that reports can mask them.

use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use memchr::memmem;
use rutter_report::Secrets;
use rutter_value::Text;
use rutter_yaml::Node;

use crate::field::Field;

const VALUE_FIELDS: [&str; 2] = ["data", "stringData"];
const OTHER_FIELDS: [&str; 5] = ["apiVersion", "kind", "metadata", "type", "immutable"];

/// One value of a Secret, or in invalid YAML one line of a value.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SecretValue {
    /// Where the value is written in the document.
    pub span: Range<usize>,
    pub text: String,
}

impl SecretValue {
    /// The value decoded from base64, if that gives a string.
    pub fn decoded(&self) -> Option<String> {
        String::from_utf8(STANDARD.decode(self.text.trim()).ok()?).ok()
    }

    /// Adds the value as it is written, decoded from base64, and encoded as base64.
    pub fn add_to(&self, secrets: &mut Secrets) {
        match self.decoded() {
            Some(decoded) => secrets.add(&decoded),
            None if self.text.len() >= Secrets::MIN_LENGTH => secrets.add(&STANDARD.encode(&self.text)),
            None => {}
        }
        secrets.add(&self.text);
    }
}

/// The values of all Secrets in a text of one or more documents, at any depth: also in a `List`, or in the objects
/// that a custom resource holds. If the text is not valid YAML, its lines are read by their indent.
pub fn find(text: &Text) -> Vec<SecretValue> {
    if memmem::find(text, b"Secret").is_none() || memmem::find(text, b"ata").is_none() {
        return Vec::new();
    }
    match rutter_yaml::read_nodes(text) {
        Ok(roots) => roots.iter().flat_map(find_in).collect(),
        Err(_) => in_invalid_yaml(&text.to_str()),
    }
}

/// As [`find`], in a document that is parsed already.
pub fn find_in(root: &Node) -> Vec<SecretValue> {
    let mut values = Vec::new();
    let mut pending = vec![(Field::root(root), false)];
    while let Some((field, is_secret)) = pending.pop() {
        if field.node.as_scalar().is_some() {
            let value = || SecretValue { span: field.node.span.clone(), text: field.spelling().into_owned() };
            values.extend((is_secret && !field.is_null()).then(value));
            continue;
        }
        let is_secret_object = field.is_map() && field.text_at("kind") == "Secret";
        let holds_secrets = field.is_map() && field.text_at("kind") == "SecretList";
        // Entries that a repeated key replaces are included. So are unknown fields, which a wrong indent may have made
        // of the values.
        for entry in field.node.entries().iter().map(Field::entry) {
            // A schema describes objects and holds none, and is most of a large definition.
            if !is_secret && !is_secret_object && entry.name() == "openAPIV3Schema" {
                continue;
            }
            if holds_secrets && entry.name() == "items" {
                let maps = entry.items().flat_map(|item| VALUE_FIELDS.map(|name| item.find(name))).flatten();
                pending.extend(maps.map(|map| (map, true)));
            }
            let holds_values = is_secret_object && !OTHER_FIELDS.contains(&&*entry.name()) && has_values(field);
            pending.push((entry, is_secret || holds_values));
        }
        pending.extend(field.items().map(|item| (item, is_secret)));
    }
    values
}

/// A mere reference, such as `{kind: Secret, name: tls}`, has none.
fn has_values(secret: Field) -> bool {
    VALUE_FIELDS.iter().any(|name| secret.find(name).is_some())
}

/// Errs towards masking: all that follows `data` or `stringData` counts, up to the next of a Secret's other fields.
fn in_invalid_yaml(text: &str) -> Vec<SecretValue> {
    let unquoted = |word: &str| word.trim().trim_matches(['"', '\'']).to_owned();
    let words: Vec<&str> = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    if !words.windows(2).any(|pair| pair[0].ends_with("kind") && matches!(pair[1], "Secret" | "SecretList")) {
        return Vec::new();
    }
    let mut values = Vec::new();
    // The indents of the `data` field that is open, and of its first key.
    let mut open: Option<(usize, Option<usize>)> = None;
    let mut end = 0;
    for line in text.split_inclusive('\n') {
        end += line.len();
        let content = line.trim_start_matches([' ', '\t', '-']);
        if content.trim().is_empty() {
            continue;
        }
        let indent = line.len() - content.len();
        let entry =
            content.split_once(':').filter(|(_, rest)| rest.starts_with(char::is_whitespace) || rest.is_empty());
        let key = entry.map(|(key, _)| unquoted(key)).unwrap_or_default();
        let is_top_level = open.is_none_or(|(outer, _)| indent <= outer);
        let after_key = entry.map_or("", |(_, rest)| rest);
        let key_indent = open.as_mut().map(|(_, first)| *first.get_or_insert(indent));
        let value = match open {
            _ if is_top_level && VALUE_FIELDS.contains(&&*key) => {
                open = Some((indent, None));
                after_key
            }
            Some(_) if is_top_level && OTHER_FIELDS.contains(&&*key) => {
                open = None;
                continue;
            }
            Some(_) if entry.is_some() && Some(indent) <= key_indent => after_key,
            Some(_) => line,
            // In flow style, or with joined lines, the field may start anywhere in a line.
            None => {
                let is_field = |&(at, _): &(usize, &str)| {
                    !line[..at].ends_with("metad") && line[at + 3..].trim_start_matches(['"', '\'']).starts_with(':')
                };
                let field = line.match_indices("ata").find(is_field);
                let Some((at, _)) = field else { continue };
                open = Some((0, None));
                line[at..].split_once(':').map_or("", |(_, rest)| rest)
            }
        };
        let start = end - value.trim_start().len();
        if !matches!(value.trim(), "" | "|" | "|-" | ">" | ">-") {
            values.push(SecretValue { span: start..start + value.trim().len(), text: unquoted(value) });
            let inner = value.split_once(": ").map(|(_, inner)| unquoted(inner));
            values.extend(inner.map(|text| SecretValue { span: start..start, text }));
        }
    }
    values
}

#[cfg(test)]
mod tests {
    fn found(text: &str) -> Vec<&str> {
        let mut spans: Vec<_> = super::find(&text.into()).into_iter().map(|value| value.span).collect();
        spans.sort_by_key(|span| span.start);
        spans.into_iter().filter(|span| !span.is_empty()).map(|span| &text[span]).collect()
    }

    #[test]
    fn values_are_found_in_lists_and_in_invalid_yaml() {
        assert_eq!(
            found("kind: List\nitems:\n- {kind: Secret, type: a, data: {b: c}, stringData: {d: 1}}"),
            ["c", "1"]
        );
        assert_eq!(found("kind: SecretList\nitems: [{data: {b: c}}]"), ["c"]);
        assert!(found("kind: ConfigMap\ndata: {a: b}\nref: {kind: Secret, name: tls}").is_empty());
        let invalid = "stringData:\n  a: b: c\n  d: |\n    e: f\n g: h\nkind: Secret\nmetadata:\n  name: s\n";
        assert_eq!(found(invalid), ["b: c", "e: f", "h"]);
        assert_eq!(found("{kind: Secret, metadata: {}, data: {a: b: c}"), ["{a: b: c}"]);
    }
}
