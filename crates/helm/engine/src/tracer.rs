use rutter_template::Tracer;
use rutter_value::Map;

/// Watches the render of a release: the templates' events, and what only the engine knows.
///
/// The maps that it is shown are those of the running render. It may hold on to them, but what they contain is only
/// good until [`ReleaseTracer::finished`] returns, since the render then empties any map that may be part of a cycle.
#[allow(unused_variables)]
pub trait ReleaseTracer: Tracer {
    /// The dot of a chart is made. `path` is the chart's, as `# Source:` lines start, and `scope` the keys under which
    /// its `.Values` stand in those of the top chart.
    fn chart_prepared(&mut self, path: &str, scope: &[&str], dot: &Map) {}

    /// The templates have all run, or one has failed.
    fn finished(&mut self) {}
}
