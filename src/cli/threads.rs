//! The threads of a run. Where the system refuses one, the work goes on with fewer.

use std::collections::BTreeMap;
use std::sync::{Condvar, Mutex, PoisonError, mpsc};
use std::thread::{self, JoinHandle};

use super::cores::Cores;

/// More threads than this cost one short run more to start than they save.
pub const FOR_ONE_CHART: usize = 4;
/// No further task starts while results of this many bytes wait for an earlier one.
const MOST_BYTES_WAITING: usize = 16 << 20;

/// The threads that were started for the main thread's pool.
static HELPERS: Mutex<Vec<JoinHandle<()>>> = Mutex::new(Vec::new());

pub fn cores() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}

/// Gives this thread a pool of at most so many threads, itself among them, for as long as it lives.
pub fn start(most: usize) {
    let count = if most == 1 { 1 } else { cores().min(most) };
    // Unlike the global pool, this one does not wait for its threads to start. If one cannot, this thread is still in it.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(count).use_current_thread();
    std::mem::forget(pool.spawn_handler(|worker| spawn(worker).map(remember)).build());
}

/// As [`start`] for one chart, but the other threads start only if the chart turns out to be large.
///
/// They are kept off this thread's core. Linux may queue a new or woken thread behind the one that asked for it, and takes
/// milliseconds to move it. By then a render is over.
pub fn start_for_one_chart() {
    let mut workers = Vec::new();
    let put_off = |worker| {
        workers.push(worker);
        Ok(())
    };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(FOR_ONE_CHART).use_current_thread();
    std::mem::forget(pool.spawn_handler(put_off).build());
    rutter_value::helpers::start_when_wanted(move || {
        let cores = Cores::others();
        for worker in workers.into_iter().take(cores.count()) {
            // The threads that run do the share of one that does not.
            if let Ok(thread) = spawn(worker) {
                cores.take(&thread);
                remember(thread);
            }
        }
    });
}

fn spawn(worker: rayon::ThreadBuilder) -> std::io::Result<JoinHandle<()>> {
    thread::Builder::new().spawn(|| worker.run())
}

fn remember(helper: JoinHandle<()>) {
    HELPERS.lock().unwrap_or_else(PoisonError::into_inner).push(helper);
}

/// Brings the pool's threads to this thread's core, for the end of the process.
///
/// Ending there, they wake no other core. The last of them also frees the heap's huge pages on the core that took them, where
/// Linux keeps them for the next run. Freed elsewhere, they pile up and are passed on, and a virtual machine may hand them
/// back to its host. Each then costs a later run milliseconds.
pub fn gather() {
    for helper in HELPERS.lock().unwrap_or_else(PoisonError::into_inner).iter() {
        Cores::own().take(helper);
    }
}

/// Runs tasks on so many threads, each task on one, and hands the results to `report` in the order of the tasks.
pub fn run_in_order<Task: Send, Done: Send>(
    tasks: Vec<Task>,
    workers: usize,
    run: impl Fn(Task) -> Done + Sync,
    size_of: impl Fn(&Done) -> usize + Sync,
    mut report: impl FnMut(Done),
) {
    let workers = workers.min(tasks.len());
    let queue = Queue { state: Mutex::new((tasks.into_iter().enumerate(), 0)), has_room: Condvar::new() };
    let (sender, finished) = mpsc::channel();
    thread::scope(|scope| {
        for _ in 0..workers {
            let sender = sender.clone();
            let (queue, run, size_of) = (&queue, &run, &size_of);
            let work = move || {
                start(1);
                while let Some((index, task)) = queue.take() {
                    let done = run(task);
                    queue.hold(size_of(&done));
                    if sender.send((index, done)).is_err() {
                        break;
                    }
                }
            };
            if thread::Builder::new().spawn_scoped(scope, work).is_err() {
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
    // Tasks are left only if no thread could start.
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
