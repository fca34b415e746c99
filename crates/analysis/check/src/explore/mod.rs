//! Looks for bugs behind a chart's switches, by a search that coverage guides.
//!
//! A `scenario` is some values and flags. Each render is traced, and `observe` reads from the trace which branches ran, and
//! what would turn each condition whose other branch has not; `choices` and `samples` make values of that. Those attempts
//! wait in the `worklist`, which packs the ones that do not disturb each other into one `batch` and so one render. A bug
//! that is the chart's own (`verdict`) is then shrunk to its `witness`, by one `trial` after another. The `search` works
//! in rounds whose contents do not depend on the number of threads, so the findings are the same on any machine.
//! When the branches are reached, `variations` changes the values themselves. Nothing is reported for a `combination` that
//! the chart declares invalid.

mod arms;
mod attempt;
mod batch;
mod candidate;
mod choices;
mod combination;
mod comments;
mod explorer;
mod focus;
mod observation;
mod observe;
mod remedy;
#[cfg(test)]
mod reuse_tests;
mod samples;
mod search;
mod settings;
mod trial;
mod usage_site;
mod variations;
mod verdict;
mod witness;
mod worklist;

use rayon::prelude::*;
use rutter_report::Severity;
use rutter_value::{Data, DataMap};

use crate::branch_coverage::BranchCoverage;
use crate::chart_digests::ChartParts;
use crate::context::ChartContext;
use crate::finding::{Finding, Unprinted, Witness};
use crate::outline::Template;
use crate::platform::Platform;
use crate::report::Report;
use crate::rule::Rule;
use crate::scenario::{Choice, Scenario, Setting};
pub use combination::Combination;
use explorer::{Confirm, Explorer, Purpose};
use search::Search;
pub use settings::{Exploration, ExploredInput};

/// Explores a chart, and adds to what `check_own_sets` gives for its own sets of values.
pub(crate) fn run(
    settings: &Exploration,
    chart: &ChartContext,
    templates: &[Template],
    platform: &Platform,
    check_own_sets: impl FnOnce() -> (Report, BranchCoverage) + Send,
) -> (Report, BranchCoverage) {
    if chart.renderer.chart().is_library() || !chart.renderer.chart().missing_dependencies().is_empty() {
        return check_own_sets();
    }
    let (mut explorer, mut in_comments) = (Explorer::new(settings, chart, platform), Vec::new());
    explorer.invalid_combinations.extend(Combination::in_comments(chart.tree, &mut in_comments));
    let begin = || settings.replays.is_none().then(|| Search::begin(&explorer));
    let (begun, (mut report, mut coverage)) = rayon::join(begin, check_own_sets);
    report.findings.extend(in_comments);
    let Some((mut search, rounds)) = begun else {
        let replay = |Witness { scenario: Unprinted(scenario), .. }: &Witness| {
            explorer.render(scenario, Purpose::Confirm(Confirm::Whole), &[], |release, judged| {
                [judged.report.findings, explorer.failures(release, scenario)].concat()
            })
        };
        report.findings.extend(settings.replays.par_iter().flatten().flat_map_iter(replay).collect::<Vec<_>>());
        return (report, coverage);
    };
    if let Some(rounds) = rounds {
        let is_known = |finding: &&Finding| finding.origin.value_set == 0 && finding.severity > Severity::Note;
        search.finish(&explorer, rounds, report.findings.iter().filter(is_known).map(Finding::cause).collect());
    }
    let Search { mut found, renders, steps, is_cut_short, unchecked_kinds, coverage: explored, .. } = search;
    coverage.merge(explored);
    report.unchecked_kinds.extend(unchecked_kinds);
    // In a copy of somebody else's chart, only a feature that cannot be installed concerns the user.
    found.retain(|finding| {
        let is_varied = finding.witness.as_ref().is_some_and(|it| it.scenario.0.is_varied());
        finding.severity == Severity::Error && !is_varied || !chart.tree.is_in_third_party(&finding.location.file)
    });
    merge_long_names(&mut found);
    if settings.has_baseline {
        let parts = ChartParts::new(chart, templates, &explorer.invalid_combinations);
        found.par_iter_mut().for_each(|finding| {
            let Some(Witness { scenario: Unprinted(scenario), .. }) = &finding.witness else { return };
            finding.depends_on =
                explorer.render(scenario, Purpose::Reads, &[], |release, _| parts.behind(finding, &release.trace));
        });
        report.explored_charts.push((chart.renderer.chart().metadata.name.clone(), parts.digests));
    }
    if explorer.focus.is_some() {
        let span = chart.tree.root().descriptor("Chart.yaml").at(0);
        let message = "only the changed templates were explored, beside the objects of the others";
        found.push(Finding {
            shares_line: true,
            ..Finding::new(Rule::NotChecked, &span, message, "leave out --since to explore all")
        });
    }
    if is_cut_short {
        report.is_exploration_cut_short = true;
        let span = chart.tree.root().descriptor("Chart.yaml").at(0);
        let (message, advice) = if steps >= explorer.max_steps() {
            let message = format!(
                "exploration used up its {} steps after {renders} renders, with more left to try",
                explorer.max_steps()
            );
            (message, "raise --explore-renders or --max-steps, or make the render cheaper")
        } else {
            (format!("exploration stopped after {renders} renders, with more left to try"), "raise --explore-renders")
        };
        found.push(Finding::new(Rule::NotChecked, &span, message, advice));
    }
    // Of two findings with one cause the first is kept, and these have the smallest witnesses.
    report.findings.splice(..0, found);
    report.explored_renders += renders;
    (report, coverage)
}

/// Few charts take the longest release name, and few users want one. So all that it breaks is one note.
fn merge_long_names(found: &mut Vec<Finding>) {
    let needs_long_name = |finding: &mut Finding| finding.evidence.needs_long_name;
    let mut all = found.extract_if(.., needs_long_name).collect::<Vec<_>>().into_iter();
    if let Some(first) = all.next() {
        let message = format!("with a release name of 53 characters, {}", first.message);
        found.push(Finding { severity: Severity::Note, message, count: 1 + all.len(), ..first });
    }
}

/// Gives a witness to the findings of the chart's own sets of values.
pub(crate) fn add_plain_witnesses(settings: &Exploration, chart: &ChartContext, findings: &mut [Finding]) {
    let platforms = chart.environment.platforms;
    for finding in findings.iter_mut().filter(|finding| finding.witness.is_none()) {
        let is_on = |each: &&Platform| finding.origin.kube_minor == Some(each.cluster.minor());
        let platform = platforms.iter().find(is_on).unwrap_or(&platforms[0]);
        let of_ci = Some(finding.origin.value_set).filter(|index| *index > 0);
        let mut scenario = of_ci.map(|index| Scenario::of_set(&chart.sets[index])).unwrap_or_default();
        // A schema that is too closed shows once the refused key is set.
        if let (Rule::ValuesSchema, Some(path)) = (finding.rule, &finding.evidence.value) {
            scenario.set(Setting::Value(path.clone()), Choice::offered(Data::Map(DataMap::default())));
        }
        finding.witness = Some(settings.witness(chart, platform, &scenario, finding.needs_exploration));
    }
}
