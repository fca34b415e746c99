//! Keys that a user sets and nothing reads.

use rutter_kube::names::nearest;
use rutter_value::{Data, DataMap};
use rutter_yaml::{Step, show_path};

use super::{Mentions, Reads, ValueSet, default_keys, slip_for, with_key};
use crate::source::{contains, line_at};
use crate::tree::{Tree, data_at};
use crate::{Finding, Rule};

const DEEPEST: usize = 32;
const MOST_FINDINGS: usize = 200;

/// A key counts as read if this render read it, or if a branch that did not run may.
pub(crate) struct Audit<'a> {
    pub tree: &'a Tree<'a>,
    pub mentions: &'a Mentions<'a>,
    pub reads: &'a Reads,
    pub set: &'a ValueSet,
    /// The render ran to its end. If it did not, only plain slips are reported.
    pub is_complete: bool,
}

impl Audit<'_> {
    pub fn given_values(&self) -> Vec<Finding> {
        let mut findings = Vec::new();
        self.set.merged.as_map().into_iter().for_each(|values| self.walk(values, &[], false, &mut findings));
        findings
    }

    /// To a subchart, the chart above it is a user too.
    pub fn values_for_subcharts(&self) -> Vec<Finding> {
        let mut findings = Vec::new();
        for branch in self.tree.branches.iter().filter(|branch| branch.scope.len() == 1) {
            let values = data_at(&self.tree.root().chart.values, &branch.scope).and_then(Data::as_map);
            values.into_iter().for_each(|values| self.walk(values, &branch.scope, true, &mut findings));
        }
        findings
    }

    fn walk(&self, values: &DataMap, parent: &[Step], is_from_root: bool, findings: &mut Vec<Finding>) {
        if parent.len() > DEEPEST
            || (0..=parent.len()).any(|len| self.reads.whole.contains(self.tree.unscoped(&parent[..len])))
        {
            return;
        }
        for (key, value) in values.iter().filter(|(_, value)| **value != Data::Null) {
            let (key, path) = (key.to_str(), with_key(parent, &key.to_str()));
            if self.may_be_read(&path, &key) {
                value.as_map().into_iter().for_each(|inner| self.walk(inner, &path, is_from_root, findings));
            } else if findings.len() < MOST_FINDINGS {
                findings.extend(self.judge(parent, &key, is_from_root));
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

    fn judge(&self, parent: &[Step], key: &str, is_from_root: bool) -> Option<Finding> {
        let path = with_key(parent, key);
        let mut owners = self.tree.owners(&path).skip(is_from_root.into());
        let is_defined = owners.any(|(branch, inner)| data_at(&branch.chart.values, inner).is_some());
        let views: Vec<_> = self.views(parent).collect();
        let named = self
            .mentions
            .paths
            .iter()
            .filter_map(|path| path.split_last())
            .filter(|(_, above)| views.iter().any(|view| view == above));
        let subcharts = self.tree.branches.iter().filter_map(|branch| match branch.scope.split_last()? {
            (Step::Key(name), above) if above == parent => Some(name.as_str()),
            _ => None,
        });
        let siblings: Vec<&str> = default_keys(self.tree, parent)
            .chain(named.map(|(last, _)| *last))
            .chain(subcharts)
            .filter(|other| *other != key)
            .collect();
        let slip = slip_for(key, siblings.iter().copied()).filter(|_| !is_defined);
        let is_doubtful = is_from_root || !self.is_complete || self.is_handed_on(&path, if is_defined { 0 } else { 1 });
        if slip.is_none() && is_doubtful || self.is_named_in_a_text(key) {
            return None;
        }
        // A key that only holds an anchor is read by YAML itself.
        let spot = self.set.locate(self.tree, &path, None).filter(|spot| !contains(spot.line(), ": &"))?;
        let fix = match slip.or_else(|| nearest(key, siblings).filter(|_| !is_defined)) {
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
            .branches
            .iter()
            .flat_map(|branch| &branch.chart.files)
            .filter(|file| !file.name.ends_with(".md") && !file.name.starts_with("crds/"));
        let values = self.tree.branches.iter().map(|branch| &branch.values).chain(&self.set.files);
        values.map(|source| &source.text).chain(files.map(|file| file.text())).any(|text| names_it(text))
    }

    /// The shortest path that the templates name with this key at its end.
    fn elsewhere(&self, key: &str) -> Option<String> {
        let paths = self.mentions.paths.iter().filter(|path| path.last() == Some(&key));
        paths.min_by_key(|path| (path.len(), *path)).map(|path| path.join("."))
    }
}
