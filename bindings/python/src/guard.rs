//! Runs the library's work without the interpreter's lock, safe from a `fork`, and with its failures as exceptions.
//!
//! The child of a `fork` has none of its parent's other threads, and any lock that they held stays held. So a `fork` waits
//! until no call is running, and each process has a pool of threads of its own.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;
use pyo3::types::IntoPyDict;
use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};
use rutter::ErrorKind;

/// A `fork` is rare, so it is awaited by looking again after this long. A lock could not be taken along into the child.
const PAUSE: Duration = Duration::from_micros(200);

static RUNNING_CALLS: AtomicUsize = AtomicUsize::new(0);
static WAITING_FORKS: AtomicUsize = AtomicUsize::new(0);
/// The pool, and the ID of the process that started it.
static POOL: Mutex<Option<(u32, &ThreadPool)>> = Mutex::new(None);
/// The file and the line of the latest panic.
static PANIC_PLACE: Mutex<Option<(String, usize)>> = Mutex::new(None);

pub fn install(module: &Bound<PyModule>) -> PyResult<()> {
    // The hook is this module's own: every extension has its copy of Rust's standard library.
    panic::set_hook(Box::new(|panic| {
        let place = panic.location().map(|place| (place.file().to_owned(), place.line() as usize));
        *PANIC_PLACE.lock().unwrap_or_else(PoisonError::into_inner) = place;
    }));
    if cfg!(unix) {
        let hooks = [
            ("before", wrap_pyfunction!(before_fork, module)?),
            ("after_in_parent", wrap_pyfunction!(after_fork_in_parent, module)?),
            ("after_in_child", wrap_pyfunction!(after_fork_in_child, module)?),
        ];
        let py = module.py();
        py.import("os")?.call_method("register_at_fork", (), Some(&hooks.into_py_dict(py)?))?;
    }
    Ok(())
}

#[pyfunction]
fn before_fork(py: Python) {
    WAITING_FORKS.fetch_add(1, SeqCst);
    py.detach(|| wait_for_zero(&RUNNING_CALLS));
}

#[pyfunction]
fn after_fork_in_parent() {
    WAITING_FORKS.fetch_sub(1, SeqCst);
}

#[pyfunction]
fn after_fork_in_child() {
    WAITING_FORKS.store(0, SeqCst);
    RUNNING_CALLS.store(0, SeqCst);
}

fn wait_for_zero(count: &AtomicUsize) {
    while count.load(SeqCst) > 0 {
        std::thread::sleep(PAUSE);
    }
}

fn between_forks<T>(work: impl FnOnce() -> T) -> T {
    RUNNING_CALLS.fetch_add(1, SeqCst);
    while WAITING_FORKS.load(SeqCst) > 0 {
        RUNNING_CALLS.fetch_sub(1, SeqCst);
        wait_for_zero(&WAITING_FORKS);
        RUNNING_CALLS.fetch_add(1, SeqCst);
    }
    let result = work();
    RUNNING_CALLS.fetch_sub(1, SeqCst);
    result
}

/// A parent's pool is never dropped, since its threads could not be told to end.
fn pool() -> Result<&'static ThreadPool, ThreadPoolBuildError> {
    let mut known = POOL.lock().unwrap_or_else(PoisonError::into_inner);
    match *known {
        Some((process, pool)) if process == std::process::id() => Ok(pool),
        _ => Ok(known.insert((std::process::id(), Box::leak(Box::new(ThreadPoolBuilder::new().build()?)))).1),
    }
}

pub fn run<T: Send>(py: Python, work: impl FnOnce() -> Result<T, rutter::Error> + Send) -> PyResult<T> {
    let caught = || pool().map(|pool| panic::catch_unwind(AssertUnwindSafe(|| pool.install(work))).map_err(Panic::of));
    let outcome = py.detach(|| between_forks(caught));
    match outcome.map_err(|error| PyOSError::new_err(format!("cannot start rutter's threads: {error}")))? {
        Ok(Ok(result)) => Ok(result),
        Ok(Err(error)) => raise(py, kind_name(error.kind()), &error.to_string(), error.location(), error.explanation()),
        Err(Panic { message, place }) => {
            raise(py, "internal", &message, place.as_ref().map(|(file, line)| (file.as_str(), *line)), None)
        }
    }
}

struct Panic {
    message: String,
    place: Option<(String, usize)>,
}

impl Panic {
    fn of(payload: Box<dyn Any + Send>) -> Panic {
        let said = payload.downcast_ref::<&str>().copied().or(payload.downcast_ref::<String>().map(String::as_str));
        let place = PANIC_PLACE.lock().unwrap_or_else(PoisonError::into_inner).clone();
        Panic { message: format!("a bug in rutter itself: {}", said.unwrap_or("no message")), place }
    }
}

fn kind_name(kind: ErrorKind) -> &'static str {
    match kind {
        ErrorKind::Io => "io",
        ErrorKind::Chart => "chart",
        ErrorKind::Values => "values",
        ErrorKind::Schema => "schema",
        ErrorKind::Release => "release",
        ErrorKind::Template => "template",
        ErrorKind::Manifest => "manifest",
        ErrorKind::Limit => "limit",
        _ => "other",
    }
}

fn raise<T>(py: Python, kind: &str, message: &str, place: Option<(&str, usize)>, cause: Option<&str>) -> PyResult<T> {
    let (file, line) = place.unzip();
    let exception = py.import("rutter_helm._errors")?.call_method1("make", (message, kind, file, line, cause))?;
    Err(PyErr::from_value(exception))
}
