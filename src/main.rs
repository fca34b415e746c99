//! The `rutter` command.

#![cfg_attr(all(target_os = "linux", target_env = "gnu", not(test)), no_main)]

mod cli;
#[cfg(all(target_os = "linux", target_env = "gnu", not(target_feature = "crt-static")))]
mod shared_libraries;
#[cfg(all(target_os = "linux", target_env = "gnu", not(test)))]
mod start;

#[cfg(target_os = "linux")]
#[global_allocator]
static ALLOCATOR: rutter_alloc::Allocator = rutter_alloc::Allocator;

#[cfg(not(all(target_os = "linux", target_env = "gnu", not(test))))]
fn main() -> std::process::ExitCode {
    run().into()
}

/// Returns the exit status.
fn run() -> u8 {
    rutter_package::files::clean_up_on_interrupt();
    cli::run()
}
