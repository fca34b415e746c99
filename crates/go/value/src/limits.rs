//! What one render may spend.
//!
//! The budget belongs to the thread, so that template functions stay plain functions. Constructors of values pay
//! for their memory, and walks for their length; a function pays only for work beyond that. A limit that was met
//! stays met until the [`Budget`] ends, so a function that swallows errors (`toYaml`) cannot hide it.

use std::cell::Cell;
use std::fmt;

/// A step is about 10 ns of work, or this many bytes of memory.
pub const BYTES_PER_STEP: usize = 8;
/// Recursion this shallow fits any thread's stack, and asking for the stack's size is slow the first time.
const UNCHECKED_DEPTH: usize = 24;
const STACK_RED_ZONE: usize = 512 << 10;
const STACK_SEGMENT: usize = 4 << 20;

/// Upper bounds on one render.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// Bytes in one string; at most [`Limits::LARGEST_SIZE`].
    pub string_size: usize,
    /// Items in one list.
    pub list_items: usize,
    /// Bytes that the templates write; at most [`Limits::LARGEST_SIZE`].
    pub output_size: usize,
    /// Nesting of values, of template syntax and of calls.
    pub depth: usize,
    /// Work and allocation in all.
    pub steps: u64,
}

impl Limits {
    pub const DEFAULT: Limits = Limits {
        string_size: 128 << 20,
        list_items: 10_000_000,
        output_size: 512 << 20,
        depth: 10_000,
        steps: 150_000_000,
    };

    /// Sizes are capped here, so that a text's offsets fit 32 bits.
    pub const LARGEST_SIZE: usize = 1 << 30;
}

impl Default for Limits {
    fn default() -> Limits {
        Limits::DEFAULT
    }
}

/// The limit that was met, with its size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Exceeded {
    StringSize(usize),
    ListItems(usize),
    OutputSize(usize),
    Depth(usize),
    Steps(u64),
}

impl fmt::Display for Exceeded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (cause, flag) = match self {
            Exceeded::StringSize(limit) => (format!("a string would be longer than {limit} bytes"), "max-string-size"),
            Exceeded::ListItems(limit) => (format!("a list would have more than {limit} items"), "max-list-items"),
            Exceeded::OutputSize(limit) => (format!("the output is longer than {limit} bytes"), "max-output-size"),
            Exceeded::Depth(limit) => (
                format!("nested more than {limit} deep, as in an endless recursion or a value that contains itself"),
                "max-depth",
            ),
            Exceeded::Steps(limit) => (format!("rendering takes more than {limit} steps"), "max-steps"),
        };
        write!(f, "{cause} (--{flag} raises the limit)")
    }
}

impl std::error::Error for Exceeded {}

thread_local! {
    static LIMITS: Cell<Option<Limits>> = const { Cell::new(None) };
    static STEPS_LEFT: Cell<i64> = const { Cell::new(i64::MAX) };
    static MET: Cell<Option<Exceeded>> = const { Cell::new(None) };
}

/// Puts limits in force on this thread until it is dropped. Without one, sizes have their default limits and steps
/// are not counted.
#[must_use]
pub struct Budget {
    outer: (Option<Limits>, i64, Option<Exceeded>),
}

impl Budget {
    pub fn begin(mut limits: Limits) -> Budget {
        limits.string_size = limits.string_size.min(Limits::LARGEST_SIZE);
        limits.output_size = limits.output_size.min(Limits::LARGEST_SIZE);
        limits.list_items = limits.list_items.min(Limits::LARGEST_SIZE);
        let steps = i64::try_from(limits.steps).unwrap_or(i64::MAX);
        Budget { outer: (LIMITS.replace(Some(limits)), STEPS_LEFT.replace(steps), MET.take()) }
    }
}

/// Lifts the budget until this is dropped. A thread that waits for others takes up any work of its pool meanwhile, which
/// must neither be paid for by the render that waits, nor meet that render's limits.
#[doc(hidden)]
pub fn suspend() -> Budget {
    Budget { outer: (LIMITS.take(), STEPS_LEFT.replace(i64::MAX), MET.take()) }
}

