//! Sets of values, where each value was written, and which values the charts define and read.

pub(crate) mod keys;
pub(crate) mod schemas;
pub(crate) mod set;
pub(crate) mod usage;
