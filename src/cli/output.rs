//! Writes to the terminal and to files, whole or not at all.

use std::io::{self, Write};

use rutter_chart::describe_io;
pub use rutter_package::files::Staged;

use super::Failure;

/// Writes to standard output. A reader that has gone, as `head` does, is no failure: the command still finishes its
/// work, and its status is that of the work.
pub fn print(bytes: &[u8]) -> Result<(), Failure> {
    let mut out = io::stdout().lock();
    match out.write_all(bytes).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(format!("write /dev/stdout: {}", describe_io(&error)).into())
        }
        _ => Ok(()),
    }
}

pub fn print_line(line: impl std::fmt::Display) -> Result<(), Failure> {
    print(format!("{line}\n").as_bytes())
}

pub fn warn(warning: impl std::fmt::Display) {
    // Standard error has no buffer, and would get each part of the line in a write of its own.
    let _ = io::stderr().write_all(format!("Warning: {warning}\n").as_bytes());
}
