//! Answers an editor's questions about one release of a chart.
//!
//! `symbols` finds where values and helpers are defined and used, in every branch and without a render. `values` says what
//! the chart tells of one key. `rendered` has what the templates printed, with the values of Secrets masked.

mod rendered;
mod symbols;
mod values;

use std::cell::OnceCell;

use rutter_chart::HelmVersion;
use rutter_chart::values::UserValues;
use rutter_engine::{Options, Renderer};
use rutter_report::SourceFile;
use rutter_yaml::Step;

use crate::checker::Checker;
use crate::definitions::ChartDefinitions;
use crate::flow::Flow;
use crate::outline::{self, Template};
use crate::tree::{ChartInTree, ChartTree};
use crate::values::schemas::Schemas;
use crate::values::set::ValueSet;
pub use rendered::Rendered;
pub use symbols::{Occurrence, Symbol};
pub use values::ValueNotes;

/// A chart with one set of values. Files have the names that findings give them, and paths start at the top chart's values.
pub struct Inspection<'a> {
    renderer: &'a Renderer,
    tree: &'a ChartTree<'a>,
    /// The templates that compile.
    templates: &'a [Template<'a>],
    set: &'a ValueSet,
    options: &'a Options,
    schemas: Schemas<'a>,
    flow: OnceCell<Flow>,
    shows_secrets: bool,
}

impl Checker {
    /// Lends an inspection to a function. `sources` are the values files that know where they were made from.
    pub fn inspect<T>(
        &self,
        renderer: &Renderer,
        name: &str,
        (values, sources): (&UserValues, &[SourceFile]),
        borrower: impl FnOnce(&Inspection) -> T,
    ) -> T {
        let tree = &ChartTree::new(renderer.chart(), name);
        let mut options = self.environment().platforms[0].options.clone();
        let (templates, _) = outline::read(renderer, tree, options.limits);
        let set = &ValueSet::new(values).with_sources(sources);
        options.api_versions.extend(ChartDefinitions::new(renderer, tree).api_versions(set));
        (options.keeps_going, options.skip_schema_validation) = (true, true);
        borrower(&Inspection {
            renderer,
            tree,
            templates: &templates,
            set,
            options: &options,
            schemas: Schemas::new(tree),
            flow: OnceCell::new(),
            shows_secrets: self.shows_secrets,
        })
    }
}

impl Inspection<'_> {
    pub fn helm(&self) -> &'static HelmVersion {
        self.renderer.helm()
    }

    /// The keys under which the values of a file stand: those of its subchart, for a template or a `values.yaml`.
    pub fn scope_of(&self, file: &str) -> Vec<Step> {
        let holds_it = |chart: &&ChartInTree| {
            chart.values.name == file || file.starts_with(&rutter_chart::native::join(&chart.folder, "templates"))
        };
        self.tree.charts.iter().find(holds_it).map(|chart| chart.scope.clone()).unwrap_or_default()
    }
}
