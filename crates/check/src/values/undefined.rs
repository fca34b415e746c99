//! Keys that a template reads and nobody defines, where a real key is one typo away.

use rutter_yaml::{Step, show_path};

use super::keys::{default_keys, likely_typo_of, with_key};
use super::set::ValueSet;
use super::usage::after_values;
use crate::outline::Template;
use crate::source::{Spot, contains};
use crate::source_map::SourceMap;
use crate::tree::ChartTree;
use crate::{Finding, Rule};

/// Looks for typos in what the templates read. A key counts as defined if any of the sets has it.
pub(crate) struct UndefinedValues<'a> {
    pub tree: &'a ChartTree<'a>,
    pub sets: &'a [ValueSet],
}

impl UndefinedValues<'_> {
    /// In the paths that start at `.Values`, whether or not they run.
    pub fn in_sources(&self, templates: &[Template]) -> Vec<Finding> {
        let mut findings = Vec::new();
        for Template { chart, file, outline } in templates.iter().filter(|each| !each.chart.loaded.is_library()) {
            for chain in &outline.chains {
                let Some(keys) = str::from_utf8(&file.text()[chain.clone()]).ok().and_then(after_values) else {
                    continue;
                };
                let known = keys
                    .iter()
                    .scan(&chart.loaded.values, |data, key| data.get(key).map(|inner| *data = inner))
                    .count();
                let Some(key) = keys.get(known) else { continue };
                let parent = keys[..known].iter().fold(chart.scope.clone(), |path, key| with_key(&path, key));
                findings.extend(self.judge(&parent, key, || Some(chart.source(file).at(chain.start))));
            }
        }
        findings
    }

    /// In what one render read, also through `with`, variables and `index`.
    pub fn in_render(&self, map: &SourceMap) -> Vec<Finding> {
        let mut findings = Vec::new();
        for read in map.trace.reads().filter(|read| !read.is_present) {
            if let Some((Step::Key(key), parent)) = read.path.split_last() {
                findings.extend(self.judge(parent, key, || map.spot(read.site)));
            }
        }
        findings
    }

    fn judge(&self, parent: &[Step], key: &str, start: impl FnOnce() -> Option<Spot>) -> Option<Finding> {
        let path = with_key(parent, key);
        let is_set = |set: &ValueSet| set.get(self.tree.unscoped(&path)).is_some();
        if self.tree.defaults(&path).next().is_some() || self.sets.iter().any(is_set) {
            return None;
        }
        let real = likely_typo_of(key, default_keys(self.tree, parent))?;
        // A default that is commented out, or a property of the schema, is a definition too.
        let is_documented = self.tree.owners(&path).any(|(chart, _)| {
            let mut comments =
                chart.values.text.split(|&byte| byte == b'\n').filter(|line| line.trim_ascii_start().starts_with(b"#"));
            comments.any(|line| contains(line, format!(" {key}:")) || contains(line, format!("#{key}:")))
                || chart.loaded.schema().is_some_and(|schema| contains(schema, format!("\"{key}\"")))
        });
        let mut spot = start().filter(|_| !is_documented)?;
        let rest = spot.source.text[spot.offset..].split(|&byte| byte == b'\n').next().unwrap_or_default();
        // A key that is not spelt out there was computed, and is no typo.
        spot.offset += memchr::memmem::find(rest, key.as_bytes())?;
        spot.end = Some(spot.offset + key.len());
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
