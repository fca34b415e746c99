//! Completion. The line that is being typed seldom parses, so the chart is inspected with a stand-in for it.

use std::collections::BTreeSet;
use std::ops::Range;

use lsp_types::{
    CompletionItem, CompletionItemKind, CompletionItemTextEdit, Documentation, TextDocumentPositionParams, TextEdit,
};
use rutter_chart::HelmVersion;
use rutter_check::{Inspection, Symbol};
use rutter_report::{json, line_at};
use rutter_template::Program;
use rutter_value::limits::{Budget, Limits};
use rutter_yaml::Step;

use super::hover::{block, documentation, markdown};
use super::subject::{Cursor, Subject};
use crate::cursor::template::{self, Word};
use crate::cursor::yaml;
use crate::project::Project;
use crate::snapshot::Snapshot;

/// A field that no chart has. Where the templates lead it tells which map is being completed.
const PROBE: &str = "rutterCompletionProbe";
const KEYWORDS: &str = "if else end range with define block template break continue nil true false";
/// The fields of a template's dot, and theirs.
const OBJECTS: [(&str, &str); 8] = [
    ("", "Values Release Chart Capabilities Files Template Subcharts"),
    ("Release", "Name Namespace IsInstall IsUpgrade Revision Service"),
    (
        "Chart",
        "Name Version AppVersion Description Annotations KubeVersion Type Home Sources Keywords Maintainers Icon",
    ),
    ("Capabilities", "KubeVersion APIVersions HelmVersion"),
    ("KubeVersion", "Version Major Minor GitVersion"),
    ("APIVersions", "Has"),
    ("Files", "Get GetBytes Glob Lines AsConfig AsSecrets"),
    ("Template", "Name BasePath"),
];

pub(super) fn complete(snapshot: &Snapshot, at: &TextDocumentPositionParams) -> Option<Vec<CompletionItem>> {
    let cursor = &Cursor::at(snapshot, at)?;
    let (mut items, bytes) = match &cursor.subject {
        Subject::Action(action) => in_template(cursor, action)?,
        Subject::Key(place) => in_values(cursor, place)?,
    };
    let range = cursor.lines.range(bytes.start.min(cursor.offset)..bytes.end.max(cursor.offset));
    for item in &mut items {
        let new_text = item.insert_text.take().unwrap_or_else(|| item.label.clone());
        item.text_edit = Some(CompletionItemTextEdit::TextEdit(TextEdit { range, new_text }));
    }
    Some(items)
}

fn item(label: &str, kind: CompletionItemKind, documentation: String) -> CompletionItem {
    let documentation = (!documentation.is_empty()).then(|| Documentation::MarkupContent(markdown(documentation)));
    CompletionItem { label: label.to_owned(), kind: Some(kind), documentation, ..CompletionItem::default() }
}

fn keys(inspection: &Inspection, parent: &[Step]) -> Vec<CompletionItem> {
    let described = |key: &String| {
        let notes = inspection.notes(&[parent, &[Step::key(key)]].concat());
        CompletionItem { detail: notes.kind.clone(), ..item(key, CompletionItemKind::Field, documentation(&notes)) }
    };
    inspection.keys_below(parent).iter().filter(|key| *key != PROBE).map(described).collect()
}

/// Asks a question of the chart in which the cursor's file has another text.
fn inspect<T>(cursor: &Cursor, text: String, question: impl FnOnce(&Inspection) -> T) -> Option<T> {
    let Project { snapshot, path, .. } = &cursor.project;
    cursor.inspect(&Project::around(&snapshot.with_text(path, text), path), question)
}

fn in_values(cursor: &Cursor, place: &yaml::Place) -> Option<(Vec<CompletionItem>, Range<usize>)> {
    let text = &cursor.lines.text;
    let line = line_at(text.as_bytes(), cursor.offset);
    let has_colon = text[place.key_bytes.end..line.end].starts_with(':');
    let stand_in = match has_colon {
        true => cursor.lines.replaced(0..0, ""),
        false => cursor.lines.replaced(place.key_bytes.start..line.end, &format!("{PROBE}: 1")),
    };
    let items = inspect(cursor, stand_in, |inspection| {
        let parent = [inspection.scope_of(&cursor.project.name), place.parent.clone()].concat();
        if place.value_bytes.is_none() {
            let with_colon = |key: CompletionItem| CompletionItem {
                insert_text: (!has_colon).then(|| format!("{}: ", key.label)),
                ..key
            };
            return keys(inspection, &parent).into_iter().map(with_colon).collect();
        }
        let notes = inspection.notes(&[parent, vec![Step::key(&place.key)]].concat());
        let choices = notes.choices.iter().map(|choice| match rutter_yaml::write(&choice.to_value()) {
            Ok(yaml) if choice.as_text().is_some() => String::from_utf8_lossy(yaml.trim_ascii_end()).into_owned(),
            _ => json::compact(&json::from_data(choice)),
        });
        let booleans =
            ["true", "false"].into_iter().filter(|_| notes.kind.as_deref() == Some("boolean")).map(str::to_owned);
        Vec::from_iter(choices.chain(booleans).map(|label| item(&label, CompletionItemKind::EnumMember, String::new())))
    })?;
    Some((items, place.value_bytes.clone().unwrap_or(place.key_bytes.clone())))
}

