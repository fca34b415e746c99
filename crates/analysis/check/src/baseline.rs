use std::collections::HashMap;

use rutter_chart::Error;
use rutter_report::json::{self, Value};
use rutter_value::{Data, Text};

use crate::finding::Finding;
use crate::report::Report;
use crate::source;

const FIELDS: [&str; 3] = ["rule", "file", "text"];

/// Findings that are known and let pass. Each is told by its rule, its file and the text of its line, so it survives
/// edits elsewhere.
pub struct Baseline(HashMap<[String; 3], usize>);

impl Baseline {
    /// The text of a baseline that holds all of a report that can be let pass.
    pub fn write(report: &Report) -> String {
        let entry = |finding: &Finding| Value::from_iter(FIELDS.into_iter().zip(finding.identity()));
        json::pretty(&report.findings.iter().filter(|finding| !finding.is_blocking).map(entry).collect())
    }

    /// A baseline that holds all of a report.
    pub fn of(report: &Report) -> Baseline {
        let mut counts = HashMap::new();
        report.findings.iter().for_each(|finding| *counts.entry(finding.identity()).or_default() += 1);
        Baseline(counts)
    }

    /// The name is for errors.
    pub fn read(name: &str, text: &Text) -> Result<Baseline, Error> {
        let refused = |cause: &str| Error::invalid(format!("{name} is not a baseline from --write-baseline: {cause}"));
        let data = rutter_value::json::decode(&source::decoded(name, text)?.text)
            .map_err(|error| refused(&error.to_string()))?;
        let mut counts = HashMap::new();
        for entry in data.as_list().ok_or_else(|| refused("it is no list"))? {
            let [Some(rule), Some(file), Some(text)] = FIELDS.map(|field| entry.get(field).and_then(Data::as_text))
            else {
                return Err(refused("an entry lacks its rule, file or text"));
            };
            *counts.entry([rule, file, text].map(Text::to_string)).or_default() += 1;
        }
        Ok(Baseline(counts))
    }

    /// Takes the known findings out of a report. One for which a chart was not rendered stays, since all else that is
    /// wrong with that chart would pass with it.
    pub fn apply(mut self, report: &mut Report) {
        let mut take = |identity| self.0.get_mut(&identity).filter(|left| **left > 0).map(|left| *left -= 1).is_some();
        report.ignore(|finding| {
            // A baseline from an older version has the line without masks.
            let [rule, file, _] = finding.identity();
            let unmasked = [rule, file, finding.unmasked_line.0.trim().to_owned()];
            !finding.is_blocking && (take(finding.identity()) || take(unmasked))
        });
    }
}
