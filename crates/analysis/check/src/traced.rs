//! One render with its trace.

use std::sync::Arc;

use rutter_engine::{Error, Options, Renderer, Rendering, Stage};
use rutter_trace::{Recorder, Trace};

use crate::reuse::{KeptRun, Reuse};
use crate::source_map::SourceMap;
use crate::tree::ChartTree;
use crate::values::set::ValueSet;

/// A render with its trace, whether or not it succeeded.
pub(crate) struct TracedRender<'a> {
    pub set: &'a ValueSet,
    pub options: &'a Options,
    pub result: Result<Rendering, Error>,
    pub trace: Trace,
    /// The files that neither the result nor the trace has, since they would have run as they did before.
    pub reused: Vec<Arc<KeptRun>>,
}

impl<'a> TracedRender<'a> {
    pub fn render(renderer: &Renderer, set: &'a ValueSet, options: &'a Options) -> TracedRender<'a> {
        let mut recorder = Recorder::default();
        let result = renderer.render(set.as_map(), options, Some(&mut recorder));
        TracedRender { set, options, result, trace: recorder.into_trace(), reused: Vec::new() }
    }

    pub fn reusing(
        renderer: &Renderer,
        set: &'a ValueSet,
        options: &'a Options,
        reuse: &mut Reuse,
    ) -> TracedRender<'a> {
        let mut recorder = Recorder::default();
        let result = renderer.render_some(reuse, set.as_map(), options, Some(&mut recorder));
        TracedRender { set, options, result, trace: recorder.into_trace(), reused: std::mem::take(&mut reuse.reused) }
    }

    /// What the templates wrote, even if Helm refuses some of it.
    pub fn rendering(&self) -> Option<&Rendering> {
        match &self.result {
            Ok(rendering) => Some(rendering),
            Err(Error::Manifest(rendering)) => Some(rendering),
            Err(_) => None,
        }
    }

    pub fn reused_paths(&self) -> impl Iterator<Item = &str> {
        self.reused.iter().map(|kept| kept.run.path.as_str())
    }

    /// Whether Helm takes the chart at all.
    pub fn has_started(&self) -> bool {
        !matches!(self.result, Err(Error::Refused { stage: Stage::Chart, .. }))
    }

    pub fn source_map<'m>(&'m self, tree: &'m ChartTree) -> SourceMap<'m> {
        SourceMap { trace: &self.trace, tree, values: self.set }
    }
}
