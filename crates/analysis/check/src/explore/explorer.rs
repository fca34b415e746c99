//! Renders and judges one scenario.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use rutter_engine::{KubeVersion, Options};
use rutter_value::Text;

use super::batch::Batch;
use super::combination::Combination;
use super::settings::{Exploration, ExploredInput};
use crate::advice;
use crate::context::ChartContext;
use crate::judge::{self, Upgrade};
use crate::platform::Platform;
use crate::report::Report;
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
    pub templates: FxHashMap<Text, usize>,
    pub invalid_combinations: Vec<Combination>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Purpose {
    /// To find anything. The chart's schema is skipped, since one value that it refuses would waste a whole batch.
    Search,
    /// To see whether a plain check fails. Its output is not judged.
    ConfirmFailure,
    /// To see whether a plain check has a finding in the output. The upgrade is not rendered.
    ConfirmInstall,
    ConfirmUpgrade,
    /// As `ConfirmInstall`, and the edits of the findings are tried.
    ConfirmAdvice,
}

impl Purpose {
    pub fn to_confirm(rule: Rule) -> Purpose {
        match rule {
            Rule::RenderError => Purpose::ConfirmFailure,
            Rule::ImmutableField | Rule::RegeneratedSecret => Purpose::ConfirmUpgrade,
            _ => Purpose::ConfirmInstall,
        }
    }
}

impl<'a, 'c> Explorer<'a, 'c> {
    pub fn new(settings: &'a Exploration, chart: &'a ChartContext<'c>, platform: &'a Platform) -> Explorer<'a, 'c> {
        let explorer = Explorer {
            settings,
            chart,
            platform,
            templates: FxHashMap::default(),
            invalid_combinations: settings.invalid_combinations.clone(),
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

    pub fn render<T>(&self, scenario: &Scenario, purpose: Purpose, look: impl FnOnce(&TracedRender, Report) -> T) -> T {
        (self.settings.progress)();
        let base = &self.chart.sets[0];
        let set = base.replaced_by(scenario.applied_to(base.as_map().clone(), base, self.chart.tree));
        let version = scenario.kube_minor().and_then(|minor| KubeVersion::parse(&format!("1.{minor}")).ok());
        let other_platform = version.and_then(|version| self.chart.environment.platform(Some(version)).ok());
        let platform = other_platform.as_ref().unwrap_or(self.platform);
        let mut options: Options = self.chart.options(platform, &set);
        options.is_upgrade ^= scenario.turns_upgrade();
        options.api_versions.extend(scenario.api_versions().map(str::to_owned));
        options.skip_schema_validation |= purpose == Purpose::Search;
        options.keeps_going = true;
        if scenario.has_long_name() {
            options.name = LONG_NAME.to_owned();
        }
        self.chart.environment.inputs.iter().for_each(|log| log.add_explored(scenario, &options));
        let release = TracedRender::render(self.chart.renderer, &set, &options);
        let judge = |upgrade| judge::judge(&release, self.chart, platform, upgrade);
        let mut report = match purpose {
            _ if let Some(finder) = &self.settings.input_finder => {
                finder(ExploredInput {
                    values: scenario
                        .applied_to(Default::default(), base, self.chart.tree)
                        .into_map()
                        .unwrap_or_default(),
                    kube_minor: scenario.kube_minor(),
                    api_versions: scenario.api_versions().map(str::to_owned).collect(),
                });
                Report::default()
            }
            _ if let Some(finder) = &self.settings.image_finder => {
                release.rendering().into_iter().for_each(finder);
                Report::default()
            }
            Purpose::ConfirmFailure if release.rendering().is_some() => Report::default(),
            Purpose::Search | Purpose::ConfirmUpgrade => judge(Upgrade::Checked),
            Purpose::ConfirmFailure | Purpose::ConfirmInstall | Purpose::ConfirmAdvice => judge(Upgrade::Skipped),
        };
        if purpose == Purpose::ConfirmAdvice {
            advice::verify(&mut report.findings, &release, self.chart, platform);
        }
        look(&release, report)
    }
}
