//! The formats of a report.

mod github;
pub(crate) mod json;
mod sarif;
mod text;

use crate::{Report, Severity};
pub(crate) use text::excerpt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    Text,
    /// Text with a terminal's colours.
    Coloured,
    Json,
    /// SARIF 2.1.0.
    Sarif,
    /// The workflow commands of GitHub Actions, which become annotations.
    Github,
}

impl Report {
    pub fn render(&self, format: Format) -> String {
        match format {
            Format::Text | Format::Coloured => text::render(self, format == Format::Coloured),
            Format::Json => json::render(self),
            Format::Sarif => sarif::render(self),
            Format::Github => github::render(self),
        }
    }

    fn summary(&self) -> String {
        let counted = |count: usize, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
        let severities = [Severity::Error, Severity::Warning, Severity::Info];
        let counts = severities
            .into_iter()
            .map(|severity| (self.count(severity), severity_name(severity)))
            .filter(|(count, _)| *count > 0);
        let mut parts: Vec<String> = counts.map(|(count, noun)| counted(count, noun)).collect();
        if parts.is_empty() {
            parts.push("no findings".into());
        }
        if self.ignored > 0 {
            parts.push(format!("{} ignored", self.ignored));
        }
        let charts = (self.charts > 0)
            .then(|| format!("{}, {}, ", counted(self.charts, "chart"), counted(self.renders, "render")));
        let mut summary =
            format!("{}{}: {}\n", charts.unwrap_or_default(), counted(self.objects, "object"), parts.join(", "));
        if self.unchecked > 0 {
            let kinds: Vec<String> = self.unchecked_kinds.iter().map(|kind| printable(kind)).collect();
            summary += &format!("No schema for {}: {}\n", counted(self.unchecked, "object"), kinds.join(", "));
        }
        summary
    }
}

fn severity_name(severity: Severity) -> &'static str {
    match severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Info => "note",
    }
}

/// A chart's text on one line, and unable to steer a terminal.
fn printable(text: &str) -> String {
    text.replace(['\n', '\t'], " ").replace(char::is_control, "\u{fffd}")
}
