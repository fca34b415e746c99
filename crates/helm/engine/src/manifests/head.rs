//! Checks a document, and reads the few fields that decide its place.

use rutter_chart::HelmVersion;
use rutter_chart::shape::Shape;
use rutter_value::Data;

use super::document::{Document, HOOK_ANNOTATION, Hook, Rejected};

const METADATA: Shape = Shape::Struct(
    r#"struct { Name string "json:\"name\""; Annotations map[string]string "json:\"annotations\"" }"#,
    &[("name", Shape::String), ("annotations", Shape::STRING_MAP)],
);
const FIELDS: &[(&str, Shape)] = &[("apiVersion", Shape::String), ("kind", Shape::String), ("metadata", METADATA)];

/// Gives a document its kind, name and hook.
pub(super) fn read(document: Document, helm: &HelmVersion) -> Result<Document, Box<Rejected>> {
    let head = rutter_yaml::read_keys(&document.text, &["apiVersion", "kind", "metadata"])
        .map_err(|error| rutter_chart::Error::yaml(&document.text, &error))
        .and_then(|head| Shape::Struct(helm.manifest_head_type, FIELDS).fit(&head));
    let head = match head {
        Ok(head) => head,
        Err(cause) => return Err(Box::new(Rejected { document, cause })),
    };
    let text_of = |data: Option<&Data>| data.and_then(Data::as_text).cloned().unwrap_or_default();
    let metadata = head.get("metadata");
    let events = metadata.and_then(|metadata| metadata.get("annotations")?.get(HOOK_ANNOTATION));
    Ok(Document {
        kind: text_of(head.get("kind")),
        name: text_of(metadata.and_then(|metadata| metadata.get("name"))),
        hook: events.map_or(Hook::None, |events| Hook::of_events(&text_of(Some(events)).to_str())),
        ..document
    })
}
