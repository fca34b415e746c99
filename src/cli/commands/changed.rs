//! `rutter changed`.

use rutter_report::json;
use rutter_report::terminal::printable;
use rutter_workspace::Reason;
use rutter_workspace::jobs::changed::Changed;
use serde::Serialize;

use crate::cli::flags::SelectionFlags;
use crate::cli::{Context, Failure, output};

/// The version rises when a field is removed or changes its meaning.
const JSON_VERSION: i64 = 1;

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  rutter changed --since origin/main --only charts",
    mut_arg("since", |since| since.required(true))
)]
pub struct Args {
    /// Charts, or folders with charts below them [default: what rutter.yaml lists, or else the working folder]
    #[arg(value_name = "PATH")]
    paths: Vec<String>,
    /// List only one of the two
    #[arg(long, value_name = "KIND", value_parser = ["charts", "releases"])]
    only: Option<String>,
    /// The format; JSON also says why each counts as changed
    #[arg(long, short = 'o', alias = "output", default_value = "text", value_parser = ["text", "json"])]
    format: String,
    #[command(flatten)]
    selection: SelectionFlags,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Report<'a> {
    version: i64,
    charts: Vec<ChangedChart<'a>>,
    releases: Vec<ChangedRelease<'a>>,
    deleted_charts: &'a [String],
}

#[derive(Serialize)]
struct ChangedChart<'a> {
    path: &'a str,
    #[serde(flatten)]
    why: Why<'a>,
}

#[derive(Serialize)]
struct ChangedRelease<'a> {
    name: &'a str,
    namespace: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    environment: Option<&'a str>,
    chart: &'a str,
    line: Option<usize>,
    #[serde(flatten)]
    why: Why<'a>,
}

#[derive(Serialize)]
struct Why<'a> {
    reason: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    cause: Option<&'a str>,
}

pub fn run(args: &Args, context: &Context) -> Result<(), Failure> {
    let Changed { mut charts, mut releases, mut deleted_charts } =
        context.workspace.changed(&args.paths, context.given(), &args.selection.selection())?;
    match args.only.as_deref() {
        Some("charts") => releases.clear(),
        Some(_) => (charts, deleted_charts) = (Vec::new(), Vec::new()),
        None => {}
    }
    if args.format == "text" {
        deleted_charts.iter().for_each(|chart| output::note(&format!("Deleted: {}", one_line(chart))));
        let releases = releases.iter().map(|(_, release, _)| format!("release {}", release.title()));
        return charts
            .into_iter()
            .map(|(path, _)| path)
            .chain(releases)
            .try_for_each(|line| output::print_line(one_line(&line)));
    }
    let charts = charts.iter().map(|(path, reason)| ChangedChart { path, why: why(reason) }).collect();
    let releases = releases.iter().map(|(entry, release, reason)| ChangedRelease {
        name: &release.options.name,
        namespace: &release.options.namespace,
        environment: release.environment.as_deref(),
        chart: &entry.chart.written,
        line: entry.line,
        why: why(reason),
    });
    let report =
        Report { version: JSON_VERSION, charts, releases: releases.collect(), deleted_charts: &deleted_charts };
    output::print(json::pretty_struct(&report).as_bytes())
}

fn why(reason: &Reason) -> Why<'_> {
    Why { reason: reason.name(), cause: reason.path() }
}

/// A name with a line break must not become two items of a script's list.
fn one_line(name: &str) -> String {
    printable(&if name.contains(char::is_control) { format!("{name:?}") } else { name.to_owned() })
}
