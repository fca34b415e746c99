//! Renders a batch, and reads from its trace what ran, what to try next, and which bugs to follow up.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use rutter_trace::{FrameId, InputChange, Site};
use rutter_value::{Data, Text};

use super::arms::{ArmsByFile, failed_files, is_notes};
use super::attempt::{Attempt, Guards};
use super::batch::Batch;
use super::candidate::{Candidate, Conditions};
use super::explorer::{Explorer, Judged, Purpose};
use super::observation::{Base, Observation};
use super::remedy::RemedyScope;
use super::worklist::Worklist;
use crate::branch_coverage::BranchCoverage;
use crate::finding::{Cause, Finding};
use crate::reuse::{ArmKey, KeptRuns};
use crate::scenario::{Path, Scenario};
use crate::traced::TracedRender;

/// How often a batch is rendered again with what its templates demanded.
const MAX_REMEDIES: usize = 3;
/// A helper's condition runs many times, each with other values.
const MAX_RUNS_OF_AN_ARM: usize = 3;
const MAX_CHANGES_OF_A_RUN: usize = 4;

/// What the search knows when a round begins. A round sees nothing of its own renders, so their order does not matter.
pub(super) struct Known<'a> {
    pub worklist: &'a Worklist,
    /// The causes that need no further candidate.
    pub closed: &'a FxHashSet<Cause>,
    pub runs: &'a KeptRuns,
}

/// One render under analysis.
struct RenderAnalysis<'s, 'a, 'c> {
    explorer: &'s Explorer<'a, 'c>,
    release: &'s TracedRender<'s>,
    scenario: Arc<Scenario>,
    files: FxHashMap<FrameId, &'s Text>,
    /// The values that each branch's conditions read, by the index of its run.
    guards: FxHashMap<usize, Guards>,
    conditions: FxHashMap<String, Arc<Conditions>>,
}

impl Explorer<'_, '_> {
    pub(super) fn observe(&self, batch: &Batch, known: &Known) -> Observation {
        let mut observation = Observation::default();
        let mut scenario = batch.scenario.clone();
        let mut suspected = FxHashSet::default();
        let mut errors = FxHashSet::default();
        // A render with a remedy differs little from the one before.
        let mut own_runs = KeptRuns::default();
        while observation.renders <= MAX_REMEDIES {
            observation.renders += 1;
            let runs_before = observation.runs.len();
            let earlier = [&own_runs, known.runs];
            let remedies = self.render(
                &scenario,
                Purpose::Search { worklist: known.worklist, is_mix: batch.is_mix },
                &earlier,
                |release, judged| {
                    let Judged { mut report, fresh_runs, arms, traced } = judged;
                    observation.traced.extend(traced);
                    observation.unchecked_kinds.append(&mut report.unchecked_kinds);
                    observation.steps += release.trace.steps();
                    observation.runs.extend(release.reused.iter().cloned().chain(fresh_runs.into_iter().map(Arc::new)));
                    let files = release.trace.files().map(|(path, frame)| (frame, path)).collect();
                    let scenario = Arc::new(scenario.clone());
                    let mut analysis = RenderAnalysis {
                        explorer: self,
                        release,
                        scenario,
                        files,
                        guards: FxHashMap::default(),
                        conditions: FxHashMap::default(),
                    };
                    analysis.note_arms(&arms, batch, known.worklist, &mut observation);
                    let failures = self.failures(release, &analysis.scenario);
                    for finding in report.findings.into_iter().chain(failures) {
                        let cause = finding.cause();
                        let is_new = !known.closed.contains(&cause) && !suspected.contains(&cause);
                        if is_new
                            && self.is_in_focus(&finding)
                            && self.may_be_chart_bug(&finding, release, &analysis.scenario)
                        {
                            suspected.insert(cause);
                            observation.candidates.push(analysis.candidate(finding));
                        }
                    }
                    let failures = release.rendering().into_iter().flat_map(|rendering| &rendering.failures);
                    let remedies = failures.zip(self.remedies(release, &analysis.scenario, RemedyScope::WithinArm));
                    // An error that the last remedy did not change has another cause.
                    let is_wanted = |((path, error), _): &(&(String, rutter_template::Error), _)| {
                        batch.needs_output_of(path, &observation, known.worklist)
                            && errors.insert((path.clone(), error.to_string()))
                    };
                    Vec::from_iter(remedies.filter(is_wanted).filter_map(|(_, remedy)| remedy))
                },
            );
            if remedies.is_empty() {
                break;
            }
            scenario.extend(remedies);
            observation.runs[runs_before..].iter().for_each(|run| own_runs.keep(run.clone()));
            observation.traced.iter().for_each(|path| own_runs.always_execute(path));
        }
        observation
    }
}

