//! A repository's releases, and the jobs that go over them.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use rutter::Verdict;

use crate::guard::run;
use crate::release::Keywords;
use crate::{Output, release};

#[pyclass(frozen)]
pub struct Workspace(rutter::Workspace);

#[pyclass(frozen)]
pub struct Release(rutter::ListedRelease);

/// The JSON, the text, the Markdown and the concerns.
type Diff = (String, String, String, Vec<&'static str>);
/// Whether the run passed, its text, and each test's file, suite, name and verdict.
type Tests = (bool, String, Vec<(String, String, String, &'static str)>);
/// A chart, its values and its keywords.
type Side<'py> = (PathBuf, Option<String>, Bound<'py, PyDict>);

#[pymethods]
impl Workspace {
    /// `WorkspaceOptions` in `_types.py` describes the keywords.
    #[new]
    fn new(folder: PathBuf, keywords: &Bound<PyDict>) -> PyResult<Workspace> {
        use rutter::Workspace as Builder;
        let options = Keywords::new(keywords)?;
        let mut workspace = Builder::at(folder);
        workspace = options.one("config", workspace, |it, file: PathBuf| it.settings_file(Some(&file)))?;
        workspace = options.one("no_config", workspace, |it, none| if none { it.settings_file(None) } else { it })?;
        workspace = options.one::<String, _>("helm_version", workspace, Builder::helm_version)?;
        workspace = options.one::<String, _>("since", workspace, Builder::since)?;
        workspace = options.each::<String, _>("environments", workspace, Builder::environment)?;
        workspace = options.each::<PathBuf, _>("allow_read", workspace, Builder::allow_read)?;
        workspace = options.one("allow_programs", workspace, Builder::allow_programs)?;
        workspace = options.one("allow_downloads", workspace, Builder::allow_downloads)?;
        workspace = options.one("show_secrets", workspace, Builder::show_secrets)?;
        options.finish().map(|()| Workspace(workspace))
    }

    fn releases(&self, py: Python) -> PyResult<Vec<Release>> {
        Ok(run(py, || self.0.releases())?.into_iter().map(Release).collect())
    }

    fn check(&self, py: Python, paths: Vec<PathBuf>, explore: Option<bool>) -> PyResult<String> {
        let workspace = explore.into_iter().fold(self.0.clone(), rutter::Workspace::explore);
        run(py, || Ok(workspace.check(&paths)?.to_json()))
    }

    fn diff(&self, py: Python, base: &str) -> PyResult<Diff> {
        run(py, || self.0.diff(base).map(describe))
    }

    fn diff_charts(&self, py: Python, old: Side, new: Side) -> PyResult<Diff> {
        let (old_release, new_release) = (release::read(old.1, &old.2)?, release::read(new.1, &new.2)?);
        let (old_chart, new_chart) = (old.0, new.0);
        run(py, || self.0.diff_charts((old_chart, &old_release), (new_chart, &new_release)).map(describe))
    }

    fn test(&self, py: Python, charts: Vec<PathBuf>) -> PyResult<Tests> {
        run(py, || {
            let report = self.0.test(&charts)?;
            let tests = report.tests().map(|it| (it.file.into(), it.suite.into(), it.name.into(), name_of(it.verdict)));
            Ok((report.has_passed(), report.to_string(), tests.collect()))
        })
    }

    fn take_warnings(&self) -> Vec<String> {
        self.0.take_warnings()
    }
}

#[pymethods]
impl Release {
    /// The name, the namespace, the environment and the chart.
    fn describe(&self) -> (&str, &str, Option<&str>, &str) {
        (self.0.name(), self.0.namespace(), self.0.environment(), self.0.chart())
    }

    fn render(&self, py: Python) -> PyResult<Output> {
        run(py, || self.0.render()).map(Output)
    }
}

fn describe(diff: rutter::Diff) -> Diff {
    (diff.to_json(), diff.to_string(), diff.to_markdown(), diff.concerns())
}

fn name_of(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Passed => "passed",
        Verdict::Skipped => "skipped",
        Verdict::Failed => "failed",
        _ => "errored",
    }
}
