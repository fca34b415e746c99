//! How much of a chart's templates its renders have reached.

use rustc_hash::{FxHashMap, FxHashSet};
use rutter_chart::{native, path};
use rutter_coverage::{ArmRuns, Coverage};

use crate::context::ChartContext;
use crate::report::Report;
use crate::traced::TracedRender;

#[derive(Default)]
pub(crate) struct BranchCoverage {
    runs: ArmRuns,
    /// The files that wrote anything, by the paths that the engine gives them.
    files_with_output: FxHashSet<String>,
}

impl BranchCoverage {
    pub fn of(release: &TracedRender) -> BranchCoverage {
        let mut own = BranchCoverage::default();
        // Most runs repeat an earlier one, and a site is quicker to look up than a path.
        let mut counts = FxHashMap::<_, u64>::default();
        release.trace.arms().iter().for_each(|run| *counts.entry((run.site, run.branch)).or_default() += 1);
        for ((site, branch), count) in counts {
            if let Some(file) = release.trace.file_of(site) {
                own.runs.add(file, site.offset, branch, count);
            }
        }
        let files = release.rendering().into_iter().flat_map(|rendering| &rendering.files);
        own.files_with_output
            .extend(files.filter(|file| !file.text.trim_ascii().is_empty()).map(|file| file.path.clone()));
        own
    }

    pub fn merge(&mut self, other: BranchCoverage) {
        self.runs.merge(other.runs);
        self.files_with_output.extend(other.files_with_output);
    }

    /// Counts the templates that the chart's authors edit. A library's branches are mostly for other charts.
    pub fn add_to(self, report: &mut Report, ChartContext { renderer, tree, environment, .. }: &ChartContext) {
        let mut edited = FxHashSet::default();
        let mut with_output = FxHashSet::default();
        let mut writers = Vec::new();
        for chart in tree.charts.iter().filter(|chart| chart.is_edited(tree)) {
            for file in &chart.loaded.templates {
                let name = native::join(&chart.folder, &file.name);
                if self.files_with_output.contains(&chart.path_of(file)) {
                    with_output.insert(name.clone());
                }
                if edited.insert(name.clone()) && !path::base(&name).starts_with('_') {
                    writers.push(name);
                }
            }
        }
        let mut coverage = Coverage::new(renderer, &tree.root().folder, &self.runs, environment.options.limits);
        coverage.files.retain(|file| edited.contains(&file.path));
        report.coverage.merge(coverage);
        report.silent_templates.extend(writers.into_iter().filter(|name| !with_output.contains(name)));
    }
}
