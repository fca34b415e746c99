//! Masks the values of Secrets in findings. This is the last step of a check, since the others need the real text.

use rutter_report::{Location, Secrets};
use rutter_value::Data;
use rutter_value::limits::with_stack;

use super::Report;
use crate::finding::{Finding, Unprinted};
use crate::rule::Rule;

impl Report {
    /// Masks values that are secret because of an object that was not checked together with the findings.
    pub fn mask_further_secrets(&mut self, secrets: &Secrets, shows_secrets: bool) {
        for finding in self.findings.iter_mut().filter(|_| !secrets.is_empty()) {
            finding.stable_line = secrets.mask_in_place(&finding.stable_line);
            if !shows_secrets {
                finding.mask(secrets);
            }
        }
    }

    /// With `shows_secrets`, only the line that baselines and fingerprints record is masked.
    pub(crate) fn mask_secrets(&mut self, shows_secrets: bool) {
        for finding in &mut self.findings {
            let mut masked = finding.clone();
            masked.mask(&self.secrets);
            // These messages come from the templates' text, and have no value in them.
            if matches!(finding.rule, Rule::UnreadDefault | Rule::UnreadInMode | Rule::WrongCondition) {
                masked.message.clone_from(&finding.message);
            }
            let (stable_line, unmasked_line) = (masked.location.text.clone(), Unprinted(finding.location.text.clone()));
            if !shows_secrets {
                *finding = masked;
            }
            (finding.stable_line, finding.unmasked_line, finding.secrets) = (stable_line, unmasked_line, None);
        }
    }
}

impl Finding {
    /// `shared` has the secrets of the renders with the user's own values.
    fn mask(&mut self, shared: &Secrets) {
        if let Some(excerpt) = &mut self.rendered {
            excerpt.lines.clone_from(&excerpt.masked_lines);
        }
        // A short value is not searched for, but here it is known to be a Secret's.
        if self.is_in_secret_value() && !self.is_on_command_line() && !self.location.text.contains("{{") {
            mask_value(&mut self.location);
            self.edits.clear();
        }
        let own = self.secrets.take();
        for secrets in own.as_deref().into_iter().chain([shared]).filter(|secrets| !secrets.is_empty()) {
            let keys = self.field.iter_mut().filter_map(|step| match step {
                rutter_yaml::Step::Key(key) => Some(key),
                rutter_yaml::Step::Index(_) => None,
            });
            let names = self.object.iter_mut().flat_map(|object| [&mut object.name, &mut object.namespace]);
            let lines = self.rendered.iter_mut().flat_map(|excerpt| &mut excerpt.lines);
            for text in [&mut self.message, &mut self.fix].into_iter().chain(keys).chain(names).chain(lines) {
                *text = secrets.mask(text);
            }
            for location in self.related.iter_mut().map(|(location, _)| location).chain([&mut self.location]) {
                location.text = secrets.mask_in_place(&location.text);
                location.above = secrets.mask_in_place(&location.above);
            }
            if self.edits.iter().any(|edit| secrets.mask(&edit.replacement) != edit.replacement) {
                self.edits.clear();
            }
        }
        // Values that exploration made up are no secrets, and the command needs them.
        if let Some(witness) = self.witness.as_mut().filter(|_| !shared.is_empty()) {
            witness.command = shared.mask(&witness.command);
            mask_data(&mut witness.values, shared, 0);
        }
    }
}

/// Masks what follows the key in a line of YAML, or the whole line if it has no key.
fn mask_value(Location { text, .. }: &mut Location) {
    let start = text.find(": ").map_or(0, |colon| colon + 2);
    if !text.ends_with(':') {
        *text = text[..start].to_owned() + &text[start..].replace(|c: char| !c.is_whitespace(), "*");
    }
}

fn mask_data(data: &mut Data, secrets: &Secrets, depth: usize) {
    with_stack(depth, || match data {
        Data::Str(text) => *text = secrets.mask(&text.to_str()).into(),
        Data::List(items) => items.iter_mut().for_each(|item| mask_data(item, secrets, depth + 1)),
        Data::Map(entries) => entries.values_mut().for_each(|value| mask_data(value, secrets, depth + 1)),
        _ => {}
    });
}
