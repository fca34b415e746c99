//! Decides which subcharts take part in a release, under which names, and with which defaults.

mod defaults;
mod enable;
mod graph;
mod imports;

use rutter_value::limits::{self, Exceeded};
use rutter_value::{DataMap, Map};

use crate::values::coalesce::{Coalescer, Defaults, GivenNull, KeyPath};
use crate::{Chart, Dependency, Error, HelmVersion, Warning};
use defaults::{fresh_defaults, thaw};
use graph::{ChartId, Graph};

/// A chart as one release sees it.
///
/// Each alias is a subchart of its own here, and disabled subcharts are gone. Which those are depends on the values, so
/// it holds for the values that it was made with.
#[non_exhaustive]
pub struct Resolved<'c> {
    pub chart: &'c Chart,
    /// The alias, or else the name.
    pub name: String,
    /// As `# Source:` lines start: `parent/charts/name`.
    pub path: String,
    /// The enabled dependencies, renamed to their aliases, and with each import spelt as `child` and `parent`.
    pub dependencies: Option<Vec<Dependency>>,
    pub subcharts: Vec<Resolved<'c>>,
    /// The defaults with what was imported, if the chart has dependencies.
    defaults: Option<Map>,
}

impl<'c> Resolved<'c> {
    /// Applies aliases, tags, conditions and `import-values`.
    pub fn new(
        chart: &'c Chart,
        values: &DataMap,
        helm: &'static HelmVersion,
        warnings: &mut Vec<Warning>,
    ) -> Result<Resolved<'c>, Error> {
        let mut graph = Graph::new(chart, helm);
        let mut coalescer = Coalescer { helm, warnings };
        if chart.metadata.dependencies.is_some() {
            let keys = enable::keys_of_conditions(chart);
            graph.enable(Graph::ROOT, &enable::Layer::root(thaw(values), &keys), "", &mut coalescer)?;
        }
        graph.import(Graph::ROOT, 0, &mut coalescer)?;
        Ok(Resolved::from_graph(&graph, Graph::ROOT, 0)?)
    }

    /// The values that the templates see: `values` over the defaults of every chart.
    pub fn coalesce(&self, values: &DataMap, helm: &HelmVersion, warnings: &mut Vec<Warning>) -> Result<Map, Error> {
        let values = thaw(values);
        self.coalesce_into(&values, helm, warnings)?;
        Ok(values)
    }

    /// As [`Resolved::coalesce`], in place.
    pub fn coalesce_into(&self, values: &Map, helm: &HelmVersion, warnings: &mut Vec<Warning>) -> Result<(), Error> {
        Coalescer { helm, warnings }.chart(&self, values, &KeyPath::ROOT, GivenNull::Removes)
    }

    /// This chart and all below it, parents first.
    pub fn descendants(&self) -> impl Iterator<Item = &Resolved<'c>> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let chart = pending.pop()?;
            pending.extend(chart.subcharts.iter().rev());
            Some(chart)
        })
    }

    fn from_graph(graph: &Graph<'c>, id: ChartId, depth: usize) -> Result<Resolved<'c>, Exceeded> {
        let node = &graph.charts[id];
        let subcharts = node
            .subcharts
            .iter()
            .map(|&subchart| limits::descend(depth, || Resolved::from_graph(graph, subchart, depth + 1)));
        limits::spend(graph::STEPS_PER_CHART);
        Ok(Resolved {
            chart: node.chart,
            name: graph.name(id).to_owned(),
            path: graph.path(id),
            dependencies: graph
                .listed(id)
                .map(|listed| listed.iter().map(|&index| graph.dependencies[index].listed.clone()).collect()),
            subcharts: subcharts.collect::<Result<_, _>>()?,
            defaults: node.defaults.clone(),
        })
    }
}

impl Defaults for &Resolved<'_> {
    fn name(&self) -> &str {
        &self.name
    }

    fn defaults(&self, _: &Map) -> Result<Map, Exceeded> {
        fresh_defaults(self.chart, self.defaults.as_ref())
    }

    fn subcharts(&self) -> impl Iterator<Item = Self> {
        self.subcharts.iter()
    }
}
