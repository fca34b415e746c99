//! Measures `check --explore` on any charts: the branches that it reaches, its time, and how many seeded mistakes it finds.

mod fix;
mod lcov;
mod seed;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use fix::Outcome;
use lcov::OwnTemplates;
use seed::{Kind, Mistake};

#[derive(clap::Args)]
pub struct Args {
    /// Folders with charts below them
    #[arg(required = true)]
    folders: Vec<String>,
    #[arg(long, default_value = "target/release/rutter")]
    rutter: PathBuf,
    /// How many mistakes of each kind to seed into branches that the defaults and the ci/ files do not reach
    #[arg(long, default_value_t = 0)]
    mistakes: usize,
    /// Also run `check --fix` on each seeded mistake, and compare the result with the original
    #[arg(long)]
    fix: bool,
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

struct Run {
    findings: Vec<Value>,
    templates: OwnTemplates,
    seconds: f64,
}

struct Measured {
    chart: PathBuf,
    plain: Run,
    explored: Run,
}

pub fn run(args: &Args) -> Result<()> {
    let mut charts = Vec::new();
    for folder in &args.folders {
        for chart in rutter_chart::find::some_charts_below(&Default::default(), folder)? {
            let chart = PathBuf::from(chart);
            let plain = args.check(&chart, &[])?;
            let explored = args.check(&chart, &["--explore"])?;
            if let (Some(before), Some(after)) = (plain.templates.percent(), explored.templates.percent()) {
                println!("{before:5.1}% {after:5.1}% {:6.2} s  {}", explored.seconds, chart.display());
            }
            charts.push(Measured { chart, plain, explored });
        }
    }
    ensure!(!charts.is_empty(), "there is no chart in {}", args.folders.join(" or "));
    print_summary(&charts);
    if args.mistakes > 0 { seed_mistakes(args, &charts) } else { Ok(()) }
}

fn print_summary(charts: &[Measured]) {
    let plain: Vec<f64> = charts.iter().filter_map(|each| each.plain.templates.percent()).collect();
    let explored: Vec<f64> = charts.iter().filter_map(|each| each.explored.templates.percent()).collect();
    let mean = |percents: &[f64]| percents.iter().sum::<f64>() / percents.len() as f64;
    println!(
        "Branches reached, as a mean of the {} charts that have any: {:.1}% by the defaults and ci/ files, {:.1}% explored.",
        plain.len(),
        mean(&plain),
        mean(&explored)
    );
    let mut seconds: Vec<f64> = charts.iter().map(|each| each.explored.seconds).collect();
    seconds.sort_by(f64::total_cmp);
    let (median, slowest) = (seconds[seconds.len() / 2], seconds[seconds.len() - 1]);
    println!("Time of {} charts: a median of {median:.2} s, and {slowest:.1} s for the slowest.", charts.len());
}

/// A chart is drawn first and then a line in it, so that the largest charts do not get all the mistakes.
fn seed_mistakes(args: &Args, charts: &[Measured]) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(args.seed);
    let mut possible = BTreeMap::<Kind, BTreeMap<&Path, Vec<Mistake>>>::new();
    for Measured { chart, plain, explored } in charts {
        for mistake in seed::possible_mistakes(chart, &plain.templates)? {
            if !explored.has_finding_at(&mistake) {
                possible.entry(mistake.kind).or_default().entry(chart).or_default().push(mistake);
            }
        }
    }
    for (kind, by_chart) in possible {
        let mut by_chart = Vec::from_iter(by_chart);
        let mut seeded = 0;
        let mut found = 0;
        let (mut restored, mut made_wrong) = (0, 0);
        while seeded < args.mistakes && !by_chart.is_empty() {
            let index = random.usize(..by_chart.len());
            let (chart, mistakes) = &mut by_chart[index];
            let mistake = mistakes.swap_remove(random.usize(..mistakes.len()));
            let scratch = tempfile::tempdir()?;
            let copy = mistake.seeded_copy(chart, scratch.path())?;
            let run = args.check(&copy, &["--explore"])?;
            let place = format!("{}:{}: {}", chart.join(&mistake.file).display(), mistake.line, mistake.text.trim());
            seeded += 1;
            if run.has_finding_at(&mistake) {
                found += 1;
            } else {
                println!("missed {place}");
            }
            if args.fix {
                match fix::outcome(args, chart, &copy, &mistake, &run)? {
                    Outcome::Restored => restored += 1,
                    Outcome::Left => println!("left {place}"),
                    Outcome::Wrong => {
                        made_wrong += 1;
                        println!("MADE WRONG {place}");
                    }
                }
            }
            by_chart.retain(|(_, mistakes)| !mistakes.is_empty());
        }
        println!("{kind:?}: {found} of {seeded} found at the line.");
        if args.fix {
            println!("{kind:?}: {restored} of {seeded} restored by --fix, and {made_wrong} made wrong.");
        }
    }
    Ok(())
}

impl Args {
    /// Runs in the chart's folder, so that the paths in the report and in the coverage start there.
    fn check(&self, chart: &Path, flags: &[&str]) -> Result<Run> {
        let scratch = tempfile::tempdir()?;
        let lcov = scratch.path().join("lcov.info");
        let mut command = Command::new(std::path::absolute(&self.rutter)?);
        command.current_dir(chart).args(["check", ".", "--format=json", "--coverage"]).arg(&lcov).args(flags);
        let start = Instant::now();
        let output = command.output().with_context(|| format!("cannot run {}", self.rutter.display()))?;
        let seconds = start.elapsed().as_secs_f64();
        let report: Value = serde_json::from_slice(&output.stdout)
            .with_context(|| format!("{}: {}", chart.display(), String::from_utf8_lossy(&output.stderr)))?;
        let findings = report["findings"].as_array().context("the report has no findings")?.clone();
        Ok(Run { findings, templates: OwnTemplates::read(&fs::read_to_string(lcov)?)?, seconds })
    }
}

impl Run {
    fn has_finding_at(&self, mistake: &Mistake) -> bool {
        let is_there = |finding: &Value| finding["file"] == *mistake.file && finding["line"] == mistake.line;
        self.findings.iter().any(|finding| finding["severity"] != "note" && is_there(finding))
    }
}
