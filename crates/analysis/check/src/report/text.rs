use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use super::{is_steering, printable};
use crate::{Excerpt, Finding, Location, Report, Severity};

const WIDTH: usize = 140;

pub(super) fn render(report: &Report, is_coloured: bool) -> String {
    let renderer = if is_coloured { Renderer::styled() } else { Renderer::plain() }.term_width(WIDTH);
    let one = |finding: &Finding| {
        let level = match finding.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            Severity::Info => Level::NOTE,
        };
        let title = level.primary_title(printable(&finding.message)).id(finding.rule.name());
        renderer.render(&[with_body(Group::with_title(title), finding)]) + "\n\n"
    };
    report.shown().into_iter().map(one).collect::<String>() + &report.summary()
}

/// A finding without its title, to stand below another message.
pub(crate) fn excerpt(finding: &Finding) -> String {
    Renderer::plain().term_width(WIDTH).render(&[with_body(Group::with_level(Level::ERROR), finding)])
}

fn with_body<'a>(group: Group<'a>, finding: &'a Finding) -> Group<'a> {
    let Location { file, line, text, .. } = &finding.location;
    let text = text.replace(|c| c != '\t' && is_steering(c), "\u{fffd}");
    let underlined = underlined(&finding.location, &text);
    let snippet = Snippet::source(text).line_start(*line).path(printable(file));
    let related = finding
        .related
        .iter()
        .map(|(Location { file, line, column, .. }, role)| format!("{role}: {file}:{line}:{column}"));
    let object = finding.object.iter().map(|object| format!("in {object}"));
    let values = finding.values.iter().filter(|values| *values != file).map(|values| format!("with {values}"));
    let version = finding.kube_version.iter().map(|version| format!("on Kubernetes {version}"));
    let witness = finding.witness.iter().map(|witness| format!("to see it: {}", witness.command));
    let notes = object
        .chain(releases(&finding.releases))
        .chain(values)
        .chain(version)
        .chain(related)
        .chain(witness)
        .map(|note| printable(&note))
        .chain(finding.rendered.as_ref().map(rendered));
    group
        .element(snippet.annotation(AnnotationKind::Primary.span(underlined)))
        .elements(notes.map(|note| Level::NOTE.message(note)))
        .element(Level::HELP.message(printable(&finding.fix)))
}

fn releases(names: &[String]) -> Option<String> {
    const MOST_NAMED: usize = 3;
    let more = if names.len() > MOST_NAMED { ", ..." } else { "" };
    match names {
        [] => None,
        [only] => Some(format!("in the release {only}")),
        _ => Some(format!("in {} releases: {}{more}", names.len(), names[..names.len().min(MOST_NAMED)].join(", "))),
    }
}

/// The bytes of a location within its first line.
fn underlined(Location { line, column, end_line, end_column, .. }: &Location, text: &str) -> Range<usize> {
    let offset_of = |column: usize| text.char_indices().nth(column - 1).map_or(text.len(), |(offset, _)| offset);
    offset_of(*column)..if end_line == line { offset_of(*end_column) } else { text.len() }
}

fn rendered(Excerpt { first_line, lines, marked }: &Excerpt) -> String {
    let numbered = lines.iter().enumerate().map(|(index, line)| {
        let shown: String = printable(&line.replace('\t', "\u{2192}")).chars().take(WIDTH).collect();
        format!("\n{} {:>3} | {shown}", if index == *marked { '>' } else { ' ' }, first_line + index)
            .trim_end()
            .to_owned()
    });
    format!("it renders as{}", numbered.collect::<String>())
}
