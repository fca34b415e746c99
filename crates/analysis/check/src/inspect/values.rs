//! What a chart's values, comments and schema say of a key.

use std::collections::BTreeSet;

use rutter_report::{SourceFile, Span, line_at};
use rutter_value::Data;
use rutter_yaml::{Step, show_path};

use super::Inspection;
use super::symbols::starts_like;

/// The documentation of one key.
#[derive(Default)]
#[non_exhaustive]
pub struct ValueNotes {
    /// The lines of its comment in the chart's `values.yaml`, and then those of the schema's description.
    pub comment: Vec<String>,
    /// As JSON Schema names it. It is the schema's, or else that of the default.
    pub kind: Option<String>,
    /// The values that the schema allows, if it lists them.
    pub choices: Vec<Data>,
}

impl Inspection<'_> {
    /// The keys that set a value, with the one that wins first.
    pub fn layers(&self, path: &[Step]) -> Vec<Span> {
        let path = self.tree.unscoped(path);
        let given = self.set.files.iter().rev().map(|file| (file, path));
        let defaults = self.tree.owners(path).map(|(chart, inner)| (&chart.values, inner));
        let key = |(file, path): (&SourceFile, &[Step])| {
            Some(file.key_of(file.entry(path).filter(|_| !path.is_empty())?).written())
        };
        let mut layers = Vec::from_iter(given.chain(defaults).filter_map(key));
        layers.dedup_by(|a, b| a.offset == b.offset && a.source.name == b.source.name);
        layers
    }

    /// Whether a value comes from a flag or a parameter, and so wins over all its layers.
    pub fn is_set_by_flag(&self, path: &[Step]) -> bool {
        self.set.locate(self.tree, path, None).is_some_and(|span| span.source.name == crate::source::FLAGS)
    }

    pub fn notes(&self, path: &[Step]) -> ValueNotes {
        let mut comments = self.tree.owners(path).map(|(chart, inner)| comment(&chart.values, inner));
        let mut notes = ValueNotes {
            comment: comments.find(|lines| !lines.is_empty()).unwrap_or_default(),
            ..ValueNotes::default()
        };
        if let Some(schema) = self.schemas.of(path) {
            let description = schema.get_string("description");
            if notes.comment.join(" ") != description {
                notes.comment.extend(description.lines().map(str::to_owned));
            }
            let types = schema.get("type").map(|it| it.as_list().map_or(std::slice::from_ref(it), |all| all));
            notes.kind = types
                .map(|all| Vec::from_iter(all.iter().filter_map(Data::as_text).map(ToString::to_string)).join(" or "));
            notes.choices.extend(schema.get("enum").and_then(Data::as_list).into_iter().flatten().cloned());
        }
        let of_default = self.tree.defaults(path).find_map(|default| match default {
            Data::Null => None,
            Data::Bool(_) => Some("boolean"),
            Data::Int(_) | Data::Float(_) => Some("number"),
            Data::Str(_) => Some("string"),
            Data::List(_) => Some("array"),
            Data::Map(_) => Some("object"),
        });
        notes.kind = notes.kind.or(of_default.map(str::to_owned));
        notes
    }

    /// The keys of the map at a path: those that the defaults or the schema have, and those that a template reads.
    pub fn keys_below(&self, parent: &[Step]) -> BTreeSet<String> {
        let mut keys = BTreeSet::from_iter(
            crate::values::keys::Keys::new(self.tree).all_below(parent).into_iter().map(str::to_owned),
        );
        let properties = self.schemas.of(parent).and_then(|schema| schema.get("properties")?.as_map());
        keys.extend(properties.into_iter().flatten().map(|(key, _)| key.to_string()));
        let (flow, parent) = (self.flow(), self.tree.unscoped(parent));
        let read = BTreeSet::from_iter(flow.references.iter().flatten().map(|(.., id)| *id));
        for mut path in read.into_iter().map(|id| flow.paths.pattern(id)) {
            if let Some(Step::Key(key)) =
                path.pop().filter(|_| path.len() == parent.len() && starts_like(parent, &path))
            {
                keys.insert(key);
            }
        }
        keys
    }
}

/// Knows plain comments, and the forms of helm-docs (`# -- text`) and of Bitnami's generator (`## @param key text`).
fn comment(file: &SourceFile, path: &[Step]) -> Vec<String> {
    let text = &file.text;
    let words = |line: &[u8]| {
        let line = String::from_utf8_lossy(line.trim_ascii());
        let line = line.trim_start_matches('#');
        line.strip_prefix(" -- ").or(line.strip_prefix(' ')).unwrap_or(line).to_owned()
    };
    let marker = format!("@param {} ", show_path(path));
    if let Some(at) = memchr::memmem::find(text, marker.as_bytes()) {
        return vec![words(&text[at + marker.len()..line_at(text, at).end])];
    }
    let Some(entry) = file.entry(path).filter(|_| !path.is_empty()) else { return Vec::new() };
    let own = line_at(text, entry.start());
    let starts_line = matches!(text[own.start..entry.start()].trim_ascii(), b"" | b"-");
    let above = text[..own.start].rsplit(|&byte| byte == b'\n').skip(1);
    let mut lines =
        Vec::from_iter(above.take_while(|line| starts_line && line.trim_ascii().starts_with(b"#")).map(words));
    lines.reverse();
    let rest = text.get(entry.value.span.end..own.end).or(text.get(entry.start()..own.end)).unwrap_or_default();
    lines.extend(memchr::memmem::find(rest, b" #").map(|at| words(&rest[at..])));
    lines.retain(|line| !line.is_empty() && !line.starts_with("@param "));
    lines
}
