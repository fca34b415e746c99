//! A finding that may be a bug of the chart, and the settings that are likely to have caused it.

use std::sync::Arc;

use super::attempt::Guards;
use super::explorer::Explorer;
use super::verdict;
use crate::finding::Finding;
use crate::scenario::{Path, Scenario, is_true};

pub(super) struct Candidate {
    pub finding: Finding,
    /// The scenario that showed the finding.
    pub origin: Arc<Scenario>,
    /// The values that are read on the finding's lines, or by the conditions just above them.
    pub near: Vec<Path>,
    /// The conditions of each of the finding's files.
    pub around: Vec<Arc<Conditions>>,
}

/// The conditions that ran in one source file, in one render.
pub(super) struct Conditions {
    /// Whether each of the trace's sources is this file.
    pub is_source: Vec<bool>,
    /// The values that switch the file's chart on.
    pub of_chart: Vec<Path>,
    /// The offset of each run's condition, with the values that it and those around it read.
    pub runs: Vec<(usize, Guards)>,
    /// All of those values.
    pub all: Guards,
}

impl Candidate {
    /// Parts of the origin, from the smallest that is likely to show the finding up to the whole. The first mostly does,
    /// so the others are made on demand.
    pub fn scenarios(&self, explorer: &Explorer) -> impl Iterator<Item = Scenario> {
        let Candidate { finding, origin, near, around } = self;
        let varied = || origin.values().filter(|(_, choice)| choice.is_varied()).map(|(path, _)| path);
        let parts = (0..3).map(move |width| match width {
            0 => explorer.reduced(origin, near.iter()),
            1 => explorer.reduced(
                origin,
                around.iter().flat_map(|each| &each.all[..]).map(Arc::as_ref).chain(near).chain(varied()),
            ),
            _ => Scenario::clone(origin),
        });
        parts.map(|part| part.keeping(|_, choice| verdict::may_depend_on(finding, choice)))
    }
}

impl Explorer<'_, '_> {
    /// The part of a scenario that gives these values what they have.
    pub(super) fn reduced<'p>(&self, scenario: &Scenario, wanted: impl Iterator<Item = &'p Path>) -> Scenario {
        scenario.giving(wanted, |path| !self.chart.sets[0].effective(self.chart.tree, path).is_some_and(is_true))
    }
}
