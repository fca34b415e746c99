//! The render's limits, as minijinja's errors.

use std::cell::Cell;

use minijinja::{Error, ErrorKind, Value};
use rutter_value::limits;

pub(crate) type Result<T = Value> = std::result::Result<T, Error>;

/// Python's own limit on recursion.
const MAX_DEPTH: usize = 1000;

thread_local! {
    static DEPTH: Cell<usize> = const { Cell::new(0) };
}

pub(crate) fn failure(cause: impl ToString) -> Error {
    Error::new(ErrorKind::InvalidOperation, cause.to_string())
}

pub(crate) fn charge(steps: usize) -> Result<()> {
    limits::charge(steps).map_err(failure)
}

pub(crate) fn string_fits(len: usize) -> Result<()> {
    limits::string_fits(len).map_err(failure)
}

pub(crate) fn list_fits(len: usize) -> Result<()> {
    limits::list_fits(len).map_err(failure)
}

/// One level of a walk over values, which may contain themselves.
pub(crate) fn descend<T>(level: impl FnOnce() -> Result<T>) -> Result<T> {
    charge(8)?;
    let depth = DEPTH.get();
    if depth >= MAX_DEPTH {
        return Err(failure(format!("nested more than {MAX_DEPTH} deep, as in a value that contains itself")));
    }
    DEPTH.set(depth + 1);
    let result = limits::with_stack(depth, level);
    DEPTH.set(depth);
    result
}
