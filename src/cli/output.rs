//! Writes to standard output and standard error.

use std::io::{self, Write};

use rutter_error::describe_io;
use rutter_report::terminal::printable_lines;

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
    note(&format!("Warning: {warning}"));
}

/// Writes a line to standard error. The line may hold a chart's text, which must not control the terminal.
pub fn note(line: &str) {
    // Standard error has no buffer, and would get each part of the line in a write of its own.
    let _ = io::stderr().write_all(format!("{}\n", printable_lines(line)).as_bytes());
}
