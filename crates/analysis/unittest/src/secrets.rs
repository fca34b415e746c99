//! Masks the values of Secrets in what a failed test reports.

use std::collections::BTreeSet;

use rutter_engine::RenderedFile;
use rutter_kube::secrets::{self, SecretValue};
use rutter_report::Secrets;
use rutter_value::Text;

use crate::outcome::{Detail, Mismatch, Verdict};

/// The Secrets that one test rendered.
#[derive(Default)]
struct Mask {
    long_values: Secrets,
    /// The lines of all values, however short, each with the file that has its Secret.
    lines: BTreeSet<(String, String)>,
}

pub(crate) fn mask(verdict: &mut Verdict, files: &[RenderedFile]) {
    if !matches!(verdict, Verdict::Failed(_) | Verdict::Errored(_)) {
        return;
    }
    let mut mask = Mask::default();
    for file in files {
        mask.add(&file.path, secrets::find(&file.text));
    }
    match verdict {
        Verdict::Errored(remark) => remark.message = mask.long_values.mask(&remark.message),
        Verdict::Failed(failures) => {
            for failure in failures {
                failure.mismatches.iter_mut().for_each(|mismatch| mask.mismatch(mismatch));
                failure.title = mask.long_values.mask(&failure.title);
                failure.place.text = mask.long_values.mask(&failure.place.text);
            }
        }
        Verdict::Passed | Verdict::Skipped(_) => {}
    }
}

/// Masks one line of a rendered file that is not valid YAML.
pub(crate) fn mask_line(line: &str, file: &Text) -> String {
    let mut mask = Mask::default();
    mask.add("", secrets::find(file));
    mask.text("", line)
}

impl Mask {
    fn add(&mut self, file: &str, values: Vec<SecretValue>) {
        for value in values {
            value.add_to(&mut self.long_values);
            let decoded = value.decoded();
            let lines = value.text.lines().chain(decoded.iter().flat_map(|text| text.lines()));
            self.lines.extend(lines.map(|line| (file.to_owned(), line.trim().to_owned())));
        }
    }

    fn mismatch(&mut self, mismatch: &mut Mismatch) {
        let file = mismatch.template.clone().unwrap_or_default();
        match &mut mismatch.detail {
            Detail::None => {}
            Detail::Actual(actual) => *actual = self.text(&file, actual),
            Detail::Both { expected, actual } | Detail::Unequal { expected, actual } => {
                // A snapshot has the Secret's earlier values.
                self.add(&file, secrets::find(&expected.as_str().into()));
                let differed = expected != actual;
                (*expected, *actual) = (self.text(&file, expected), self.text(&file, actual));
                if differed && expected == actual {
                    mismatch.message += "\nthe difference is in the masked value of a Secret; --show-secrets shows it";
                    mismatch.detail = Detail::Actual(std::mem::take(actual));
                }
            }
        }
        mismatch.message = self.long_values.mask(&mismatch.message);
        for (_, place) in &mut mismatch.origins {
            place.text = self.text(&file, &place.text);
        }
    }

    /// Masks long values anywhere. A short one is masked only in its own file, where it is a whole line or follows a key.
    fn text(&self, file: &str, text: &str) -> String {
        let mask_line = |line: &str| {
            let starts = [0].into_iter().chain(line.match_indices(": ").map(|(colon, _)| colon + 2));
            let is_secret = |value: &&str| {
                let is_known = |value: &str| self.lines.contains(&(file.to_owned(), value.to_owned()));
                !value.is_empty() && (is_known(value) || is_known(value.trim_matches(['"', '\''])))
            };
            match starts
                .take(2)
                .map(|start| line[start..].trim())
                .find(is_secret)
                .and_then(|value| line.rsplit_once(value))
            {
                Some((before, after)) => [before, Secrets::MASK, after].concat(),
                None => line.to_owned(),
            }
        };
        self.long_values.mask(&text.split_inclusive('\n').map(mask_line).collect::<String>())
    }
}
