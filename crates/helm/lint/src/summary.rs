//! The outcome of a run over several charts, and how `helm lint` prints it.

use rutter_chart::{Error, Warning};

use crate::message::{Report, Severity};
use crate::target::LintTarget;

/// What one run of `helm lint` found.
#[non_exhaustive]
pub struct Summary {
    /// Each path as it was given, with its report or the reason why there is nothing to lint.
    pub charts: Vec<(String, Result<Report, Error>)>,
    /// A run over one chart leaves it here, so that a process which is about to end need not free it.
    pub(crate) _only_target: Option<LintTarget>,
}

impl Summary {
    pub fn warnings(&self) -> impl Iterator<Item = &Warning> {
        self.charts.iter().flat_map(|(_, report)| report).flat_map(|report| &report.warnings)
    }

    /// How many charts have a message of at least this severity, or could not be linted.
    pub fn failures(&self, least: Severity) -> usize {
        self.charts.iter().filter(|(_, report)| reaches(report, least)).count()
    }

    /// Helm's last line, which is its error if a chart failed.
    pub fn count_line(&self, failures: usize) -> String {
        format!("{} chart(s) linted, {failures} chart(s) failed", self.charts.len())
    }

    /// Helm's text for each chart. Unless `least` is [`Severity::Info`], charts with nothing to show are left out.
    pub fn text(&self, least: Severity) -> String {
        let mut text = String::new();
        for (path, report) in &self.charts {
            if least != Severity::Info && !reaches(report, least) {
                continue;
            }
            text += &format!("==> Linting {path}\n");
            match report {
                Ok(report) => {
                    let shown = report.messages.iter().filter(|message| message.severity >= least);
                    text.extend(shown.map(|message| format!("{message}\n")));
                }
                Err(error) => text += &format!("Error {error}\n"),
            }
            text.push('\n');
        }
        text
    }
}

fn reaches(report: &Result<Report, Error>, least: Severity) -> bool {
    match report {
        Ok(report) => report.messages.iter().any(|message| message.severity >= least),
        Err(_) => true,
    }
}
