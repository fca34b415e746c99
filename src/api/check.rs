//! `rutter check`.

use std::fmt;
use std::path::PathBuf;

use rutter_check::Format;

use crate::{Error, ErrorKind, Loader, Release, Severity, Source};

/// Finds the mistakes in charts, and what Kubernetes would refuse, each at the line to edit.
///
/// ```
/// use rutter::{Checker, Release, Source};
///
/// let release = Release::new("demo").set("service.type=Cluster");
/// let report = Checker::new().check(&Source::path("charts/web"), &release)?;
/// for finding in report.findings() {
///     println!("{}:{}: {}", finding.file(), finding.start().0, finding.message());
/// }
/// # Ok::<(), rutter::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Checker {
    loader: Loader,
    ignored: Vec<String>,
    definitions: Vec<PathBuf>,
    policies: Vec<PathBuf>,
    explores: bool,
}

/// What a [`Checker`] found. It displays as `rutter check` prints it, with the summary of what was and was not checked.
#[derive(Clone, Debug)]
pub struct Report(pub(crate) rutter_check::Report);

/// One mistake.
#[derive(Clone, Copy, Debug)]
pub struct Finding<'a>(&'a rutter_check::Finding);

impl Checker {
    /// Applies every rule that is on by default, and loads charts as [`Loader::new`] does.
    pub fn new() -> Checker {
        Checker::default()
    }

    /// How charts are loaded, and which Helm release is followed.
    pub fn loader(mut self, loader: Loader) -> Checker {
        self.loader = loader;
        self
    }

    /// Switches off the rule of this name, as `--ignore` does.
    pub fn ignore(mut self, rule: impl Into<String>) -> Checker {
        self.ignored.push(rule.into());
        self
    }

    /// Checks custom resources by the CRDs in this file or folder too, as `--crds` does.
    pub fn crds(mut self, path: impl Into<PathBuf>) -> Checker {
        self.definitions.push(path.into());
        self
    }

    /// Applies the ValidatingAdmissionPolicies in this file or folder, as `--policies` does.
    pub fn policies(mut self, path: impl Into<PathBuf>) -> Checker {
        self.policies.push(path.into());
        self
    }

    /// Also derives values that reach the rest of the templates, and checks those, as `--explore` does.
    pub fn explore(mut self, explores: bool) -> Checker {
        self.explores = explores;
        self
    }

    /// Checks a chart as this release. If that has no values, the chart is rendered with its defaults and with each of
    /// its `ci/*-values.yaml`. Fails only where there is no chart to check, or a setting is wrong.
    pub fn check(&self, chart: &Source, release: &Release) -> Result<Report, Error> {
        let wrong_setting = |error| Error::from_chart(ErrorKind::Release, &error);
        let request = release.request(&self.loader.options)?;
        let mut checker =
            rutter_check::Checker::new(request.options, self.loader.options.clone()).map_err(wrong_setting)?;
        checker.exploration = self.explores.then(rutter_check::Exploration::default);
        for name in &self.ignored {
            checker.ignore(name.parse().map_err(|message| Error::new(ErrorKind::Release, message))?);
        }
        for path in &self.definitions {
            checker.add_definitions(&self.loader.options.files, path).map_err(wrong_setting)?;
        }
        for path in &self.policies {
            checker.add_policies(&self.loader.options.files, path).map_err(wrong_setting)?;
        }
        Ok(Report(checker.check_chart(&chart.open(&self.loader)?, &request.values)))
    }
}

impl Report {
    /// In the order of their files and lines.
    pub fn findings(&self) -> impl ExactSizeIterator<Item = Finding<'_>> {
        self.0.findings.iter().map(Finding)
    }

    /// All that it holds, as `rutter check --format json` prints it.
    pub fn to_json(&self) -> String {
        self.0.render(Format::Json)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.render(Format::Text))
    }
}

impl<'a> Finding<'a> {
    /// The name of its rule, such as `unknown-field`.
    pub fn rule(self) -> &'static str {
        self.0.rule.name()
    }

    /// How severe it is.
    pub fn severity(self) -> Severity {
        match self.0.severity {
            rutter_check::Severity::Note => Severity::Note,
            rutter_check::Severity::Warning => Severity::Warning,
            rutter_check::Severity::Error => Severity::Error,
        }
    }

    /// The file to edit. A value from [`Release::set`] and its like is in the file `--set`.
    pub fn file(self) -> &'a str {
        &self.0.location.file
    }

    /// The line and the column at which it starts. Both count from 1, and columns count characters.
    pub fn start(self) -> (usize, usize) {
        (self.0.location.line, self.0.location.column)
    }

    /// The line and the column just after its end.
    pub fn end(self) -> (usize, usize) {
        (self.0.location.end_line, self.0.location.end_column)
    }

    /// What is wrong.
    pub fn message(self) -> &'a str {
        &self.0.message
    }

    /// For a finding of exploration, the least values that show it, as JSON.
    pub fn witness(self) -> Option<String> {
        let values = self.0.witness.as_ref()?.values.to_value();
        String::from_utf8(rutter_value::json::encode(&values, rutter_value::json::Style::Compact).ok()?).ok()
    }

    /// What to do about it.
    pub fn fix(self) -> &'a str {
        &self.0.fix
    }
}
