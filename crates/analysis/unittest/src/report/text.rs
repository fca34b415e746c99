//! The report for people. Its headings and its summary are laid out as the plugin's, which scripts may search.

use std::time::Duration;

use rutter_report::terminal::{BOLD, Colours, FAINT, GREEN, RED, YELLOW};

use super::failure::{remark_lines, verdict_lines};
use crate::outcome::{ChartOutcome, SnapshotCounts, SuiteOutcome, Verdict};

pub fn chart_text(chart: &ChartOutcome, colours: Colours) -> String {
    let mut text =
        format!("\n### Chart [ {} ] {}\n\n", colours.paint(BOLD, &chart.name), colours.paint(FAINT, &chart.path));
    for error in &chart.errors {
        text += &format!("{} {}\n", colours.paint(RED.invert(), " FAIL "), colours.paint(BOLD, &error.place.file));
        text += &indented(remark_lines(error, colours));
    }
    for suite in &chart.suites {
        text += &suite_text(suite, colours);
    }
    text
}

fn suite_text(suite: &SuiteOutcome, colours: Colours) -> String {
    let (style, label) = match suite.has_passed() {
        _ if suite.is_skipped() => (YELLOW, " SKIP "),
        true => (GREEN, " PASS "),
        false => (RED, " FAIL "),
    };
    let mut text = format!(
        "{} {}\t{}\n",
        colours.paint(style.invert(), label),
        colours.paint(BOLD, &suite.name),
        colours.paint(FAINT, &suite.file)
    );
    for test in &suite.tests {
        match &test.verdict {
            Verdict::Passed => {}
            Verdict::Skipped(reason) => {
                text += &format!("\t{}\n", colours.paint(YELLOW, &format!("- SKIPPED '{}': {reason}", test.name)))
            }
            verdict => {
                text += &format!("\t{}\n", colours.paint(RED.bold(), &format!("- {}", test.name)));
                text += &indented(verdict_lines(verdict, colours));
            }
        }
    }
    text
}

fn indented(lines: Vec<String>) -> String {
    lines.iter().map(|line| format!("\t  {line}\n")).collect::<String>() + "\n"
}

#[derive(Default)]
struct Counts {
    failed: usize,
    /// Some of those that failed.
    errored: usize,
    passed: usize,
    skipped: usize,
}

impl Counts {
    fn add(&mut self, has_failed: bool, has_errored: bool, is_skipped: bool) {
        self.failed += usize::from(has_failed);
        self.errored += usize::from(has_errored);
        self.skipped += usize::from(is_skipped);
        self.passed += usize::from(!has_failed && !is_skipped);
    }

    fn text(&self, colours: Colours) -> String {
        let failed = colours.paint(RED, &format!("{} failed, ", self.failed));
        format!(
            "{}{}{} passed, {}{} total",
            if self.failed > 0 { &failed } else { "" },
            unless_zero(self.errored, "", " errored, "),
            self.passed,
            unless_zero(self.skipped, "", " skipped, "),
            self.failed + self.passed + self.skipped
        )
    }
}

fn unless_zero(count: usize, before: &str, after: &str) -> String {
    if count == 0 { String::new() } else { format!("{before}{count}{after}") }
}

pub fn summary_text(outcomes: &[ChartOutcome], time: Duration, colours: Colours) -> String {
    let [mut charts, mut suites, mut tests] = <[Counts; 3]>::default();
    let mut snapshots = SnapshotCounts::default();
    for chart in outcomes {
        charts.add(!chart.has_passed(), !chart.errors.is_empty(), false);
        for suite in &chart.suites {
            suites.add(!suite.has_passed(), false, suite.is_skipped());
            snapshots.compared += suite.snapshots.compared;
            snapshots.failed += suite.snapshots.failed;
            snapshots.written += suite.snapshots.written;
            snapshots.removed += suite.snapshots.removed;
            for test in &suite.tests {
                tests.add(test.has_failed(), test.has_errored(), test.is_skipped());
            }
        }
    }
    let compared =
        Counts { failed: snapshots.failed, passed: snapshots.compared - snapshots.failed, ..Counts::default() };
    let not_run = unless_zero(outcomes.iter().map(|chart| chart.tests_not_run).sum(), "; ", " not run");
    let changes = unless_zero(snapshots.written, "; ", " written") + &unless_zero(snapshots.removed, "; ", " removed");
    let advice = if snapshots.failed > 0 { "; if the changes are right, update with -u" } else { "" };
    format!(
        "\nCharts:      {}\nTest Suites: {}\nTests:       {}{not_run}\nSnapshot:    {}{changes}{advice}\nTime:        {time:.1?}\n",
        charts.text(colours),
        suites.text(colours),
        tests.text(colours),
        compared.text(colours),
    )
}
