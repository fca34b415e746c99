//! Compares the output of rutter and of an installed Helm, and times them as whole processes that take turns.

use std::env;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use wait4::Wait4;

use crate::programs;

#[derive(clap::Args)]
pub struct Args {
    /// Chart folders or archives
    #[arg(required = true)]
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
    let helm_version = programs::output(Command::new(&args.helm).args(["version", "--short"]))?.trim().to_owned();
    let bench = Bench { args, rutter: args.rutter.clone().map_or_else(build_rutter, Ok)?, helm_version };
    // If rutter does not know this release, it says so here, and not by failing on each chart.
    programs::output(Command::new(&bench.rutter).args(["version", "--helm-version", &bench.helm_version]))?;
    println!("Helm {}, on {} {}", bench.helm_version, env::consts::OS, env::consts::ARCH);
    println!("{:40}{:>9}{:>9}{:>7}{:>10}{:>8}  output", "", "Helm ms", "rutter", "ratio", "Helm MiB", "rutter");
    let mut points = Vec::new();
    let mut differing = 0;
    for chart in &args.charts {
        // Before any output is held, which a child's peak would count.
        let [helm_peak, our_peak] =
            [bench.peak_mebibytes(&args.helm, chart)?, bench.peak_mebibytes(&bench.rutter, chart)?];
        let verdict = bench.compare(chart)?;
        differing += usize::from(verdict == Verdict::Differs);
        if matches!(verdict, Verdict::Differs | Verdict::BothFail) {
            println!("{:40}not timed: {}", name(chart), verdict.label());
            continue;
        }
        let round = |_| Ok((bench.milliseconds(&args.helm, chart)?, bench.milliseconds(&bench.rutter, chart)?));
        let (helm, rutter): (Vec<f64>, Vec<f64>) = (0..args.runs.get()).map(round).collect::<Result<_>>()?;
        let (slow, fast) = (median(helm), median(rutter));
        let ratio = slow / fast;
        println!("{:40}{slow:9.1}{fast:9.1}{ratio:7.1}{helm_peak:>10}{our_peak:>8}  {}", name(chart), verdict.label());
        points.push((slow, fast));
    }
    ensure!(!points.is_empty(), "no chart could be timed");
    let mean = (points.iter().map(|(slow, fast)| (slow / fast).ln()).sum::<f64>() / points.len() as f64).exp();
    println!("geometric mean of {} charts: {mean:.1} times Helm's speed", points.len());
    if let Some(file) = &args.plot {
        std::fs::write(file, plot(&points)?)?;
    }
    ensure!(differing == 0, "the output of {differing} charts differs from Helm's");
    Ok(())
}

fn build_rutter() -> Result<PathBuf> {
    programs::run(programs::cargo().args(["build", "--release", "--locked", "--target-dir=target"]))?;
    Ok(programs::repository().join(format!("target/release/rutter{}", env::consts::EXE_SUFFIX)))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Verdict {
    Same,
    /// Two runs of Helm differ too, as with a random password, and rutter has every line that they agree on.
    SameButForRandomLines,
    Differs,
    BothFail,
}

impl Verdict {
    fn label(self) -> &'static str {
        match self {
            Verdict::Same => "same",
            Verdict::SameButForRandomLines => "same, but for the lines that vary in Helm",
            Verdict::Differs => "the output DIFFERS",
            Verdict::BothFail => "neither can render it",
        }
    }
}

