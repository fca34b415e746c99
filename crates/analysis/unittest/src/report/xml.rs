//! The plugin's four XML reports, with its elements and its names for tests. The text of a failure is rutter's.
//!
//! The plugin leaves out a suite that it cannot read, so that its report looks clean. Here that is a suite with an
//! error and no tests, in the formats that have such a thing.

use std::time::{Duration, SystemTime};

use rutter_report::terminal::Colours;
use rutter_report::xml::{Element, element};

use super::failure::verdict_lines;
use crate::outcome::{ChartOutcome, SuiteOutcome, TestOutcome, Verdict};
use crate::source::Remark;

const FRAMEWORK: &str = "helm-unittest";
const XUNIT_METHOD: &str = "Helm-Validation";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum XmlFormat {
    JUnit,
    NUnit,
    XUnit,
    Sonar,
}

struct Run<'a> {
    suites: Vec<&'a SuiteOutcome>,
    errors: Vec<&'a Remark>,
    /// In UTC.
    date: String,
    time: String,
}

pub fn xml(outcomes: &[ChartOutcome], format: XmlFormat, now: SystemTime) -> String {
    let now = jiff::Timestamp::try_from(now).unwrap_or_default();
    let run = Run {
        suites: outcomes.iter().flat_map(|chart| &chart.suites).collect(),
        errors: outcomes.iter().flat_map(|chart| &chart.errors).collect(),
        date: now.strftime("%Y-%m-%d").to_string(),
        time: now.strftime("%H:%M:%S").to_string(),
    };
    let root = match format {
        XmlFormat::JUnit => run.junit(),
        XmlFormat::NUnit => run.nunit(),
        XmlFormat::XUnit => run.xunit(),
        XmlFormat::Sonar => run.sonar(),
    };
    root.to_document()
}

/// How many tests had each verdict.
#[derive(Clone, Copy, Default)]
struct Counts {
    total: usize,
    passed: usize,
    skipped: usize,
    failed: usize,
    errored: usize,
}

impl Counts {
    const OF_UNREADABLE_SUITE: Counts = Counts { total: 0, passed: 0, skipped: 0, failed: 0, errored: 1 };

    fn of<'a>(tests: impl IntoIterator<Item = &'a TestOutcome>) -> Counts {
        let mut counts = Counts::default();
        for test in tests {
            counts.total += 1;
            match test.verdict {
                Verdict::Passed => counts.passed += 1,
                Verdict::Skipped(_) => counts.skipped += 1,
                Verdict::Failed(_) => counts.failed += 1,
                Verdict::Errored(_) => counts.errored += 1,
            }
        }
        counts
    }
}

fn seconds(duration: Duration) -> String {
    format!("{:.3}", duration.as_secs_f64())
}

fn class_name(suite: &SuiteOutcome) -> &str {
    suite.name.rsplit('/').next().unwrap_or_default()
}

fn details(test: &TestOutcome) -> String {
    verdict_lines(&test.verdict, Colours::Off).join("\n")
}

/// The element by which JUnit and Sonar tell that a test did not pass.
fn verdict_element(test: &TestOutcome) -> Option<Element> {
    let (name, message) = match &test.verdict {
        Verdict::Passed => return None,
        Verdict::Skipped(reason) => ("skipped", reason.as_str()),
        Verdict::Failed(_) => ("failure", "Failed"),
        Verdict::Errored(_) => ("error", "Error"),
    };
    Some(element(name).with("message", message).text(&details(test)))
}

