//! What a run gives. Nothing here is formatted yet.

use std::time::Duration;

use rutter_coverage::Coverage;
use rutter_engine::RenderedFile;
use rutter_value::limits;

use crate::excerpt::{excerpt, excerpts_of_difference};
use crate::source::{Place, Remark};

const MAX_MISMATCHES: usize = 10;
/// Pays for a byte that stays in the outcome until the run ends, and is then copied into each report.
pub(crate) const STEPS_PER_KEPT_BYTE: usize = 16;

#[derive(Debug, Default)]
#[non_exhaustive]
pub struct ChartOutcome {
    /// The chart's path, as it was given.
    pub path: String,
    /// Empty if the chart could not be loaded.
    pub name: String,
    /// Why the chart, or some of its suites, could not be run.
    pub errors: Vec<Remark>,
    pub warnings: Vec<Remark>,
    pub suites: Vec<SuiteOutcome>,
    /// The snapshot files that have changed, for the caller to write.
    pub snapshot_files: Vec<(String, Vec<u8>)>,
    pub coverage: Option<Coverage>,
    /// How many tests the filter, or an earlier failure, kept from running.
    pub tests_not_run: usize,
}

#[derive(Debug)]
#[non_exhaustive]
pub struct SuiteOutcome {
    pub name: String,
    /// Relative to the working folder.
    pub file: String,
    pub tests: Vec<TestOutcome>,
    pub snapshots: SnapshotCounts,
}

#[derive(Debug)]
#[non_exhaustive]
pub struct TestOutcome {
    pub name: String,
    pub verdict: Verdict,
    pub duration: Duration,
    /// Empty unless the settings ask for them.
    pub rendered_files: Vec<RenderedFile>,
}

#[derive(Debug)]
pub enum Verdict {
    Passed,
    /// Holds the reason.
    Skipped(String),
    Failed(Vec<Failure>),
    /// The test could not be rendered, or its output not be read. The place is the test's.
    Errored(Remark),
}

/// An assertion that does not hold, or an object that Kubernetes would refuse.
#[derive(Debug)]
#[non_exhaustive]
pub struct Failure {
    pub title: String,
    /// The assertion's line, or else the test's.
    pub place: Place,
    /// The first few mismatches.
    pub mismatches: Vec<Mismatch>,
    pub mismatches_left_out: usize,
}

/// One thing that is not as it should be.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Mismatch {
    /// The template's path, as `# Source:` lines give it.
    pub template: Option<String>,
    /// Counted from 0 within that template, as `documentIndex` is.
    pub document: Option<usize>,
    pub message: String,
    pub detail: Detail,
    /// The lines that the actual value came through, each with its part in that, such as "written at".
    pub origins: Vec<(&'static str, Place)>,
    /// The byte of the rendered file to trace.
    pub(crate) offset: Option<usize>,
}

/// The values of a mismatch, as YAML or as plain text. Large ones are shortened.
#[derive(Debug, Default)]
pub enum Detail {
    #[default]
    None,
    Actual(String),
    /// Two values that are shown one after the other.
    Both {
        expected: String,
        actual: String,
    },
    /// Two values that should be equal, shown as a diff.
    Unequal {
        expected: String,
        actual: String,
    },
}

#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct SnapshotCounts {
    pub compared: usize,
    pub failed: usize,
    /// New ones, and those that were updated.
    pub written: usize,
    /// Snapshots that no assertion takes any more.
    pub removed: usize,
}

impl ChartOutcome {
    pub fn has_tests(&self) -> bool {
        !self.suites.is_empty()
    }

    pub fn has_passed(&self) -> bool {
        self.errors.is_empty() && self.suites.iter().all(SuiteOutcome::has_passed)
    }
}

impl SuiteOutcome {
    pub fn has_passed(&self) -> bool {
        !self.tests.iter().any(TestOutcome::has_failed)
    }

    pub fn is_skipped(&self) -> bool {
        self.tests.iter().all(TestOutcome::is_skipped)
    }

    pub fn duration(&self) -> Duration {
        self.tests.iter().map(|test| test.duration).sum()
    }
}

impl TestOutcome {
    pub fn has_failed(&self) -> bool {
        matches!(self.verdict, Verdict::Failed(_) | Verdict::Errored(_))
    }

    pub fn has_errored(&self) -> bool {
        matches!(self.verdict, Verdict::Errored(_))
    }

    pub fn is_skipped(&self) -> bool {
        matches!(self.verdict, Verdict::Skipped(_))
    }
}

impl Failure {
    pub(crate) fn new(title: String, place: Place, mut mismatches: Vec<Mismatch>) -> Failure {
        let mismatches_left_out = mismatches.len().saturating_sub(MAX_MISMATCHES);
        mismatches.truncate(MAX_MISMATCHES);
        mismatches.shrink_to_fit();
        let size = |mismatch: &Mismatch| size_of::<Mismatch>() + mismatch.message.len() + mismatch.detail.len();
        limits::spend(STEPS_PER_KEPT_BYTE * (place.text.len() + mismatches.iter().map(size).sum::<usize>()));
        Failure { title, place, mismatches, mismatches_left_out }
    }
}

impl Detail {
    fn len(&self) -> usize {
        match self {
            Detail::None => 0,
            Detail::Actual(actual) => actual.len(),
            Detail::Both { expected, actual } | Detail::Unequal { expected, actual } => expected.len() + actual.len(),
        }
    }
}

impl Mismatch {
    pub(crate) fn new(message: impl Into<String>) -> Mismatch {
        Mismatch { message: excerpt(&message.into()), ..Mismatch::default() }
    }

    #[must_use]
    pub(crate) fn at(self, offset: usize) -> Mismatch {
        Mismatch { offset: Some(offset), ..self }
    }

    #[must_use]
    pub(crate) fn with(self, detail: Detail) -> Mismatch {
        limits::spend_bytes(detail.len());
        let detail = match detail {
            Detail::None => Detail::None,
            Detail::Actual(actual) => Detail::Actual(excerpt(&actual)),
            Detail::Both { expected, actual } => {
                Detail::Both { expected: excerpt(&expected), actual: excerpt(&actual) }
            }
            Detail::Unequal { expected, actual } => {
                let [expected, actual] = excerpts_of_difference(&expected, &actual);
                Detail::Unequal { expected, actual }
            }
        };
        limits::spend(detail.len());
        Mismatch { detail, ..self }
    }
}
