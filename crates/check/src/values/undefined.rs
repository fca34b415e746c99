//! Keys that a template reads and nobody defines, where a real key is one slip away.

use rustc_hash::FxHashSet;
use rutter_yaml::{Step, show_path};

use super::usage::after_values;
use super::{ValueSet, default_keys, slip_for, with_key};
use crate::outline::Template;
use crate::source::{Spot, contains};
use crate::trace::{Event, SourceMap};
use crate::tree::{Tree, data_at};
use crate::{Finding, Rule};

pub(crate) struct Slips<'a> {
    pub tree: &'a Tree<'a>,
    pub sets: &'a [&'a ValueSet],
}

impl Slips<'_> {
    /// In the paths that start at `.Values`, whether or not they run.
    pub fn in_sources(&self, templates: &[Template]) -> Vec<Finding> {
        let mut findings = Vec::new();
        for Template { branch, file, outline } in templates.iter().filter(|each| !each.branch.chart.is_library()) {
            for chain in &outline.chains {
                let Some(keys) = str::from_utf8(&file.text()[chain.clone()]).ok().and_then(after_values) else {
                    continue;
                };
                let known = keys
                    .iter()
                    .scan(&branch.chart.values, |data, key| data.get(key).map(|inner| *data = inner))
                    .count();
                let Some(key) = keys.get(known) else { continue };
                let parent = keys[..known].iter().fold(branch.scope.clone(), |path, key| with_key(&path, key));
                findings.extend(self.judge(&parent, key, || Some(branch.source(file).at(chain.start))));
            }
        }
        findings
    }

    /// In what one render read, also through `with`, variables and `index`.
    pub fn in_render(&self, map: &SourceMap) -> Vec<Finding> {
        let (mut findings, mut seen) = (Vec::new(), FxHashSet::default());
        for (index, event) in map.notes.events.iter().enumerate() {
            let absent = match event {
                Event::Read { site, map: read, key, value: None } => {
                    map.notes.path_of_map(read).map(|path| (site, path, key))
                }
                Event::Call { site, function: "index" | "get", arguments, .. } => match &arguments[..] {
                    [container, key] => {
                        map.notes.path_of(container).zip(key.as_text()).map(|(path, key)| (site, path, key))
                    }
                    _ => None,
                },
                _ => None,
            };
            if let Some((site, parent, key)) =
                absent.filter(|(site, _, key)| seen.insert((site.program, site.offset, *key)))
            {
                findings.extend(self.judge(parent, &key.to_str(), || map.spot(*site, index)));
            }
        }
        findings
    }

    fn judge(&self, parent: &[Step], key: &str, start: impl FnOnce() -> Option<Spot>) -> Option<Finding> {
        let path = with_key(parent, key);
        let is_set = |set: &&ValueSet| data_at(&set.merged, self.tree.unscoped(&path)).is_some();
        if self.tree.defaults(&path).next().is_some() || self.sets.iter().any(is_set) {
            return None;
        }
        let real = slip_for(key, default_keys(self.tree, parent))?;
        // A default that is commented out, or a property of the schema, is a definition too.
        let is_documented = self.tree.owners(&path).any(|(branch, _)| {
            let mut comments = branch
                .values
                .text
                .split(|&byte| byte == b'\n')
                .filter(|line| line.trim_ascii_start().starts_with(b"#"));
            comments.any(|line| contains(line, format!(" {key}:")) || contains(line, format!("#{key}:")))
                || branch.chart.schema().is_some_and(|schema| contains(schema, format!("\"{key}\"")))
        });
        let mut spot = start().filter(|_| !is_documented)?;
        let rest = spot.source.text[spot.offset..].split(|&byte| byte == b'\n').next().unwrap_or_default();
        // A key that is not spelt out there was computed, and is no slip of the fingers.
        spot.offset += memchr::memmem::find(rest, key.as_bytes())?;
        if is_fallback(&String::from_utf8_lossy(spot.line()), real) {
            return None;
        }
        let message = format!("nothing defines the value `{}`", show_path(&path));
        Some(Finding::new(
            Rule::UndefinedValue,
            &spot,
            message,
            format!("did you mean `{}`?", show_path(&with_key(parent, real))),
        ))
    }
}

/// To choose between both spellings on one line is to accept the old one on purpose.
fn is_fallback(line: &str, real: &str) -> bool {
    let has = |word: &str| line.split(|c: char| !c.is_alphanumeric() && c != '_').any(|each| each == word);
    has(real) && ["coalesce", "default", "or"].into_iter().any(has)
}
