//! Decides which subcharts take part in a release, under which names, and with which defaults.

mod defaults;
mod enable;
mod graph;
mod imports;

use rutter_value::limits::{self, Exceeded};
use rutter_value::{DataMap, Map, Value};

use crate::values::coalesce::{Coalescer, Defaults, GivenNull, KeyPath, copy_value};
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
    may_use_up_defaults: bool,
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

    /// As [`Resolved::coalesce`], but uses up the top chart's defaults and so need not copy them. Nothing can be coalesced
    /// afterwards.
    pub fn coalesce_once(
        &mut self,
        values: &DataMap,
        helm: &HelmVersion,
        warnings: &mut Vec<Warning>,
    ) -> Result<Map, Error> {
        let has_imports = |each: &Dependency| each.import_values.is_some();
        if let Some(defaults) = self.defaults.as_ref().filter(|_| !self.dependencies.iter().flatten().any(has_imports))
        {
            self.separate_globals(defaults, 0)?;
            self.may_use_up_defaults = true;
        }
        self.coalesce(values, helm, warnings)
    }

    /// Without imports, only the globals of subcharts share maps and lists. A copy of the defaults would share none.
    fn separate_globals(&self, defaults: &Map, depth: usize) -> Result<(), Exceeded> {
        for subchart in &self.subcharts {
            let Some(Value::Map(inner)) = defaults.get(&subchart.name) else { continue };
            if let Some(globals) = inner.get("global") {
                inner.insert("global", copy_value(globals, depth)?);
            }
            limits::descend(depth, || subchart.separate_globals(&inner, depth + 1))?;
        }
        Ok(())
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
            may_use_up_defaults: false,
        })
    }
}

impl Defaults for &Resolved<'_> {
    fn name(&self) -> &str {
        &self.name
    }

    fn defaults(&self, _: &Map) -> Result<Map, Exceeded> {
        match &self.defaults {
            Some(defaults) if self.may_use_up_defaults => Ok(defaults.clone()),
            defaults => fresh_defaults(self.chart, defaults.as_ref()),
        }
    }

    fn subcharts(&self) -> impl Iterator<Item = Self> {
        self.subcharts.iter()
    }
}
