//! The formats of a report. `rutter_report` does the escaping for each.

mod github;
mod gitlab;
mod json;
mod junit;
mod sarif;
mod text;
mod words;

use rutter_report::terminal::Colours;
pub(crate) use text::excerpt;

use crate::report::Report;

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
    /// GitLab's Code Quality report.
    Gitlab,
    Junit,
}

impl Report {
    pub fn render(&self, format: Format) -> String {
        match format {
            Format::Text => text::render(self, Colours::Off),
            Format::Coloured => text::render(self, Colours::On),
            Format::Json => json::render(self),
            Format::Sarif => sarif::render(self),
            Format::Github => github::render(self),
            Format::Gitlab => gitlab::render(self),
            Format::Junit => junit::render(self),
        }
    }
}
