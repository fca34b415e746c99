//! Kubernetes objects as kustomize's YAML library reads and prints them, which Helm 4 does around a post-renderer.
//! Order, quoting, anchors and comments stay. Indentation and blank lines do not.

mod print;
mod read;

use rutter_value::Text;

use crate::Style;

/// One document.
pub struct Resource(Element);

#[derive(Default)]
struct Element {
    /// The anchor and the tag, as written.
    properties: String,
    form: Form,
    /// Comment lines above and below; an empty one is a blank line.
    above: Vec<String>,
    below: Vec<String>,
    beside: String,
}

enum Form {
    Scalar(Style, String),
    Alias(String),
    List { is_flow: bool, items: Vec<Element> },
    Map { is_flow: bool, entries: Vec<(Element, Element)> },
}

impl Default for Form {
    fn default() -> Form {
        Form::Map { is_flow: false, entries: Vec::new() }
    }
}

impl Resource {
    /// The documents that are not empty. A lone `List` gives its items.
    pub fn read_all(text: &Text) -> Result<Vec<Resource>, String> {
        let mut parts = vec![String::new()];
        for (number, line) in text.to_str().replace("\r\n", "\n").split_inclusive('\n').enumerate() {
            match (line.strip_prefix("---").filter(|_| number > 0).map(str::trim), parts.last_mut()) {
                (None, Some(part)) => part.push_str(line),
                (Some(rest), _) if !rest.is_empty() && !rest.starts_with('#') => {
                    return Err(format!("invalid document separator: {}", line.trim()));
                }
                _ => parts.push(String::new()),
            }
        }
        let mut documents = Vec::new();
        for part in &parts {
            documents.extend(read::document(part)?.filter(|root| !root.is_null()));
        }
        if documents.iter().any(|root| !matches!(root.form, Form::Map { .. })) {
            return Err("wrong node kind: expected MappingNode".into());
        }
        if let ([_], [root]) = (&parts[..], &mut documents[..])
            && root
                .field("kind")
                .and_then(|kind| kind.text())
                .is_some_and(|kind| matches!(kind, "List" | "ResourceList"))
            && let Some(Element { form: Form::List { items, .. }, .. }) = root.field("items")
        {
            documents = std::mem::take(items);
        }
        Ok(documents.into_iter().map(Resource).collect())
    }

    pub fn write_all(resources: &[Resource]) -> Vec<u8> {
        resources.iter().map(|resource| print::document(&resource.0)).collect::<Vec<_>>().join(&b"---\n"[..])
    }

    pub fn annotate(&mut self, name: &str, value: &str) -> Result<(), String> {
        self.take_annotation(name);
        let annotation = self
            .0
            .field_or_new("metadata")
            .and_then(|metadata| metadata.field_or_new("annotations")?.field_or_new(name));
        annotation.ok_or("wrong node kind: expected MappingNode")?.form =
            Form::Scalar(Style::SingleQuoted, value.to_owned());
        Ok(())
    }

    /// Removes an annotation, and then `annotations` and `metadata` if they are empty.
    pub fn take_annotation(&mut self, name: &str) -> Option<String> {
        let metadata = self.0.field("metadata")?;
        let taken = metadata.field("annotations").and_then(|annotations| annotations.remove(name, |_| true));
        metadata.remove("annotations", Element::is_empty);
        self.0.remove("metadata", Element::is_empty);
        Some(taken?.text()?.to_owned())
    }
}

impl Element {
    fn text(&self) -> Option<&str> {
        if let Form::Scalar(_, text) = &self.form { Some(text) } else { None }
    }

    fn is_null(&self) -> bool {
        matches!(&self.form, Form::Scalar(Style::Plain, text) if matches!(text.as_str(), "" | "~" | "null" | "Null" | "NULL"))
    }

    fn is_empty(&self) -> bool {
        self.is_null() || matches!(&self.form, Form::Map { entries, .. } if entries.is_empty())
    }

    fn entries(&mut self) -> Option<&mut Vec<(Element, Element)>> {
        if let Form::Map { entries, .. } = &mut self.form { Some(entries) } else { None }
    }

    fn field(&mut self, name: &str) -> Option<&mut Element> {
        self.entries()?.iter_mut().find(|(key, _)| key.text() == Some(name)).map(|(_, value)| value)
    }

    fn field_or_new(&mut self, name: &str) -> Option<&mut Element> {
        if self.field(name).is_none() {
            let key = Element { form: Form::Scalar(Style::Plain, name.to_owned()), ..Element::default() };
            self.entries()?.push((key, Element::default()));
        }
        self.field(name)
    }

    fn remove(&mut self, name: &str, is_unwanted: fn(&Element) -> bool) -> Option<Element> {
        let entries = self.entries()?;
        let place = entries.iter().position(|(key, value)| key.text() == Some(name) && is_unwanted(value))?;
        Some(entries.remove(place).1)
    }
}
