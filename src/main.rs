//! The `rutter` command.

mod cli;

#[cfg(target_os = "linux")]
#[global_allocator]
static ALLOCATOR: rutter_alloc::Allocator = rutter_alloc::Allocator;

fn main() -> std::process::ExitCode {
    rutter_files::clean_up_on_interrupt();
    cli::run().into()
}
