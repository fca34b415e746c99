//! Dependencies whose `condition` names no value, so that they are always on.

use rutter_chart::Dependency;
use rutter_report::Severity;
use rutter_yaml::{Step, show_path};

use crate::finding::{Finding, Fix};
use crate::rule::{Rule, RuleInfo};
use crate::tree::{ChartInTree, ChartTree};
use crate::values::keys::{Keys, with_key};
use crate::values::set::ValueSet;

pub(super) const INFO: RuleInfo = RuleInfo {
    name: "unknown-condition",
    severity: Severity::Warning,
    summary: "A dependency's condition names no value.",
    page: r"
A warning. `NAME.enabled` without a default is customary, and is not reported.

`condition: db.enabld` leaves the subchart always on. Write `db.enabled`.
",
    example: r"
# Chart.yaml
 apiVersion: v2
 name: shop
 version: 1.0.0
 dependencies:
-  - {name: db, version: 1.0.0, condition: db.enabld}
+  - {name: db, version: 1.0.0, condition: db.enabled}
# charts/db/Chart.yaml
 {apiVersion: v2, name: db, version: 1.0.0}
# values.yaml
 db: {enabled: false}
",
    ..RuleInfo::DEFAULTS
};

/// Each finding, with the keys that the condition was likely meant to have.
pub(crate) fn find<'a>(tree: &'a ChartTree, keys: &Keys<'a>, sets: &[ValueSet]) -> Vec<(Finding, Vec<&'a str>)> {
    let mut found = Vec::new();
    for chart in tree.charts.iter().filter(|chart| !chart.is_packed(tree)) {
        for (index, dependency) in chart.loaded.metadata.dependencies.iter().flatten().enumerate() {
            let paths: Vec<Vec<&str>> =
                dependency.condition.split(',').map(|path| path.trim().split('.').collect()).collect();
            let is_defined = |names: &Vec<&str>| {
                let path = scoped(chart, names);
                tree.defaults(&path).next().is_some() || sets.iter().any(|set| set.get(&path).is_some())
            };
            if dependency.condition.is_empty() || paths.iter().any(is_defined) {
                continue;
            }
            let meant = paths.iter().find_map(|names| corrected(chart, names, tree, keys));
            // A switch that is left to the user needs no default.
            let is_customary =
                |names: &Vec<&str>| is_own_switch(names, dependency) || keys.is_documented(&scoped(chart, names));
            if meant.is_none() && paths.iter().any(is_customary) {
                continue;
            }
            let list = chart.dependency_list();
            let entry = list.source.entry(&[Step::key("dependencies"), Step::Index(index), Step::key("condition")]);
            let span = entry.map_or(list.clone(), |entry| list.source.span(entry.value.span.clone()));
            let name = dependency.local_name();
            let message = format!("the condition `{}` names no value, so {name} is always on", dependency.condition);
            let fix = match &meant {
                Some(names) => format!("did you mean `{}`?", show_path(&scoped(chart, names)[chart.scope.len()..])),
                None => "give it a default in values.yaml".into(),
            };
            let corrected = meant.as_ref().filter(|_| paths.len() == 1).map(|names| names.join("."));
            let fix = Fix::new(&span, fix).correcting(&dependency.condition, corrected.as_deref());
            found.push((Finding::with_fix(Rule::UnknownCondition, message, fix), meant.unwrap_or_default()));
        }
    }
    found
}

fn scoped(chart: &ChartInTree, names: &[&str]) -> Vec<Step> {
    names.iter().fold(chart.scope.clone(), |path, name| with_key(&path, name))
}

fn is_own_switch(names: &[&str], dependency: &Dependency) -> bool {
    names == [dependency.local_name(), "enabled"]
}

/// The path with each key that is a typo replaced, if that gives a defined value.
fn corrected<'a>(chart: &ChartInTree, names: &[&'a str], tree: &ChartTree, keys: &Keys<'a>) -> Option<Vec<&'a str>> {
    let mut meant = Vec::new();
    for &name in names {
        let parent = scoped(chart, &meant);
        let is_known = tree.defaults(&with_key(&parent, name)).next().is_some();
        meant.push(if is_known { name } else { keys.below(&parent).likely_typo_of(name)? });
    }
    tree.defaults(&scoped(chart, &meant)).next().map(|_| meant)
}
