//! Knows where each byte of a render came from, which arms ran, and which values were read.
//!
//! A [`Recorder`] is the tracer of one render. It gives every value that is read or made an origin (`graph`), which the
//! runtime carries through dot, variables and arguments. `containers` keeps the origins of what lies inside maps and
//! lists, and `functions` says what each template function does with its arguments. Nothing is matched by equal value.
//!
//! The [`Trace`] that it leaves answers these questions:
//! - [`Trace::trail`] follows a byte of output back to the text or the value that it came from (`follow`, `offsets`).
//! - [`Trace::arms`] lists the arms that ran, and [`Trace::ways_to_turn`] what would make each go the other way (`input_changes`).
//! - [`Trace::reads`] lists the values that the templates read, and [`Trace::blanks`] the absent ones that were printed.

mod blanks;
mod containers;
mod follow;
mod functions;
mod graph;
mod input_changes;
mod offsets;
mod recorder;
mod trace;

pub use blanks::{Absent, Blank};
pub use follow::{Change, Root, RootKind, Trail, Write};
pub use graph::{FrameId, Site};
pub use input_changes::{InputChange, Want};
pub use recorder::Recorder;
pub use trace::{ArmRun, Failure, Frame, Piece, Trace, ValueRead};
