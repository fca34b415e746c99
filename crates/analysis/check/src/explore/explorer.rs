//! Renders and judges one scenario.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use rutter_engine::reuse::FileRun;
use rutter_engine::{KubeVersion, Options};
use rutter_value::Text;

use super::arms::{ArmsByFile, failed_files};
use super::batch::Batch;
use super::combination::Combination;
use super::focus;
use super::settings::{Exploration, ExploredInput};
use super::worklist::Worklist;
use crate::advice;
use crate::context::ChartContext;
use crate::finding::Finding;
use crate::judge::{self, JudgedFiles, Upgrade};
use crate::platform::Platform;
use crate::report::Report;
use crate::reuse::{JudgedRun, KeptRun, KeptRuns, Reuse};
use crate::rule::Rule;
use crate::scenario::{LONG_NAME, Scenario};
use crate::traced::TracedRender;
use crate::tree::ChartInTree;

/// On average, a render of an exploration may take this fraction of the steps that a single render may.
const STEP_SHARE: u64 = 10;

/// What the renders of one search share.
pub(super) struct Explorer<'a, 'c> {
    pub settings: &'a Exploration,
    pub chart: &'a ChartContext<'c>,
    pub platform: &'a Platform,
    /// The templates that are explored, numbered in the order of their paths as the engine gives them.
    pub templates: FxHashMap<Text, u32>,
    pub invalid_combinations: Vec<Combination>,
    /// The paths of the only files whose branches are sought.
    pub focus: Option<FxHashSet<Text>>,
}

#[derive(Clone, Copy)]
pub(super) enum Purpose<'w> {
    /// To find anything. The chart's schema is skipped, since one value that it refuses would waste a whole batch. The
    /// upgrade is rendered only for a mix, or if a branch ran that the worklist has not seen judged.
    Search {
        worklist: &'w Worklist,
        is_mix: bool,
    },
    /// To see what the templates read. Nothing is judged.
    Reads,
    Confirm(Confirm),
}

/// How much of a plain check it takes to see whether that has a finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Confirm {
    /// Whether it fails. Its output is not judged.
    Failure,
    /// Its output is judged, but the upgrade is not rendered.
    Install,
    /// All of it, with no file reused.
    Whole,
    /// As `Install`, with no file reused, and the edits of the findings are tried.
    Advice,
}

impl Confirm {
    pub fn of(rule: Rule) -> Confirm {
        match rule {
            Rule::RenderError => Confirm::Failure,
            // The upgrade and the rules that read only the trace would miss a reused file.
            Rule::ImmutableField
            | Rule::RegeneratedSecret
            | Rule::RandomAtEachSync
            | Rule::UndefinedValue
            | Rule::AbsentFile
            | Rule::VersionAsNumber => Confirm::Whole,
            _ => Confirm::Install,
        }
    }
}

/// What the rules made of one render.
#[derive(Default)]
pub(super) struct Judged {
    pub report: Report,
    /// The runs of files that later renders can reuse. Only a search has any.
    pub fresh_runs: Vec<KeptRun>,
    /// The explored branches that ran in each file that was executed, each once.
    pub arms: ArmsByFile,
    /// The files that could not be reused after all.
    pub traced: Vec<String>,
}

impl<'a, 'c> Explorer<'a, 'c> {
    pub fn new(settings: &'a Exploration, chart: &'a ChartContext<'c>, platform: &'a Platform) -> Explorer<'a, 'c> {
        let explorer = Explorer {
            settings,
            chart,
            platform,
            templates: FxHashMap::default(),
            invalid_combinations: settings.invalid_combinations.clone(),
            focus: settings.changed_files.as_ref().and_then(|names| focus::of_changes(chart, names)),
        };
        let explored = chart.tree.charts.iter().filter(|each| explorer.explores(each));
        let paths: BTreeSet<Text> =
            explored.flat_map(|each| each.loaded.templates.iter().map(|file| each.path_of(file).into())).collect();
        Explorer { templates: paths.into_iter().zip(0..).collect(), ..explorer }
    }

    /// The bugs of a packed subchart are somebody else's, but its images are needed all the same.
    pub fn explores(&self, chart: &ChartInTree) -> bool {
        self.settings.input_finder.is_some()
            || chart.is_edited(self.chart.tree)
            || self.settings.image_finder.is_some() && !chart.loaded.is_library()
    }

    /// The budget of all renders together, so that a chart whose every render is slow cannot take hours.
    pub fn max_steps(&self) -> u64 {
        (self.platform.options.limits.steps / STEP_SHARE)
            .saturating_mul(self.settings.most_renders.max(STEP_SHARE as usize) as u64)
    }

    /// The chart's own sets of values, and each dependency's condition turned.
    pub fn first_batches(&self) -> Vec<Batch> {
        let of_ci = self.chart.sets.iter().skip(1).map(Scenario::of_set);
        [Scenario::default()].into_iter().chain(of_ci).chain(self.dependency_switches()).map(Batch::of).collect()
    }

