//! GitHub's workflow commands, which put each failure beside its line.

use rutter_files::Files;
use rutter_report::Severity;
use rutter_report::github::Annotation;
use rutter_report::terminal::Colours;

use super::failure::failure_lines;
use crate::outcome::{ChartOutcome, Verdict};
use crate::source::Place;

pub fn github_commands(chart: &ChartOutcome, files: &Files) -> String {
    let command = |severity, place: &Place, title: &str, message: &str| {
        let file = &files.name_from_work_tree(&place.file).unwrap_or_else(|| place.file.clone());
        Annotation { severity, file, line: place.line, column: None, title, message }.command()
    };
    let mut commands = String::new();
    for (severity, remarks) in [(Severity::Error, &chart.errors), (Severity::Warning, &chart.warnings)] {
        commands.extend(remarks.iter().map(|remark| command(severity, &remark.place, "rutter test", &remark.message)));
    }
    for test in chart.suites.iter().flat_map(|suite| &suite.tests) {
        match &test.verdict {
            Verdict::Passed | Verdict::Skipped(_) => {}
            Verdict::Errored(error) => commands += &command(Severity::Error, &error.place, &test.name, &error.message),
            Verdict::Failed(failures) => {
                for failure in failures {
                    commands += &command(
                        Severity::Error,
                        &failure.place,
                        &test.name,
                        &failure_lines(failure, Colours::Off).join("\n"),
                    );
                }
            }
        }
    }
    commands
}
