//! Measures rutter: beside an installed Helm as whole processes that take turns, or alone by counting instructions.

mod commands;
mod instructions;
mod plot;
mod templates;

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::Result;

use crate::programs;

#[derive(clap::Args)]
pub struct Args {
    /// Chart folders or archives
    #[arg(required_unless_present = "instructions")]
    charts: Vec<PathBuf>,
    #[arg(long, default_value = "helm")]
    helm: PathBuf,
    /// The binary to compare [default: what `cargo build --release` makes]
    #[arg(long)]
    rutter: Option<PathBuf>,
    #[arg(long, default_value = "9")]
    runs: std::num::NonZero<usize>,
    /// Draw the times in this SVG file
    #[arg(long)]
    plot: Option<PathBuf>,
    /// Time every command on the chart folders, and not only `template`
    #[arg(long, conflicts_with_all = ["plot", "flags"])]
    commands: bool,
    /// Count the instructions of every command on the project's own charts, and fail if one has grown
    #[arg(long, conflicts_with_all = ["charts", "commands"])]
    instructions: bool,
    /// Keep the counts as those to compare with
    #[arg(long, requires = "instructions")]
    record: bool,
    /// Flags for `template`, after `--`
    #[arg(last = true)]
    flags: Vec<String>,
}

/// The two programs, and how they are run.
struct Bench<'a> {
    args: &'a Args,
    rutter: PathBuf,
    /// The version that Helm reports, which rutter is told to follow.
    helm_version: String,
}

pub fn run(args: &Args) -> Result<()> {
    let rutter = args.rutter.as_ref().map_or_else(build_rutter, |given| Ok(given.canonicalize()?))?;
    if args.instructions {
        return instructions::run(&rutter, args.record);
    }
    let helm_version = programs::output(Command::new(&args.helm).args(["version", "--short"]))?.trim().to_owned();
    let bench = Bench { args, rutter, helm_version };
    // If rutter does not know this release, it says so here, and not by failing on each chart.
    programs::output(Command::new(&bench.rutter).args(["version", "--helm-version", &bench.helm_version]))?;
    println!("Helm {}, on {} {}", bench.helm_version, env::consts::OS, env::consts::ARCH);
    if args.commands { commands::run(&bench) } else { templates::run(&bench) }
}

fn build_rutter() -> Result<PathBuf> {
    programs::run(programs::cargo().args(["build", "--release", "--locked", "--target-dir=target"]))?;
    Ok(programs::repository().join(format!("target/release/rutter{}", env::consts::EXE_SUFFIX)))
}

impl Bench<'_> {
    fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.stderr(Stdio::null()).env("RUTTER_HELM_VERSION", &self.helm_version);
        command
    }

    /// Returns the median time of each command, in milliseconds.
    fn in_turns(&self, first: &mut Command, second: &mut Command) -> Result<(f64, f64)> {
        let round = |_| Ok((milliseconds(first)?, milliseconds(second)?));
        let (first, second): (Vec<f64>, Vec<f64>) = (0..self.args.runs.get()).map(round).collect::<Result<_>>()?;
        Ok((median(first), median(second)))
    }
}

fn milliseconds(command: &mut Command) -> Result<f64> {
    let start = Instant::now();
    command.stdout(Stdio::null()).status()?;
    Ok(start.elapsed().as_secs_f64() * 1e3)
}

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

fn name(chart: &Path) -> String {
    chart.file_name().unwrap_or(chart.as_os_str()).to_string_lossy().into_owned()
}
