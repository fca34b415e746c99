use std::collections::HashMap;

use rutter_chart::Error;
use rutter_report::json::{self, Value};
use rutter_value::{Data, Text};

use crate::{Finding, Report};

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

    /// The name is for errors.
    pub fn read(name: &str, text: &Text) -> Result<Baseline, Error> {
        let refused = |cause: &str| Error::invalid(format!("{name} is not a baseline from --write-baseline: {cause}"));
        let data = rutter_value::json::decode(&crate::source::decoded(name, text)?.text)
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
        report.ignore(|finding| match self.0.get_mut(&finding.identity()) {
            Some(left @ 1..) if !finding.is_blocking => {
                *left -= 1;
                true
            }
            _ => false,
        });
    }
}
