//! What the command line chooses.

use rutter_chart::LoadOptions;
use rutter_engine::{Options, PostRenderer};

use crate::PluginRelease;

/// Finds the program of a `postRenderer`, by its `cmd` and `args`.
pub type FindPostRenderer = dyn Fn(&str, &[String]) -> Result<Box<dyn PostRenderer>, rutter_chart::Error> + Sync;

pub struct Settings {
    pub plugin: &'static PluginRelease,
    /// How charts are loaded, including the version of Helm to follow.
    pub load: LoadOptions,
    /// What no test chooses: limits, the seed, the time zone and the handling of schemas.
    pub render: Options,
    /// Globs of suite files, from the chart's folder. Without any, `tests/*_test.yaml`.
    pub suite_patterns: Vec<String>,
    /// Globs of values files, for every test.
    pub values_patterns: Vec<String>,
    /// A chart below the one under test, whose templates render to suites.
    pub chart_tests_path: Option<String>,
    pub with_subcharts: bool,
    /// An unknown field in a suite is an error, not a warning.
    pub is_strict: bool,
    pub updates_snapshots: bool,
    /// A chart's tests end with the first that fails.
    pub fails_fast: bool,
    /// Runs only the tests that have this string in their own name or in their suite's.
    pub filter: Option<String>,
    pub measures_coverage: bool,
    /// Each test's output is also held to Kubernetes' rules.
    pub checks_objects: bool,
    /// The outcome has the files that each test rendered.
    pub keeps_rendered_files: bool,
    /// Failures show the values of Secrets, which are otherwise masked.
    pub shows_secrets: bool,
    pub find_post_renderer: Box<FindPostRenderer>,
}

impl Settings {
    /// The view of a file that a flag has led to. One in the chart's folder is the chart's, and any other the user's own.
    pub(crate) fn files_for(&self, chart: &str, file: &str) -> rutter_files::Files {
        let files = &self.load.files;
        let is_in_chart = files.absolute(file.as_ref()).starts_with(files.absolute(chart.as_ref()));
        if is_in_chart { files.within(chart.as_ref()) } else { files.clone() }
    }
}
