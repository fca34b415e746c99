//! Applies the rules that read the templates and do not run them.

use std::sync::OnceLock;

use rutter_report::Severity;

use crate::context::ChartContext;
use crate::finding::Finding;
use crate::flow::{self, Flow, syntax};
use crate::outline::Template;
use crate::rule::Rule;
use crate::rules::wrong_condition::Conditions;
use crate::rules::{broken_action, lost_value, unread_default, unread_in_mode, values_schema};

/// The mistakes that only a chart's author can fix.
#[derive(Default)]
pub(crate) struct AuthorFindings {
    broken_actions: Vec<Finding>,
    others: Vec<Finding>,
}

impl AuthorFindings {
    /// Leaves out the broken actions on the lines where a render failed. `known` has the findings of the renders.
    pub fn beside(mut self, known: &[Finding]) -> Vec<Finding> {
        let is_failure = |each: &&Finding| {
            matches!(each.rule, Rule::RenderError | Rule::InvalidYaml) && each.severity == Severity::Error
        };
        let failed_lines = Vec::from_iter(known.iter().filter(is_failure).flat_map(Finding::locations));
        self.broken_actions.retain(|Finding { location, .. }| {
            !failed_lines.iter().any(|at| (&at.file, at.line) == (&location.file, location.line))
        });
        let all = self.broken_actions.into_iter().chain(self.others);
        all.map(|finding| Finding { needs_exploration: true, ..finding }).collect()
    }
}

pub(crate) fn for_author(chart: &ChartContext, templates: &[Template]) -> AuthorFindings {
    let ChartContext { tree, keys, .. } = *chart;
    let files = syntax::parse(templates, chart.renderer.helm());
    let mut flow = flow::analyse(&files, tree);
    flow.is_incomplete |= files.len() < templates.len();
    let own_files = || files.iter().filter(|file| file.template.chart.is_own(tree));
    let mut broken_actions = broken_action::in_flow(&flow, tree);
    broken_actions.extend(own_files().flat_map(broken_action::in_file));
    let mut findings = Vec::from_iter(own_files().flat_map(lost_value::in_file));
    findings.extend(lost_value::in_flow(&flow, tree));
    findings.extend(Conditions { flow: &flow, tree, keys }.find());
    findings.extend(values_schema::too_closed(&flow, tree, chart.schemas));
    findings.extend(unread_default::find(&flow, tree, templates));
    findings.extend(unread_in_mode::find(&flow, tree));
    AuthorFindings { broken_actions, others: findings }
}

/// The values of the user's that a template loses. `known` is shared by the releases of one chart.
pub(crate) fn for_user(chart: &ChartContext, templates: &[Template], known: &OnceLock<Flow>) -> Vec<Finding> {
    let given = &chart.sets[0];
    let mut pending = Vec::from_iter(given.as_map().values());
    let mut has_false = false;
    while let Some(data) = pending.pop() {
        pending.extend(data.as_map().into_iter().flat_map(|entries| entries.values()));
        has_false |= matches!(
            data,
            rutter_value::Data::Bool(false) | rutter_value::Data::Int(0) | rutter_value::Data::Float(0.0)
        );
    }
    if !has_false {
        return Vec::new();
    }
    // The work is done outside the lock, since a thread of the pool must not wait for it.
    let flow = known.get().unwrap_or_else(|| {
        let flow = flow::analyse(&syntax::parse(templates, chart.renderer.helm()), chart.tree);
        known.get_or_init(|| flow)
    });
    lost_value::in_given_values(flow, chart.tree, given)
}