impl Run<'_> {
    fn junit(&self) -> Element {
        let head = |name: &str, counts: Counts, duration| {
            element("testsuite")
                .with("tests", counts.total)
                .with("failures", counts.failed)
                .with("errors", counts.errored)
                .with("package", "")
                .with("time", seconds(duration))
                .with("name", name)
                .with("timestamp", format!("{}T{}", self.date, self.time))
                .with("hostname", "localhost")
                .child(
                    element("properties")
                        .child(element("property").with("name", "helm-unittest.version").with("value", "1.6")),
                )
        };
        let suites = self.suites.iter().map(|suite| {
            head(&suite.name, Counts::of(&suite.tests), suite.duration()).children(suite.tests.iter().map(|test| {
                let verdict = verdict_element(test)
                    .map(|verdict| if test.has_failed() { verdict.with("type", "") } else { verdict });
                element("testcase")
                    .with("classname", class_name(suite))
                    .with("name", &test.name)
                    .with("time", seconds(test.duration))
                    .children(verdict)
            }))
        });
        let errors = self.errors.iter().map(|error| {
            head(&error.place.file, Counts::OF_UNREADABLE_SUITE, Duration::ZERO)
                .child(element("system-err").text(&error.to_string()))
        });
        element("testsuites").children(suites.chain(errors).enumerate().map(|(id, suite)| suite.with("id", id)))
    }

    fn sonar(&self) -> Element {
        let case = |test: &TestOutcome| {
            element("testCase")
                .with("name", &test.name)
                .with("duration", test.duration.as_millis())
                .children(verdict_element(test))
        };
        let file =
            |suite: &&SuiteOutcome| element("file").with("path", &suite.file).children(suite.tests.iter().map(case));
        element("testExecutions").with("version", 1).children(self.suites.iter().map(file))
    }

    fn xunit(&self) -> Element {
        let counted = |element: Element, counts: Counts, duration| {
            element
                .with("time", seconds(duration))
                .with("total", counts.total)
                .with("passed", counts.passed)
                .with("failed", counts.failed)
                .with("skipped", counts.skipped)
        };
        let assembly = |file: &str, counts: Counts, duration| {
            let head = element("assembly")
                .with("name", file)
                .with("config-file", file)
                .with("test-framework", FRAMEWORK)
                .with("run-date", &self.date)
                .with("run-time", &self.time);
            counted(head, counts, duration).with("errors", counts.errored).child(element("environment").text("rutter"))
        };
        let suites = self.suites.iter().map(|suite| {
            let counts = Counts::of(&suite.tests);
            let collection = counted(element("collection").with("name", &suite.name), counts, suite.duration());
            let tests = suite.tests.iter().map(|test| xunit_test(suite, test));
            assembly(&suite.file, counts, suite.duration()).child(collection.children(tests))
        });
        let errors = self.errors.iter().map(|error| {
            let entry = element("error")
                .with("type", "Error")
                .with("name", "Error")
                .child(xunit_failure(true, &error.to_string()));
            assembly(&error.place.file, Counts::OF_UNREADABLE_SUITE, Duration::ZERO)
                .child(element("errors").child(entry))
        });
        element("assemblies").children(suites.chain(errors))
    }

    fn nunit(&self) -> Element {
        let fixture = |name: &str, file: &str| {
            element("test-suite").with("type", "TestFixture").with("name", name).with("description", file)
        };
        let suites = self.suites.iter().map(|suite| {
            let head = nunit_result(
                fixture(&suite.name, &suite.file),
                !suite.has_passed(),
                suite.is_skipped(),
                suite.duration(),
            );
            let tests = suite.tests.iter().map(|test| nunit_test(suite, test));
            head.with("executed", !suite.is_skipped()).child(element("results").children(tests))
        });
        let errors = self.errors.iter().map(|error| {
            let head = nunit_result(fixture("", &error.place.file), true, false, Duration::ZERO);
            head.with("executed", false).child(nunit_failure("Error", &error.to_string()))
        });
        let unknown = ["clr-version", "os-version", "platform", "cwd", "machine-name", "user", "user-domain"];
        let environment = element("environment").with("nunit-version", "2.5.8.0");
        let counts = Counts::of(self.suites.iter().flat_map(|suite| &suite.tests));
        element("test-results")
            .with("name", FRAMEWORK)
            .with("total", counts.total)
            .with("errors", counts.errored + self.errors.len())
            .with("failures", counts.failed)
            .with("inconclusive", 0)
            .with("not-run", 0)
            .with("ignored", 0)
            .with("skipped", counts.skipped)
            .with("invalid", 0)
            .with("date", &self.date)
            .with("time", &self.time)
            .child(unknown.into_iter().fold(environment, |environment, name| environment.with(name, "unknown")))
            .child(element("culture-info").with("current-culture", "").with("current-uiculture", ""))
            .children(suites.chain(errors))
    }
}

fn xunit_test(suite: &SuiteOutcome, test: &TestOutcome) -> Element {
    let (result, inner) = match test.verdict {
        Verdict::Passed => ("Pass", None),
        Verdict::Skipped(_) => ("Skip", Some(element("reason").text(&details(test)))),
        _ => ("Fail", Some(xunit_failure(test.has_errored(), &details(test)))),
    };
    element("test")
        .with("name", &test.name)
        .with("type", class_name(suite))
        .with("method", XUNIT_METHOD)
        .with("time", seconds(test.duration))
        .with("result", result)
        .children(inner)
}

fn xunit_failure(is_error: bool, details: &str) -> Element {
    element("failure")
        .with("exception-type", format!("{XUNIT_METHOD}{}", if is_error { "-Error" } else { "" }))
        .child(element("message").text("Failed"))
        .child(element("stack-trace").text(details))
}

fn nunit_test(suite: &SuiteOutcome, test: &TestOutcome) -> Element {
    let inner = match test.verdict {
        Verdict::Passed => None,
        Verdict::Skipped(_) => Some(element("reason").child(element("message").text(&details(test)))),
        _ => Some(nunit_failure("Failed", &details(test))),
    };
    let head = element("test-case")
        .with("name", &test.name)
        .with("description", format!("{}.{}", class_name(suite), test.name));
    nunit_result(head, test.has_failed(), test.is_skipped(), test.duration)
        .with("executed", !test.has_errored() && !test.is_skipped())
        .children(inner)
}

fn nunit_result(head: Element, has_failed: bool, is_skipped: bool, duration: Duration) -> Element {
    let result = match (is_skipped, has_failed) {
        (true, _) => "Skipped",
        (_, true) => "Failed",
        _ => "Success",
    };
    head.with("success", result == "Success").with("time", seconds(duration)).with("asserts", 0).with("result", result)
}

fn nunit_failure(message: &str, details: &str) -> Element {
    element("failure").child(element("message").text(message)).child(element("stack-trace").text(details))
}
