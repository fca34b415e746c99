//! The Common Expression Language as the API server evaluates it, for the rules of definitions and for admission policies.
//!
//! The crate `cel` parses, and `kube-cel` has most of Kubernetes' functions (`library`). `program` resolves the names in
//! an expression, and `interpreter` runs it within a budget of steps. Each `value` knows the field that decided it.

mod corrections;
mod interpreter;
mod library;
mod operators;
mod program;
mod value;

pub(crate) use interpreter::Interpreter;
pub(crate) use program::{Names, Program};
pub(crate) use value::{Failure, Kind, Origin, Value, unknown};

/// Runs `work` with enough stack for any expression within the limits, since the parser and the interpreter recurse.
pub(crate) fn with_stack<T>(work: impl FnOnce() -> T) -> T {
    const STACK: usize = 64 << 20;
    stacker::maybe_grow(STACK / 2, STACK, work)
}
