//! What a request's position is in: an action of a template, or a key among values.

use std::ops::Range;
use std::rc::Rc;

use lsp_types::TextDocumentPositionParams;
use rutter_check::{Inspection, Symbol};
use rutter_workspace::jobs::editor::FileRelease;
use rutter_yaml::Step;

use crate::cursor::template::{self, Word};
use crate::cursor::yaml;
use crate::lines::Lines;
use crate::project::Project;
use crate::snapshot::Snapshot;

pub(super) struct Cursor<'a> {
    pub project: Project<'a>,
    pub lines: Rc<Lines>,
    pub offset: usize,
    pub subject: Subject,
}

pub(super) enum Subject {
    Action(Range<usize>),
    /// Its parent starts at the top of the values, and not at that of the file.
    Key(yaml::Place),
}

impl<'a> Cursor<'a> {
    pub fn at(snapshot: &'a Snapshot, at: &TextDocumentPositionParams) -> Option<Cursor<'a>> {
        let project = Project::around(snapshot, &snapshot.documents.path_of(&at.text_document.uri.0)?);
        let lines = project.lines(&project.path)?;
        let (text, offset) = (&lines.text, lines.offset(at.position));
        let chart = project.chart();
        let within = chart.as_ref().and_then(|chart| project.path.strip_prefix(chart).ok());
        let subject = if within.is_some_and(|path| path.iter().any(|part| part == "templates")) {
            Subject::Action(template::action_at(text, offset)?)
        } else if within.is_none_or(|path| path.ends_with("values.yaml") || path.starts_with("ci")) {
            let mut place = yaml::place_at(text, offset)?;
            let is_object = chart.is_none()
                && ["apiVersion:", "kind:"].iter().all(|key| text.lines().any(|it| it.starts_with(key)));
            if is_object || project.settings_file().as_ref() == Some(&project.path) {
                place.parent.drain(..yaml::start_of_values(&place.parent)?);
            }
            Subject::Key(place)
        } else {
            return None;
        };
        Some(Cursor { project, lines, offset, subject })
    }

    /// The releases of a project's file, with the one at the cursor first. The project may have other text on the same lines.
    pub fn releases(&self, project: &Project) -> Vec<FileRelease> {
        let mut releases = project.releases(false).unwrap_or_default();
        let line = self.lines.position(self.offset).line as usize + 1;
        let separators =
            Vec::from_iter(self.lines.text.lines().zip(1..).filter(|(it, _)| it.starts_with("---")).map(|(_, at)| at));
        let document_of = |line: usize| separators.partition_point(|&separator: &usize| separator <= line);
        let distance = |&other: &usize| (other > line, other.abs_diff(line));
        let nearest = |release: &FileRelease| {
            release.lines.iter().filter(|it| document_of(**it) == document_of(line)).map(distance).min()
        };
        releases.retain(|release| release.lines.is_empty() || nearest(release).is_some());
        releases.sort_by_key(nearest);
        releases
    }

    /// Asks a question of the likeliest release.
    pub fn inspect<T>(&self, project: &Project, question: impl FnOnce(&Inspection) -> T) -> Option<T> {
        project.workspace().ok()?.inspect(self.releases(project).first()?, |inspection, _| question(inspection)).ok()
    }

    /// What the name at the cursor stands for, and its bytes.
    pub fn symbols(&self, inspection: &Inspection) -> Option<(Vec<Symbol>, Range<usize>)> {
        let (file, text) = (&self.project.name, &self.lines.text);
        let action = match &self.subject {
            Subject::Action(action) => action,
            Subject::Key(place) => {
                let path = [inspection.scope_of(file), place.parent.clone(), vec![Step::key(&place.key)]].concat();
                return (!place.key.is_empty()).then(|| (vec![Symbol::Value(path)], place.key_bytes.clone()));
            }
        };
        let found = inspection.symbols_at(file, self.offset);
        if let Some(span) = found.first().map(|first| &first.span) {
            let bytes = span.offset..span.end.unwrap_or(span.offset);
            return Some((found.into_iter().map(|occurrence| occurrence.symbol).collect(), bytes));
        }
        // The file may not parse.
        let (word, bytes) = template::word_at(text, action, self.offset)?;
        let symbol = match word {
            Word::Helper => Symbol::Helper(text[bytes.clone()].to_owned()),
            Word::Field(chain) => {
                Symbol::Value([self.spelt_path(chain, inspection)?, vec![Step::key(&text[bytes.clone()])]].concat())
            }
            Word::Variable | Word::Function => return None,
        };
        Some((vec![symbol], bytes))
    }

    /// The path of a chain that spells out `.Values`.
    pub fn spelt_path(&self, chain: &str, inspection: &Inspection) -> Option<Vec<Step>> {
        let chain = chain.replace(['(', ')'], "");
        let mut fields = chain.split('.');
        fields.find(|field| *field == "Values")?;
        Some(inspection.scope_of(&self.project.name).into_iter().chain(fields.map(Step::key)).collect())
    }
}
