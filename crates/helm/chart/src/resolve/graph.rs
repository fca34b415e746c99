//! The charts of a release while they are being resolved.
//!
//! Helm makes an alias by copying a chart only in part, so aliases share some state, and a shared subchart takes its
//! path from whichever parent claimed it last. Indexes into these arrays share exactly what Helm's pointers share.

use rutter_value::Map;
use rutter_value::limits::{self, Exceeded};

use super::defaults::fresh_defaults;
use crate::values::coalesce::Defaults;
use crate::{Chart, Dependency, HelmVersion};

/// An index into [`Graph::charts`].
pub(super) type ChartId = usize;

/// What making one copy of a chart takes from the budget of a render.
pub(super) const STEPS_PER_CHART: usize = 200;

pub(super) struct Graph<'c> {
    pub helm: &'static HelmVersion,
    pub charts: Vec<Node<'c>>,
    pub headers: Vec<Header>,
    pub dependencies: Vec<Requirement>,
}

/// A chart, or an alias of one.
#[derive(Clone)]
pub(super) struct Node<'c> {
    pub chart: &'c Chart,
    /// An index into [`Graph::headers`].
    pub header: usize,
    parent: Option<ChartId>,
    pub subcharts: Vec<ChartId>,
    /// The chart's values with what it imports, once that has been worked out.
    pub defaults: Option<Map>,
}

/// The part of `Chart.yaml` that resolving changes.
#[derive(Clone)]
pub(super) struct Header {
    pub name: String,
    /// Indexes into [`Graph::dependencies`].
    pub dependencies: Option<Vec<usize>>,
}

/// An entry of `dependencies` in `Chart.yaml`.
#[derive(Clone)]
pub(super) struct Requirement {
    pub listed: Dependency,
    /// Helm rewrites the imports in a form that it does not read, so they apply once.
    pub has_imported: bool,
}

impl<'c> Graph<'c> {
    pub const ROOT: ChartId = 0;

    pub fn new(root: &'c Chart, helm: &'static HelmVersion) -> Graph<'c> {
        let mut graph = Graph { helm, charts: Vec::new(), headers: Vec::new(), dependencies: Vec::new() };
        graph.add(root, None);
        graph
    }

    fn add(&mut self, chart: &'c Chart, parent: Option<ChartId>) -> ChartId {
        let requirement = |listed: &Dependency| {
            push(&mut self.dependencies, Requirement { listed: listed.clone(), has_imported: false })
        };
        let dependencies = chart.metadata.dependencies.as_ref().map(|listed| listed.iter().map(requirement).collect());
        let header = push(&mut self.headers, Header { name: chart.metadata.name.clone(), dependencies });
        let id = push(&mut self.charts, Node { chart, header, parent, subcharts: Vec::new(), defaults: None });
        self.charts[id].subcharts = chart.subcharts.iter().map(|subchart| self.add(subchart, Some(id))).collect();
        id
    }

    pub fn name(&self, id: ChartId) -> &str {
        &self.headers[self.charts[id].header].name
    }

    /// The chart's entries in [`Graph::dependencies`], or `None` if its `Chart.yaml` has no such key.
    pub fn listed(&self, id: ChartId) -> Option<&[usize]> {
        self.headers[self.charts[id].header].dependencies.as_deref()
    }

    pub fn path(&self, id: ChartId) -> String {
        let mut names: Vec<&str> =
            std::iter::successors(Some(id), |&id| self.charts[id].parent).map(|id| self.name(id)).collect();
        names.reverse();
        let path = names.join("/charts/");
        limits::spend_bytes(path.len());
        path
    }

    pub fn set_subcharts(&mut self, id: ChartId, subcharts: Vec<ChartId>) {
        for &subchart in &subcharts {
            self.charts[subchart].parent = Some(id);
        }
        self.charts[id].subcharts = subcharts;
    }

    /// A copy of a chart under a name.
    pub fn alias(&mut self, original: ChartId, name: String) -> Result<ChartId, Exceeded> {
        let mut node = self.charts[original].clone();
        let mut header = Header { name, ..self.headers[node.header].clone() };
        limits::charge(
            STEPS_PER_CHART * (1 + node.subcharts.len() + header.dependencies.as_ref().map_or(0, Vec::len)),
        )?;
        let id = self.charts.len();
        if !self.helm.aliases_share_subcharts {
            for index in header.dependencies.iter_mut().flatten() {
                self.dependencies.push(self.dependencies[*index].clone());
                *index = self.dependencies.len() - 1;
            }
        }
        node.header = push(&mut self.headers, header);
        self.charts.push(node);
        if !self.helm.aliases_share_subcharts {
            let originals = std::mem::take(&mut self.charts[id].subcharts);
            let copies = self.charts.len()..self.charts.len() + originals.len();
            for subchart in originals {
                self.charts.push(self.charts[subchart].clone());
            }
            self.set_subcharts(id, copies.collect());
        }
        Ok(id)
    }
}

fn push<T>(items: &mut Vec<T>, item: T) -> usize {
    items.push(item);
    items.len() - 1
}

/// One chart of a graph, as coalescing sees it.
pub(super) struct ChartInGraph<'g, 'c> {
    pub graph: &'g Graph<'c>,
    pub id: ChartId,
}

impl Defaults for ChartInGraph<'_, '_> {
    fn name(&self) -> &str {
        self.graph.name(self.id)
    }

    fn defaults(&self, _: &Map) -> Result<Map, Exceeded> {
        let node = &self.graph.charts[self.id];
        fresh_defaults(node.chart, node.defaults.as_ref())
    }

    fn subcharts(&self) -> impl Iterator<Item = Self> {
        self.graph.charts[self.id].subcharts.iter().map(|&id| ChartInGraph { graph: self.graph, id })
    }
}
