//! A value that several releases share is unused only if none of them reads it.

use rutter_report::SourceFile;

use super::Report;
use crate::finding::Finding;
use crate::rule::Rule;

/// A release's title, and its values files.
pub(crate) type ValuesOfRelease = (String, Vec<SourceFile>);

impl Report {
    /// Call this once the findings of one line are merged, so that each names all the releases that show it.
    pub(super) fn drop_values_that_others_read(&mut self) {
        let is_read_by_another = |finding: &Finding| {
            let Some(path) = finding.evidence.unused_value.as_ref().filter(|_| finding.rule == Rule::UnusedValue)
            else {
                return false;
            };
            let has_same_line = |file: &SourceFile| {
                let place = file.entry(path).map(|entry| file.key_of(entry).location());
                place.is_some_and(|place| (&place.file, place.line) == (&finding.location.file, finding.location.line))
            };
            let mut others =
                self.values_of_releases.iter().filter(|(title, _)| !finding.origin.releases.contains(title));
            !finding.origin.releases.is_empty() && others.any(|(_, files)| files.iter().any(has_same_line))
        };
        self.findings.retain(|finding| !is_read_by_another(finding));
    }
}
