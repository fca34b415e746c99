//! Writes outcomes for a terminal, for GitHub, and as the plugin's XML reports.

mod failure;
mod github;
mod text;
mod xml;

pub use github::github_commands;
pub use text::{chart_text, summary_text};
pub use xml::{XmlFormat, xml};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Plain,
    Coloured,
}

const RED: anstyle::Style = anstyle::AnsiColor::Red.on_default();
const GREEN: anstyle::Style = anstyle::AnsiColor::Green.on_default();
const YELLOW: anstyle::Style = anstyle::AnsiColor::Yellow.on_default();
const BOLD: anstyle::Style = anstyle::Style::new().bold();
const FAINT: anstyle::Style = anstyle::Style::new().dimmed();
const NORMAL: anstyle::Style = anstyle::Style::new();

impl Style {
    /// A piece of one line. All text goes through here, so that a chart's cannot steer the terminal.
    fn paint(self, look: anstyle::Style, text: &str) -> String {
        let text = printable(text);
        if self == Style::Coloured { format!("{look}{text}{look:#}") } else { text }
    }
}

/// With an escape for each control character but the tab.
pub fn printable(text: &str) -> String {
    let mut printable = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() && c != '\t' {
            printable.extend(c.escape_default());
        } else {
            printable.push(c);
        }
    }
    printable
}
