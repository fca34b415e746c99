//! Runs a job on many releases: on all cores, in order, and within one bound on memory.

use std::collections::BTreeMap;
use std::sync::{Condvar, Mutex, PoisonError, mpsc};
use std::thread;

use rutter_value::limits::Limits;

/// No further task starts while results of this many bytes wait for an earlier one.
const MOST_BYTES_WAITING: usize = 16 << 20;
/// However many threads there are, each gets this part of the limits, which is far more than real charts use.
const MOST_SHARES: usize = 16;

pub(crate) fn cores() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}

/// Bounds the memory of all the releases that run at once.
///
/// A release first runs within its thread's share of its limits. The rare one that needs more runs again with all of
/// them, and only one at a time does so. So the result is the same as without shares.
pub(crate) struct MemoryShare {
    shares: usize,
    large_release: Mutex<()>,
}

impl MemoryShare {
    pub fn among(threads: usize) -> MemoryShare {
        MemoryShare { shares: threads.clamp(1, MOST_SHARES), large_release: Mutex::default() }
    }

    /// One thread's share of some limits.
    pub fn of(&self, mut limits: Limits) -> Limits {
        limits.steps /= self.shares as u64;
        limits.output_size /= self.shares;
        limits.string_size /= self.shares;
        limits.list_items /= self.shares;
        limits
    }

    pub fn is_whole(&self) -> bool {
        self.shares == 1
    }

    /// The job must not run on a pool that other jobs share, since it may wait for its turn.
    pub fn run<T>(&self, whole: Limits, mut job: impl FnMut(Limits) -> T, met_limit: impl Fn(&T) -> bool) -> T {
        let outcome = job(self.of(whole));
        if self.is_whole() || !met_limit(&outcome) {
            return outcome;
        }
        drop(outcome);
        let _turn = self.large_release.lock().unwrap_or_else(PoisonError::into_inner);
        job(whole)
    }
}

/// Runs a job whose parallel parts must take turns.
pub(crate) fn on_one_thread<T: Send>(job: impl FnOnce() -> T + Send) -> T {
    match rayon::ThreadPoolBuilder::new().num_threads(1).build() {
        Ok(pool) => pool.install(job),
        Err(_) => job(),
    }
}

/// Runs tasks on so many threads, each task on one, and hands the results to `report` in the order of the tasks.
/// Where the system refuses a thread, the work goes on with fewer.
pub(crate) fn in_order<Task: Send, Done: Send>(
    tasks: Vec<Task>,
    workers: usize,
    run: impl Fn(Task) -> Done + Sync,
    size_of: impl Fn(&Done) -> usize + Sync,
    mut report: impl FnMut(Done),
) {
    // One task is better served by the caller's whole pool.
    let workers = if tasks.len() == 1 { 0 } else { workers.min(tasks.len()) };
    let queue = Queue { state: Mutex::new((tasks.into_iter().enumerate(), 0)), has_room: Condvar::new() };
    let (sender, finished) = mpsc::channel();
    thread::scope(|scope| {
        for _ in 0..workers {
            let sender = sender.clone();
            let (queue, run, size_of) = (&queue, &run, &size_of);
            let work = move || {
                while let Some((index, task)) = queue.take() {
                    let done = run(task);
                    queue.hold(size_of(&done));
                    if sender.send((index, done)).is_err() {
                        break;
                    }
                }
            };
            // In a pool of its own, a task that waits for a shared chart cannot be handed the loading of that chart.
            let Ok(pool) = rayon::ThreadPoolBuilder::new().num_threads(1).build() else { break };
            if thread::Builder::new().spawn_scoped(scope, move || pool.install(work)).is_err() {
                break;
            }
        }
        drop(sender);
        let mut waiting = BTreeMap::new();
        let mut next = 0;
        for (index, done) in finished {
            waiting.insert(index, done);
            while let Some(done) = waiting.remove(&next) {
                let size = size_of(&done);
                report(done);
                queue.release(size);
                next += 1;
            }
        }
    });
    // Tasks are left only if no thread was started.
    while let Some((_, task)) = queue.take() {
        report(run(task));
    }
}

struct Queue<Tasks> {
    /// The tasks that have not started, and the bytes of the results that have not been reported.
    state: Mutex<(Tasks, usize)>,
    has_room: Condvar,
}

impl<Tasks: Iterator> Queue<Tasks> {
    fn take(&self) -> Option<Tasks::Item> {
        let state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        let is_full = |(_, bytes): &mut (Tasks, usize)| *bytes > MOST_BYTES_WAITING;
        self.has_room.wait_while(state, is_full).unwrap_or_else(PoisonError::into_inner).0.next()
    }

    fn hold(&self, bytes: usize) {
        self.state.lock().unwrap_or_else(PoisonError::into_inner).1 += bytes;
    }

    fn release(&self, bytes: usize) {
        self.state.lock().unwrap_or_else(PoisonError::into_inner).1 -= bytes;
        self.has_room.notify_all();
    }
}
