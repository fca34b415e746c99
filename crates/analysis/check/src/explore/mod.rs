//! Looks for faults behind a chart's switches, by a search that coverage guides.
//!
//! A `scenario` is some values and flags. Each render is traced, and `observe` reads from the trace which arms ran, and
//! what would turn each condition whose other arm has not; `choices` and `samples` make values of that. Those attempts
//! wait in the `agenda`, which packs the ones that do not disturb each other into one `batch` and so one render. A fault
//! that is the chart's own (`verdict`) is then shrunk to its `witness`, by one `trial` after another. The `search` works
//! in rounds whose contents do not depend on the number of threads, so the findings are the same on any machine.

mod agenda;
mod batch;
mod choices;
mod comments;
mod observe;
mod place;
mod remedy;
mod samples;
mod scenario;
mod search;
mod trial;
mod verdict;
mod witness;

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use rutter_engine::{KubeVersion, Options, Rendering};
use rutter_report::Severity;
use rutter_value::Text;

use crate::chart_check::ChartCheck;
use crate::checker::Platform;
use crate::reach::Reach;
use crate::traced::{TracedRender, Upgrade};
use crate::tree::ChartInTree;
use crate::{Finding, Report, Rule};
use batch::Batch;
use scenario::Scenario;
use search::Search;

/// The settings of `--explore`.
#[non_exhaustive]
pub struct Exploration {
    /// For each chart and each version of Kubernetes. The work that is under way when they are used up is finished.
    pub most_renders: usize,
    /// The user's flags that a witness's command must repeat.
    pub flags: Vec<String>,
    /// Hears of each render.
    pub progress: Box<dyn Fn() + Send + Sync>,
    /// With this, the search is for the chart's images and not for faults. It is shown each rendering, and no value is
    /// made up that could become part of an image's name.
    pub image_finder: Option<ImageFinder>,
}

pub type ImageFinder = Box<dyn Fn(&Rendering) + Send + Sync>;

impl Default for Exploration {
    fn default() -> Exploration {
        Exploration {
            most_renders: Exploration::DEFAULT_RENDERS,
            flags: Vec::new(),
            progress: Box::new(|| ()),
            image_finder: None,
        }
    }
}

/// What the renders of one search share.
struct Explorer<'a, 'c> {
    settings: &'a Exploration,
    chart: &'a ChartCheck<'c>,
    platform: &'a Platform,
    /// The templates that are explored, numbered in the order of their paths as the engine gives them.
    templates: FxHashMap<Text, usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Purpose {
    /// To find anything. The chart's schema is skipped, since one value that it refuses would waste a whole batch.
    Search,
    /// To see whether a plain check fails. Its output is not judged.
    ConfirmFailure,
    /// To see whether a plain check faults the output. The upgrade is not rendered.
    ConfirmInstall,
    ConfirmUpgrade,
}

impl Purpose {
    fn to_confirm(rule: Rule) -> Purpose {
        match rule {
            Rule::RenderError => Purpose::ConfirmFailure,
            Rule::ImmutableField => Purpose::ConfirmUpgrade,
            _ => Purpose::ConfirmInstall,
        }
    }
}

impl Exploration {
    pub const DEFAULT_RENDERS: usize = 600;

    /// Adds to the report of a chart's own sets of values.
    pub(crate) fn run(&self, chart: &ChartCheck, platform: &Platform, report: &mut Report, reach: &mut Reach) {
        if chart.renderer.chart().is_library() || !chart.renderer.chart().missing_dependencies().is_empty() {
            return;
        }
        let explorer = Explorer::new(self, chart, platform);
        let is_of_first_set = |finding: &&Finding| finding.values.is_none() || chart.sets.len() == 1;
        let is_grave = |finding: &&Finding| finding.severity > Severity::Note;
        let known = report.findings.iter().filter(is_of_first_set).filter(is_grave).map(Finding::cause).collect();
        let Search { mut found, renders, is_cut_short, .. } = Search::run(&explorer, known, reach);
        if is_cut_short {
            report.is_exploration_cut_short = true;
            let spot = chart.tree.root().descriptor("Chart.yaml").at(0);
            let message = format!("exploration stopped after {renders} renders, with more left to try");
            found.push(Finding::new(Rule::NotChecked, &spot, message, "raise --explore-renders"));
        }
        // Of two findings with one cause the first is kept, and these have the smallest witnesses.
        report.findings.splice(..0, found);
        report.explored_renders += renders;
    }

