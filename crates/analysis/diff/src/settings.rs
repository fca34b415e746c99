use std::time::SystemTime;

use crate::masking::Secrets;

/// What holds for every comparison of a run.
pub struct Settings {
    pub secrets: Secrets,
    /// The values of Secrets that are on neither side, and may have been copied there.
    pub known_secrets: rutter_report::Secrets,
    /// The time that both sides see, unless their options have one.
    pub now: SystemTime,
    /// Also compare under the values that reach the charts' other branches, with at most this many renders to find them.
    pub explored_renders: Option<usize>,
}
