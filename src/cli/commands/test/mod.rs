//! `rutter test`, which stands in for the plugin helm-unittest.

mod flags;

use std::collections::BTreeMap;
use std::path::Path;
use std::time::{Instant, SystemTime};

use rutter_coverage::Coverage;
use rutter_unittest::{ChartOutcome, Colours, Runner, chart_text, github_commands, printable, summary_text};

use crate::cli::flags::Global;
use crate::cli::output::{self, Staged};
use crate::cli::work::{self, Selector};
use crate::cli::{Failure, syntax};
pub use flags::{Args, colour_switch};
use flags::{Format, ReportFlags};

pub fn run(args: &Args, global: &Global) -> Result<(), Failure> {
    let charts = charts(args, global)?;
    let start = Instant::now();
    let reports = &args.reports;
    let style = if reports.format == Format::Text && global.wants_colour() { Colours::On } else { Colours::Off };
    let mut runner = Runner::new(args.settings(global)?);
    let mut outcomes = Vec::new();
    let mut coverage = Coverage::default();
    for chart in &charts {
        let mut outcome = runner.run_chart(chart);
        print_chart(&outcome, reports.format, style)?;
        if !Path::new(chart).exists() {
            output::warn("`test` runs the unit tests of a chart; rutter uses no cluster, and cannot test a release");
        }
        write_snapshots(&outcome)?;
        coverage.merge(outcome.coverage.take().unwrap_or_default());
        outcomes.push(outcome);
    }
    let mut summary = summary_text(&outcomes, start.elapsed(), style);
    if reports.coverage {
        summary += &format!("\n{}", rutter_unittest::printable_lines(&coverage.table()));
    }
    output::print(summary.as_bytes())?;
    write_reports(reports, &outcomes, &coverage)?;
    conclude(args, &outcomes, &coverage)
}

fn charts(args: &Args, global: &Global) -> Result<Vec<String>, Failure> {
    let settings = &*global.settings;
    if settings.file().is_empty() && !args.selection.is_given() {
        syntax::at_least(1, &args.charts, "test", "CHART [...] [flags]")?;
    }
    let mut charts = if args.charts.is_empty() { work::listed_chart_paths(settings)? } else { args.charts.clone() };
    let first = charts.first().ok_or_else(|| format!("{} lists no chart on this machine", settings.file()))?;
    let first = if args.charts.is_empty() { settings.folder().as_path() } else { first.as_ref() };
    // A glob stands for all that is in the folder before its first wildcard.
    let before_wildcard = |glob: &String| {
        Path::new(glob).iter().take_while(|part| !part.to_string_lossy().contains(['*', '?', '['])).collect()
    };
    let values = Vec::from_iter(args.values.iter().map(before_wildcard));
    let selector = Selector::of_paths(&args.selection, settings, first, &values)?;
    charts.retain(|chart| selector.takes_chart(chart));
    selector.tell();
    Ok(charts)
}

fn print_chart(outcome: &ChartOutcome, format: Format, style: Colours) -> Result<(), Failure> {
    if format == Format::Github {
        return output::print(github_commands(outcome).as_bytes());
    }
    output::print(chart_text(outcome, style).as_bytes())?;
    for warning in &outcome.warnings {
        output::warn(printable(&warning.to_string()));
    }
    Ok(())
}

fn write_snapshots(outcome: &ChartOutcome) -> Result<(), Failure> {
    let mut staged = Staged::default();
    for (file, bytes) in &outcome.snapshot_files {
        staged.add(Path::new(file), bytes)?;
    }
    Ok(staged.commit()?)
}

fn write_reports(reports: &ReportFlags, outcomes: &[ChartOutcome], coverage: &Coverage) -> Result<(), Failure> {
    let mut staged = Staged::default();
    if let Some(file) = reports.output_file.as_ref().filter(|file| !file.is_empty()) {
        let xml = rutter_unittest::xml(outcomes, reports.xml_format(), SystemTime::now());
        staged.add(Path::new(file), xml.as_bytes())?;
    }
    if let Some(file) = &reports.lcov {
        staged.add(file, coverage.lcov().as_bytes())?;
    }
    // Of the tests that rendered one template, the last is kept.
    let tests = outcomes.iter().flat_map(|chart| &chart.suites).flat_map(|suite| &suite.tests);
    let rendered: BTreeMap<_, _> =
        tests.flat_map(|test| &test.rendered_files).map(|file| (&file.path, &file.text)).collect();
    for (path, text) in rendered {
        staged.add_below(Path::new(".debug"), path, text)?;
    }
    Ok(staged.commit()?)
}

fn conclude(args: &Args, outcomes: &[ChartOutcome], coverage: &Coverage) -> Result<(), Failure> {
    let tally = coverage.tally();
    if outcomes.is_empty() {
        Ok(())
    } else if !outcomes.iter().all(ChartOutcome::has_passed) {
        Err(Failure::silent(1))
    } else if let Some(filter) = args.filter.as_ref().filter(|_| !outcomes.iter().any(ChartOutcome::has_tests)) {
        Err(format!("no test or suite has {filter:?} in its name").into())
    } else if !args.selection.is_given() && !outcomes.iter().any(ChartOutcome::has_tests) {
        Err("no test was found".to_owned().into())
    } else if let Some(least) = args.reports.min_coverage.filter(|&least| tally.percent() < least) {
        Err(format!("the tests ran {tally}, which is below --min-coverage {least}").into())
    } else {
        Ok(())
    }
}
