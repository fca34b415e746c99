//! GitHub's workflow commands, which put each failure beside its line.

use super::failure::failure_lines;
use super::{Style, printable};
use crate::outcome::{ChartOutcome, Verdict};
use crate::source::Place;

pub fn github_commands(chart: &ChartOutcome) -> String {
    let mut commands = String::new();
    for (level, remarks) in [("error", &chart.errors), ("warning", &chart.warnings)] {
        commands.extend(remarks.iter().map(|remark| command(level, &remark.place, "rutter test", &remark.message)));
    }
    for test in chart.suites.iter().flat_map(|suite| &suite.tests) {
        match &test.verdict {
            Verdict::Passed | Verdict::Skipped(_) => {}
            Verdict::Errored(error) => commands += &command("error", &error.place, &test.name, &error.message),
            Verdict::Failed(failures) => {
                for failure in failures {
                    commands +=
                        &command("error", &failure.place, &test.name, &failure_lines(failure, Style::Plain).join("\n"));
                }
            }
        }
    }
    commands
}

fn command(level: &str, place: &Place, title: &str, message: &str) -> String {
    let data = |text: &str| printable(&text.replace('%', "%25").replace('\n', "%0A"));
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let line = place.line.map(|line| format!(",line={line}")).unwrap_or_default();
    format!("::{level} file={}{line},title={}::{}\n", property(&place.file), property(title), data(message))
}
