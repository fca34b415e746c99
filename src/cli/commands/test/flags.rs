//! The flags of helm-unittest, and rutter's own.

use std::path::PathBuf;

use clap::{Arg, ArgAction, ValueEnum};
use rutter_release::flags::{group, switch_value};
use rutter_unittest::{PluginRelease, Settings, XmlFormat};

use crate::cli::commands::plugin::followed_release;
use crate::cli::flags::{Flags, SelectionFlags};
use crate::cli::{Context, Failure, output};

#[derive(clap::Args)]
#[command(
    after_help = "Exits with 0 if every test passes, and otherwise with 1. It renders as helm-unittest does, with \
    Helm 3.20.2 for 1.1.0, unless --helm-version is on the command line.\n\nExample:\n  rutter test ./charts/web --coverage"
)]
pub struct Args {
    /// Charts, as folders or .tgz files [default: those in rutter.yaml]
    #[arg(value_name = "CHART")]
    pub charts: Vec<String>,
    /// Suite files, as a glob from the chart's folder [default: tests/*_test.yaml]
    #[arg(long, short, value_name = "GLOB")]
    file: Vec<String>,
    /// Values files for every test, as a glob
    #[arg(long, short, value_name = "GLOB")]
    pub values: Vec<String>,
    /// A chart within the chart, whose templates render to suites
    #[arg(long, value_name = "DIR")]
    chart_tests_path: Option<String>,
    /// Run the suites of the subcharts too; switch it off with --with-subchart=false
    #[arg(long, short = 's', value_name = "BOOL", action = ArgAction::Set, num_args = 0..=1, require_equals = true)]
    #[arg(default_value = "true", default_missing_value = "true", hide_default_value = true)]
    #[arg(value_parser = switch_value)]
    with_subchart: bool,
    /// Run only the tests that have this text in their name, or in their suite's
    #[arg(long, value_name = "TEXT")]
    pub filter: Option<String>,
    /// Refuse a suite that has an unknown field
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(value_parser = switch_value)]
    strict: Option<bool>,
    /// End a chart's tests at the first that fails
    #[arg(long, short = 'q')]
    failfast: bool,
    /// Store the actual values as the snapshots
    #[arg(long, short)]
    update_snapshot: bool,
    /// Also fail a test whose output Kubernetes would refuse
    #[arg(long)]
    check: bool,
    /// The release of helm-unittest to follow, from 1.1.0 to 1.2.1 [default: 1.1.0] [env: RUTTER_UNITTEST_VERSION]
    #[arg(long, value_name = "X.Y.Z", value_parser = PluginRelease::find)]
    unittest_version: Option<&'static PluginRelease>,
    /// The plugin's flags for threads change nothing here, since tests always run on all cores.
    #[arg(long, hide = true, num_args = 0..=1, require_equals = true, value_parser = switch_value)]
    parallel: Option<Option<bool>>,
    #[arg(long, hide = true)]
    max_workers: Option<usize>,
    #[command(flatten)]
    pub selection: SelectionFlags,
    #[command(flatten)]
    pub reports: ReportFlags,
    #[command(flatten)]
    flags: Flags<{ group::SCHEMAS | group::SEED | group::LIMITS }>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Reports")]
