//! Runs the shared conformance suites against each release of Helm, and sums up the counts.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use rutter_chart::HelmVersion;
use rutter_fixtures::{Coverage, REFERENCES};

use crate::programs;

#[derive(clap::Args)]
pub struct Args {
    /// The releases to judge [default: all whose answers are recorded in fixtures/]
    releases: Vec<String>,
    /// Judge only the default release and the newest of each major line
    #[arg(long, conflicts_with = "releases")]
    newest: bool,
    /// The folder of judge.py and its suites
    #[arg(long, default_value = "../shared/conformance")]
    suites: PathBuf,
    #[arg(long, default_value = "target/release/rutter")]
    rutter: PathBuf,
}

pub fn run(args: &Args) -> Result<()> {
    ensure!(args.rutter.exists(), "{} is not built", args.rutter.display());
    ensure!(args.suites.join("judge.py").exists(), "there is no judge.py in {}", args.suites.display());
    let mut summary = String::new();
    let mut has_failed = false;
    for release in args.chosen_releases() {
        programs::helm(release)?;
        println!("Helm {release}");
        let output = judge(args, release).stderr(Stdio::inherit()).output().context("python3 runs the judge")?;
        let report = String::from_utf8_lossy(&output.stdout);
        print!("{report}");
        let counts = report.lines().last().and_then(|line| line.strip_prefix("judge: "));
        summary += &format!("{release:8}{}\n", counts.unwrap_or("the judge did not finish"));
        has_failed |= !output.status.success();
    }
    print!("\n{summary}");
    ensure!(!has_failed, "rutter differs from Helm");
    Ok(())
}

impl Args {
    fn chosen_releases(&self) -> Vec<&str> {
        let recorded = REFERENCES.iter().map(|reference| reference.version);
        if self.newest {
            let newest_of = |major| recorded.clone().rfind(|version| version.starts_with(major));
            [Some(HelmVersion::DEFAULT.version), newest_of("3."), newest_of("4.")].into_iter().flatten().collect()
        } else if self.releases.is_empty() {
            recorded.collect()
        } else {
            self.releases.iter().map(String::as_str).collect()
        }
    }
}

fn judge(args: &Args, release: &str) -> Command {
    let mut judge = Command::new("python3");
    judge.arg("-B").arg(args.suites.join("judge.py")).args(["--helm", release]).arg("--tool").arg(&args.rutter);
    if coverage(release) == Coverage::Rendering {
        judge.args(["--any-wording", "--skip", r"^(lint|package)-|[/:]lint\b"]);
    }
    judge.args(suites(&args.suites, release));
    judge
}

/// A patch release is judged by the same suites as the recorded release of its minor version.
fn coverage(release: &str) -> Coverage {
    let minor_of = |version: &str| version.rsplit_once('.').map(|(minor, _)| minor.to_owned());
    let neighbour = REFERENCES.iter().find(|reference| minor_of(reference.version) == minor_of(release));
    neighbour.map_or(Coverage::Everything, |reference| reference.coverage)
}

fn suites(folder: &Path, release: &str) -> Vec<PathBuf> {
    let mut suites = ["charts.tar.xz", "probes", "cases"].map(|name| folder.join(name)).to_vec();
    let goldens = folder.join(format!("goldens-{release}.tar.xz"));
    if goldens.exists() {
        suites.push(goldens);
    }
    suites
}
