use std::collections::{BTreeSet, HashMap};

use rutter_chart::Error;
use rutter_report::Severity;
use rutter_report::json::{self, Value};
use rutter_value::{Data, Text};

use crate::chart_digests::Digests;
use crate::finding::Finding;
use crate::report::Report;
use crate::source;

const FIELDS: [&str; 3] = ["rule", "file", "text"];
/// Stands for the rule in the entry that has a chart's digests. A version that does not know it finds nothing to match.
const EXPLORED_CHART: &str = "(explored chart)";

/// Findings that are known and let pass. Each is told by its rule, its file and the text of its line, so it survives
/// edits elsewhere.
pub struct Baseline {
    counts: HashMap<[String; 3], usize>,
    /// The name and the parts of each chart that was explored.
    charts: Vec<(String, Digests)>,
}

impl Baseline {
    /// The text of a baseline that holds all of a report that can be let pass.
    pub fn write(report: &Report) -> String {
        let findings = report.findings.iter().filter(|finding| !finding.is_blocking).map(Finding::identity);
        let chart =
            |(name, digests): &(String, Digests)| [EXPLORED_CHART.to_owned(), name.clone(), digests.to_string()];
        let entries = findings.chain(BTreeSet::from_iter(report.explored_charts.iter().map(chart)));
        json::pretty(&entries.map(|entry| Value::from_iter(FIELDS.into_iter().zip(entry))).collect())
    }

    /// A baseline that holds all of a report.
    pub fn of(report: &Report) -> Baseline {
        let mut counts = HashMap::new();
        report.findings.iter().for_each(|finding| *counts.entry(finding.identity()).or_default() += 1);
        Baseline { counts, charts: Vec::new() }
    }

    /// The name is for errors.
    pub fn read(name: &str, text: &Text) -> Result<Baseline, Error> {
        let refused = |cause: &str| Error::invalid(format!("{name} is not a baseline from --write-baseline: {cause}"));
        let data = rutter_value::json::decode(&source::decoded(name, text)?.text)
            .map_err(|error| refused(&error.to_string()))?;
        let (mut counts, mut charts) = (HashMap::new(), Vec::new());
        for entry in data.as_list().ok_or_else(|| refused("it is no list"))? {
            let [Some(rule), Some(file), Some(text)] = FIELDS.map(|field| entry.get(field).and_then(Data::as_text))
            else {
                return Err(refused("an entry lacks its rule, file or text"));
            };
            if rule == EXPLORED_CHART {
                let digests = Digests::parse(&text.to_str()).ok_or_else(|| refused("a chart's digests are damaged"))?;
                charts.push((file.to_string(), digests));
            } else {
                *counts.entry([rule, file, text].map(Text::to_string)).or_default() += 1;
            }
        }
        Ok(Baseline { counts, charts })
    }

    /// Takes the known findings out of a report. One for which a chart was not rendered stays, since all else that is
    /// wrong with that chart would pass with it. An old bug that exploration has only now reached becomes a note.
    pub fn apply(mut self, report: &mut Report) {
        let mut take =
            |identity| self.counts.get_mut(&identity).filter(|left| **left > 0).map(|left| *left -= 1).is_some();
        report.ignore(|finding| {
            // A baseline from an older version has the line without masks.
            let [rule, file, _] = finding.identity();
            let unmasked = [rule, file, finding.unmasked_line.0.trim().to_owned()];
            !finding.is_blocking && (take(finding.identity()) || take(unmasked))
        });
        for finding in report.findings.iter_mut().filter(|finding| self.is_older(finding)) {
            finding.severity = Severity::Note;
            finding.message += " (older than the baseline, though exploration had not reached it)";
        }
    }

    fn is_older(&self, finding: &Finding) -> bool {
        let is_its_chart =
            |name: &str| finding.stable_file.strip_prefix(name).is_some_and(|rest| rest.starts_with('/'));
        let mut charts = self.charts.iter().filter(|(name, _)| is_its_chart(name));
        finding.depends_on.as_ref().is_some_and(|parts| charts.any(|(_, earlier)| parts.are_as_in(earlier)))
    }
}
