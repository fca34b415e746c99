//! Tells a chart's own bugs from those of the values that exploration gave it.

use rutter_report::Severity;
use rutter_template::{Cause, ErrorKind};
use rutter_trace::{Failure, Site};
use rutter_value::Data;
use rutter_yaml::Step;

use super::explorer::Explorer;
use super::samples::is_named_as_switch;
use super::variations::is_optional_in_item;
use crate::finding::{Finding, Role};
use crate::rule::Rule;
use crate::rules::render_error;
use crate::scenario::{Choice, Provenance, Scenario, Setting, is_container, is_true, overlap};
use crate::traced::TracedRender;
use crate::values::keys::with_key;
use crate::values::usage::after_values;

fn made_up_at(scenario: &Scenario, path: &[Step]) -> Option<Provenance> {
    let touching = scenario.values().filter(|(own, _)| overlap(own, path)).map(|(_, choice)| choice.provenance);
    touching
        .filter(|provenance| !matches!(provenance, Provenance::Offered | Provenance::Usual(_)))
        .max_by_key(|each| *each != Provenance::Sample)
}

fn is_switched_on(scenario: &Scenario, path: &[Step]) -> bool {
    scenario.values().any(|(own, choice)| own == path && choice.data == Data::Bool(true))
}

impl Explorer<'_, '_> {
    /// A finding for each template that failed, in order.
    pub(super) fn failures(&self, release: &TracedRender, scenario: &Scenario) -> Vec<Finding> {
        let map = release.source_map(self.chart.tree);
        let errors = release.rendering().into_iter().flat_map(|rendering| &rendering.failures);
        let place = |((_, error), failure): (&(String, rutter_template::Error), &Failure)| {
            let mut finding = render_error::of_template(error, None, Some(failure), &map, self.chart.renderer.helm());
            finding.evidence.awaits_values = self.is_users_failure(error, failure, release, scenario);
            finding
        };
        errors.zip(release.trace.failures()).map(place).collect()
    }

    fn is_users_failure(
        &self,
        error: &rutter_template::Error,
        failure: &Failure,
        release: &TracedRender,
        scenario: &Scenario,
    ) -> bool {
        let tree = self.chart.tree;
        let is_empty = |path: &[Step]| !release.set.effective(tree, path).is_some_and(is_true);
        // An empty default or a commented-out key is for the user to fill. Any other that a map lacks was forgotten.
        let is_left_to_user = |path: &[Step]| {
            let nearest = (1..=path.len()).rev().find_map(|len| tree.defaults(&path[..len]).next());
            let first_absent = (1..=path.len()).find(|&len| tree.defaults(&path[..len]).next().is_none());
            nearest.is_some_and(|default| !is_true(default))
                || first_absent.is_some_and(|len| self.chart.keys.is_documented(&path[..len]))
                || path.iter().any(|step| matches!(step, Step::Index(_)))
        };
        // A default of `false` may stand for "none", as in `password: false`.
        let stands_for_text = |path: &[Step]| {
            is_switched_on(scenario, path) && matches!(path.last(), Some(Step::Key(key)) if !is_named_as_switch(key))
        };
        // A variation has left out a key that an item does not need.
        let is_left_out = |path: &[Step]| {
            scenario.values().any(|(own, choice)| match path.strip_prefix(&own[..]) {
                Some([Step::Index(_), Step::Key(key), ..]) => {
                    let item = release.set.get(&path[..=own.len()]);
                    choice.is_varied() && is_optional_in_item(own, key) && item.is_some_and(is_true)
                }
                _ => false,
            })
        };
        let mut paths = failure.values.iter().map(|path| tree.unscoped(path)).filter(|path| !path.is_empty());
        match (error.cause(), error.kind()) {
            (Cause::Raised(_), _) => true,
            _ if paths.clone().any(is_left_out) => false,
            (_, ErrorKind::NilReceiver) => {
                paths.any(|path| made_up_at(scenario, path).is_some() || is_left_to_user(path))
            }
            _ => paths.any(|path| made_up_at(scenario, path).is_some() || is_empty(path) || stands_for_text(path)),
        }
    }

    /// Whether the chart or the settings declare that nobody may use these values together.
    pub(super) fn is_declared_invalid(&self, release: &TracedRender) -> bool {
        self.invalid_combinations.iter().any(|combination| combination.holds(release.set, self.chart.tree))
    }

