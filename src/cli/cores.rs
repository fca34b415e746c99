//! Tells Linux on which cores a thread is to run. Other systems are left to decide.

pub use system::Cores;

#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
mod system {
    use std::os::unix::thread::JoinHandleExt;
    use std::thread::JoinHandle;

    /// On a machine with more cores than a set holds, it may be empty.
    pub struct Cores(libc::cpu_set_t);

    impl Cores {
        // SAFETY: all zeros are an empty set.
        const NONE: Cores = Cores(unsafe { std::mem::zeroed() });

        /// The core that this thread is on.
        pub fn own() -> Cores {
            let mut cores = Cores::NONE;
            if let Some(own) = own_core() {
                // SAFETY: it writes only within the set.
                unsafe { libc::CPU_SET(own, &mut cores.0) };
            }
            cores
        }

        /// The cores that this thread may run on, but for the one that it is on.
        pub fn others() -> Cores {
            let mut cores = Cores::NONE;
            // SAFETY: the calls write only within the set, whose size they are given.
            unsafe {
                if libc::sched_getaffinity(0, size_of_val(&cores.0), &mut cores.0) == 0
                    && let Some(own) = own_core()
                {
                    libc::CPU_CLR(own, &mut cores.0);
                }
            }
            cores
        }

        /// A container's quota is left out: reading it takes longer than starting a thread.
        pub fn count(&self) -> usize {
            // SAFETY: it only reads the set.
            unsafe { libc::CPU_COUNT(&self.0) as usize }
        }

        /// If the system refuses, the thread runs where it is. If it has ended, glibc moves the caller in its place.
        pub fn take<T>(&self, thread: &JoinHandle<T>) {
            // SAFETY: the handle keeps the thread's id valid, and the call only reads the set.
            unsafe { libc::pthread_setaffinity_np(thread.as_pthread_t() as _, size_of_val(&self.0), &self.0) };
        }
    }

    fn own_core() -> Option<usize> {
        // SAFETY: it takes nothing and changes nothing.
        let core = unsafe { libc::sched_getcpu() };
        (0..libc::CPU_SETSIZE).contains(&core).then_some(core as usize)
    }

    #[cfg(test)]
    mod tests {
        use super::*;

        #[test]
        fn a_thread_that_is_taken_to_one_core_runs_there_and_has_no_others() {
            let (taken, wait) = std::sync::mpsc::channel();
            let thread = std::thread::spawn(move || wait.recv().map(|()| (own_core(), Cores::others().count())));
            let own = Cores::own();
            own.take(&thread);
            taken.send(()).unwrap();
            let (core, others) = thread.join().unwrap().unwrap();
            // SAFETY: it only reads the set.
            assert!(unsafe { libc::CPU_ISSET(core.unwrap(), &own.0) });
            assert_eq!((own.count(), others), (1, 0));
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    pub struct Cores(usize);

    impl Cores {
        pub fn own() -> Cores {
            Cores(1)
        }

        pub fn others() -> Cores {
            Cores(crate::cli::threads::cores() - 1)
        }

        pub fn count(&self) -> usize {
            self.0
        }

        pub fn take<T>(&self, _: &std::thread::JoinHandle<T>) {}
    }
}
