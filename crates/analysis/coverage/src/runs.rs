//! The light tracer that counts arms.

use rustc_hash::FxHashMap;
use rutter_engine::{ReleaseTracer, TPL_FILE};
use rutter_template::{Branch, Event, Origin, Tracer};
use rutter_value::Text;

/// How often each arm ran. Give it to a render as its tracer, or fill it from another tracer with [`ArmRuns::add`].
#[derive(Clone, Debug, Default)]
pub struct ArmRuns {
    /// By the template's path as `# Source:` lines give it, and then by the start of the condition.
    pub(crate) by_file: FxHashMap<Text, FxHashMap<(usize, Branch), u64>>,
}

impl ArmRuns {
    /// Counts runs of the arm whose condition starts at `offset`.
    pub fn add(&mut self, file: &Text, offset: usize, branch: Branch, count: u64) {
        *self.by_file.entry(file.clone()).or_default().entry((offset, branch)).or_default() += count;
    }

    /// Adds the runs of other renders of the same chart.
    pub fn merge(&mut self, other: ArmRuns) {
        for (file, arms) in other.by_file {
            let own = self.by_file.entry(file).or_default();
            for (arm, runs) in arms {
                *own.entry(arm).or_default() += runs;
            }
        }
    }
}

impl Tracer for ArmRuns {
    fn observe(&mut self, event: Event) -> Origin {
        // A string that `tpl` runs lies in no file.
        if let Event::Arm { site, branch, .. } = event
            && site.file != TPL_FILE
        {
            self.add(site.file, site.offset, branch, 1);
        }
        Origin::UNKNOWN
    }
}

impl ReleaseTracer for ArmRuns {}
