//! A message with the source line that it is about, in the style of a compiler.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer};

use crate::terminal::{Colours, break_log_commands, is_unsafe, printable, printable_lines};
use crate::{Location, Severity};

/// Longer source lines are cut to fit.
pub const WIDTH: usize = 140;

pub struct Snippet<'a> {
    pub severity: Severity,
    /// The rule and the message. `None` for a snippet that stands below another message.
    pub title: Option<(&'a str, &'a str)>,
    pub location: &'a Location,
    /// Each may have several lines.
    pub notes: Vec<String>,
    pub help: &'a str,
}

impl Snippet<'_> {
    /// The lines of the snippet, without a final line break.
    pub fn render(&self, colours: Colours) -> String {
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            Severity::Note => Level::NOTE,
        };
        let one_line = |text: &str| printable(&text.replace(['\n', '\t'], " "));
        let group = match self.title {
            Some((rule, message)) => Group::with_title(level.primary_title(one_line(message)).id(rule)),
            None => Group::with_level(level),
        };
        // One character stands for each unsafe one, so that the columns still fit.
        let line = self.location.text.replace(is_unsafe, "\u{fffd}");
        let underline = AnnotationKind::Primary.span(underlined(self.location, &line));
        let source = annotate_snippets::Snippet::source(line).line_start(self.location.line);
        let group = group
            .element(source.path(one_line(&self.location.file)).annotation(underline))
            .elements(self.notes.iter().map(|note| Level::NOTE.message(printable_lines(note))))
            .element(Level::HELP.message(one_line(self.help)));
        let renderer = if colours == Colours::On { Renderer::styled() } else { Renderer::plain() };
        break_log_commands(&renderer.term_width(WIDTH).render(&[group]), "# ")
    }
}

/// The bytes of a location within its first line.
fn underlined(Location { line, column, end_line, end_column, .. }: &Location, text: &str) -> Range<usize> {
    let offset_of = |column: usize| text.char_indices().nth(column - 1).map_or(text.len(), |(offset, _)| offset);
    offset_of(*column)..if end_line == line { offset_of(*end_column) } else { text.len() }
}