fn sorted(paths: impl Iterator<Item = Arc<Path>>) -> Guards {
    let mut paths = Vec::from_iter(paths);
    paths.sort();
    paths.dedup();
    paths.into()
}

impl Batch {
    /// Whether it is worth another render to get a file past its failure.
    fn needs_output_of(&self, path: &str, observation: &Observation, worklist: &Worklist) -> bool {
        let mut in_file = self.attempts.iter().filter(|attempt| attempt.file == path);
        if is_notes(path) {
            let has_run = |arm: &ArmKey| observation.ran.contains(arm) || observation.ran.contains(&arm.opposite());
            return in_file.any(|attempt| !has_run(&attempt.arm) && !worklist.is_settled(&attempt.arm));
        }
        // What is new in one file may be at odds with any other.
        let shows_something = self.attempts.is_empty() || self.is_mix || !observation.judged.is_empty();
        shows_something || in_file.next().is_some()
    }
}

impl RenderAnalysis<'_, '_, '_> {
    fn note_arms(&mut self, arms: &ArmsByFile, batch: &Batch, worklist: &Worklist, observation: &mut Observation) {
        let release = self.release;
        let reused_arms = || release.reused.iter().map(|kept| &kept.results.arms);
        observation.coverage.merge(BranchCoverage::of(release));
        observation.has_failed_whole = release.rendering().is_none();
        observation.failed_files = failed_files(release).map(Text::from).collect();
        let sought = FxHashSet::from_iter(batch.attempts.iter().flat_map(|it| [it.arm, it.arm.opposite()]));
        if !sought.is_empty() {
            let all = arms.all().chain(reused_arms().flat_map(|arms| &arms[..]));
            observation.ran.extend(all.filter(|arm| sought.contains(arm)));
        }
        let judged_before = observation.judged.len();
        observation
            .judged
            .extend(arms.in_valid_files(release).flat_map(|arms| &arms[..]).filter(|arm| !worklist.is_settled(arm)));
        // A render that reaches nothing new is not worth keeping as a base.
        let is_new = observation.judged.len() > judged_before || observation.base.is_some();
        if !observation.has_failed_whole && (is_new || self.scenario.is_empty()) {
            observation.base = Some(Base {
                scenario: Scenario::clone(&self.scenario),
                arms: arms.in_valid_files(release).chain(reused_arms()).cloned().collect(),
                failures: observation.failed_files.len(),
            });
        }
        let mut counts = FxHashMap::<ArmKey, usize>::default();
        for (index, arm) in &arms.runs {
            let wanted = arm.opposite();
            if !worklist.is_open(&wanted) || observation.judged.contains(&wanted) {
                continue;
            }
            let count = counts.entry(wanted).or_default();
            if let Some(file) = self.files.get(&release.trace.arms()[*index].file)
                && *count < MAX_RUNS_OF_AN_ARM
            {
                let proposals = self.proposals(*index, &wanted, file, worklist);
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
        // A file outside the focus is only switched on, since the changed files may be at odds with its objects.
        let is_in_focus = explorer.focus.as_ref().is_none_or(|focus| focus.contains(file));
        if !is_in_focus && !release.trace.frame(run.file).output.trim_ascii().is_empty() {
            return Vec::new();
        }
        let changes = release.trace.ways_to_turn(run).into_iter();
        let fresh = changes.filter(|input| !worklist.has_tried(wanted, input));
        let changes = fresh.filter_map(|input| Some((input.clone(), explorer.setting_for(&input, release, run)?)));
        let changes = changes.filter(|(_, (_, choice))| is_in_focus || choice.data == Data::Bool(true));
        let mut proposals = Vec::new();
        for (input, change) in changes.take(MAX_CHANGES_OF_A_RUN) {
            let guards = self.guards(index);
            let mut scenario = explorer.reduced(&self.scenario, guards.iter().map(Arc::as_ref));
            scenario.set(change.0.clone(), change.1.clone());
            let attempt = Attempt {
                arm: *wanted,
                file: file.clone(),
                is_in_focus,
                scenario,
                guards,
                change,
                origin: Some(self.scenario.clone()).filter(|origin| !origin.is_empty()),
                max_in_file: usize::MAX,
                max_in_batch: usize::MAX,
            };
            proposals.push((input, attempt));
        }
        proposals
    }

    /// The values that a run's condition read, and those of the branches around it, and of its subchart's condition.
    fn guards(&mut self, index: usize) -> Guards {
        let trace = &self.release.trace;
        let tree = self.explorer.chart.tree;
        let mut unknown = Vec::new();
        let mut next = Some(index);
        while let Some(index) = next.filter(|index| !self.guards.contains_key(index)) {
            unknown.push(index);
            next = trace.arms()[index].outer;
        }
        let of_file = || {
            let file = self.files.get(&trace.arms()[index].file);
            sorted(file.iter().flat_map(|file| tree.conditions_of_file(&file.to_str())).map(Arc::new))
        };
        let mut guards = next.map_or_else(of_file, |known| self.guards[&known].clone());
        for index in unknown.into_iter().rev() {
            let changes = trace.ways_to_turn(&trace.arms()[index]);
            let own =
                changes.iter().filter_map(|input| self.explorer.path_of(input, self.release, &trace.arms()[index]));
            guards = sorted(guards.iter().cloned().chain(own.map(Arc::new)));
            self.guards.insert(index, guards.clone());
        }
        guards
    }

    /// The conditions in one source file, by the name that findings give it.
    fn conditions_in(&mut self, name: &str) -> Arc<Conditions> {
        if let Some(known) = self.conditions.get(name) {
            return known.clone();
        }
        let (trace, tree) = (&self.release.trace, self.explorer.chart.tree);
        let is_it = |path: &Text| tree.file(&path.to_str()).is_some_and(|file| file.name == name);
        let is_source = Vec::from_iter(trace.sources().map(|path| path.is_some_and(is_it)));
        let runs = trace.arms().iter().enumerate().filter(|(_, run)| is_source[run.site.source()]);
        let runs = Vec::from_iter(runs.map(|(index, run)| (run.site.offset, self.guards(index))));
        let of_chart = trace.files().filter(|(path, _)| is_it(path));
        let of_chart = of_chart.flat_map(|(path, _)| tree.conditions_of_file(&path.to_str())).collect();
        let all = sorted(runs.iter().flat_map(|(_, guards)| guards.iter().cloned()));
        let conditions = Conditions { is_source, of_chart, all, runs };
        self.conditions.entry(name.to_owned()).or_insert(Arc::new(conditions)).clone()
    }

    fn candidate(&mut self, finding: Finding) -> Candidate {
        let (trace, tree) = (&self.release.trace, self.explorer.chart.tree);
        let mut near: Vec<Path> = finding.evidence.value.iter().map(|path| tree.unscoped(path).to_vec()).collect();
        let is_varied = self.scenario.is_varied();
        let mut around = Vec::new();
        for place in finding.locations() {
            let conditions = self.conditions_in(&place.file);
            let line = place.line_start..place.line_start + place.text.len();
            near.extend(conditions.of_chart.iter().cloned());
            if is_varied {
                let is_on_line = |site: Site| conditions.is_source[site.source()] && line.contains(&site.offset);
                let reads = trace.reads().filter(|read| is_on_line(read.site));
                near.extend(reads.map(|read| tree.unscoped(&read.path()).to_vec()));
            }
            let last_before = conditions.runs.iter().rfind(|(offset, _)| *offset <= line.end);
            near.extend(last_before.iter().flat_map(|(_, guards)| guards.iter().map(|path| Path::clone(path))));
            around.push(conditions);
        }
        Candidate { finding, origin: self.scenario.clone(), near, around }
    }
}
