//! Keys that a user sets and nothing reads.

use std::cell::OnceCell;

use rustc_hash::FxHashSet;
use rutter_report::{Edit, Severity, Span};
use rutter_value::{Data, DataMap};
use rutter_yaml::{Step, data_at, show_path};

use crate::edits;
use crate::finding::{Finding, Fix};
use crate::names::Names;
use crate::rule::{Rule, RuleInfo};
use crate::source::contains;
use crate::tree::{ChartInTree, ChartTree};
use crate::values::keys::{Keys, with_key};
use crate::values::set::ValueSet;
use crate::values::usage::{Mentions, Reads, fields_in_actions, fields_in_strings};

pub(super) const INFO: RuleInfo = RuleInfo {
    name: "unused-value",
    severity: Severity::Warning,
    summary: "A value is set, and nothing reads it.",
    page: r"
A warning. A key counts as read if it goes through `toYaml`, `range`, `index` or `tpl`, or if a branch that did not run
may read it.

`maxReplica: 3`, in your values or in a parent's for its subchart, should be `maxReplicas`.
",
    example: r"
# values.yaml
 maxReplicas: 2
# ci/large-values.yaml
-maxReplica: 3
+maxReplicas: 3
# templates/config.yaml
 apiVersion: v1
 kind: ConfigMap
 metadata: {name: shop}
 data:
   max: {{ .Values.maxReplicas | quote }}
",
    ..RuleInfo::DEFAULTS
};

const MAX_DEPTH: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
enum SetBy {
    User,
    /// In its defaults, for a subchart.
    TopChart,
}

/// Looks for keys that are set in vain. A key counts as read if this render read it, or if a branch that did not run may.
pub(crate) struct UnusedValues<'a, 'r> {
    pub tree: &'a ChartTree<'a>,
    pub mentions: &'a Mentions<'a>,
    pub keys: &'a Keys<'a>,
    /// The fields that the actions in values and files name, once they are needed.
    pub fields_in_texts: OnceCell<FxHashSet<Vec<u8>>>,
    pub reads: &'r Reads,
    pub set: &'r ValueSet,
    /// The render ran to its end. If it did not, only plain typos are reported.
    pub is_complete: bool,
}

