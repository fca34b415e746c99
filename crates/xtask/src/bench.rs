//! Times rutter beside an installed Helm, as whole processes that take turns.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use wait4::Wait4;

#[derive(clap::Args)]
pub struct Args {
    /// Chart folders or archives
    #[arg(required = true)]
    charts: Vec<PathBuf>,
    #[arg(long, default_value = "helm")]
    helm: PathBuf,
    #[arg(long, default_value = "target/release/rutter")]
    rutter: PathBuf,
    #[arg(long, default_value = "9")]
    runs: std::num::NonZero<usize>,
    /// Draw the times in this SVG file
    #[arg(long)]
    plot: Option<PathBuf>,
    /// Flags for `template`, after `--`
    #[arg(last = true)]
    flags: Vec<String>,
}

#[derive(Clone, Copy)]
struct Cost {
    milliseconds: f64,
    mebibytes: f64,
}

pub fn run(args: &Args) -> Result<()> {
    println!("{:40}{:>9}{:>9}{:>7}{:>10}{:>8}  output", "", "Helm ms", "rutter", "ratio", "Helm MiB", "rutter");
    let mut points = Vec::new();
    for chart in &args.charts {
        let output = |program| {
            args.command(program, chart).output().with_context(|| format!("cannot run {}", Path::display(program)))
        };
        let reference = output(&args.helm)?;
        let again = output(&args.helm)?;
        let ours = output(&args.rutter)?;
        if !reference.status.success() {
            println!("{:40}Helm cannot render it", name(chart));
            continue;
        }
        ensure!(
            ours.status.success(),
            "rutter cannot render {}: {}",
            chart.display(),
            String::from_utf8_lossy(&ours.stderr)
        );
        let verdict = if ours.stdout == reference.stdout {
            "same"
        } else if again.stdout == reference.stdout {
            "DIFFERS"
        } else {
            "varies in Helm"
        };
        let rounds =
            (0..args.runs.get()).map(|_| Ok((args.measure(&args.helm, chart)?, args.measure(&args.rutter, chart)?)));
        let (helm, rutter): (Vec<Cost>, Vec<Cost>) = rounds.collect::<Result<_>>()?;
        let helm = median(helm);
        let rutter = median(rutter);
        let slow = helm.milliseconds;
        let fast = rutter.milliseconds;
        println!(
            "{:40}{slow:9.1}{fast:9.1}{:7.1}{:10.0}{:8.0}  {verdict}",
            name(chart),
            slow / fast,
            helm.mebibytes,
            rutter.mebibytes
        );
        points.push((slow, fast));
    }
    let mean = (points.iter().map(|(slow, fast)| (slow / fast).ln()).sum::<f64>() / points.len() as f64).exp();
    println!("geometric mean of {} charts: {mean:.1} times Helm's speed", points.len());
    args.plot.iter().try_for_each(|file| Ok(std::fs::write(file, plot(&points)?)?))
}

impl Args {
    fn command(&self, program: &Path, chart: &Path) -> Command {
        let mut command = Command::new(program);
        command.args(["template", "bench"]).arg(chart).args(&self.flags);
        command
    }

    fn measure(&self, program: &Path, chart: &Path) -> Result<Cost> {
        let start = Instant::now();
        let usage = self.command(program, chart).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?.wait4()?.rusage;
        Ok(Cost {
            milliseconds: start.elapsed().as_secs_f64() * 1e3,
            mebibytes: usage.maxrss as f64 / f64::from(1 << 20),
        })
    }
}

fn name(chart: &Path) -> String {
    chart.file_name().unwrap_or(chart.as_os_str()).to_string_lossy().into_owned()
}

fn median(mut costs: Vec<Cost>) -> Cost {
    costs.sort_by(|a, b| a.milliseconds.total_cmp(&b.milliseconds));
    costs[costs.len() / 2]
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
