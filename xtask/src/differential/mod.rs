//! Compares rutter with Helm on generated inputs, many to each run of Helm.
//!
//! One failing input would end a run, so `rutter batch` first sorts them. Those that render go into one chart. Templates
//! that fail become one chart each in a single `lint`, and other inputs that fail run alone.

mod charts;
mod sets;
mod templates;
mod yaml;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;

use anyhow::{Result, ensure};
use fastrand::Rng;
use rutter_fixtures::{Case, Entry};

use crate::programs;

/// Of the failing inputs that need a run of their own, this many are tried in each round.
const LONE_RUNS: usize = 25;
const MAX_REPORTS: usize = 12;

#[derive(clap::Args)]
pub struct Args {
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Stop when this many cases in a row have agreed
    #[arg(long, default_value_t = 100_000)]
    cases: usize,
    #[arg(long, default_value = "4.2.0")]
    helm: String,
    #[arg(long, default_value = "target/release/rutter")]
    rutter: PathBuf,
}

/// An input, with a number that keeps it apart from the others in a run.
type Numbered<'a, T> = (usize, &'a T);

struct Judge<'a> {
    args: &'a Args,
    helm: PathBuf,
    rutter: PathBuf,
    agreed: usize,
    unstable: usize,
    reports: usize,
}

pub fn run(args: &Args) -> Result<()> {
    let mut judge = Judge {
        args,
        helm: programs::helm(&args.helm)?,
        rutter: args.rutter.canonicalize()?,
        agreed: 0,
        unstable: 0,
        reports: 0,
    };
    let rng = &mut Rng::with_seed(args.seed);
    while judge.agreed < args.cases && judge.reports == 0 {
        let sources: Vec<String> = (0..3000).map(|_| templates::generate(rng)).collect();
        let [rendering, mut failing] = judge.sort(&sources, templates::alone)?;
        // A known difference: in an error's text, rutter prints U+FFFD for a byte that is not UTF-8.
        failing.retain(|(_, source)| !source.contains(r"\xff"));
        judge.compare(&rendering, templates::together)?;
        judge.compare(&failing, templates::linted)?;

        let assignments: Vec<sets::Assignment> = (0..1500).map(|number| sets::generate(rng, number)).collect();
        let [accepted, refused] = judge.sort(&assignments, sets::alone)?;
        judge.compare(&accepted, sets::together)?;
        refused.chunks(1).take(LONE_RUNS).try_for_each(|one| judge.compare(one, sets::together))?;

        let documents: Vec<String> = (0..2000).map(|_| yaml::generate(rng)).collect();
        judge.compare(&documents.iter().enumerate().collect::<Vec<_>>(), yaml::together)?;

        for _ in 0..10 {
            let trees: Vec<charts::Tree> = (0..25).map(|_| charts::generate(rng)).collect();
            judge.compare(&trees.iter().enumerate().collect::<Vec<_>>(), charts::together)?;
        }
        println!("{} cases agree; on {} more, Helm differs from itself", judge.agreed, judge.unstable);
    }
    ensure!(judge.reports == 0, "rutter and Helm disagree; keep each case in fixtures/");
    Ok(())
}

impl Judge<'_> {
    /// The inputs that rutter renders, and those that it refuses. `flags` passes one to a chart that evaluates `.Values.source`.
    fn sort<'a, T>(&self, inputs: &'a [T], flags: fn(&T) -> Vec<String>) -> Result<[Vec<Numbered<'a, T>>; 2]> {
        let folder = tempfile::tempdir()?;
        let line = |input| format!("- {}\n", serde_json::json!({"chart": "c", "flags": flags(input)}));
        let template = Entry::file(
            "c/templates/a.yaml",
            "{{ $_ := tpl (.Values.source | default \"\") (dict \"Values\" (omit .Values \"source\")) }}",
        );
        let list = Entry::file("list.yaml", inputs.iter().map(line).collect::<String>());
        case("", vec![chart("c"), Entry::file("c/values.yaml", templates::VALUES), template, list])
            .write_files(&folder.path().join("work"))?;
        let mut batch = Command::new(&self.rutter);
        let output = batch
            .args(["batch", "list.yaml", "--helm-version", &self.args.helm])
            .current_dir(folder.path().join("work"))
            .output()?;
        let errors = String::from_utf8_lossy(&output.stderr);
        let failed: BTreeSet<usize> = errors
            .lines()
            .filter_map(|line| line.strip_prefix("Error: list.yaml:")?.split(':').next()?.parse().ok())
            .collect();
        ensure!(
            output.status.success() == failed.is_empty() && output.status.code() <= Some(1),
            "rutter batch failed: {errors}"
        );
        Ok(inputs.iter().enumerate().partition(|(index, _)| !failed.contains(&(index + 1))).into())
    }

    /// Runs inputs together, and halves them down to each one that disagrees.
    fn compare<T: std::fmt::Debug>(
        &mut self,
        inputs: &[Numbered<T>],
        together: fn(&[Numbered<T>]) -> Case,
    ) -> Result<()> {
        if inputs.is_empty() || self.reports >= MAX_REPORTS {
            return Ok(());
        }
        let case = together(inputs);
        let helm = case.run(&self.helm, &self.args.helm)?;
        let ours = case.run(&self.rutter, &self.args.helm)?;
        let stopped_early = inputs.len() > 1 && helm.status != 0 && case.steps[0][0] != "lint";
        if ours.agrees_with(&helm) && !stopped_early {
            self.agreed += inputs.len();
        } else if inputs.len() > 1 {
            inputs.chunks(inputs.len().div_ceil(4)).try_for_each(|part| self.compare(part, together))?;
        } else if (0..20).any(|_| case.run(&self.helm, &self.args.helm).is_ok_and(|again| again != helm)) {
            self.unstable += 1;
        } else {
            self.reports += 1;
            println!("{:?}\n  helm:   {helm:?}\n  rutter: {ours:?}", inputs[0].1);
        }
        Ok(())
    }
}

fn chart(folder: &str) -> Arc<Entry> {
    let name = folder.rsplit('/').next().unwrap_or(folder);
    Entry::file(format!("{folder}/Chart.yaml"), format!("apiVersion: v2\nname: {name}\nversion: 1.0.0\n"))
}

fn case(command: &str, files: Vec<Arc<Entry>>) -> Case {
    Case { line: String::new(), steps: vec![command.split(' ').map(String::from).collect()], files }
}

fn pick<T: Copy>(rng: &mut Rng, options: &[T]) -> T {
    options[rng.usize(..options.len())]
}

/// The text with one character removed, or one of `pieces` put in.
fn mutate(rng: &mut Rng, text: &str, pieces: &[&str]) -> String {
    let mut chars: Vec<String> = text.chars().map(String::from).collect();
    let at = rng.usize(..=chars.len());
    if rng.u8(..3) == 0 && at < chars.len() {
        _ = chars.remove(at)
    } else {
        chars.insert(at, pick(rng, pieces).to_owned())
    }
    chars.concat()
}
