//! Counts the instructions of each command of the workload under valgrind, which a busy machine does not upset.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::programs;
use crate::workload::{COMMANDS, Workload};

/// The counts of the tuned binary for Linux x86-64, each with its command line.
const RECORDED: &str = "xtask/src/bench/instructions.txt";
/// Two tuned builds of one commit differ by a few percent, since their training runs on several threads.
const TOLERANCE: f64 = 1.1;

pub(super) fn run(rutter: &Path, is_recording: bool) -> Result<()> {
    let valgrind = programs::installed("valgrind", &["valgrind"], "valgrind")?;
    let file = programs::repository().join(RECORDED);
    let recorded = fs::read_to_string(&file)?;
    let recorded = parse(&recorded).with_context(|| format!("{RECORDED} is damaged"))?;
    let workload = Workload::write(|| Command::new(rutter))?;
    let output = tempfile::NamedTempFile::new()?;
    let (mut counts, mut grown) = (String::new(), 0);
    println!("{:>14}{:>8}", "instructions", "change");
    for (_, command_line) in COMMANDS {
        let mut counter = Command::new(&valgrind);
        counter.args(["--quiet", "--tool=cachegrind", "--cache-sim=no"]);
        counter.arg(format!("--cachegrind-out-file={}", output.path().display())).arg(rutter);
        // An idle thread spins for as long as it is left to.
        counter.env("RAYON_NUM_THREADS", "1");
        workload.run(counter, command_line)?;
        let profile = fs::read_to_string(&output)?;
        let count =
            profile.lines().find_map(|line| line.strip_prefix("summary: ")).context("valgrind gave no count")?;
        let count: u64 = count.trim().parse()?;
        let ratio = recorded.get(command_line).map(|before| count as f64 / *before as f64);
        let change = ratio.map_or("new".to_owned(), |ratio| format!("{:+.0} %", (ratio - 1.0) * 100.0));
        println!("{count:14}{change:>8}  {command_line}");
        grown += usize::from(ratio.is_none_or(|ratio| ratio > TOLERANCE));
        counts += &format!("{count} {command_line}\n");
    }
    if is_recording {
        return Ok(fs::write(file, counts)?);
    }
    ensure!(grown == 0, "{grown} commands are new or have grown by over a tenth: if that is meant, pass --record");
    Ok(())
}

fn parse(text: &str) -> Option<BTreeMap<&str, u64>> {
    text.lines().map(|line| line.split_once(' ').and_then(|(count, rest)| Some((rest, count.parse().ok()?)))).collect()
}
