//! Definitions and references.

use lsp_types::{Location, ReferenceParams, TextDocumentPositionParams};
use rutter_check::{Inspection, Symbol};
use rutter_report::Span;

use super::subject::{Cursor, Subject};
use crate::snapshot::Snapshot;

/// From a key among values, the definitions are the other keys that set the same value.
pub(super) fn definition(snapshot: &Snapshot, at: &TextDocumentPositionParams) -> Option<Vec<Location>> {
    let cursor = Cursor::at(snapshot, at)?;
    let mut locations = locations(&cursor, |inspection, symbol| inspection.definitions(symbol))?;
    if matches!(cursor.subject, Subject::Key(_)) && locations.len() > 1 {
        locations.retain(|it| it.uri != at.text_document.uri || it.range.start.line != at.position.line);
    }
    Some(locations)
}

pub(super) fn references(snapshot: &Snapshot, params: &ReferenceParams) -> Option<Vec<Location>> {
    locations(&Cursor::at(snapshot, &params.text_document_position_params)?, |inspection, symbol| {
        let declarations = if params.context.include_declaration { inspection.definitions(symbol) } else { Vec::new() };
        [declarations, inspection.references(symbol)].concat()
    })
}

fn locations(cursor: &Cursor, find: impl Fn(&Inspection, &Symbol) -> Vec<Span>) -> Option<Vec<Location>> {
    let spans = cursor.inspect(&cursor.project, |inspection| {
        Some(Vec::from_iter(cursor.symbols(inspection)?.0.iter().flat_map(|symbol| find(inspection, symbol))))
    })??;
    let mut seen = std::collections::BTreeSet::new();
    let distinct = spans.iter().filter(|span| seen.insert((&span.source.name, span.offset)));
    Some(distinct.filter_map(|span| cursor.project.location(span)).collect())
}
