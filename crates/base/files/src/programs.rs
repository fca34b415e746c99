//! The one place where programs are started.

use std::io::{self, Write};
use std::process::{Child, Command, Output, Stdio};

use crate::Files;

impl Files {
    /// Fails if a repository's file is asking, and the user has not allowed it to start programs.
    pub fn check_may_start(&self) -> io::Result<()> {
        if !self.is_confined() || self.permissions().allows_programs {
            return Ok(());
        }
        let message = "a repository's file may start a program only with --allow-programs";
        Err(io::Error::new(io::ErrorKind::PermissionDenied, message))
    }

    pub fn start(&self, command: &mut Command) -> io::Result<Child> {
        self.check_may_start()?;
        command.spawn()
    }

    /// Runs a program to its end with this input. Its standard error goes where the command says.
    pub fn run(&self, command: &mut Command, input: &[u8]) -> io::Result<Output> {
        let mut child = self.start(command.stdin(Stdio::piped()).stdout(Stdio::piped()))?;
        let stdin = child.stdin.take().filter(|_| !input.is_empty());
        std::thread::scope(|scope| {
            if let Some(mut stdin) = stdin {
                // The program need not read all of its input.
                std::thread::Builder::new().spawn_scoped(scope, move || stdin.write_all(input))?;
            }
            child.wait_with_output()
        })
    }
}
