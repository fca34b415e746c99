//! Gets a template past what stops it.

use rutter_template::{Cause, ErrorKind, Frame};
use rutter_trace::Failure;
use rutter_value::{Data, DataMap};

use super::explorer::Explorer;
use super::usage_site::UsageSite;
use crate::scenario::{Choice, Provenance, Scenario, Setting, is_true};
use crate::traced::TracedRender;

/// How to get past a failure that the chart did not mean.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum RemedyScope {
    /// Only without leaving its branch, which is yet to be judged.
    WithinArm,
    Any,
}

pub(super) type Remedy = (Setting, Choice);

impl Explorer<'_, '_> {
    /// For each template that failed, in order, a further setting if there is one.
    pub(super) fn remedies(
        &self,
        release: &TracedRender,
        scenario: &Scenario,
        scope: RemedyScope,
    ) -> Vec<Option<Remedy>> {
        let errors = release.rendering().into_iter().flat_map(|rendering| &rendering.failures);
        let mut remedies = Vec::new();
        for ((_, error), failure) in errors.zip(release.trace.failures()) {
            let supply = || self.supply(error, failure, release, scenario);
            let go_around = || self.way_around(failure, release, scenario);
            remedies.push(match (error.cause(), scope) {
                (Cause::Raised(_), _) => supply().or_else(go_around),
                (_, RemedyScope::WithinArm) => supply(),
                (_, RemedyScope::Any) => go_around().or_else(supply),
            });
        }
        remedies
    }

    fn supply(
        &self,
        error: &rutter_template::Error,
        failure: &Failure,
        release: &TracedRender,
        scenario: &Scenario,
    ) -> Option<Remedy> {
        let tree = self.chart.tree;
        let mut paths = failure.values.iter().map(|path| tree.unscoped(path)).filter(|path| !path.is_empty());
        let path = paths
            .find(|path| !release.set.effective(tree, path).is_some_and(is_true) && scenario.value(path).is_none())?;
        let site = UsageSite::new(b"", 0, path);
        let is_last_field = |frame: &Frame| matches!(frame, Frame::Node { node, .. } if node.ends_with(site.name));
        let data = match error.kind() {
            ErrorKind::NilReceiver if !error.frames().into_iter().any(is_last_field) => Data::Map(DataMap::default()),
            _ => self.sample(path, release.set.effective(tree, path), &site).data,
        };
        Some((Setting::Value(path.to_vec()), Choice::new(data, Provenance::Demanded)))
    }

    /// Turns the innermost condition around the failure that the scenario has left alone.
    fn way_around(&self, failure: &Failure, release: &TracedRender, scenario: &Scenario) -> Option<Remedy> {
        let arms = release.trace.arms();
        std::iter::successors(failure.arm, |index| arms[*index].outer).find_map(|index| {
            let changes = release.trace.ways_to_turn(&arms[index]);
            let mut changes = changes.iter().filter_map(|input| self.setting_for(input, release, &arms[index]));
            let (setting, choice) = changes.find(|(setting, _)| scenario.get(setting).is_none())?;
            let is_offered = choice.provenance == Provenance::Offered;
            Some((setting, if is_offered { choice } else { Choice::new(choice.data, Provenance::Demanded) }))
        })
    }
}