impl Bench<'_> {
    fn command(&self, program: &Path, chart: &Path) -> Command {
        let mut command = Command::new(program);
        command.args(["template", "bench"]).arg(chart).args(&self.args.flags).stderr(Stdio::null());
        command.env("RUTTER_HELM_VERSION", &self.helm_version);
        command
    }

    fn compare(&self, chart: &Path) -> Result<Verdict> {
        let (helm, again) =
            (self.command(&self.args.helm, chart).output()?, self.command(&self.args.helm, chart).output()?);
        let ours = self.command(&self.rutter, chart).output()?;
        Ok(match (helm.status.success(), ours.status.success()) {
            (false, false) => Verdict::BothFail,
            (true, true) if ours.stdout == helm.stdout => Verdict::Same,
            (true, true) if has_steady_lines(&ours.stdout, &helm.stdout, &again.stdout) => {
                Verdict::SameButForRandomLines
            }
            _ => Verdict::Differs,
        })
    }

    fn milliseconds(&self, program: &Path, chart: &Path) -> Result<f64> {
        let start = Instant::now();
        self.command(program, chart).stdout(Stdio::null()).status()?;
        Ok(start.elapsed().as_secs_f64() * 1e3)
    }

    /// As text, since a peak that is no higher than what a child starts with is only an upper bound.
    fn peak_mebibytes(&self, program: &Path, chart: &Path) -> Result<String> {
        let peak = peak_bytes(&mut self.command(program, chart))
            .with_context(|| format!("cannot run {}", program.display()))?;
        let inherited = if cfg!(unix) { peak_bytes(&mut Command::new("true"))? } else { 0 };
        Ok(format!("{}{:.1}", if peak <= inherited { "<" } else { "" }, peak as f64 / f64::from(1 << 20)))
    }
}

fn peak_bytes(command: &mut Command) -> Result<u64> {
    // A spawned child shares this process's memory at first, and so inherits its peak. A hook makes it a forked one.
    #[cfg(unix)]
    #[allow(unsafe_code)]
    // SAFETY: the hook does nothing.
    unsafe {
        std::os::unix::process::CommandExt::pre_exec(command, || Ok(()));
    }
    Ok(command.stdout(Stdio::null()).spawn()?.wait4()?.rusage.maxrss)
}

/// Whether `ours` has as many lines as Helm's first run, and each of them that its second run has in the same place.
fn has_steady_lines(ours: &[u8], first: &[u8], second: &[u8]) -> bool {
    let [ours, first, second] = [ours, first, second].map(|text| text.split(|&byte| byte == b'\n').collect::<Vec<_>>());
    ours.len() == first.len() && (0..ours.len()).all(|at| ours[at] == first[at] || second.get(at) != Some(&first[at]))
}

fn name(chart: &Path) -> String {
    chart.file_name().unwrap_or(chart.as_os_str()).to_string_lossy().into_owned()
}

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

/// A dot for each chart on logarithmic axes, with lines of equal ratio.
fn plot(points: &[(f64, f64)]) -> Result<String> {
    let x = |helm: f64| 60.0 + 300.0 * (helm / 20.0).log10();
    let y = |rutter: f64| 370.0 - 115.0 * (rutter / 0.5).log10();
    let mut svg = String::from(
        r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 720 420" font-family="sans-serif" font-size="13">"#,
    );
    svg += r#"<rect width="720" height="420" fill="white"/><path d="M60 20V370H660" fill="none" stroke="black"/>"#;
    for tick in [20.0, 50.0, 100.0, 200.0, 500.0, 1000.0, 2000.0] {
        writeln!(svg, r#"<text x="{:.0}" y="388" text-anchor="middle">{tick}</text>"#, x(tick))?;
    }
    for tick in [1.0, 3.0, 10.0, 30.0, 100.0, 300.0] {
        writeln!(svg, r#"<text x="52" y="{:.0}" text-anchor="end">{tick}</text>"#, y(tick) + 4.0)?;
    }
    for ratio in [10.0, 20.0, 40.0] {
        let start = y(20.0 / ratio);
        let end = y(2000.0 / ratio);
        writeln!(
            svg,
            r#"<path d="M60 {start:.0}L660 {end:.0}" stroke="silver"/><text x="666" y="{:.0}">{ratio}×</text>"#,
            end + 4.0
        )?;
    }
    for &(helm, rutter) in points {
        writeln!(svg, r#"<circle cx="{:.0}" cy="{:.0}" r="4" fill="steelblue" opacity="0.7"/>"#, x(helm), y(rutter))?;
    }
    Ok(
        svg + r#"<text x="360" y="410" text-anchor="middle">helm template, ms</text><text transform="translate(16 195) rotate(-90)" text-anchor="middle">rutter template, ms</text></svg>"#
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_lines_that_vary_in_helm_may_differ() {
        let (first, second) = (b"a\nrandom 1\n", b"a\nrandom 2\n");
        assert!(has_steady_lines(b"a\nrandom 3\n", first, second));
        assert!(!has_steady_lines(b"b\nrandom 3\n", first, second));
        assert!(!has_steady_lines(b"a\n", first, second));
    }
}
