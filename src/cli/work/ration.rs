use std::sync::{Mutex, PoisonError};

use rutter_engine::{Renderer, Request};

use crate::cli::commands::template::{Job, Printout};

/// However many threads there are, each gets this part of the limits, which is far more than real charts use.
const MOST_SHARES: usize = 16;

/// Bounds the memory of all the releases that run at once.
///
/// A release first runs within its thread's share of its limits. The rare one that needs more runs again with all of
/// them, and of those only one at a time. So the result is the same as without a ration.
pub struct Ration {
    shares: usize,
    large_release: Mutex<()>,
}

impl Ration {
    pub fn among(threads: usize) -> Ration {
        Ration { shares: threads.clamp(1, MOST_SHARES), large_release: Mutex::default() }
    }

    pub fn run(&self, job: &Job, request: &mut Request, renderer: &Renderer) -> Printout {
        let whole = request.options.limits;
        let share = &mut request.options.limits;
        share.steps /= self.shares as u64;
        share.output_size /= self.shares;
        share.string_size /= self.shares;
        share.list_items /= self.shares;
        let printout = job.run(request, renderer);
        request.options.limits = whole;
        if !printout.met_limit || self.shares == 1 {
            return printout;
        }
        drop(printout);
        let _turn = self.large_release.lock().unwrap_or_else(PoisonError::into_inner);
        job.run(request, renderer)
    }
}
