//! The rule that a changed chart has a higher version.

use rutter_chart::{Error, native};
use rutter_report::{Severity, SourceFile};

use crate::finding::Finding;
use crate::report::Report;
use crate::rule::Rule;

/// A chart that has changed, and whose version has not risen.
pub struct VersionBump<'a> {
    pub folder: &'a str,
    /// The git revision, and the chart's version there.
    pub revision: &'a str,
    pub earlier_version: &'a str,
    /// The `file://` dependency that has changed, if none of the chart's own files has.
    pub dependency: Option<&'a str>,
}

impl VersionBump<'_> {
    pub fn report(&self, files: &rutter_files::Files) -> Result<Report, Error> {
        let VersionBump { folder, revision, earlier_version, dependency } = self;
        let name = native::join(folder, "Chart.yaml");
        let file = SourceFile::without_bom(&name, files.read(name.as_ref())?);
        let (subject, severity) = match dependency {
            Some(dependency) => (format!("its dependency {dependency}"), Severity::Note),
            None => ("the chart".to_owned(), Severity::Error),
        };
        let message = format!("{subject} has changed since {revision}, and the version has not risen");
        let fix = format!("raise `version` above {earlier_version}");
        let finding = Finding::new(Rule::VersionBump, &file.key(&["version"]), message, fix);
        Ok(Report { findings: vec![finding.with_severity(severity)], ..Report::default() })
    }
}
