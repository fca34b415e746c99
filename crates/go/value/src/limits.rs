//! What one render may spend.
//!
//! The budget belongs to the thread, so that template functions stay plain functions. Constructors of values pay
//! for their memory, and walks for their length; a function pays only for work beyond that. A limit that was met
//! stays met until the [`Budget`] ends, so a function that swallows errors (`toYaml`) cannot hide it.
//!
//! Never wait for rayon's pool within a budget. A waiting thread runs other jobs, which the budget would pay for.

use std::cell::{Cell, RefCell};
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// A step is about 10 ns of work, or this many bytes of memory.
pub const BYTES_PER_STEP: usize = 8;
/// Steps are handed out in slices of about 1 ms, and a [`Cancellation`] is looked at between two slices.
const SLICE: i64 = 100_000;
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

    /// Sizes are capped here, so that a string's offsets fit 32 bits.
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
    /// The budget's [`Cancellation`] was triggered.
    Cancelled,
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
            Exceeded::Cancelled => return f.write_str("the render was cancelled"),
        };
        write!(f, "{cause} (--{flag} raises the limit)")
    }
}

impl std::error::Error for Exceeded {}

/// Lets another thread stop a render. Clones share one flag.
#[derive(Clone, Debug, Default)]
pub struct Cancellation(Arc<AtomicBool>);

impl Cancellation {
    pub fn cancel(&self) {
        self.0.store(true, Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.load(Relaxed)
    }
}

thread_local! {
    static LIMITS: Cell<Option<Limits>> = const { Cell::new(None) };
    /// The steps left of the current slice. Only a budget that can be cancelled has further ones, in `RESERVE`.
    static STEPS_LEFT: Cell<i64> = const { Cell::new(i64::MAX) };
    static RESERVE: Cell<i64> = const { Cell::new(0) };
    /// What all the budgets that have ended on this thread spent.
    static SPENT: Cell<u64> = const { Cell::new(0) };
    static MET: Cell<Option<Exceeded>> = const { Cell::new(None) };
    static CANCELLATION: RefCell<Option<Cancellation>> = const { RefCell::new(None) };
}

/// Puts limits in force on this thread until it is dropped. Without one, sizes have their default limits and steps
/// are not counted.
#[must_use]
pub struct Budget {
    outer_limits: Option<Limits>,
    outer_steps: (i64, i64),
    outer_met: Option<Exceeded>,
    outer_cancellation: Option<Cancellation>,
}

impl Budget {
    /// A budget within another has its own steps, but shares that one's cancellation.
    pub fn begin(limits: Limits) -> Budget {
        Budget::cancellable(limits, None)
    }

    /// A budget that also ends, with [`Exceeded::Cancelled`], soon after the token is cancelled.
    pub fn cancellable(mut limits: Limits, cancellation: Option<&Cancellation>) -> Budget {
        limits.string_size = limits.string_size.min(Limits::LARGEST_SIZE);
        limits.output_size = limits.output_size.min(Limits::LARGEST_SIZE);
        limits.list_items = limits.list_items.min(Limits::LARGEST_SIZE);
        let steps = i64::try_from(limits.steps).unwrap_or(i64::MAX);
        let outer_cancellation = CANCELLATION.take();
        let cancellation = cancellation.or(outer_cancellation.as_ref()).cloned();
        let slice = if cancellation.is_some() { 0 } else { steps };
        CANCELLATION.set(cancellation);
        Budget {
            outer_limits: LIMITS.replace(Some(limits)),
            outer_steps: (STEPS_LEFT.replace(slice), RESERVE.replace(steps - slice)),
            outer_met: MET.take(),
            outer_cancellation,
        }
    }

    /// Whether this thread is within a budget, and so must not wait for the pool.
    pub fn is_in_force() -> bool {
        LIMITS.get().is_some()
    }
}

impl Drop for Budget {
    fn drop(&mut self) {
        let steps = LIMITS.replace(self.outer_limits).map_or(0, |limits| limits.steps.min(i64::MAX as u64));
        let left = STEPS_LEFT.get().saturating_add(RESERVE.get()).max(0) as u64;
        SPENT.set(SPENT.get().wrapping_add(steps.saturating_sub(left)));
        STEPS_LEFT.set(self.outer_steps.0);
        RESERVE.set(self.outer_steps.1);
        MET.set(self.outer_met);
        CANCELLATION.set(self.outer_cancellation.take());
    }
}

/// Runs work outside any budget of steps, and returns how many it spent.
pub fn measure<T>(work: impl FnOnce() -> T) -> (T, u64) {
    let _budget = Budget::begin(Limits { steps: u64::MAX, ..current() });
    count(work)
}

/// Runs work that the budget pays for, and returns how many steps it spent. Work that meets a limit spends them all.
#[doc(hidden)]
pub fn count<T>(work: impl FnOnce() -> T) -> (T, u64) {
    let left = || if MET.get().is_some() { -1 } else { i128::from(STEPS_LEFT.get()) + i128::from(RESERVE.get()) };
    let before = left();
    (work(), u64::try_from(left().abs_diff(before)).unwrap_or(u64::MAX))
}

/// How many steps the budget in force has spent so far.
pub fn spent() -> u64 {
    let left = STEPS_LEFT.get().saturating_add(RESERVE.get());
    current().steps.min(i64::MAX.unsigned_abs()).saturating_sub(u64::try_from(left).unwrap_or(0))
}

/// Runs work that begins budgets of its own, and returns how many steps they spent together, nested ones included.
/// A budget that meets a limit counts as spent.
pub fn total<T>(work: impl FnOnce() -> T) -> (T, u64) {
    let before = SPENT.get();
    (work(), SPENT.get().wrapping_sub(before))
}

/// Runs work that the budget does not pay for, and whose limits do not end the render. It costs less than [`measure`].
#[doc(hidden)]
#[inline]
pub fn unmetered<T>(work: impl FnOnce() -> T) -> T {
    // A limit can have been met only while the steps are overdrawn.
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
    if STEPS_LEFT.get() >= 0 { Ok(()) } else { next_slice() }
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

/// Covers overdrawn steps from the reserve, or fails.
#[cold]
fn next_slice() -> Result<(), Exceeded> {
    if CANCELLATION.with_borrow(|token| token.as_ref().is_some_and(Cancellation::is_cancelled)) {
        return Err(meet(Exceeded::Cancelled));
    }
    let left = STEPS_LEFT.get() + RESERVE.get();
    if left < 0 || MET.get().is_some() {
        return Err(meet(Exceeded::Steps(current().steps)));
    }
    STEPS_LEFT.set(left.min(SLICE));
    RESERVE.set(left - STEPS_LEFT.get());
    Ok(())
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
