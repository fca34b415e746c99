//! Hovers. All text from a chart is set as code, where it can neither link nor load an image.

use lsp_types::{Contents, Hover, MarkupContent, MarkupKind, TextDocumentPositionParams};
use rutter_check::{Inspection, Rendered, Symbol, ValueNotes};
use rutter_report::markdown::{code, code_block};
use rutter_report::{Span, counted, json};
use rutter_value::Map;
use rutter_workspace::jobs::editor::FileRelease;
use rutter_yaml::{Step, show_path};

use super::subject::{Cursor, Subject};
use crate::snapshot::Snapshot;

const MAX_LINES: usize = 30;
const MAX_WIDTH: usize = 200;
/// The most values, outputs of one action, and releases that are looked at.
const MAX_ITEMS: usize = 8;

pub(super) fn hover(snapshot: &Snapshot, at: &TextDocumentPositionParams, chosen: Option<&str>) -> Option<Hover> {
    let cursor = Cursor::at(snapshot, at)?;
    let mut releases = cursor.releases(&cursor.project);
    if matches!(cursor.subject, Subject::Action(_)) {
        releases.sort_by_key(|release| Some(&*release.title) != chosen);
    }
    let workspace = cursor.project.workspace().ok()?;
    let describe = |release: &FileRelease| {
        workspace.inspect(release, |it, values| describe(&cursor, it, values, &release.title)).ok()
    };
    // An action that does not run with the first values may run with others.
    let mut answers = releases.iter().take(MAX_ITEMS).filter_map(describe);
    let first = answers.next()?;
    let (_, hover) = if first.0 { first } else { answers.find(|(has_run, _)| *has_run).unwrap_or(first) };
    hover
}

/// Also returns whether other values could tell no more.
fn describe(
    cursor: &Cursor,
    inspection: &Inspection,
    values: &dyn Fn() -> Option<Map>,
    title: &str,
) -> (bool, Option<Hover>) {
    let rendered = inspection.render();
    let (symbols, mut bytes) = cursor.symbols(inspection).unwrap_or_default();
    let (mut parts, mut has_run) = (Vec::new(), true);
    if let Subject::Action(action) = &cursor.subject {
        let outcome = outcome(cursor, &rendered, action, &code(title));
        let content = cursor.lines.text[action.clone()].trim_matches(['{', '}', '-', ' ']);
        let is_silent = ["/*", "end", "else", "define ", "template ", "block ", "break", "continue"]
            .iter()
            .any(|word| content.starts_with(word))
            || content.starts_with('$') && content.contains("= ");
        has_run = outcome.is_some() || is_silent;
        parts.extend(outcome.or_else(|| (!is_silent).then(|| format!("Does not run with {}.\n", code(title)))));
        bytes = if symbols.is_empty() { action.clone() } else { bytes };
    }
    for symbol in symbols.iter().take(MAX_ITEMS) {
        match symbol {
            Symbol::Value(path) if path.is_empty() => {}
            Symbol::Value(path) => parts.push(value(cursor, inspection, path, rendered.value(path, values().as_ref()))),
            Symbol::Helper(_) => {
                parts.extend(inspection.helpers().iter().filter(|it| it.symbol == *symbol).take(1).map(|helper| {
                    helper.comment().map(|comment| block("", &comment)).unwrap_or_default()
                        + &format!("Defined at {}\n", place(&helper.span))
                }))
            }
        }
    }
    let contents = Contents::MarkupContent(markdown(parts.join("\n---\n")));
    (has_run, (!parts.is_empty()).then(|| Hover { contents, range: Some(cursor.lines.range(bytes)) }))
}

/// What an action printed, or how its condition came out.
fn outcome(cursor: &Cursor, rendered: &Rendered, action: &std::ops::Range<usize>, title: &str) -> Option<String> {
    let printed = rendered.printed_by(&cursor.project.name, action.clone());
    if printed.iter().any(|text| !text.trim().is_empty()) {
        let blocks = printed.iter().take(MAX_ITEMS).map(|text| block("yaml", text.trim_start_matches(['\r', '\n'])));
        return Some(format!("Prints, with {title}:\n{}", blocks.collect::<String>()));
    }
    match rendered.outcomes_of(&cursor.project.name, action.clone()) {
        _ if !printed.is_empty() => Some(format!("Prints nothing with {title}.\n")),
        (0, 0) => None,
        (0, _) => Some(format!("False or empty with {title}.\n")),
        (_, 0) => Some(format!("True with {title}.\n")),
        (then, otherwise) => {
            Some(format!("True {} and false {} with {title}.\n", counted(then, "time"), counted(otherwise, "time")))
        }
    }
}

fn value(cursor: &Cursor, inspection: &Inspection, path: &[Step], yaml: Option<String>) -> String {
    let (name, notes) = (show_path(path), inspection.notes(path));
    let mut text = match yaml.as_deref().map(str::trim_end) {
        None => format!("{} is not set.\n", code(&name)),
        Some(yaml)
            if yaml.contains('\n')
                || yaml.starts_with("- ")
                || yaml.contains(": ") && !yaml.starts_with(['"', '\'']) =>
        {
            block("yaml", &format!("{name}:\n  {}", yaml.replace('\n', "\n  ")))
        }
        Some(scalar) => block("yaml", &format!("{name}: {scalar}")),
    };
    text += &documentation(&notes);
    let mut layers = Vec::from_iter(inspection.is_set_by_flag(path).then(|| "a flag or a parameter".to_owned()));
    layers.extend(inspection.layers(path).iter().map(place));
    if !layers.is_empty() {
        text += &format!("\nSet by {}\n", layers.join(", over "));
    }
    if matches!(cursor.subject, Subject::Key(_)) {
        let readers = inspection.references(&Symbol::Value(path.to_vec()));
        let more =
            readers.len().checked_sub(MAX_ITEMS + 1).map(|more| format!(" and {} more", more + 1)).unwrap_or_default();
        text += &match Vec::from_iter(readers.iter().take(MAX_ITEMS).map(place)).join(", ") {
            places if places.is_empty() => "\nNo template names it.\n".to_owned(),
            places => format!("\nRead by {places}{more}\n"),
        };
    }
    text
}

pub(super) fn documentation(ValueNotes { comment, kind, choices, .. }: &ValueNotes) -> String {
    let mut text = if comment.is_empty() { String::new() } else { block("", &comment.join("\n")) };
    text.extend(kind.iter().map(|kind| format!("\nType: {}\n", code(kind))));
    if !choices.is_empty() {
        let choices = choices.iter().take(MAX_LINES).map(|choice| code(&json::compact(&json::from_data(choice))));
        text += &format!("\nOne of {}\n", Vec::from_iter(choices).join(", "));
    }
    text
}

pub(super) fn markdown(value: String) -> MarkupContent {
    MarkupContent { kind: MarkupKind::Markdown, value }
}

pub(super) fn block(language: &str, text: &str) -> String {
    let lines = text.lines().take(MAX_LINES).map(|line| line.chars().take(MAX_WIDTH).collect());
    code_block(language, lines.chain(text.lines().nth(MAX_LINES).map(|_| "...".to_owned())))
}

fn place(span: &Span) -> String {
    let location = span.location();
    code(&format!("{}:{}", location.file, location.line))
}