fn in_template(cursor: &Cursor, action: &Range<usize>) -> Option<(Vec<CompletionItem>, Range<usize>)> {
    let text = &cursor.lines.text;
    let (word, bytes) = template::word_at(text, action, cursor.offset)?;
    let plain = |labels: &mut dyn Iterator<Item = &str>, kind: CompletionItemKind| {
        Vec::from_iter(BTreeSet::from_iter(labels).into_iter().map(|label| item(label, kind, String::new())))
    };
    let config = &cursor.project.snapshot.session.config;
    let helm = cursor.project.workspace().and_then(|it| it.helm(&config.given)).unwrap_or(HelmVersion::DEFAULT);
    let items = match word {
        Word::Function => {
            let functions = plain(
                &mut rutter_engine::functions(helm).names().map(|name| name as &str),
                CompletionItemKind::Function,
            );
            [functions, plain(&mut KEYWORDS.split(' '), CompletionItemKind::Keyword)].concat()
        }
        Word::Variable => {
            let declarations = text[..action.start].split("{{").filter_map(|action| Some(action.split_once(":=")?.0));
            let names =
                declarations.flat_map(|names| names.split('$').skip(1)).map(|name| name.trim_end_matches([',', ' ']));
            plain(&mut names.filter(|name| is_identifier(name)), CompletionItemKind::Variable)
        }
        Word::Helper => inspect(cursor, stand_in(cursor, action, "1", helm).0, |inspection| {
            let mut seen = BTreeSet::new();
            let helper = |each: &rutter_check::Occurrence| match &each.symbol {
                Symbol::Helper(name) if seen.insert(name.clone()) => Some(item(
                    name,
                    CompletionItemKind::Function,
                    each.comment().map(|it| block("", &it)).unwrap_or_default(),
                )),
                _ => None,
            };
            inspection.helpers().iter().filter_map(helper).collect()
        })?,
        Word::Field(chain) => {
            let (probed, offset) = stand_in(cursor, action, &format!("{chain}.{PROBE}"), helm);
            let mut fields =
                inspect(cursor, probed, |inspection| fields(cursor, inspection, chain, offset)).unwrap_or_default();
            fields.retain(|item| is_identifier(&item.label));
            let last = chain.rsplit_once('.').map_or("", |(_, last)| last.trim_end_matches(')'));
            match OBJECTS.iter().find(|(name, _)| *name == last) {
                Some((_, own)) if fields.is_empty() => plain(&mut own.split(' '), CompletionItemKind::Field),
                _ => fields,
            }
        }
    };
    Some((items, bytes))
}

fn is_identifier(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_')
}

/// The keys of each map that the probe at an offset is looked up in.
fn fields(cursor: &Cursor, inspection: &Inspection, chain: &str, probe: usize) -> Vec<CompletionItem> {
    let found = inspection.symbols_at(&cursor.project.name, probe).into_iter().filter_map(|each| match each.symbol {
        Symbol::Value(mut path) => path.pop().map(|_| path),
        Symbol::Helper(_) => None,
    });
    let mut parents = Vec::from_iter(found);
    parents.extend(parents.is_empty().then(|| cursor.spelt_path(chain, inspection)).flatten());
    let mut seen = BTreeSet::new();
    parents.iter().flat_map(|parent| keys(inspection, parent)).filter(|item| seen.insert(item.label.clone())).collect()
}

/// The text with an expression in place of the action, in a form that compiles if there is one; and where that ends.
fn stand_in(cursor: &Cursor, action: &Range<usize>, expression: &str, helm: &HelmVersion) -> (String, usize) {
    const MAX_OPEN_BLOCKS: usize = 4;
    let form = |(keyword, ends): (&str, usize)| {
        let opening = format!("{{{{ {keyword}{expression}");
        let text = cursor.lines.replaced(action.clone(), &format!("{opening} }}}}")) + &"{{ end }}".repeat(ends);
        (text, action.start + opening.len())
    };
    let compiles = |(text, _): &(String, usize)| {
        let _budget = Budget::begin(Limits::DEFAULT);
        Program::compile(text.as_str().into(), rutter_engine::functions(helm)).is_ok()
    };
    // The action may open a block whose `end` is there, or lie in blocks whose `end` is not there yet.
    let forms = [("", 0), ("if ", 0)].into_iter().chain((1..=MAX_OPEN_BLOCKS).map(|ends| ("", ends)));
    forms.map(form).find(compiles).unwrap_or_else(|| form(("", 0)))
}
