//! The pool of threads that a run works with. Where the system refuses a thread, the work goes on with fewer.
//!
//! Left to itself, rayon would start a global pool, wait for its threads, and panic if one cannot start.

use std::thread;

/// More threads than this cost one short run more to start than they save.
const FOR_ONE_CHART: usize = 4;

fn cores() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}

/// Makes this thread part of a pool with a thread for each core, for as long as it lives.
pub fn start_all() {
    std::mem::forget(
        rayon::ThreadPoolBuilder::new().num_threads(cores()).use_current_thread().spawn_handler(spawn).build(),
    );
}

/// As [`start_all`], but the other threads start only if a chart turns out to be large.
pub fn start_on_demand() {
    let mut workers = Vec::new();
    let put_off = |worker| {
        workers.push(worker);
        Ok(())
    };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(FOR_ONE_CHART).use_current_thread();
    std::mem::forget(pool.spawn_handler(put_off).build());
    // The threads that run do the share of one that does not.
    rutter_value::helpers::start_when_wanted(move || {
        workers.into_iter().take(cores() - 1).for_each(|it| _ = spawn(it))
    });
}

fn spawn(worker: rayon::ThreadBuilder) -> std::io::Result<()> {
    thread::Builder::new().spawn(|| worker.run()).map(drop)
}
