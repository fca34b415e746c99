use std::collections::BTreeSet;

use rustc_hash::FxHashSet;
use rutter_trace::InputChange;
use rutter_value::Text;

use super::attempt::{ArmKey, Attempt};
use crate::branch_coverage::BranchCoverage;
use crate::finding::Finding;
use crate::scenario::{Path, Scenario};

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
    pub base: Option<Base>,
    /// The kinds of objects that had no schema.
    pub unchecked_kinds: BTreeSet<String>,
}

/// A scenario that rendered, whose values can be varied.
pub(super) struct Base {
    pub scenario: Scenario,
    /// The branches that ran in files which came out as valid YAML.
    pub arms: Vec<ArmKey>,
    pub reads: Vec<Read>,
}

/// One of the values, and where a render read it.
pub(super) struct Read {
    pub path: Path,
    /// The number of each template that read it, and the offset there.
    pub sites: Vec<(usize, usize)>,
    /// An action prints the value as the text of a block scalar.
    pub is_block_text: bool,
}

/// A finding that may be a bug of the chart.
pub(super) struct Candidate {
    pub finding: Finding,
    /// Parts of the scenario that showed it, from the smallest that is likely to do so, up to the whole.
    pub scenarios: Vec<Scenario>,
}
