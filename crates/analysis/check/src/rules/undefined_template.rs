use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};
use rutter_chart::path;
use rutter_report::Severity;
use rutter_template::Mention;
use rutter_value::strconv::quote;

use crate::finding::{Finding, Fix};
use crate::names::Names;
use crate::outline::Template;
use crate::rule::{Rule, RuleInfo};
use crate::tree::ChartTree;

pub(super) const INFO: RuleInfo = RuleInfo {
    name: "undefined-template",
    severity: Severity::Warning,
    summary: "An `include` or `template` names nothing.",
    page: r#"
An error where the call runs, and a warning in a branch that does not.

`include "web.label" .` should be `"web.labels"`.
"#,
    example: r#"
# templates/_helpers.tpl
 {{ define "shop.labels" }}app=shop{{ end }}
# templates/config.yaml
 apiVersion: v1
 kind: ConfigMap
 metadata: {name: shop}
 data:
-  labels: {{ include "shop.label" . }}
+  labels: {{ include "shop.labels" . }}
"#,
    ..RuleInfo::DEFAULTS
};

/// The calls of undefined names. A subchart's or a library's helper counts only if something calls it, since it may
/// count on names that its users define.
pub(crate) fn find(templates: &[Template], tree: &ChartTree) -> Vec<Finding> {
    let mut bodies = FxHashMap::<&[u8], Vec<(&Template, Option<usize>)>>::default();
    let mut calls = FxHashMap::<(&str, Option<usize>), Vec<&Mention>>::default();
    let mut pending = Vec::new();
    for template in templates {
        for call in &template.outline.calls {
            calls.entry((&template.source.name, call.definition)).or_default().push(call);
        }
        let is_own = template.chart.scope.is_empty() && !template.chart.loaded.is_library();
        if !path::base(&template.file.name).starts_with('_') {
            pending.push((template, None));
        }
        for (index, name) in template.outline.definitions.iter().enumerate() {
            bodies.entry(name).or_default().push((template, Some(index)));
            if is_own {
                pending.push((template, Some(index)));
            }
        }
    }
    let mut findings = Vec::new();
    let mut reached = FxHashSet::default();
    let defined = OnceCell::new();
    let defined_in_values = OnceCell::new();
    while let Some((template, body)) = pending.pop() {
        for call in calls.remove(&(&template.source.name, body)).unwrap_or_default() {
            let name = call.name.to_str();
            match bodies.get(call.name.as_bytes()) {
                Some(callees) if reached.insert(&call.name) => pending.extend(callees),
                Some(_) => {}
                None if tree.file(&name).is_some() => {}
                None if defined_in_values.get_or_init(|| definitions_in_values(tree)).contains(name.as_bytes()) => {}
                None => {
                    let names = || Names::new(bodies.keys().filter_map(|name| str::from_utf8(name).ok()));
                    let near = defined.get_or_init(names).nearest(&name);
                    let fix = near.map_or("define it, or remove the call".into(), |near| {
                        format!("did you mean {}?", quote(near))
                    });
                    let fix = Fix::new(&template.source.at(call.offset), fix).correcting(&name, near);
                    let message = format!("no template is named {}", quote(&*name));
                    findings.push(Finding::with_fix(Rule::UndefinedTemplate, message, fix));
                }
            }
        }
    }
    findings
}

/// A text for `tpl` may hold definitions too.
fn definitions_in_values<'t>(tree: &'t ChartTree) -> FxHashSet<&'t [u8]> {
    const OPENING: &str = "define \"";
    let names_in = |text: &'t [u8]| {
        memchr::memmem::find_iter(text, OPENING)
            .filter_map(|at| text[at + OPENING.len()..].split(|&byte| byte == b'"').next())
    };
    tree.charts.iter().flat_map(|chart| names_in(&chart.values.text)).collect()
}