pub struct ReportFlags {
    /// The form of standard output
    #[arg(long, value_enum, default_value = "text")]
    pub format: Format,
    /// Write an XML report to this file
    #[arg(long, short, value_name = "FILE")]
    pub output_file: Option<String>,
    /// The kind of that report
    #[arg(long, short = 't', value_name = "KIND", value_enum, ignore_case = true, default_value = "XUnit")]
    output_type: OutputType,
    /// List the branches of the templates that the tests ran
    #[arg(long)]
    pub coverage: bool,
    /// Write the coverage to this file, as lcov
    #[arg(long, value_name = "FILE")]
    lcov: Option<PathBuf>,
    /// Write the coverage to this file. With several formats, each gets its own extension
    #[arg(long, value_name = "FILE")]
    coverage_file: Option<PathBuf>,
    /// The formats of --coverage-file. The plugin's own json and html are not written
    #[arg(long, value_name = "FORMAT", value_enum, value_delimiter = ',', ignore_case = true, default_value = "json")]
    coverage_format: Vec<CoverageFormat>,
    /// Fail if the tests ran less than this share of the branches
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    pub min_coverage: Option<f64>,
    /// Write what the tests rendered to the folder .debug
    #[arg(long = "debugPlugin", short)]
    pub debug_plugin: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Github,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum CoverageFormat {
    Lcov,
    Cobertura,
    Json,
    Html,
}

#[derive(Clone, Copy, ValueEnum)]
#[value(rename_all = "verbatim")]
enum OutputType {
    JUnit,
    NUnit,
    XUnit,
    Sonar,
}

/// The plugin's `--color` is a switch. This one takes the place of the global flag, which is given its value, and so
/// must be there before the command's other flags are.
pub fn colour_switch() -> Arg {
    Arg::new("color")
        .long("color")
        .alias("colour")
        .help("Use colour even if standard output is no terminal; switch it off with --color=false")
        .value_name("WHEN")
        .num_args(0..=1)
        .require_equals(true)
        .default_missing_value("always")
        .value_parser(colour_mode)
}

fn colour_mode(text: &str) -> Result<String, String> {
    if ["never", "auto", "always"].contains(&text) {
        return Ok(text.to_owned());
    }
    Ok(if switch_value(text)? { "always" } else { "never" }.to_owned())
}

fn percent(text: &str) -> Result<f64, &'static str> {
    let number = text.trim_end_matches('%').parse().ok();
    number.filter(|number| (0.0..=100.0).contains(number)).ok_or("expected a number from 0 to 100")
}

impl Args {
    pub fn settings(&self, context: &Context) -> Result<Settings, Failure> {
        let plugin = self.unittest_version.map_or_else(followed_release, Ok)?;
        if let Some(earlier) = plugin.follows {
            output::warn(format!(
                "rutter has not been compared with helm-unittest {}; following {earlier}",
                plugin.version
            ));
        }
        let mut given = context.options(&self.flags)?;
        // The variable is meant for Helm, and not for the plugin.
        given.helm_version.take_if(|_| !context.global.names_helm());
        let reports = &self.reports;
        let defaults = context.workspace.test_settings(plugin, &given)?;
        Ok(Settings {
            suite_patterns: if self.file.is_empty() { defaults.suite_patterns } else { self.file.clone() },
            values_patterns: self.values.clone(),
            chart_tests_path: self.chart_tests_path.clone().filter(|path| !path.is_empty()),
            with_subcharts: self.with_subchart,
            is_strict: self.strict.unwrap_or(defaults.is_strict),
            updates_snapshots: self.update_snapshot,
            fails_fast: self.failfast,
            filter: self.filter.clone(),
            measures_coverage: reports.coverage
                || !reports.coverage_files().is_empty()
                || reports.min_coverage.is_some(),
            checks_objects: self.check,
            keeps_rendered_files: reports.debug_plugin,
            ..defaults
        })
    }
}

impl ReportFlags {
    pub fn coverage_files(&self) -> Vec<(PathBuf, CoverageFormat)> {
        let mut files = Vec::from_iter(self.lcov.clone().map(|file| (file, CoverageFormat::Lcov)));
        let Some(file) = &self.coverage_file else { return files };
        for &format in &self.coverage_format {
            let extension = match format {
                CoverageFormat::Lcov => "info",
                CoverageFormat::Cobertura => "xml",
                CoverageFormat::Json => "json",
                CoverageFormat::Html => "html",
            };
            files.push((
                if self.coverage_format.len() == 1 { file.clone() } else { file.with_extension(extension) },
                format,
            ));
        }
        files
    }

    pub fn xml_format(&self) -> XmlFormat {
        match self.output_type {
            OutputType::JUnit => XmlFormat::JUnit,
            OutputType::NUnit => XmlFormat::NUnit,
            OutputType::XUnit => XmlFormat::XUnit,
            OutputType::Sonar => XmlFormat::Sonar,
        }
    }
}