    /// What can be told from one render, however much else was set in it.
    pub(super) fn may_be_chart_bug(&self, finding: &Finding, release: &TracedRender, scenario: &Scenario) -> bool {
        if !self.settings.seeks_bugs() {
            return false;
        }
        if scenario.get(&Setting::LongName).is_some_and(|choice| !may_depend_on(finding, choice)) {
            return false;
        }
        let Finding { rule, evidence, .. } = finding;
        let is_of_values = matches!(rule, Rule::ValuesSchema | Rule::RequiredValue) || finding.is_on_command_line();
        if finding.severity == Severity::Note
            || evidence.awaits_values
            || is_of_values
            || is_switch_taken_for_text(finding, scenario)
            || self.lacks_users_secret(finding, release)
        {
            return false;
        }
        let is_misplaced =
            evidence.is_layout && matches!(rule, Rule::InvalidYaml | Rule::UnknownField | Rule::InvalidEmbeddedFile);
        let path = evidence.value.as_ref().map(|path| self.chart.tree.unscoped(path));
        // The kind of a made-up value is right if its default has that kind, and that of its items if it is an example.
        let has_right_kind = |path: &[Step]| {
            scenario.values().any(|(own, choice)| match path.strip_prefix(&own[..]) {
                Some([]) => self.chart.tree.defaults(path).next().is_some_and(is_container),
                Some([Step::Index(_)]) => choice.is_example,
                _ => false,
            })
        };
        let declared = path.and_then(|path| self.chart.tree.defaults(path).next());
        match path.and_then(|path| made_up_at(scenario, path)) {
            Some(Provenance::Sample)
                if evidence.is_about_kind
                    && (evidence.is_layout
                        || *rule != Rule::GarbledOutput && *rule != Rule::WrongType
                        || path.is_some_and(has_right_kind)) =>
            {
                true
            }
            // A default of 0 says that a user gives a number.
            Some(Provenance::Sample) if *rule == Rule::WrongType && matches!(declared, Some(Data::Float(_))) => {
                !finding.is_on_command_line()
            }
            Some(Provenance::Filler) => is_misplaced && *rule == Rule::InvalidYaml,
            Some(provenance) => provenance == Provenance::Sample && is_misplaced,
            None => {
                is_misplaced || *rule == Rule::UndefinedValue || !self.prints_users_part(finding, release, scenario)
            }
        }
    }

    /// Whether a Secret lacks a key that its template writes as soon as the user gives the value for it.
    fn lacks_users_secret(&self, finding: &Finding, release: &TracedRender) -> bool {
        let tree = self.chart.tree;
        let other = finding.related.iter().find(|(_, role)| *role == Role::Other);
        let (Some(key), Some((other, _))) = (&finding.evidence.missing_key, other) else { return false };
        let Some(template) = tree.template_named(&other.file) else { return false };
        let Some(chart) = tree.charts.iter().rfind(|chart| other.file.starts_with(&chart.folder)) else { return false };
        let text = template.text.to_str();
        let Some(start) = text.find(&format!(" {key}: ")) else { return false };
        let condition = text[..start].lines().rfind(|line| line.trim_start().starts_with("{{")).unwrap_or_default();
        let line = text[start..].lines().next().unwrap_or_default();
        let is_unset = |keys: Vec<&str>| {
            let path = keys.into_iter().fold(chart.scope.clone(), |path, key| with_key(&path, key));
            self.is_blank(release, &path)
        };
        let chains = |line| str::split(line, [' ', '(', ')', '}']).filter_map(after_values);
        chains(line).any(|printed| chains(condition).any(|tested| tested == printed)) && chains(condition).any(is_unset)
    }

    /// Whether a value is absent from a release, or an empty string.
    fn is_blank(&self, release: &TracedRender, path: &[Step]) -> bool {
        let tree = self.chart.tree;
        let value = release.set.effective(tree, tree.unscoped(path));
        value.is_none_or(|value| value.as_text().is_some_and(|text| text.is_empty()))
    }

    /// Whether an invalid line has a value in it that the user has yet to give, or that was made up in its place.
    fn prints_users_part(&self, finding: &Finding, release: &TracedRender, scenario: &Scenario) -> bool {
        let tree = self.chart.tree;
        let is_blank = |path: &[Step]| self.is_blank(release, path);
        if finding.evidence.value.as_deref().is_some_and(is_blank) {
            return true;
        }
        let is_on_reported_line = |site: Site| {
            let mut places = finding.locations();
            places.any(|at| {
                let file = || tree.file(&release.trace.file_of(site)?.to_str());
                (at.line_start..at.line_start + at.text.len()).contains(&site.offset)
                    && file().is_some_and(|file| file.name == at.file)
            })
        };
        let is_users = |path: &[Step]| {
            let is_made_up = |(own, choice): (&Vec<Step>, &Choice)| {
                path.starts_with(own) && !matches!(choice.provenance, Provenance::Offered | Provenance::Usual(_))
            };
            is_blank(path) || scenario.values().any(is_made_up)
        };
        finding.rule.info().judges_content
            && (release.trace.empty_prints().any(is_on_reported_line)
                || release.trace.reads().any(|read| is_on_reported_line(read.site) && is_users(&read.path())))
    }
}

