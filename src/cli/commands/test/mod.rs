//! `rutter test`, which stands in for the plugin helm-unittest.

mod flags;

use std::collections::BTreeMap;
use std::path::Path;
use std::time::{Instant, SystemTime};

use rutter_coverage::Coverage;
use rutter_unittest::{ChartOutcome, Colours, chart_text, github_commands, printable, summary_text};

use crate::cli::{Context, Failure, output, syntax};
pub use flags::{Args, colour_switch};
use flags::{CoverageFormat, Format, ReportFlags};

pub fn run(args: &Args, context: &Context) -> Result<(), Failure> {
    let (workspace, selection, reports) = (&context.workspace, &args.selection.selection(), &args.reports);
    if workspace.settings().file().is_empty() && !selection.is_given() {
        syntax::at_least(1, &args.charts, "test", "CHART [...] [flags]")?;
    }
    let start = Instant::now();
    let style =
        if reports.format == Format::Text && context.global.wants_colour() { Colours::On } else { Colours::Off };
    let print = |outcome: &ChartOutcome| print_chart(outcome, reports.format, style, context);
    let mut outcomes = workspace.test(&args.charts, selection, args.settings(context)?, print)?;
    let mut coverage = Coverage::default();
    outcomes.iter_mut().for_each(|outcome| coverage.merge(outcome.coverage.take().unwrap_or_default()));
    let mut summary = summary_text(&outcomes, start.elapsed(), style);
    if reports.coverage {
        summary += &format!("\n{}", rutter_unittest::printable_lines(&coverage.table()));
    }
    output::print(summary.as_bytes())?;
    coverage.name_files_from_repository_root(context.files());
    write_reports(context, reports, &outcomes, &coverage)?;
    conclude(args, &outcomes, &coverage)
}

fn print_chart(outcome: &ChartOutcome, format: Format, style: Colours, context: &Context) -> Result<(), Failure> {
    if format == Format::Github {
        return output::print(github_commands(outcome, context.files()).as_bytes());
    }
    output::print(chart_text(outcome, style).as_bytes())?;
    for warning in &outcome.warnings {
        output::warn(printable(&warning.to_string()));
    }
    Ok(())
}

fn write_reports(
    context: &Context,
    reports: &ReportFlags,
    outcomes: &[ChartOutcome],
    coverage: &Coverage,
) -> Result<(), Failure> {
    let mut staged = context.files().staged();
    if let Some(file) = reports.output_file.as_ref().filter(|file| !file.is_empty()) {
        let xml = rutter_unittest::xml(outcomes, reports.xml_format(), SystemTime::now());
        staged.add(Path::new(file), xml.as_bytes())?;
    }
    for (file, format) in reports.coverage_files() {
        match format {
            CoverageFormat::Lcov => staged.add(&file, coverage.lcov().as_bytes())?,
            CoverageFormat::Cobertura => staged.add(&file, coverage.cobertura().as_bytes())?,
            CoverageFormat::Json | CoverageFormat::Html => output::warn(format!(
                "{} is not written: rutter has only --coverage-format lcov and cobertura",
                file.display()
            )),
        }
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
    } else if !args.selection.selection().is_given() && !outcomes.iter().any(ChartOutcome::has_tests) {
        Err("no test was found".to_owned().into())
    } else if let Some(least) = args.reports.min_coverage.filter(|&least| tally.percent() < least) {
        Err(format!("the tests ran {tally}, which is below --min-coverage {least}").into())
    } else {
        Ok(())
    }
}
