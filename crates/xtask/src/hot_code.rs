//! Writes `hot.ld`, the linker script that keeps the functions which `template` runs together.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::programs::repository;

const HEAD: &str = "/* Made by `cargo xtask hot-code`. The kernel maps a file's pages in runs, so scattered among the other\n   \
    commands' code these functions take up to 3 MiB more memory. Names change with the compiler and with\n   dependencies; one that is out of date does no harm. */\n";

#[derive(clap::Args)]
pub struct Args {
    /// Typical charts
    #[arg(required = true)]
    charts: Vec<PathBuf>,
    /// A build with symbols: `cargo rustc --release --bin rutter -- -C strip=none`
    #[arg(long, default_value = "target/release/rutter")]
    rutter: PathBuf,
}

pub fn run(args: &Args) -> Result<()> {
    let profile = tempfile::NamedTempFile::new()?;
    let mut names = BTreeSet::new();
    for chart in &args.charts {
        let mut callgrind = Command::new("valgrind");
        callgrind.args(["-q", "--tool=callgrind", "--demangle=no", "--compress-strings=no"]);
        callgrind.arg(format!("--callgrind-out-file={}", profile.path().display())).arg(&args.rutter);
        let status =
            callgrind.arg("template").arg(chart).stdout(Stdio::null()).status().context("valgrind is needed")?;
        ensure!(status.success(), "{} does not render", chart.display());
        names.extend(fs::read_to_string(&profile)?.lines().filter_map(|line| symbol(line.strip_prefix("fn=")?)));
    }
    ensure!(!names.is_empty(), "{} has no symbols", args.rutter.display());
    let patterns: String = names.iter().map(|name| format!("*(.text*.{name}*)\n")).collect();
    Ok(fs::write(
        repository().join("hot.ld"),
        format!("{HEAD}SECTIONS {{ .text.hot : {{\n{patterns}}} }} INSERT BEFORE .text;\n"),
    )?)
}

/// A Rust symbol without callgrind's mark of recursion, or the number that LLVM adds to some.
fn symbol(function: &str) -> Option<String> {
    let name = function.split('\'').next().filter(|name| name.starts_with("_ZN") || name.starts_with("_R"))?;
    Some(name.rsplit_once('.').filter(|(_, end)| end.parse::<u64>().is_ok()).map_or(name, |(name, _)| name).to_owned())
}
