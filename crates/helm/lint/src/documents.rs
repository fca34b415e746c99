//! Reads the head of each object in a file, as Kubernetes' decoder for YAML or JSON does.

use rutter_chart::shape::Shape;
use rutter_chart::values::split_stream;
use rutter_chart::{Error, HelmVersion};
use rutter_value::{Data, Text, json, utf8};

/// How far the decoder looks for the brace that makes it try JSON first.
const SNIFFED: usize = 4096;
const METADATA: Shape =
    Shape::Struct("rules.k8sYamlMetadata", &[("Namespace", Shape::String), ("Name", Shape::String)]);
const FIELDS: &[(&str, Shape)] = &[("apiVersion", Shape::String), ("Kind", Shape::String), ("Metadata", METADATA)];

pub(crate) struct Head {
    pub api_version: String,
    pub kind: String,
    pub name: Text,
}

/// The heads up to the first document that cannot be read, and why it cannot.
pub(crate) fn heads(text: &Text, helm: &HelmVersion) -> (Vec<Head>, Option<Error>) {
    let shape = Shape::Struct(helm.lint_head_type, FIELDS);
    let mut documents = Vec::new();
    let outcome = if utf8::trim_space_start(&text[..text.len().min(SNIFFED)]).starts_with(b"{") {
        read_json(text, &shape, &mut documents)
    } else {
        read_yaml(text, &shape, &mut documents)
    };
    let string = |data: Option<&Data>| data.and_then(Data::as_text).cloned().unwrap_or_default();
    let heads = documents.iter().filter(|document| **document != Data::Null).map(|document| Head {
        api_version: string(document.get("apiVersion")).to_string(),
        kind: string(document.get("Kind")).to_string(),
        name: string(document.get("Metadata").and_then(|metadata| metadata.get("Name"))),
    });
    (heads.collect(), outcome.err().map(|error| error.context("unable to parse YAML")))
}

fn read_yaml(text: &Text, shape: &Shape, documents: &mut Vec<Data>) -> Result<(), Error> {
    for document in split_stream(text) {
        let document = document?;
        let head = rutter_yaml::read_keys(&document, &["apiVersion", "kind", "metadata"]).map_err(|cause| {
            // The document is not a slice of the text where its lines ended in CRLF.
            let start = memchr::memmem::find(text, &document).unwrap_or(0);
            Error::yaml(&document, &cause).at(start + cause.offset())
        })?;
        documents.push(shape.fit(&head)?);
    }
    Ok(())
}

/// The decoder falls back on YAML unless it has read two values of JSON.
fn read_json(text: &Text, shape: &Shape, documents: &mut Vec<Data>) -> Result<(), Error> {
    let mut start = 0;
    let error = loop {
        let rest = text.slice(start..);
        if rest.trim_ascii().is_empty() {
            return Ok(());
        }
        let len = match json::decode(&rest) {
            // What stands before the error may be a whole value, which the next one follows.
            Err(error) if json::decode(&rest.slice(..error.offset().min(rest.len()))).is_ok() => error.offset(),
            Err(error) => break error,
            Ok(_) => rest.len(),
        };
        documents.push(shape.fit(&json::decode(&rest.slice(..len)).unwrap_or_default())?);
        start += rest[..len].trim_ascii_end().len();
    };
    let rest = &text[start..];
    let count = documents.len();
    let is_cut_short = error.offset() >= rest.len();
    let blank = rest.len() - utf8::trim_space_start(rest).len();
    let skipped = memchr::memchr(b'\n', &rest[..blank]).map_or(blank, |newline| newline + 1);
    match (count <= 1).then(|| read_yaml(&text.slice(start + skipped..), shape, documents)) {
        Some(outcome) if outcome.is_ok() || documents.len() > count => outcome,
        _ if is_cut_short => Err(Error::invalid("unexpected EOF")),
        Some(_) => Err(Error::invalid(format!("json: offset {}: {error}", start + error.offset() + 1))),
        None => Err(Error::invalid(error.to_string())),
    }
}