impl UnusedValues<'_, '_> {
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
        findings.extend(
            self.tree
                .root()
                .loaded
                .values
                .as_map()
                .into_iter()
                .flatten()
                .filter_map(|(key, _)| self.not_nested(&key.to_str())),
        );
        findings
    }

    /// A key at the top of the chart's own values that only a subchart has a use for.
    fn not_nested(&self, key: &str) -> Option<Finding> {
        let (root, path) = (self.tree.root(), [Step::key(key)]);
        let subchart = self.subchart_with(key)?;
        let span = root.values.key_of(root.values.entry(&path)?);
        let has_imports = root.loaded.metadata.dependencies.iter().flatten().any(|each| each.import_values.is_some());
        let is_for_others = has_imports
            || key == "global"
            || key == "enabled"
            || self.tree.charts.iter().any(|chart| chart.scope == path)
            || contains(&root.values.text, ": &");
        // A chart with templates of its own often has the keys that `helm create` gives, and `--explore` reports those.
        if is_for_others
            || root.loaded.templates.iter().any(|file| file.name.ends_with(".yaml"))
            || !self.is_complete
            || self.reads.keys.contains(&path[..])
            || self.is_named_in_a_text(key)
        {
            return None;
        }
        let advice = format!("move it under `{}`, for the subchart", show_path(&subchart.scope));
        let has_key = |chart: &&ChartInTree| chart.scope.len() == 1 && chart.loaded.values.get(key).is_some();
        let is_only_one = self.tree.charts.iter().filter(has_key).count() == 1;
        let moves = is_only_one.then(|| edits::move_entry(&root.values, &path, &subchart.scope)).flatten();
        let fix = Fix::new(&span, advice).with_edits(moves.into_iter().flatten());
        Some(Finding::with_fix(Rule::UnusedValue, format!("nothing reads the value `{key}`"), fix))
    }

    fn subchart_with(&self, key: &str) -> Option<&ChartInTree<'_>> {
        self.tree.charts.iter().find(|chart| chart.scope.len() == 1 && chart.loaded.values.get(key).is_some())
    }

    fn walk(&self, values: &DataMap, parent: &[Step], set_by: SetBy, findings: &mut Vec<Finding>) {
        if parent.len() > MAX_DEPTH
            || (0..=parent.len()).any(|len| self.reads.whole.contains(self.tree.unscoped(&parent[..len])))
        {
            return;
        }
        let siblings = OnceCell::new();
        for (key, value) in values.iter().filter(|(_, value)| **value != Data::Null) {
            let key = key.to_str();
            let path = with_key(parent, &key);
            if self.may_be_read(&path, &key) {
                if let Data::Map(inner) = value {
                    self.walk(inner, &path, set_by, findings);
                }
            } else {
                findings.extend(self.judge(parent, &key, set_by, siblings.get_or_init(|| self.keys_below(parent))));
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
            || self.views(path).any(|view| view.is_empty() || view == ["global"])
            || self
                .tree
                .owners(path)
                .zip(self.views(path))
                .any(|((chart, _), view)| self.mentions.is_named_for(chart, &view))
            || self.mentions.words.contains(key) && self.is_handed_on(path, 0)
    }

    /// The keys below a path that the defaults have, or that the templates name.
    fn keys_below(&self, parent: &[Step]) -> Names<'_> {
        let views: Vec<_> = self.views(parent).collect();
        let paths = self.mentions.paths.iter().filter_map(|path| path.split_last());
        let named = paths.filter(|(_, above)| views.iter().any(|view| view == above)).map(|(last, _)| *last);
        Names::new(named.chain(self.keys.all_below(parent)))
    }

    fn judge(&self, parent: &[Step], key: &str, set_by: SetBy, siblings: &Names) -> Option<Finding> {
        let path = with_key(parent, key);
        // The top chart's own defaults do not define what it sets for a subchart.
        let mut owners = self.tree.owners(&path).skip(usize::from(set_by == SetBy::TopChart));
        let is_defined = owners.any(|(chart, inner)| data_at(&chart.loaded.values, inner).is_some());
        let typo = (!is_defined).then(|| siblings.likely_typo_of(key)).flatten();
        let is_doubtful =
            set_by == SetBy::TopChart || !self.is_complete || self.is_handed_on(&path, if is_defined { 0 } else { 1 });
        if typo.is_none() && is_doubtful || self.is_named_in_a_text(key) {
            return None;
        }
        // A key that only holds an anchor is read by YAML itself.
        let span = self.set.locate(self.tree, &path, None).filter(|span| !contains(span.line(), ": &"))?;
        let near = typo.or_else(|| siblings.nearest(key).filter(|_| !is_defined));
        let fix = match near {
            Some(near) => format!("did you mean `{}`?", show_path(&with_key(parent, near))),
            None if let Some(subchart) = self.subchart_with(key).filter(|_| parent.is_empty()) => {
                format!("move it under `{}`, for the subchart", show_path(&subchart.scope))
            }
            None if let Some(other) = self.keys.only_parent_of(key).filter(|_| !is_defined) => {
                format!("remove it, or move it to `{}`", show_path(&with_key(other, key)))
            }
            None => match self.mentions.shortest_path_to(key) {
                Some(other) => format!("remove it, or move it to `{}`", other.join(".")),
                None => "remove it".into(),
            },
        };
        let message = format!("nothing reads the value `{}`", show_path(&path));
        let moves = if near.is_none() && !is_defined { self.move_edits(&span, &path) } else { Vec::new() };
        let fix = Fix::new(&span, fix).with_edits(moves).correcting(key, typo);
        let mut finding = Finding::with_fix(Rule::UnusedValue, message, fix);
        finding.evidence.unused_value = Some(path.to_vec());
        Some(finding)
    }

    /// Moves a value to the only place where the charts' defaults have its key, if there is just one.
    fn move_edits(&self, span: &Span, path: &[Step]) -> Vec<Edit> {
        let Some(Step::Key(key)) = path.last() else { return Vec::new() };
        let Some(parent) = self.keys.only_parent_of(key).filter(|_| !span.source.is_generated()) else {
            return Vec::new();
        };
        edits::move_entry(&span.source, path, parent).map(Vec::from).unwrap_or_default()
    }

    /// Values and files may hold templates, for a `tpl` that did not run.
    fn is_named_in_a_text(&self, key: &str) -> bool {
        let gather = || {
            let given = self.set.files.iter().flat_map(|file| fields_in_actions(&file.text));
            fields_in_strings(self.tree).chain(given).map(<[u8]>::to_vec).collect()
        };
        self.fields_in_texts.get_or_init(gather).contains(key.as_bytes())
    }
}