    /// `earlier` are the runs of files that may be reused.
    pub fn render<T>(
        &self,
        scenario: &Scenario,
        purpose: Purpose,
        earlier: &[&KeptRuns],
        look: impl FnOnce(&TracedRender, Judged) -> T,
    ) -> T {
        (self.settings.progress)();
        let base = &self.chart.sets[0];
        let set = base.replaced_by(scenario.applied_to(base.as_map().clone(), base, self.chart.tree));
        let version = scenario.kube_minor().and_then(|minor| KubeVersion::parse(&format!("1.{minor}")).ok());
        let other_platform = version.and_then(|version| self.chart.environment.platform(Some(version)).ok());
        let platform = other_platform.as_ref().unwrap_or(self.platform);
        let mut options: Options = self.chart.options(platform, &set);
        options.is_upgrade ^= scenario.turns_upgrade();
        options.api_versions.extend(scenario.api_versions().map(str::to_owned));
        options.skip_schema_validation |= !matches!(purpose, Purpose::Confirm(_));
        options.keeps_going = true;
        if scenario.has_long_name() {
            options.name = LONG_NAME.to_owned();
        }
        self.chart.environment.inputs.iter().for_each(|log| log.add_explored(scenario, &options));
        if let Some(finder) = &self.settings.input_finder {
            finder(ExploredInput {
                values: scenario.applied_to(Default::default(), base, self.chart.tree).into_map().unwrap_or_default(),
                kube_minor: scenario.kube_minor(),
                api_versions: scenario.api_versions().map(str::to_owned).collect(),
            });
        }
        let is_search = matches!(purpose, Purpose::Search { .. });
        let may_reuse = is_search || matches!(purpose, Purpose::Confirm(Confirm::Failure | Confirm::Install));
        let earlier = if may_reuse && self.settings.reuses_runs { earlier } else { &[] };
        let mut traced = Vec::new();
        loop {
            let mut reuse = Reuse::new(earlier, &options);
            (reuse.needed, reuse.is_recording) = (&traced, is_search && self.settings.reuses_runs);
            let release = TracedRender::reusing(self.chart.renderer, &set, &options, &mut reuse);
            self.chart.environment.inputs.iter().for_each(|log| log.add_render(&release));
            let arms = if is_search { ArmsByFile::of(&release.trace, &self.templates) } else { ArmsByFile::default() };
            let mut files = JudgedFiles::default();
            let report = self.judge(&release, purpose, platform, &arms, &mut files);
            // An object that was fine before can be at odds with another now, and its finding needs its trace.
            let untraced = release.reused_paths().filter(|path| files.needing_trace.contains(*path));
            let untraced = Vec::from_iter(untraced.map(str::to_owned));
            if untraced.is_empty() {
                let fresh_runs = fresh_runs(&release, reuse.watched, files, &arms, platform);
                return look(&release, Judged { report, fresh_runs, arms, traced });
            }
            traced.extend(untraced);
        }
    }

    fn judge(
        &self,
        release: &TracedRender,
        purpose: Purpose,
        platform: &Platform,
        arms: &ArmsByFile,
        files: &mut JudgedFiles,
    ) -> Report {
        if let Some(finder) = &self.settings.image_finder {
            release.rendering().into_iter().for_each(finder);
        }
        let upgrade = match purpose {
            _ if !self.settings.seeks_bugs() => return Report::default(),
            Purpose::Reads => return Report::default(),
            Purpose::Confirm(Confirm::Failure) if release.rendering().is_some() => return Report::default(),
            Purpose::Search { worklist, is_mix }
                if is_mix
                    || arms.in_valid_files(release).flat_map(|all| &all[..]).any(|arm| !worklist.is_settled(arm)) =>
            {
                Upgrade::Checked
            }
            Purpose::Confirm(Confirm::Whole) => Upgrade::Checked,
            Purpose::Search { .. } => Upgrade::ForPasswords,
            Purpose::Confirm(_) => Upgrade::Skipped,
        };
        let mut report = judge::judge_and_keep(release, self.chart, platform, upgrade, Some(files));
        if matches!(purpose, Purpose::Confirm(Confirm::Advice)) {
            advice::verify(&mut report.findings, release, self.chart, platform);
        }
        if matches!(purpose, Purpose::Confirm(_)) {
            count_places(&mut report.findings);
        }
        report
    }
}

/// Only one finding of each cause leaves a search, so each gets the count of the fields that its cause breaks in this render.
fn count_places(findings: &mut [Finding]) {
    let mut places = FxHashMap::<_, FxHashSet<_>>::default();
    for finding in findings.iter().filter(|finding| finding.object.is_some()) {
        places
            .entry((finding.rule, finding.cause()))
            .or_default()
            .insert((finding.object.clone(), finding.field.clone()));
    }
    for finding in findings {
        finding.count = finding.count.max(places.get(&(finding.rule, finding.cause())).map_or(1, FxHashSet::len));
    }
}

/// The watched runs whose output can stand for them.
fn fresh_runs(
    release: &TracedRender,
    mut watched: Vec<FileRun>,
    mut judged: JudgedFiles,
    arms: &ArmsByFile,
    platform: &Platform,
) -> Vec<KeptRun> {
    if release.rendering().is_none() || release.trace.is_cut_short() {
        return Vec::new();
    }
    let failed = FxHashSet::from_iter(failed_files(release));
    watched.retain(|run| !failed.contains(run.path.as_str()) && !judged.needing_trace.contains(&run.path));
    let kube_minor = platform.cluster.minor();
    let kept = |run: FileRun| {
        let documents = judged.documents.remove(&run.path).unwrap_or_default();
        KeptRun { results: JudgedRun { arms: arms.of_file(release, &run.path), documents, kube_minor }, run }
    };
    watched.into_iter().map(kept).collect()
}
