//! Puts off the end of the process by a signal until no staged file is left.
//!
//! While nothing is staged, a signal ends the process at once, as it would without a handler. Otherwise the handler
//! only notes it. Staging then fails, which removes the staged files, and whoever removes the last raises the signal
//! again.

use std::io;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use signal_hook::consts;

#[cfg(unix)]
const SIGNALS: &[i32] = &[consts::SIGINT, consts::SIGTERM, consts::SIGHUP];
#[cfg(not(unix))]
const SIGNALS: &[i32] = &[consts::SIGINT, consts::SIGTERM];

static IS_WANTED: AtomicBool = AtomicBool::new(false);
static HANDLER: LazyLock<Handler> = LazyLock::new(Handler::install);

/// Has an interrupt remove the staged files before it ends the process. Signals belong to the program, so only a
/// command calls this, never a library. The handler is not installed until a file is staged.
pub fn clean_up_on_interrupt() {
    IS_WANTED.store(true, SeqCst);
}

struct Handler {
    /// How many [`Delay`]s live.
    delays: Mutex<usize>,
    /// Whether that is none, for the handler, which cannot take a lock.
    is_idle: Arc<AtomicBool>,
    /// The signal that came during a delay, or 0.
    pending: Arc<AtomicUsize>,
}

impl Handler {
    fn install() -> Handler {
        let handler = Handler { delays: Mutex::new(0), is_idle: Arc::new(true.into()), pending: Arc::default() };
        let ignored = ignored_signals();
        for &signal in SIGNALS.iter().filter(|&&signal| ignored & (1 << (signal - 1)) == 0) {
            // Without a handler the files are still written whole; only the cleaning up is lost.
            if signal_hook::flag::register_conditional_default(signal, handler.is_idle.clone()).is_ok() {
                let _ = signal_hook::flag::register_usize(signal, handler.pending.clone(), signal as usize);
            }
        }
        handler
    }
}

/// The mask of the signals that the parent told this process to ignore, as `nohup` does. They must stay ignored.
fn ignored_signals() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:")).unwrap_or_default();
    u64::from_str_radix(mask.trim(), 16).unwrap_or(0)
}

/// Keeps a signal from ending the process while it lives.
pub(crate) struct Delay(&'static Handler);

impl Delay {
    /// `None` if the program has not asked for [`clean_up_on_interrupt`].
    pub fn begin() -> Option<Delay> {
        if !IS_WANTED.load(SeqCst) {
            return None;
        }
        let mut delays = HANDLER.delays.lock().unwrap_or_else(PoisonError::into_inner);
        *delays += 1;
        HANDLER.is_idle.store(false, SeqCst);
        Some(Delay(&HANDLER))
    }

    /// Fails once a signal is waiting.
    pub fn check(&self) -> io::Result<()> {
        if self.0.pending.load(SeqCst) == 0 { Ok(()) } else { Err(io::ErrorKind::Interrupted.into()) }
    }
}

impl Drop for Delay {
    fn drop(&mut self) {
        let mut delays = self.0.delays.lock().unwrap_or_else(PoisonError::into_inner);
        *delays -= 1;
        if *delays > 0 {
            return;
        }
        self.0.is_idle.store(true, SeqCst);
        let signal = self.0.pending.load(SeqCst);
        if signal != 0 {
            let _ = signal_hook::low_level::emulate_default_handler(signal as i32);
        }
    }
}
