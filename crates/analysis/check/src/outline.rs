//! What the templates of a chart and its subcharts name, whether or not it runs.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashSet;
use rutter_chart::File;
use rutter_engine::Renderer;
use rutter_report::SourceFile;
use rutter_template::{Outline, Program};
use rutter_value::limits::{Budget, Limits};

use crate::tree::{ChartInTree, ChartTree};

/// A template file with its outline.
pub(crate) struct Template<'a> {
    pub chart: &'a ChartInTree<'a>,
    pub file: &'a File,
    pub source: SourceFile,
    pub program: Arc<Program>,
    pub outline: Outline,
}

/// Every template that compiles, and whether all did. Those of a chart with several aliases come once.
pub(crate) fn read<'a>(renderer: &Renderer, tree: &'a ChartTree, limits: Limits) -> (Vec<Template<'a>>, bool) {
    let mut seen = FxHashSet::default();
    let charts = tree.charts.iter().filter(|chart| seen.insert(&chart.folder));
    let files: Vec<_> = charts.flat_map(|chart| chart.loaded.templates.iter().map(move |file| (chart, file))).collect();
    let functions = rutter_engine::functions(renderer.helm());
    let outline = |&(chart, file): &(&'a ChartInTree, &'a File)| {
        let _budget = Budget::begin(limits);
        let program = renderer.program(file.text()).ok()?;
        let source = tree.file(&chart.path_of(file))?.clone();
        Some(Template { chart, file, source, outline: program.outline(functions, "include"), program })
    };
    let templates: Vec<_> = files.par_iter().with_min_len(4).filter_map(outline).collect();
    let is_whole = templates.len() == files.len();
    (templates, is_whole)
}
