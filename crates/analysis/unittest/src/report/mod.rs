//! Writes outcomes for a terminal, for GitHub, and as the plugin's XML reports.

mod failure;
mod github;
mod text;
mod xml;

pub use github::github_commands;
pub use text::{chart_text, summary_text};
pub use xml::{XmlFormat, xml};