impl Drop for Budget {
    fn drop(&mut self) {
        LIMITS.set(self.outer.0);
        STEPS_LEFT.set(self.outer.1);
        MET.set(self.outer.2);
    }
}

/// Runs work outside any budget of steps, and returns how many it spent.
pub fn measure<T>(work: impl FnOnce() -> T) -> (T, u64) {
    let _budget = Budget::begin(Limits { steps: u64::MAX, ..current() });
    (work(), STEPS_LEFT.get().abs_diff(i64::MAX))
}

/// Runs work that the budget pays for, and returns how many steps it spent.
#[doc(hidden)]
pub fn count<T>(work: impl FnOnce() -> T) -> (T, u64) {
    let before = STEPS_LEFT.get();
    (work(), STEPS_LEFT.get().abs_diff(before))
}

/// Runs work that the budget does not pay for, and whose limits do not end the render. It costs less than [`measure`].
#[doc(hidden)]
#[inline]
pub fn unmetered<T>(work: impl FnOnce() -> T) -> T {
    // A limit is met only while the steps are overdrawn.
    let left = STEPS_LEFT.replace(i64::MAX);
    let met = if left < 0 { MET.take() } else { None };
    let result = work();
    if STEPS_LEFT.replace(left) < 0 || left < 0 {
        MET.set(met);
    }
    result
}

/// The limits in force on this thread.
#[inline]
pub fn current() -> Limits {
    LIMITS.get().unwrap_or(Limits::DEFAULT)
}

/// Pays for work that is done; the next [`check`] notices an empty budget.
#[inline]
pub fn spend(steps: usize) {
    STEPS_LEFT.set(STEPS_LEFT.get().saturating_sub_unsigned(steps as u64));
}

/// Pays for allocating or slowly reading this many bytes.
#[inline]
pub fn spend_bytes(bytes: usize) {
    spend(bytes / BYTES_PER_STEP);
}

/// Fails once the steps are spent or any other limit was met.
#[inline]
pub fn check() -> Result<(), Exceeded> {
    if STEPS_LEFT.get() >= 0 { Ok(()) } else { Err(meet(Exceeded::Steps(current().steps))) }
}

/// Pays for work before doing it.
#[inline]
pub fn charge(steps: usize) -> Result<(), Exceeded> {
    spend(steps);
    check()
}

/// Call before allocating a string of this length, and while one grows.
#[inline]
pub fn string_fits(len: usize) -> Result<(), Exceeded> {
    fits(len, current().string_size, Exceeded::StringSize)
}

/// Call before allocating a list of this length.
#[inline]
pub fn list_fits(len: usize) -> Result<(), Exceeded> {
    fits(len, current().list_items, Exceeded::ListItems)
}

/// Call before the output grows to this length.
#[inline]
pub fn output_fits(len: usize) -> Result<(), Exceeded> {
    fits(len, current().output_size, Exceeded::OutputSize)
}

/// Runs one level of a recursion that is `depth` deep: pays a step, applies the depth limit, and grows the stack.
#[inline]
pub fn descend<T, E: From<Exceeded>>(depth: usize, level: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
    spend(1);
    fits(depth, current().depth, Exceeded::Depth)?;
    with_stack(depth, level)
}

/// Runs one level of a recursion whose depth is bounded in another way, growing the stack as needed.
#[inline]
pub fn with_stack<T>(depth: usize, level: impl FnOnce() -> T) -> T {
    if depth < UNCHECKED_DEPTH { level() } else { stacker::maybe_grow(STACK_RED_ZONE, STACK_SEGMENT, level) }
}

#[inline]
fn fits(size: usize, limit: usize, exceeded: fn(usize) -> Exceeded) -> Result<(), Exceeded> {
    if size <= limit { check() } else { Err(meet(exceeded(limit))) }
}

#[cold]
fn meet(exceeded: Exceeded) -> Exceeded {
    if LIMITS.get().is_none() {
        STEPS_LEFT.set(i64::MAX);
        return exceeded;
    }
    let first = MET.get().unwrap_or(exceeded);
    MET.set(Some(first));
    STEPS_LEFT.set(-1);
    first
}
