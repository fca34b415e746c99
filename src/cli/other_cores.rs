//! Starts the threads of a short run on other cores than the main thread's.
//!
//! Linux may queue a new or woken thread behind the one that asked for it, and takes milliseconds to move it. By then a
//! render is over.

use std::thread::JoinHandle;

pub use system::OtherCores;

#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
mod system {
    use std::os::unix::thread::JoinHandleExt;

    /// The cores that this thread may run on, but for the one that it is on.
    pub struct OtherCores(libc::cpu_set_t);

    impl OtherCores {
        /// None are found on a machine with more cores than a set holds.
        pub fn find() -> OtherCores {
            // SAFETY: all zeros are an empty set. The calls write only within the set, whose size they are given.
            unsafe {
                let mut set: libc::cpu_set_t = std::mem::zeroed();
                if libc::sched_getaffinity(0, size_of_val(&set), &mut set) == 0
                    && let Ok(own) = usize::try_from(libc::sched_getcpu())
                {
                    libc::CPU_CLR(own, &mut set);
                }
                OtherCores(set)
            }
        }

        /// A container's quota is left out: reading it takes longer than starting a thread.
        pub fn count(&self) -> usize {
            // SAFETY: it only reads the set.
            unsafe { libc::CPU_COUNT(&self.0) as usize }
        }

        /// The thread must be one that never ends. If the system refuses, it runs where it is.
        pub fn take(&self, thread: &super::JoinHandle<()>) {
            // SAFETY: the handle keeps the thread's id valid, and the call only reads the set.
            unsafe { libc::pthread_setaffinity_np(thread.as_pthread_t() as _, size_of_val(&self.0), &self.0) };
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    pub struct OtherCores;

    impl OtherCores {
        pub fn find() -> OtherCores {
            OtherCores
        }

        pub fn count(&self) -> usize {
            crate::cli::threads::cores() - 1
        }

        pub fn take(&self, _: &super::JoinHandle<()>) {}
    }
}
