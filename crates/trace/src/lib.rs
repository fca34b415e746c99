//! Knows where each byte of a render came from, which arms ran, and which values were read.
//!
//! A [`Recorder`] is the tracer of one render. It gives every value that is read or made an origin (`graph`), which the
//! runtime carries through dot, variables and arguments. `containers` keeps the origins of what lies inside maps and
//! lists, and `functions` says what each template function does with its arguments. Nothing is matched by equal value.
//!
//! The [`Trace`] that it leaves answers three questions: [`Trace::trail`] follows a byte of output back to the text or
//! the value that it came from (`follow`, `offsets`), [`Trace::arms`] lists the arms that ran with the values that their
//! conditions read, and [`Trace::reads`] lists the values that the templates read.

mod containers;
mod follow;
mod functions;
mod graph;
mod offsets;
mod recorder;
mod trace;

pub use follow::{Change, Root, RootKind, Trail, Write};
pub use graph::{FrameId, Site};
pub use recorder::Recorder;
pub use trace::{ArmRun, Frame, Piece, Trace, ValueRead};
