//! Renders as a program does that calls Helm's engine as a library, such as helm-unittest.

use std::sync::Arc;

use rutter_chart::Resolved;
use rutter_value::limits::Budget;
use rutter_value::{CycleSweep, DataMap};

use crate::error::{Error, Stage};
use crate::execute::{self, Execution};
use crate::lookup::Lookup;
use crate::options::Options;
use crate::renderer::Renderer;
use crate::rendering::Rendering;
use crate::schemas;
use crate::tracer::ReleaseTracer;

/// What such a program chooses, and Helm's commands do not let anyone choose.
pub struct Harness<'a> {
    /// Whether the template of this path takes part. The others are not even parsed. Partials always take part.
    pub selects: &'a dyn Fn(&str) -> bool,
    pub is_install: bool,
    pub lookup: Option<Arc<dyn Lookup>>,
}

impl Renderer {
    /// Resolves the dependencies, checks the values against their schemas, and executes the chosen templates.
    ///
    /// Any chart, release name and Kubernetes version is taken, and the files are not read as manifests. All the work is
    /// done on this thread, so that many renders can run side by side. The renders of one renderer
    /// [share their keys](rutter_sprig::SharedSecrets), so the output is only good for testing.
    pub fn render_in(
        &self,
        harness: &Harness,
        given: &DataMap,
        options: &Options,
        tracer: Option<&mut dyn ReleaseTracer>,
    ) -> Result<Rendering, Error> {
        let _budget = Budget::begin(options.limits);
        let _sweep = CycleSweep::begin();
        let helm = self.helm();
        let mut warnings = Vec::new();
        let mut resolved =
            Resolved::new(self.chart(), given, helm, &mut warnings).map_err(Stage::Dependencies.error())?;
        give_own_paths(&mut resolved);
        let values = resolved.coalesce(given, helm, &mut warnings).map_err(Stage::Values.error())?;
        schemas::check(&resolved, &values, self, options, &mut warnings)?;
        let sources = execute::sources(&resolved, harness.selects);
        let execution = Execution { renderer: self, options, harness: Some(harness), on_file: &|_| () };
        let mut rendering = execution.run(&resolved, &sources, values, tracer)?;
        rendering.warnings.splice(..0, warnings);
        Ok(rendering)
    }
}

/// In Helm 3 the subcharts of two aliases have one path. A harness copies the chart, which tells them apart.
fn give_own_paths(root: &mut Resolved) {
    let mut pending = vec![root];
    while let Some(chart) = pending.pop() {
        for subchart in &mut chart.subcharts {
            subchart.path = format!("{}/charts/{}", chart.path, subchart.name);
            pending.push(subchart);
        }
    }
}
