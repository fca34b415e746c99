use std::sync::Arc;

use rutter_value::Text;

use crate::reuse::ArmKey;
use crate::scenario::{Choice, Path, Scenario, Setting};

/// Paths of values, sorted. Those of a branch share most of theirs with the branch around it.
pub(super) type Guards = Arc<[Arc<Path>]>;

/// A scenario that may reach one branch.
#[derive(Clone)]
pub(super) struct Attempt {
    pub arm: ArmKey,
    /// The template file that was being written when the branch's condition ran.
    pub file: Text,
    /// Whether that file is among those that are explored in full.
    pub is_in_focus: bool,
    /// What it changes, and of the render that it was seen in, what the conditions around the branch read.
    pub scenario: Scenario,
    /// The values that those conditions read. They must stay as they are.
    pub guards: Guards,
    pub change: (Setting, Choice),
    /// All of that render, until it is needed: a variable or a shared map may hide what else the branch depends on.
    pub origin: Option<Arc<Scenario>>,
    pub max_in_file: usize,
    pub max_in_batch: usize,
}
