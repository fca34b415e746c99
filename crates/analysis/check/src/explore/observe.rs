//! Renders a batch, and reads from its trace what ran, what to try next, and which bugs to follow up.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use rutter_report::Location;
use rutter_trace::{ArmRun, FrameId, InputChange, Site};
use rutter_value::Text;
use rutter_yaml::Step;

use super::attempt::{ArmKey, Attempt};
use super::batch::Batch;
use super::explorer::{Explorer, Purpose};
use super::observation::{Base, Candidate, Observation};
use super::remedy::RemedyScope;
use super::verdict;
use super::worklist::Worklist;
use crate::branch_coverage::BranchCoverage;
use crate::finding::{Cause, Finding};
use crate::scenario::{Choice, Path, Provenance, Scenario, is_true};
use crate::traced::TracedRender;

/// How often a batch is rendered again with what its templates demanded.
const MAX_REMEDIES: usize = 3;
/// A helper's condition runs many times, each with other values.
const MAX_RUNS_OF_AN_ARM: usize = 3;
const MAX_CHANGES_OF_A_RUN: usize = 4;

/// One render under analysis.
struct RenderAnalysis<'s, 'a, 'c> {
    explorer: &'s Explorer<'a, 'c>,
    release: &'s TracedRender<'s>,
    scenario: Arc<Scenario>,
    files: FxHashMap<FrameId, &'s Text>,
    /// The values that each branch's conditions read, by the index of its run.
    guards: FxHashMap<usize, Arc<Vec<Path>>>,
}

impl Explorer<'_, '_> {
    pub(super) fn observe(&self, batch: &Batch, worklist: &Worklist, closed: &FxHashSet<Cause>) -> Observation {
        let mut observation = Observation::default();
        let mut scenario = batch.scenario.clone();
        let mut suspected = FxHashSet::default();
        while observation.renders <= MAX_REMEDIES {
            observation.renders += 1;
            let remedies = self.render(&scenario, Purpose::Search, |release, mut report| {
                observation.unchecked_kinds.append(&mut report.unchecked_kinds);
                observation.steps += release.trace.steps();
                let files = release.trace.files().map(|(path, frame)| (frame, path)).collect();
                let scenario = Arc::new(scenario.clone());
                let mut analysis =
                    RenderAnalysis { explorer: self, release, scenario, files, guards: FxHashMap::default() };
                analysis.note_arms(worklist, &mut observation);
                let failures = self.failures(release, &analysis.scenario);
                for finding in report.findings.into_iter().chain(failures) {
                    let cause = finding.cause();
                    let is_new = !closed.contains(&cause) && !suspected.contains(&cause);
                    if is_new && self.may_be_chart_bug(&finding, release, &analysis.scenario) {
                        suspected.insert(cause);
                        observation.candidates.push(analysis.candidate(finding));
                    }
                }
                self.remedies(release, &analysis.scenario, RemedyScope::WithinArm)
            });
            if remedies.iter().all(Option::is_none) {
                break;
            }
            scenario.0.extend(remedies.into_iter().flatten());
        }
        observation
    }
}