    /// Gives a witness to the findings of the chart's own sets of values.
    pub(crate) fn add_plain_witnesses(&self, chart: &ChartCheck, findings: &mut [Finding]) {
        let platforms = &chart.checker.platforms;
        for finding in findings.iter_mut().filter(|finding| finding.witness.is_none()) {
            let is_on = |each: &&Platform| finding.kube_version == Some(format!("1.{}", each.cluster.minor()));
            let platform = platforms.iter().find(is_on).unwrap_or(&platforms[0]);
            let mut of_ci = chart.sets.iter().skip(1);
            let set = of_ci.find(|set| set.files.first().map(|file| &file.name) == finding.values.as_ref());
            let scenario = set.map(Scenario::of_set).unwrap_or_default();
            finding.witness = Some(self.witness(chart, platform, &scenario));
        }
    }
}

impl<'a, 'c> Explorer<'a, 'c> {
    fn new(settings: &'a Exploration, chart: &'a ChartCheck<'c>, platform: &'a Platform) -> Explorer<'a, 'c> {
        let explorer = Explorer { settings, chart, platform, templates: FxHashMap::default() };
        let explored = chart.tree.charts.iter().filter(|each| explorer.explores(each));
        let paths: BTreeSet<Text> =
            explored.flat_map(|each| each.loaded.templates.iter().map(|file| each.path_of(file).into())).collect();
        Explorer { templates: paths.into_iter().zip(0..).collect(), ..explorer }
    }

    /// The faults of a packed subchart are somebody else's, but its images are needed all the same.
    fn explores(&self, chart: &ChartInTree) -> bool {
        chart.is_edited(self.chart.tree) || self.settings.image_finder.is_some() && !chart.loaded.is_library()
    }

    /// The chart's own sets of values, and each dependency's condition turned.
    fn first_batches(&self) -> Vec<Batch> {
        let of_ci = self.chart.sets.iter().skip(1).map(Scenario::of_set);
        [Scenario::default()].into_iter().chain(of_ci).chain(self.dependency_switches()).map(Batch::of).collect()
    }

    fn render<T>(
        &self,
        scenario: &Scenario,
        purpose: Purpose,
        look: impl FnOnce(&TracedRender, Vec<Finding>) -> T,
    ) -> T {
        (self.settings.progress)();
        let base = &self.chart.sets[0];
        let set = base.replaced_by(scenario.laid_over(base.as_map().clone(), base, self.chart.tree));
        let version = scenario.kube_minor().and_then(|minor| KubeVersion::parse(&format!("1.{minor}")).ok());
        let other_platform = version.and_then(|version| self.chart.checker.platform(Some(version)).ok());
        let platform = other_platform.as_ref().unwrap_or(self.platform);
        let mut options: Options = self.chart.options(platform, &set);
        options.is_upgrade ^= scenario.turns_upgrade();
        options.api_versions.extend(scenario.api_versions().map(str::to_owned));
        options.skip_schema_validation |= purpose == Purpose::Search;
        options.keeps_going = true;
        let release = TracedRender::render(self.chart.renderer, &set, &options);
        let target = self.chart.target(platform);
        let judge = |upgrade| release.judge(self.chart, &target, upgrade).findings;
        let findings = match purpose {
            _ if let Some(finder) = &self.settings.image_finder => {
                release.rendering().into_iter().for_each(finder);
                Vec::new()
            }
            Purpose::ConfirmFailure if release.rendering().is_some() => Vec::new(),
            Purpose::Search | Purpose::ConfirmUpgrade => judge(Upgrade::Checked),
            Purpose::ConfirmFailure | Purpose::ConfirmInstall => judge(Upgrade::Skipped),
        };
        look(&release, findings)
    }
}
