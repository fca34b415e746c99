//! What exploration keeps with the [run of a file](rutter_engine::reuse), so that a later render can leave the file out.
//!
//! A run is kept only if no rule needed its trace.

use std::sync::Arc;

use rutter_template::Branch;

use crate::document::KeptDocument;

pub(crate) type KeptRun = rutter_engine::reuse::KeptRun<JudgedRun>;
pub(crate) type KeptRuns = rutter_engine::reuse::KeptRuns<JudgedRun>;
pub(crate) type Reuse<'a> = rutter_engine::reuse::Reuse<'a, JudgedRun>;

pub(crate) struct JudgedRun {
    pub documents: Vec<KeptDocument>,
    /// The version of Kubernetes on which they had no violation.
    pub kube_minor: u32,
    pub arms: Arc<[ArmKey]>,
}

/// A branch, by the number of its template and the start of its condition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ArmKey {
    pub template: u32,
    pub offset: u32,
    pub branch: Branch,
}

impl ArmKey {
    pub fn opposite(&self) -> ArmKey {
        ArmKey { branch: if self.branch == Branch::Then { Branch::Else } else { Branch::Then }, ..*self }
    }
}
