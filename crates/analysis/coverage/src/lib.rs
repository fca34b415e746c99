//! Tells which arms of a chart's templates ran, in any number of renders.
//!
//! Every `if`, `with` and `range` has two arms, whether or not an `else` is written. [`ArmRuns`] is the tracer of a
//! render, and the runs of several renders add up. [`Coverage`] lays them over all the arms of the chart, by the file
//! on disk, so that the aliases of a subchart count together. It can be written as a table, as lcov or as Cobertura.

mod cobertura;
mod coverage;
mod lcov;
mod runs;
mod table;

pub use coverage::{ArmCoverage, Coverage, FileCoverage, Tally};
pub use runs::ArmRuns;
