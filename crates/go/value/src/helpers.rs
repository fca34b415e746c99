//! Lets a short-lived program start its further threads only when some work is large enough to pay for them.

use std::sync::{Mutex, PoisonError};

type Start = Box<dyn FnOnce() + Send>;

static START: Mutex<Option<Start>> = Mutex::new(None);

/// Sets what the first call of [`wanted`] does.
pub fn start_when_wanted(start: impl FnOnce() + Send + 'static) {
    *START.lock().unwrap_or_else(PoisonError::into_inner) = Some(Box::new(start));
}

/// Says that large parallel work is about to begin.
pub fn wanted() {
    let start = START.lock().unwrap_or_else(PoisonError::into_inner).take();
    start.into_iter().for_each(|start| start());
}