impl RenderAnalysis<'_, '_, '_> {
    /// Returns `None` in a template that is not explored.
    fn key(&self, run: &ArmRun) -> Option<ArmKey> {
        let template = *self.explorer.templates.get(self.release.trace.file_of(run.site)?)?;
        Some(ArmKey { template, offset: run.site.offset, branch: run.branch })
    }

    fn note_arms(&mut self, worklist: &Worklist, observation: &mut Observation) {
        let release = self.release;
        observation.coverage.merge(BranchCoverage::of(release));
        observation.has_failed_whole = release.rendering().is_none();
        observation.failed_files.clear();
        if let Some(rendering) = release.rendering() {
            let refused = rendering.manifests.rejected.iter().map(|rejected| &rejected.document.path);
            let paths = rendering.failures.iter().map(|(path, _)| path).chain(refused);
            observation.failed_files.extend(paths.map(|path| Text::from(path.as_str())));
        }
        // Most runs are of a helper's branch, and repeat an earlier one.
        let mut arms = FxHashMap::default();
        let mut runs = Vec::new();
        let mut valid = FxHashMap::default();
        for (index, run) in release.trace.arms().iter().enumerate() {
            let Some(&file) = self.files.get(&run.file) else { continue };
            let first_run = || {
                let key = self.key(run)?;
                observation.ran.insert(key);
                let wanted = Some(key.opposite()).filter(|opposite| worklist.is_open(opposite));
                Some((Some(key).filter(|key| worklist.is_open(key)), wanted))
            };
            let Some((unjudged, wanted)) = arms.entry((run.site, run.branch)).or_insert_with(first_run) else {
                continue;
            };
            let is_valid = !observation.has_failed_whole && !observation.failed_files.contains(file);
            if is_valid {
                valid.entry((run.site, run.branch)).or_insert(run);
            }
            observation.judged.extend(unjudged.take_if(|_| is_valid));
            runs.extend(wanted.map(|wanted| (index, wanted, file)));
        }
        // A render that reaches nothing new is not worth keeping as a base.
        if !observation.has_failed_whole && (!observation.judged.is_empty() || self.scenario.0.is_empty()) {
            let arms = valid.values().filter_map(|run| self.key(run)).collect();
            let reads = self.explorer.reads_of(&release.trace);
            observation.base = Some(Base { scenario: Scenario::clone(&self.scenario), arms, reads });
        }
        let judged: FxHashSet<&ArmKey> = observation.judged.iter().collect();
        let mut counts = FxHashMap::<ArmKey, usize>::default();
        for (index, wanted, file) in runs.into_iter().filter(|(_, wanted, _)| !judged.contains(wanted)) {
            let count = counts.entry(wanted).or_default();
            if *count < MAX_RUNS_OF_AN_ARM {
                let proposals = self.proposals(index, &wanted, file, worklist);
                *count += usize::from(!proposals.is_empty());
                observation.proposals.extend(proposals);
            }
        }
    }

    fn proposals(
        &mut self,
        index: usize,
        wanted: &ArmKey,
        file: &Text,
        worklist: &Worklist,
    ) -> Vec<(InputChange, Attempt)> {
        let RenderAnalysis { explorer, release, .. } = *self;
        let run = &release.trace.arms()[index];
        let changes = release.trace.ways_to_turn(run).into_iter();
        let fresh = changes.filter(|input| !worklist.has_tried(wanted, input));
        let changes = fresh.filter_map(|input| Some((input.clone(), explorer.setting_for(&input, release, run)?)));
        let mut proposals = Vec::new();
        for (input, change) in changes.take(MAX_CHANGES_OF_A_RUN) {
            let guards = self.guards(index);
            let mut scenario = self.reduced_to(&guards);
            scenario.set(change.0.clone(), change.1.clone());
            let attempt = Attempt {
                arm: *wanted,
                file: file.clone(),
                scenario,
                guards,
                change,
                origin: Some(self.scenario.clone()).filter(|origin| !origin.0.is_empty()),
                max_in_file: usize::MAX,
                max_in_batch: usize::MAX,
            };
            proposals.push((input, attempt));
        }
        proposals
    }

    /// The values that a run's condition read, and those of the branches around it, and of its subchart's condition.
    fn guards(&mut self, index: usize) -> Arc<Vec<Path>> {
        let trace = &self.release.trace;
        let tree = self.explorer.chart.tree;
        let mut unknown = Vec::new();
        let mut next = Some(index);
        while let Some(index) = next.filter(|index| !self.guards.contains_key(index)) {
            unknown.push(index);
            next = trace.arms()[index].outer;
        }
        let of_file = || {
            Arc::new(
                self.files
                    .get(&trace.arms()[index].file)
                    .map_or(Vec::new(), |file| tree.conditions_of_file(&file.to_str())),
            )
        };
        let mut guards = next.map_or_else(of_file, |known| self.guards[&known].clone());
        for index in unknown.into_iter().rev() {
            let changes = trace.ways_to_turn(&trace.arms()[index]);
            let own =
                changes.iter().filter_map(|input| self.explorer.path_of(input, self.release, &trace.arms()[index]));
            guards = Arc::new(Vec::from_iter(guards.iter().cloned().chain(own).collect::<BTreeSet<_>>()));
            self.guards.insert(index, guards.clone());
        }
        guards
    }

    /// The part of the scenario that gives these values what they have.
    fn reduced_to(&self, wanted: &[Path]) -> Scenario {
        let chart = self.explorer.chart;
        let is_filled_by = |guard: &Path, path: &[Step]| {
            path.starts_with(guard) && !chart.sets[0].effective(chart.tree, guard).is_some_and(is_true)
        };
        self.scenario.keeping(|path, _| wanted.iter().any(|guard| guard.starts_with(path) || is_filled_by(guard, path)))
    }

    fn candidate(&mut self, finding: Finding) -> Candidate {
        let trace = &self.release.trace;
        let tree = self.explorer.chart.tree;
        let places: Vec<&Location> = finding.locations().collect();
        let mut near: Vec<Path> = finding.evidence.value.iter().map(|path| tree.unscoped(path).to_vec()).collect();
        let mut wider = Vec::new();
        for (path, _) in trace.files().filter(|(path, _)| {
            places.iter().any(|at| tree.file(&path.to_str()).is_some_and(|file| file.name == at.file))
        }) {
            near.extend(tree.conditions_of_file(&path.to_str()));
        }
        let is_on_a_line = |site: Site| {
            let is_at = |at: &&Location| {
                (at.line_start..at.line_start + at.text.len()).contains(&site.offset)
                    && trace
                        .file_of(site)
                        .and_then(|path| tree.file(&path.to_str()))
                        .is_some_and(|file| file.name == at.file)
            };
            places.iter().any(is_at)
        };
        let is_varied = |choice: &Choice| matches!(choice.provenance, Provenance::Usual(_));
        if self.scenario.0.values().any(is_varied) {
            near.extend(
                trace.reads().filter(|read| is_on_a_line(read.site)).map(|read| tree.unscoped(&read.path()).to_vec()),
            );
            wider.extend(self.scenario.values().filter(|(_, choice)| is_varied(choice)).map(|(path, _)| path.clone()));
        }
        for place in places {
            let mut in_file = FxHashMap::default();
            let mut last_before = None;
            for (index, run) in trace.arms().iter().enumerate() {
                let Some(path) = trace.file_of(run.site) else { continue };
                if *in_file
                    .entry(path)
                    .or_insert_with(|| tree.file(&path.to_str()).is_some_and(|file| file.name == place.file))
                {
                    wider.extend(self.guards(index).iter().cloned());
                    if run.site.offset <= place.line_start + place.text.len() {
                        last_before = Some(index);
                    }
                }
            }
            near.extend(last_before.iter().flat_map(|index| Vec::clone(&self.guards(*index))));
        }
        wider.extend(near.iter().cloned());
        wider.sort_unstable();
        wider.dedup();
        let mut scenarios = vec![self.reduced_to(&near), self.reduced_to(&wider), Scenario::clone(&self.scenario)];
        for scenario in &mut scenarios {
            *scenario = scenario.keeping(|_, choice| verdict::may_depend_on(&finding, choice));
        }
        scenarios.dedup();
        Candidate { finding, scenarios }
    }
}
