//! Lays diffs out for a terminal, a pull request or a program. The first two share the summary and the lines made here.

mod json;
mod markdown;
mod text;

use std::collections::BTreeSet;

use rutter_report::counted;
use rutter_report::terminal::Colours;
use rutter_value::Data;
use similar::{ChangeTag, TextDiff};

use crate::fields::FieldChange;
use crate::{Action, Diff, ObjectChange, lists};

/// Unchanged lines around a change within a text.
const CONTEXT: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Text,
    Coloured,
    Markdown,
    Json,
}

/// The report on some releases. If there are several, those without a change are only counted.
pub fn report(diffs: &[Diff], format: Format) -> String {
    match format {
        Format::Text => text::report(diffs, Colours::Off),
        Format::Coloured => text::report(diffs, Colours::On),
        Format::Markdown => markdown::report(diffs),
        Format::Json => json::report(diffs),
    }
}

/// One line of an object's diff.
enum Line {
    Path(String),
    Removed(String),
    Added(String),
    Kept(String),
}

impl Line {
    /// As in a unified diff, whose first column tells its kind.
    fn text(&self) -> String {
        match self {
            Line::Path(path) => format!("  {path}"),
            Line::Removed(text) => format!("-   {text}"),
            Line::Added(text) => format!("+   {text}"),
            Line::Kept(text) => format!("    {text}"),
        }
    }
}

/// The first line of a report on any number of releases but one.
fn overview(diffs: &[Diff]) -> Option<String> {
    let changed = diffs.iter().filter(|diff| !diff.objects.is_empty()).count();
    (diffs.len() != 1).then(|| format!("{changed} of {} would change.", counted(diffs.len(), "release")))
}

/// The releases that have something to say.
fn noteworthy(diffs: &[Diff]) -> impl Iterator<Item = &Diff> {
    diffs.iter().filter(|diff| {
        diffs.len() == 1 || !(diff.objects.is_empty() && diff.alerts.is_empty() && diff.notes.is_empty())
    })
}

impl Action {
    fn word(self) -> &'static str {
        match self {
            Action::Add => "added",
            Action::Change => "changed",
            Action::Delete => "deleted",
        }
    }
}

impl Diff {
    fn title(&self) -> String {
        self.chart.clone().unwrap_or_else(|| format!("{}/{}", self.namespace, self.name))
    }

    fn summary(&self) -> String {
        if self.objects.is_empty() {
            return "No object changes.".into();
        }
        let counts = [Action::Add, Action::Change, Action::Delete].map(|action| {
            format!("{} {}", self.objects.iter().filter(|object| object.action == action).count(), action.word())
        });
        format!("{}: {}.", counted(self.objects.len(), "object"), counts.join(", "))
    }

    /// The one line into which the labels that carry a version are folded.
    fn version_line(&self) -> Option<String> {
        let labels: BTreeSet<_> = self.objects.iter().flat_map(|object| &object.version_labels).collect();
        let objects = self.objects.iter().filter(|object| !object.version_labels.is_empty()).count();
        let labels: Vec<_> =
            labels.iter().map(|label| format!("{} {} -> {}", label.name, label.old, label.new)).collect();
        (objects > 0)
            .then(|| format!("Version labels change in {}: {}.", counted(objects, "object"), labels.join(", ")))
    }

    /// The objects in which more changes than version labels.
    fn detailed(&self) -> impl Iterator<Item = &ObjectChange> {
        self.objects.iter().filter(|object| !object.fields.is_empty())
    }
}

impl ObjectChange {
    fn heading(&self) -> String {
        format!("{}{} is {}", self.identity, if self.is_hook { ", a hook," } else { "" }, self.action.word())
    }

    fn lines(&self) -> impl Iterator<Item = Line> {
        self.fields.iter().flat_map(FieldChange::lines)
    }
}

impl FieldChange {
    fn lines(&self) -> Vec<Line> {
        let mut lines = Vec::from_iter((!self.path.0.is_empty()).then(|| Line::Path(self.path.to_string())));
        match (self.old.as_text(), self.new.as_text()) {
            (Some(old), Some(new)) if old.contains(&b'\n') && new.contains(&b'\n') => {
                lines.extend(text_lines(&old.to_str(), &new.to_str()))
            }
            _ => {
                lines.extend(as_yaml(&self.old).split_terminator('\n').map(|line| Line::Removed(line.into())));
                lines.extend(as_yaml(&self.new).split_terminator('\n').map(|line| Line::Added(line.into())));
            }
        }
        lines
    }
}

/// Empty for what is not there.
fn as_yaml(data: &Data) -> String {
    match data {
        Data::Null => String::new(),
        // The writer would fold a long line.
        Data::Str(text) if text.len() > 60 && !text.contains(&b'\n') && text.trim_ascii().len() == text.len() => {
            text.to_string()
        }
        _ => match rutter_yaml::write(&data.to_value()) {
            Ok(text) => String::from_utf8_lossy(&text).into_owned(),
            Err(error) => format!("(not shown: {error})"),
        },
    }
}

/// The lines that change in a text, with some around them.
fn text_lines(old: &str, new: &str) -> Vec<Line> {
    let mut config = TextDiff::configure();
    if let Some(deadline) = lists::deadline() {
        config.deadline(deadline);
    }
    let diff = config.diff_lines(old, new);
    let mut lines = Vec::new();
    for (index, group) in diff.grouped_ops(CONTEXT).iter().enumerate() {
        if index > 0 {
            lines.push(Line::Kept("...".into()));
        }
        for change in group.iter().flat_map(|operation| diff.iter_changes(operation)) {
            let text = match change.value().strip_suffix('\n') {
                Some(text) => text.to_owned(),
                None if old.ends_with('\n') != new.ends_with('\n') => format!("{} (no line break)", change.value()),
                None => change.value().to_owned(),
            };
            lines.push(match change.tag() {
                ChangeTag::Delete => Line::Removed(text),
                ChangeTag::Insert => Line::Added(text),
                ChangeTag::Equal => Line::Kept(text),
            });
        }
    }
    lines
}
