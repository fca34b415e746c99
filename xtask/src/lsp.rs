//! Measures the language server: the time from a keystroke to its findings, and the worker's memory over many edits.
//!
//! In each chart it types into the largest template and into `values.yaml`, one character at a time, and waits for the
//! diagnostics of each version. The typed line is valid at every step, so each keystroke costs a whole check.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use rutter_fixtures::Editor;
use serde_json::{Value, json};

#[derive(clap::Args)]
pub struct Args {
    /// Folders with charts below them
    #[arg(required = true)]
    folders: Vec<String>,
    #[arg(long, default_value = "target/release/rutter")]
    rutter: PathBuf,
    /// For each of the two files of each chart
    #[arg(long, default_value_t = 10)]
    keystrokes: usize,
    /// How many edits to make for the measure of memory, in the chart at the 75th percentile of time
    #[arg(long, default_value_t = 10_000)]
    edits: usize,
}

/// The milliseconds of each keystroke in one chart.
struct Measured {
    chart: PathBuf,
    times: Vec<f64>,
}

fn percentile(times: &[f64], percent: usize) -> f64 {
    let mut sorted = times.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[(sorted.len() * percent).div_ceil(100).max(1) - 1]
}

pub fn run(args: &Args) -> Result<()> {
    let mut all = Vec::new();
    for folder in &args.folders {
        let charts = rutter_chart::find::some_charts_below(&Default::default(), folder)?;
        for chart in charts.into_iter().map(PathBuf::from).filter(|chart| chart.is_dir()) {
            let mut editor = start(&args.rutter, &chart)?;
            let mut times = Vec::new();
            for name in edited_files(&chart) {
                times.extend(type_into(&mut editor, &chart, &name, args.keystrokes)?);
            }
            all.extend((!times.is_empty()).then_some(Measured { chart, times }));
        }
    }
    ensure!(!all.is_empty(), "there is no chart in {}", args.folders.join(" or "));
    all.sort_by(|a, b| percentile(&a.times, 50).total_cmp(&percentile(&b.times, 50)));
    println!("The slowest charts, with the median and the 95th percentile:");
    for Measured { chart, times } in all.iter().rev().take(10) {
        println!("{:7.1} ms {:7.1} ms  {}", percentile(times, 50), percentile(times, 95), chart.display());
    }
    let times = Vec::from_iter(all.iter().flat_map(|each| each.times.iter().copied()));
    let [median, high, most] = [50, 95, 100].map(|percent| percentile(&times, percent));
    println!(
        "{} keystrokes in {} charts: a median of {median:.1} ms, {high:.1} ms at the 95th percentile, and {most:.0} ms at most.",
        times.len(),
        all.len()
    );
    if args.edits > 0 { measure_memory(args, &all[all.len() * 3 / 4].chart) } else { Ok(()) }
}

fn start(rutter: &Path, chart: &Path) -> Result<Editor> {
    Editor::start(Command::new(rutter).arg("lsp"), chart, Value::Null)
}

fn edited_files(chart: &Path) -> Vec<String> {
    let files = walkdir::WalkDir::new(chart.join("templates")).sort_by_file_name().into_iter().flatten();
    let largest =
        files.filter(|file| file.file_type().is_file()).max_by_key(|file| file.metadata().map_or(0, |it| it.len()));
    let template = largest.and_then(|file| Some(file.path().strip_prefix(chart).ok()?.to_str()?.to_owned()));
    let is_text = |name: &String| fs::read_to_string(chart.join(name)).is_ok() && !name.contains([' ', '%']);
    template.into_iter().chain(["values.yaml".to_owned()]).filter(is_text).collect()
}

/// Types a comment into the first line, and returns the milliseconds of each keystroke.
fn type_into(editor: &mut Editor, chart: &Path, name: &str, keystrokes: usize) -> Result<Vec<f64>> {
    let (opening, closing) = if name == "values.yaml" { ("# ", "\n") } else { ("{{/* ", " */}}") };
    let text = fs::read_to_string(chart.join(name))?;
    let version = editor.open(name, &format!("{opening}{closing}{}", text.trim_start_matches('\u{feff}')))?;
    editor.diagnostics(name, version)?;
    let mut times = Vec::new();
    for index in 0..keystrokes {
        let at = json!({"line": 0, "character": opening.len()});
        let letter = char::from(b'a' + (index % 26) as u8);
        let started = Instant::now();
        let version = editor.edit(name, json!({"range": {"start": at, "end": at}, "text": letter}))?;
        editor.diagnostics(name, version)?;
        times.push(started.elapsed().as_secs_f64() * 1000.0);
    }
    editor.close(name)?;
    Ok(times)
}

fn measure_memory(args: &Args, chart: &Path) -> Result<()> {
    const PARTS: usize = 10;
    let (mut editor, names) = (start(&args.rutter, chart)?, edited_files(chart));
    println!("The worker's resident memory in {}:", chart.display());
    for part in 1..=PARTS {
        for name in &names {
            type_into(&mut editor, chart, name, args.edits / PARTS / names.len())?;
        }
        let worker = editor.worker.context("the server has named no worker")?.to_string();
        let kilobytes: f64 =
            crate::programs::output(Command::new("ps").args(["-o", "rss=", "-p", &worker]))?.trim().parse()?;
        println!("{:7.1} MB after {} edits", kilobytes / 1000.0, args.edits / PARTS * part);
    }
    Ok(())
}
