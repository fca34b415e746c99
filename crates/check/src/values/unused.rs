//! Keys that a user sets and nothing reads.

use rutter_kube::names::nearest;
use rutter_value::{Data, DataMap};
use rutter_yaml::{Step, data_at, show_path};

use super::keys::{default_keys, likely_typo_of, with_key};
use super::set::ValueSet;
use super::usage::{Mentions, Reads};
use crate::source::{contains, line_at};
use crate::tree::ChartTree;
use crate::{Finding, Rule};

const DEEPEST: usize = 32;
const MOST_FINDINGS: usize = 200;

#[derive(Clone, Copy, PartialEq, Eq)]
enum SetBy {
    User,
    /// In its defaults, for a subchart.
    TopChart,
}

/// Looks for keys that are set in vain. A key counts as read if this render read it, or if a branch that did not run may.
pub(crate) struct UnusedValues<'a> {
    pub tree: &'a ChartTree<'a>,
    pub mentions: &'a Mentions<'a>,
    pub reads: &'a Reads,
    pub set: &'a ValueSet,
    /// The render ran to its end. If it did not, only plain typos are reported.
    pub is_complete: bool,
}

impl UnusedValues<'_> {
    pub fn given_values(&self) -> Vec<Finding> {
        let mut findings = Vec::new();
        self.walk(self.set.as_map(), &[], SetBy::User, &mut findings);
        findings
    }

    /// To a subchart, the chart above it is a user too.
    pub fn values_for_subcharts(&self) -> Vec<Finding> {
        let mut findings = Vec::new();
        for chart in self.tree.charts.iter().filter(|chart| chart.scope.len() == 1) {
            if let Some(Data::Map(values)) = data_at(&self.tree.root().loaded.values, &chart.scope) {
                self.walk(values, &chart.scope, SetBy::TopChart, &mut findings);
            }
        }
        findings
    }

    fn walk(&self, values: &DataMap, parent: &[Step], set_by: SetBy, findings: &mut Vec<Finding>) {
        if parent.len() > DEEPEST
            || (0..=parent.len()).any(|len| self.reads.whole.contains(self.tree.unscoped(&parent[..len])))
        {
            return;
        }
        for (key, value) in values.iter().filter(|(_, value)| **value != Data::Null) {
            let (key, path) = (key.to_str(), with_key(parent, &key.to_str()));
            if self.may_be_read(&path, &key) {
                if let Data::Map(inner) = value {
                    self.walk(inner, &path, set_by, findings);
                }
            } else if findings.len() < MOST_FINDINGS {
                findings.extend(self.judge(parent, &key, set_by));
            }
        }
    }

    /// The path as each chart that holds it sees it.
    fn views<'p>(&'p self, path: &'p [Step]) -> impl Iterator<Item = Vec<&'p str>> {
        let word = |step: &'p Step| if let Step::Key(key) = step { key.as_str() } else { "" };
        self.tree.owners(path).map(move |(_, inner)| inner.iter().map(word).collect())
    }

    /// Whether a map above the path, at least so many keys deep, is handed on whole somewhere.
    fn is_handed_on(&self, path: &[Step], shortest: usize) -> bool {
        self.views(path).any(|view| (shortest..view.len()).any(|len| self.mentions.ends.contains(&view[..len])))
    }

    fn may_be_read(&self, path: &[Step], key: &str) -> bool {
        self.reads.keys.contains(self.tree.unscoped(path))
            || self.views(path).any(|view| view.is_empty() || view == ["global"] || self.mentions.paths.contains(&view))
            || self.mentions.words.contains(key) && self.is_handed_on(path, 0)
    }

    fn judge(&self, parent: &[Step], key: &str, set_by: SetBy) -> Option<Finding> {
        let path = with_key(parent, key);
        // The top chart's own defaults do not define what it sets for a subchart.
        let mut owners = self.tree.owners(&path).skip(usize::from(set_by == SetBy::TopChart));
        let is_defined = owners.any(|(chart, inner)| data_at(&chart.loaded.values, inner).is_some());
        let views: Vec<_> = self.views(parent).collect();
        let named = self
            .mentions
            .paths
            .iter()
            .filter_map(|path| path.split_last())
            .filter(|(_, above)| views.iter().any(|view| view == above));
        let subcharts = self.tree.charts.iter().filter_map(|chart| match chart.scope.split_last()? {
            (Step::Key(name), above) if above == parent => Some(name.as_str()),
            _ => None,
        });
        let siblings: Vec<&str> = default_keys(self.tree, parent)
            .chain(named.map(|(last, _)| *last))
            .chain(subcharts)
            .filter(|other| *other != key)
            .collect();
        let typo = likely_typo_of(key, siblings.iter().copied()).filter(|_| !is_defined);
        let is_doubtful =
            set_by == SetBy::TopChart || !self.is_complete || self.is_handed_on(&path, if is_defined { 0 } else { 1 });
        if typo.is_none() && is_doubtful || self.is_named_in_a_text(key) {
            return None;
        }
        // A key that only holds an anchor is read by YAML itself.
        let spot = self.set.locate(self.tree, &path, None).filter(|spot| !contains(spot.line(), ": &"))?;
        let fix = match typo.or_else(|| nearest(key, siblings).filter(|_| !is_defined)) {
            Some(near) => format!("did you mean `{}`?", show_path(&with_key(parent, near))),
            None => {
                self.elsewhere(key).map_or("remove it".into(), |other| format!("remove it, or move it to `{other}`"))
            }
        };
        Some(Finding::new(Rule::UnusedValue, &spot, format!("nothing reads the value `{}`", show_path(&path)), fix))
    }

    /// Values and files may hold templates, for a `tpl` that did not run.
    fn is_named_in_a_text(&self, key: &str) -> bool {
        let field = format!(".{key}");
        let names_it = |text: &[u8]| {
            memchr::memmem::find_iter(text, &field).any(|at| {
                !text.get(at + field.len()).is_some_and(u8::is_ascii_alphanumeric)
                    && contains(&text[line_at(text, at).start..at], "{{")
            })
        };
        let files = self
            .tree
            .charts
            .iter()
            .flat_map(|chart| &chart.loaded.files)
            .filter(|file| !file.name.ends_with(".md") && !file.name.starts_with("crds/"));
        let values = self.tree.charts.iter().map(|chart| &chart.values).chain(&self.set.files);
        values.map(|source| &source.text).chain(files.map(|file| file.text())).any(|text| names_it(text))
    }

    /// The shortest path that the templates name with this key at its end.
    fn elsewhere(&self, key: &str) -> Option<String> {
        let paths = self.mentions.paths.iter().filter(|path| path.last() == Some(&key));
        paths.min_by_key(|path| (path.len(), *path)).map(|path| path.join("."))
    }
}
