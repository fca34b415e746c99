use rustc_hash::FxHashSet;
use rutter_trace::InputChange;
use rutter_value::Text;

use super::attempt::{ArmKey, Attempt};
use super::scenario::Scenario;
use crate::branch_coverage::BranchCoverage;
use crate::finding::Finding;

/// What the renders of one batch showed.
#[derive(Default)]
pub(super) struct Observation {
    pub renders: usize,
    pub steps: u64,
    pub coverage: BranchCoverage,
    pub ran: FxHashSet<ArmKey>,
    /// The branches that ran in a file that was written to its end, and is valid YAML.
    pub judged: Vec<ArmKey>,
    pub failed_files: FxHashSet<Text>,
    pub has_failed_whole: bool,
    /// The attempts to make next, each with the change that it stands for.
    pub proposals: Vec<(InputChange, Attempt)>,
    pub candidates: Vec<Candidate>,
}

/// A finding that may be a bug of the chart.
pub(super) struct Candidate {
    pub finding: Finding,
    /// Parts of the scenario that showed it, from the smallest that is likely to do so, up to the whole.
    pub scenarios: Vec<Scenario>,
}