/// Whether a finding can still be a bug of the chart if it takes this choice to show it.
pub(super) fn may_depend_on(finding: &Finding, choice: &Choice) -> bool {
    let Finding { rule, evidence, .. } = finding;
    let is_container = is_container(&choice.data);
    match (rule, choice.provenance) {
        (_, Provenance::Demanded) => true,
        // A password or a name in ci/ goes with other values there, which decide the keys of a Secret too.
        (_, Provenance::Offered) if evidence.missing_key.is_some() && choice.is_example => false,
        // Where the other side of a reference is a value too, the user has that to change as well.
        (Rule::UndeclaredPort, Provenance::Usual(_)) if has_values_on_both_sides(finding) => false,
        (_, Provenance::Usual(rules)) => {
            rules.contains(rule) && !(rule.info().relates_values && evidence.value.is_some())
        }
        // A policy judges what a made-up block holds or lacks, which is the user's to choose.
        (Rule::AdmissionPolicy, provenance) if provenance != Provenance::Offered => {
            provenance != Provenance::Emptied && !is_container && !evidence.is_printed
        }
        (_, Provenance::Sample) if evidence.is_about_kind => true,
        _ if rule.info().is_in_template_text => true,
        (Rule::UnknownKind, _) if finding.severity == Severity::Error && !evidence.is_printed => true,
        // A part of an object is left when a condition ends too early.
        (Rule::MissingField, _) if finding.object.is_none() && !evidence.is_printed => true,
        // These rules depend on several values at once, which a user sets to agree. A list in ci/ goes with other values there.
        (_, provenance) if rule.info().relates_values => provenance == Provenance::Offered && !is_container,
        (_, Provenance::Offered)
        | (Rule::RenderError | Rule::InvalidYaml, Provenance::Sample)
        | (Rule::InvalidYaml, Provenance::Filler) => true,
        (Rule::RenderError, _) | (Rule::InvalidYaml, Provenance::Guess) => false,
        (Rule::WrongType, Provenance::Guess | Provenance::Filler) if is_container => false,
        // The bug lies in another value, so this text has only opened the branch.
        (Rule::WrongType | Rule::UnknownField, Provenance::Guess) if !is_container && evidence.value.is_some() => true,
        // What a template spells out is its own bug, however its branch was reached.
        _ if !evidence.is_printed => true,
        (_, provenance) => provenance == Provenance::Sample && (evidence.is_layout || evidence.value.is_some()),
    }
}

fn has_values_on_both_sides(finding: &Finding) -> bool {
    let mut others = finding.related.iter().filter(|(_, role)| *role == Role::Other);
    finding.location.text.contains(".Values.") && others.any(|(other, _)| other.text.contains(".Values."))
}

/// A default of `false` may stand for "none" where a string is wanted, so `true` there is not what the chart offers.
fn is_switch_taken_for_text(finding: &Finding, scenario: &Scenario) -> bool {
    const FREE_FORM: [&str; 8] =
        ["env", "annotations", "labels", "matchLabels", "data", "stringData", "args", "command"];
    let is_free_form = |step: &Step| matches!(step, Step::Key(key) if FREE_FORM.contains(&key.as_str()));
    finding.rule == Rule::WrongType
        && finding.evidence.value.as_ref().is_some_and(|path| is_switched_on(scenario, path))
        && !finding.field.iter().any(is_free_form)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_secrets_key_may_wait_for_the_users_value() {
        let chart = |condition| {
            format!(
                "---\napiVersion: v1\nkind: Secret\nmetadata: {{name: b}}\nstringData:\n  user: b\n  {{{{- if {condition} }}}}\n  \
                token: {{{{ quote .Values.token }}}}\n  {{{{- end }}}}\n---\napiVersion: v1\nkind: Pod\nmetadata: {{name: b}}\n\
                spec:\n  containers:\n    - name: b\n      image: b\n      {{{{- if .Values.mail }}}}\n      \
                env: [{{name: A, valueFrom: {{secretKeyRef: {{name: b, key: token}} }} }}]\n      {{{{- end }}}}"
            )
        };
        crate::testing::assert_explored(&[
            ("", "mail: false\ntoken: ''", &chart(".Values.token")),
            (
                "",
                "mail: true\nlocal: true\ntoken: abc\nserver: ''\n# ci/a-values.yaml\nserver: a\nmail: false",
                &chart("not .Values.server").replace("if .Values.mail", "if and .Values.mail .Values.local"),
            ),
            ("dangling-reference", "mail: true\ntoken: ''", &chart(".Values.token")),
            ("dangling-reference", "mail: false\nchat: false\ntoken: abc", &chart("and .Values.chat .Values.token")),
        ]);
    }
}
