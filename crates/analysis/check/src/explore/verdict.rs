//! Tells a chart's own faults from those of the values that exploration gave it.

use rutter_report::Severity;
use rutter_template::{Cause, ErrorKind};
use rutter_trace::{Failure, Site};
use rutter_value::Data;
use rutter_yaml::Step;

use super::Explorer;
use super::samples::{is_container, is_named_as_switch};
use super::scenario::{Choice, Provenance, Scenario, is_true, overlap};
use crate::finding::FLAGS;
use crate::traced::TracedRender;
use crate::{Finding, Rule, failures};

fn made_up_at(scenario: &Scenario, path: &[Step]) -> Option<Provenance> {
    let touching = scenario.values().filter(|(own, _)| overlap(own, path)).map(|(_, choice)| choice.provenance);
    touching.filter(|provenance| *provenance != Provenance::Offered).max_by_key(|each| *each != Provenance::Sample)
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
            let mut finding = failures::of_template(error, None, Some(failure), &map);
            finding.basis.awaits_values = self.is_users_failure(error, failure, release, scenario);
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
        let mut paths = failure.values.iter().map(|path| tree.unscoped(path)).filter(|path| !path.is_empty());
        match (error.cause(), error.kind()) {
            (Cause::Raised(_), _) => true,
            (_, ErrorKind::NilReceiver) => {
                paths.any(|path| made_up_at(scenario, path).is_some() || is_left_to_user(path))
            }
            _ => paths.any(|path| made_up_at(scenario, path).is_some() || is_empty(path) || stands_for_text(path)),
        }
    }

    /// What can be told from one render, however much else was set in it.
    pub(super) fn may_be_charts_fault(&self, finding: &Finding, release: &TracedRender, scenario: &Scenario) -> bool {
        if self.settings.image_finder.is_some() {
            return false;
        }
        let Finding { rule, basis, location, .. } = finding;
        let is_of_values = matches!(rule, Rule::ValuesSchema | Rule::RequiredValue) || location.file == FLAGS;
        if finding.severity == Severity::Note
            || basis.awaits_values
            || is_of_values
            || is_switch_taken_for_text(finding, scenario)
        {
            return false;
        }
        let is_misplaced = basis.is_layout && matches!(rule, Rule::InvalidYaml | Rule::UnknownField);
        let path = basis.value.as_ref().map(|path| self.chart.tree.unscoped(path));
        match path.and_then(|path| made_up_at(scenario, path)) {
            Some(Provenance::Filler) => is_misplaced && *rule == Rule::InvalidYaml,
            Some(provenance) => provenance == Provenance::Sample && is_misplaced,
            None => {
                is_misplaced || *rule == Rule::UndefinedValue || !self.prints_users_part(finding, release, scenario)
            }
        }
    }

    /// Whether a faulty line has a value in it that the user has yet to give, or that was made up in its place.
    fn prints_users_part(&self, finding: &Finding, release: &TracedRender, scenario: &Scenario) -> bool {
        let tree = self.chart.tree;
        let is_blank = |path: &[Step]| {
            let value = release.set.effective(tree, tree.unscoped(path));
            value.is_none_or(|value| value.as_text().is_some_and(|text| text.is_empty()))
        };
        if finding.basis.value.as_deref().is_some_and(is_blank) {
            return true;
        }
        let is_about_text = matches!(
            finding.rule,
            Rule::InvalidName
                | Rule::InvalidLabel
                | Rule::InvalidValue
                | Rule::InvalidImage
                | Rule::GarbledOutput
                | Rule::DuplicateItem
                | Rule::DuplicateObject
                | Rule::ServerSideApply
                | Rule::MissingVolume
                | Rule::CelRule
        );
        let is_on_faulty_line = |site: Site| {
            let mut places = [&finding.location].into_iter().chain(finding.related.iter().map(|(at, _)| at));
            places.any(|at| {
                let file = || tree.file(&release.trace.file_of(site)?.to_str());
                (at.line_start..at.line_start + at.text.len()).contains(&site.offset)
                    && file().is_some_and(|file| file.name == at.file)
            })
        };
        let is_users = |path: &[Step]| {
            let is_made_up = |(own, choice): (&Vec<Step>, &Choice)| {
                path.starts_with(own) && choice.provenance != Provenance::Offered
            };
            is_blank(path) || scenario.values().any(is_made_up)
        };
        is_about_text
            && (release.trace.empty_prints().any(is_on_faulty_line)
                || release.trace.reads().any(|read| is_on_faulty_line(read.site) && is_users(&read.path())))
    }
}

/// Whether a finding can still be the chart's fault if it takes this choice to show it.
pub(super) fn may_rest_on(finding: &Finding, choice: &Choice) -> bool {
    let Finding { rule, basis, .. } = finding;
    let is_container = is_container(&choice.data);
    match (rule, choice.provenance) {
        (_, Provenance::Demanded)
        | (Rule::RemovedApi | Rule::DeprecatedApi | Rule::UndefinedValue | Rule::UnknownHook, _) => true,
        (Rule::UnknownKind, _) if finding.severity == Severity::Error && !basis.is_printed => true,
        // These depend on several values at once, which a user sets to agree. A list in ci/ goes with other values there.
        (
            Rule::DanglingReference
            | Rule::ServiceWithoutPods
            | Rule::UnknownTargetPort
            | Rule::ServiceSelectsJob
            | Rule::MissingVolume
            | Rule::SelectorMismatch
            | Rule::DuplicateItem
            | Rule::DuplicateObject
            | Rule::MissingField
            | Rule::ConflictingFields
            | Rule::CelRule
            | Rule::ServerSideApply
            | Rule::UnknownKind,
            provenance,
        ) => provenance == Provenance::Offered && !is_container,
        (_, Provenance::Offered)
        | (Rule::RenderError | Rule::InvalidYaml, Provenance::Sample)
        | (Rule::InvalidYaml, Provenance::Filler) => true,
        (Rule::RenderError, _) | (Rule::InvalidYaml, Provenance::Guess) => false,
        (Rule::WrongType, Provenance::Guess | Provenance::Filler) if is_container => false,
        // The fault lies in another value, so this text has only opened the arm.
        (Rule::WrongType | Rule::UnknownField, Provenance::Guess) if !is_container && basis.value.is_some() => true,
        // What a template spells out is its own fault, however its arm was reached.
        _ if !basis.is_printed => true,
        (_, provenance) => provenance == Provenance::Sample && (basis.is_layout || basis.value.is_some()),
    }
}

/// A default of `false` may stand for "none" where a text is wanted, so `true` there is not what the chart offers.
fn is_switch_taken_for_text(finding: &Finding, scenario: &Scenario) -> bool {
    let is_free_text =
        |field: &String| [".env[", "annotations", "labels", "data", "args"].iter().any(|part| field.contains(part));
    finding.rule == Rule::WrongType
        && finding.basis.value.as_ref().is_some_and(|path| is_switched_on(scenario, path))
        && !finding.object.as_ref().is_some_and(is_free_text)
}
