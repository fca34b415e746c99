//! Finds the functions that short runs execute. Linked side by side, they take few pages of memory and few faults.
//!
//! The compiler's counts cannot tell: they leave out the standard library, and what was inlined or merged.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::training::{SHORT_COMMANDS, Training};
use crate::programs;

pub fn valgrind() -> Result<PathBuf> {
    let own = PathBuf::from("/usr/bin/valgrind");
    if own.exists() {
        return Ok(own);
    }
    programs::installed("valgrind", &["valgrind"], "valgrind")
        .context("valgrind is needed: install your system's package")
}

/// Writes their symbols to `file`, one on each line. The binary must still have its symbols.
pub fn write(valgrind: &Path, binary: &Path, training: &Training, file: &Path) -> Result<()> {
    let calls = file.with_extension("callgrind");
    let mut seen = HashSet::new();
    let mut order = String::new();
    for (_, line) in SHORT_COMMANDS {
        let mut command = Command::new(valgrind);
        command.env_clear().args(["--quiet", "--tool=callgrind", "--demangle=no", "--compress-strings=no"]);
        command.args(["--separate-recs=1", "--show-below-main=yes"]);
        training.run(command.arg(format!("--callgrind-out-file={}", calls.display())).arg(binary), line)?;
        for symbol in fs::read_to_string(&calls)?.lines().filter_map(|line| line.strip_prefix("fn=")) {
            if seen.insert(symbol.to_owned()) {
                order += &format!("{symbol}\n");
            }
        }
    }
    Ok(fs::write(file, order)?)
}
