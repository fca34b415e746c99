//! The rules of `helm lint`.

use std::fmt;

use rutter_lint::Linter;

use crate::{Error, Loader, Release, Source};

/// How severe a lint message or a finding is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    /// Worth knowing. Helm calls it `INFO`.
    Note,
    /// Likely a mistake.
    Warning,
    /// The chart will not work.
    Error,
}

/// One line of `helm lint`, which is how it displays.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LintMessage(rutter_lint::Message);

impl Severity {
    pub(crate) fn of(severity: rutter_lint::Severity) -> Severity {
        match severity {
            rutter_lint::Severity::Info => Severity::Note,
            rutter_lint::Severity::Warning => Severity::Warning,
            rutter_lint::Severity::Error => Severity::Error,
        }
    }
}

impl LintMessage {
    /// `helm lint` fails on an error, and with `--strict` on a warning too.
    pub fn severity(&self) -> Severity {
        Severity::of(self.0.severity)
    }

    /// The file or the folder that it is about, as Helm names it.
    pub fn path(&self) -> &str {
        &self.0.path
    }

    /// Helm's words.
    pub fn text(&self) -> &str {
        &self.0.text
    }
}

impl fmt::Display for LintMessage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Loader {
    /// What `helm lint` says of a chart, with the values and settings of a release. As in Helm, the release's name is not
    /// used. Fails only where there is no chart to lint, or the release is malformed.
    ///
    /// ```
    /// use rutter::{Loader, Release, Source};
    ///
    /// let chart = Source::files("tiny", [("Chart.yaml", "apiVersion: v2\nname: tiny\nversion: 1.0.0")]);
    /// let messages = Loader::new().lint(&chart, &Release::new("demo"))?;
    /// assert_eq!(messages[0].to_string(), "[INFO] Chart.yaml: icon is recommended");
    /// # Ok::<(), rutter::Error>(())
    /// ```
    pub fn lint(&self, chart: &Source, release: &Release) -> Result<Vec<LintMessage>, Error> {
        let request = release.request(&self.options)?;
        let linter = Linter::new(self.options.clone(), request.options);
        let report = linter.lint(&chart.open(self)?, &mut request.values.as_map().clone());
        Ok(report.messages.into_iter().map(LintMessage).collect())
    }
}
