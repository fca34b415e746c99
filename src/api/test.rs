use std::fmt;
use std::time::Duration;

use rutter_unittest::{ChartOutcome, Colours, chart_text, summary_text};

/// What the suites of some charts gave. It displays as `rutter test` prints it.
#[derive(Debug)]
pub struct TestReport {
    charts: Vec<ChartOutcome>,
    duration: Duration,
    /// A selection may leave nothing to run.
    may_be_empty: bool,
}

/// One test of a suite.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TestCase<'a> {
    /// The suite's file.
    pub file: &'a str,
    /// The suite's name.
    pub suite: &'a str,
    /// What the test's `it` says.
    pub name: &'a str,
    /// How it ended.
    pub verdict: Verdict,
}

/// How a test ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// Every assertion holds.
    Passed,
    /// The suite says to skip it.
    Skipped,
    /// An assertion does not hold.
    Failed,
    /// The test could not be rendered.
    Errored,
}

impl TestReport {
    pub(crate) fn new(charts: Vec<ChartOutcome>, duration: Duration, may_be_empty: bool) -> TestReport {
        TestReport { charts, duration, may_be_empty }
    }

    /// Whether every suite could be read, and no test failed. A run that found no test has not passed.
    pub fn has_passed(&self) -> bool {
        self.charts.iter().all(ChartOutcome::has_passed)
            && (self.may_be_empty || self.charts.iter().any(ChartOutcome::has_tests))
    }

    /// In the order in which they ran.
    pub fn tests(&self) -> impl Iterator<Item = TestCase<'_>> {
        self.charts.iter().flat_map(|chart| &chart.suites).flat_map(|suite| {
            suite.tests.iter().map(|test| {
                let verdict = match test.verdict {
                    rutter_unittest::Verdict::Passed => Verdict::Passed,
                    rutter_unittest::Verdict::Skipped(_) => Verdict::Skipped,
                    rutter_unittest::Verdict::Failed(_) => Verdict::Failed,
                    rutter_unittest::Verdict::Errored(_) => Verdict::Errored,
                };
                TestCase { file: &suite.file, suite: &suite.name, name: &test.name, verdict }
            })
        })
    }
}

impl fmt::Display for TestReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.charts.iter().try_for_each(|chart| f.write_str(&chart_text(chart, Colours::Off)))?;
        f.write_str(&summary_text(&self.charts, self.duration, Colours::Off))
    }
}
