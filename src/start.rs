//! The entry point with glibc, in place of the one that Rust's runtime gives.
//!
//! That one reads `/proc/self/maps`, only to word the message of a stack overflow, and so takes a twentieth of a short
//! run. The rest of what it does is here. The arguments need nothing: glibc hands them to the standard library itself.

#![allow(unsafe_code)]

use std::ffi::c_int;

#[unsafe(no_mangle)]
extern "C" fn main() -> c_int {
    // SAFETY: no handler is involved. A write to a closed pipe then gives an error, and does not end the process.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_IGN) };
    fill_closed_streams();
    // Unlike a return, this flushes standard output.
    std::process::exit(crate::run().into())
}

/// Otherwise the next file to be opened would take a stream's number, and get what is printed.
fn fill_closed_streams() {
    for stream in 0..=2 {
        // SAFETY: it only asks for a number's flags.
        if unsafe { libc::fcntl(stream, libc::F_GETFD) } == -1 {
            // SAFETY: the path is a C string. The file gets the lowest free number, and programs that rutter runs inherit it.
            if unsafe { libc::open(c"/dev/null".as_ptr(), libc::O_RDWR) } == -1 {
                std::process::abort();
            }
        }
    }
}

/// Takes the place of the function with which a static glibc reads `/proc/self/exe` at each start. The folder would serve
/// only to load libraries from, and this is glibc's own answer where there is no `/proc`.
#[cfg(target_feature = "crt-static")]
#[unsafe(no_mangle)]
extern "C" fn _dl_get_origin() -> *const std::ffi::c_char {
    std::ptr::without_provenance(usize::MAX)
}
