//! Leaves libc as the only shared library that the command loads at its start. Each other one takes 4 % of a short run.
//!
//! The linker drops a library once nothing needs a symbol of it, so the symbols of libgcc_s and libm are supplied here.

#![allow(unsafe_code)]

use std::ffi::{CStr, c_void};
use std::mem::transmute;
use std::sync::LazyLock;

// The static form of libgcc_s.
#[link(name = "gcc_eh", kind = "static", modifiers = "-bundle")]
unsafe extern "C" {}

/// Defines functions that load libm when they are first called, and pass the call on to it.
///
/// glibc's static libm does not link with a shared libc, and a libm in Rust would differ from Python's in the last digit.
macro_rules! from_libm {
    ($(fn $name:ident($($argument:ident),+) -> $float:ty = $symbol:literal;)+) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name($($argument: $float),+) -> $float {
            type Function = extern "C" fn($($argument: $float),+) -> $float;
            // SAFETY: C declares the function with this type.
            static FUNCTION: LazyLock<Function> =
                LazyLock::new(|| unsafe { transmute::<*mut c_void, Function>(libm_symbol($symbol)) });
            FUNCTION($($argument),+)
        }
    )+};
}

// Jinja's arithmetic, the progress bar and OpenPGP call these.
from_libm! {
    fn log(value) -> f64 = c"log";
    fn log10(value) -> f64 = c"log10";
    fn log2f(value) -> f32 = c"log2f";
    fn pow(base, exponent) -> f64 = c"pow";
}

fn libm_symbol(name: &CStr) -> *mut c_void {
    // SAFETY: the name is a C string. The library is never closed.
    let library = unsafe { libc::dlopen(c"libm.so.6".as_ptr(), libc::RTLD_NOW) };
    assert!(!library.is_null(), "libm.so.6, a part of glibc, cannot be loaded");
    // SAFETY: the handle is open, and the name is a C string.
    let symbol = unsafe { libc::dlsym(library, name.as_ptr()) };
    assert!(!symbol.is_null(), "libm.so.6 has no {name:?}");
    symbol
}
