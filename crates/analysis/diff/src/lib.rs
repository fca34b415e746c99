//! Says what would change in a cluster if one render of a release took the place of another. When in doubt, it is a change.
//!
//! [`compare`] renders the old side as an install and the new side as the upgrade of it (`release`, `upgrade`), also under
//! each `ci/` file and under the values that exploration finds (`explore`). `object` reads each side's documents and pairs
//! them by identity. `fields` compares the forms in which the server would store a pair. `alerts` and `immutable` pick out
//! what a reviewer must not miss, `values` compares what the two charts take, and `unrun` finds the changed lines that no
//! render reached. `report` lays all of it out.
//!
//! Secrets are masked before they enter a [`Diff`], so no format can show them by mistake. Nothing depends on the clock or
//! on the number of threads.

mod alerts;
mod change;
mod diff;
mod equality;
mod explore;
mod fields;
mod immutable;
mod lines;
mod lists;
mod masking;
mod object;
mod release;
mod report;
mod reuse;
mod sequence;
mod settings;
mod side;
mod unrun;
mod upgrade;
mod values;
mod workload;

pub use alerts::Concern;
pub use diff::Diff;
pub use masking::Secrets;
pub use object::add_crds;
pub use release::compare;
pub use report::{Format, report};
pub use settings::Settings;
pub use side::{Render, Side};
