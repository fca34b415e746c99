use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use rutter_trace::InputChange;
use rutter_value::Text;

use super::attempt::Attempt;
use super::candidate::Candidate;
use crate::branch_coverage::BranchCoverage;
use crate::reuse::{ArmKey, KeptRun};
use crate::scenario::Scenario;

/// What the renders of one batch showed.
#[derive(Default)]
pub(super) struct Observation {
    pub renders: usize,
    pub steps: u64,
    pub coverage: BranchCoverage,
    /// The branches that ran, of the conditions that the batch's attempts are about.
    pub ran: FxHashSet<ArmKey>,
    /// The branches that ran for the first time in a file that was written to its end, and is valid YAML.
    pub judged: FxHashSet<ArmKey>,
    /// The runs of files that were reused, and those that can be.
    pub runs: Vec<Arc<KeptRun>>,
    /// The files that could not be reused after all, since a rule needed their traces.
    pub traced: Vec<String>,
    pub failed_files: FxHashSet<Text>,
    pub has_failed_whole: bool,
    /// The attempts to make next, each with the change that it stands for.
    pub proposals: Vec<(InputChange, Attempt)>,
    pub candidates: Vec<Candidate>,
    pub base: Option<Base>,
    /// The kinds of objects that had no schema.
    pub unchecked_kinds: BTreeSet<String>,
}

/// A scenario that rendered, whose values can be varied.
pub(super) struct Base {
    pub scenario: Scenario,
    /// The branches that ran in each file which came out as valid YAML.
    pub arms: Vec<Arc<[ArmKey]>>,
    /// How many files failed.
    pub failures: usize,
}
