//! Frees values that are very deep or that contain themselves.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::rc::Weak;

const DIRECT_DROP_DEPTH: u32 = 64;

/// A container that can be part of a cycle.
pub(crate) trait Clear {
    fn clear(&self);
}

thread_local! {
    static DROP_DEPTH: Cell<u32> = const { Cell::new(0) };
    static ANY_POSTPONED: Cell<bool> = const { Cell::new(false) };
    static POSTPONED: RefCell<Vec<Box<dyn Any>>> = const { RefCell::new(Vec::new()) };
    static SUSPECTS: RefCell<Option<Vec<Weak<dyn Clear>>>> = const { RefCell::new(None) };
}

/// Drops a container's contents on a bounded stack: what lies deep waits for the outermost drop.
#[inline]
pub fn drop_contents<T: 'static>(contents: T) {
    let depth = DROP_DEPTH.get();
    if depth >= DIRECT_DROP_DEPTH {
        ANY_POSTPONED.set(true);
        // While the thread ends the list may be gone, and the contents are dropped in place.
        let _ = POSTPONED.try_with(|postponed| postponed.borrow_mut().push(Box::new(contents)));
        return;
    }
    DROP_DEPTH.set(depth + 1);
    drop(contents);
    if depth == 0 && ANY_POSTPONED.get() {
        while let Ok(Some(next)) = POSTPONED.try_with(|postponed| postponed.borrow_mut().pop()) {
            drop(next);
        }
        ANY_POSTPONED.set(false);
    }
    DROP_DEPTH.set(depth);
}

/// Notes a shared container that was given another container. Returns whether a sweep will clear it.
pub(crate) fn suspect(container: Weak<dyn Clear>) -> bool {
    SUSPECTS.with_borrow_mut(|suspects| suspects.as_mut().map(|list| list.push(container)).is_some())
}

/// When dropped, empties every container that may have closed a cycle on this thread during its life.
/// No value that was written to in that time may be used afterwards.
#[must_use]
pub struct CycleSweep {
    outer: Option<Vec<Weak<dyn Clear>>>,
}

impl CycleSweep {
    pub fn begin() -> CycleSweep {
        CycleSweep { outer: SUSPECTS.replace(Some(Vec::new())) }
    }
}

impl Drop for CycleSweep {
    fn drop(&mut self) {
        let suspects = SUSPECTS.replace(self.outer.take()).unwrap_or_default();
        suspects.iter().filter_map(Weak::upgrade).for_each(|container| container.clear());
    }
}
