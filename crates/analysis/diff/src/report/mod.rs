//! Lays diffs out for a terminal, a pull request or a program. The first two share an `outline`.

mod json;
mod markdown;
mod outline;
mod text;

use rutter_report::terminal::Colours;

use crate::change::{Action, ObjectChange};
use crate::diff::Diff;
use outline::Outline;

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
        Format::Text => text::report(&Outline::of(diffs), Colours::Off),
        Format::Coloured => text::report(&Outline::of(diffs), Colours::On),
        Format::Markdown => markdown::report(&Outline::of(diffs)),
        Format::Json => json::report(diffs),
    }
}

impl Diff {
    /// Frees what a report in this format does not show. Call it before keeping the diffs of many releases.
    pub fn shrink_for(&mut self, format: Format) {
        let mut room = if format == Format::Markdown { markdown::LONGEST_COMMENT } else { usize::MAX };
        for field in self.objects.iter_mut().flat_map(|object| &mut object.fields) {
            if format == Format::Json {
                field.lines = Vec::new();
                continue;
            }
            field.values = Default::default();
            let room_for_field = if format == Format::Markdown { room.min(markdown::LONGEST_OBJECT) } else { room };
            let mut size = 0;
            let fitting = field.lines.iter().take_while(|line| {
                size += line.text.len() + 1;
                size <= room_for_field
            });
            let count = fitting.count();
            field.is_cut_short = count < field.lines.len();
            field.lines.truncate(count);
            field.lines.shrink_to_fit();
            room = room.saturating_sub(size);
        }
    }
}

impl Action {
    fn word(self) -> &'static str {
        match self {
            Action::Add => "added",
            Action::Change => "changed",
            Action::Delete => "deleted",
            Action::Keep => "kept",
        }
    }
}

impl ObjectChange {
    fn heading(&self) -> String {
        let hook = if self.is_hook { ", a hook," } else { "" };
        let what = match self.action {
            Action::Keep => "leaves the release, and is kept in the cluster".to_owned(),
            action => format!("is {}", action.word()),
        };
        format!("{}{hook} {what}{}", self.identity, with(self.witness.as_deref()))
    }
}

fn with(witness: Option<&str>) -> String {
    witness.filter(|flags| !flags.is_empty()).map(|flags| format!(", with {flags}")).unwrap_or_default()
}
