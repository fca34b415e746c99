//! The stages of a render, in Helm's order.

use rutter_chart::{Chart, Concern, File, HelmVersion, PostRendering, Resolved, Warning};
use rutter_value::limits::Budget;
use rutter_value::strconv::quote;
use rutter_value::{CycleSweep, DataMap, Map, Text};

use crate::error::{Error, Stage};
use crate::execute::{self, Execution};
use crate::file_filter::{FileFilter, all_files};
use crate::harness::Harness;
use crate::manifests::{Manifests, Reader, RenderedFile};
use crate::options::{Mode, Options};
use crate::renderer::Renderer;
use crate::rendering::Rendering;
use crate::tracer::ReleaseTracer;
use crate::{post_render, schemas};

const LONGEST_RELEASE_NAME: usize = 53;
/// Helm's words for a name that [`is_release_name`] refuses.
pub const RELEASE_NAME_RULE: &str = r"invalid release name, must match regex ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$ and the length must not be longer than 53";

impl Renderer {
    /// Renders a release with the user's values, and fails where Helm would.
    ///
    /// The work is bounded by `options.limits`, and every value that it made is freed when it returns. A tracer changes
    /// nothing in the result.
    pub fn render(
        &self,
        values: &DataMap,
        options: &Options,
        tracer: Option<&mut dyn ReleaseTracer>,
    ) -> Result<Rendering, Error> {
        self.render_some(&mut all_files, values, options, tracer)
    }

    /// As [`Renderer::render`], for the template files that a filter lets through.
    pub fn render_some(
        &self,
        filter: &mut dyn FileFilter,
        values: &DataMap,
        options: &Options,
        tracer: Option<&mut dyn ReleaseTracer>,
    ) -> Result<Rendering, Error> {
        self.render_without(&[], filter, values, options, tracer).inspect_err(|error| note_limit(options, error))
    }

    /// As [`Renderer::render_some`], but leaves out the files that an earlier rendering has too, and so does not parse them.
    pub fn render_changes(
        &self,
        earlier: &Rendering,
        filter: &mut dyn FileFilter,
        values: &DataMap,
        options: &Options,
    ) -> Result<Rendering, Error> {
        self.render_without(&earlier.files, filter, values, options, None)
            .inspect_err(|error| note_limit(options, error))
    }

    /// Renders the templates that a unit test selects.
    ///
    /// Any chart, release name and Kubernetes version is accepted, and the files are not read as manifests. All the work
    /// is done on this thread, so the caller may be within a budget. The renders of one renderer
    /// [share their keys](rutter_sprig::SharedSecrets), so the output is only good for testing.
    pub fn render_in(
        &self,
        harness: &Harness,
        values: &DataMap,
        options: &Options,
        tracer: Option<&mut dyn ReleaseTracer>,
    ) -> Result<Rendering, Error> {
        let execution = Execution { renderer: self, options, harness: Some(harness), on_file: &|_| () };
        render_files(&execution, &mut all_files, values, tracer, Vec::new(), &|_| ())
    }

    fn render_without(
        &self,
        known: &[RenderedFile],
        filter: &mut dyn FileFilter,
        values: &DataMap,
        options: &Options,
        tracer: Option<&mut dyn ReleaseTracer>,
    ) -> Result<Rendering, Error> {
        debug_assert!(!Budget::is_in_force(), "a render waits for the pool, so it must not start within a budget");
        let (chart, helm) = (self.chart(), self.helm());
        let is_lint = options.mode == Mode::Lint;
        if !is_lint {
            check_installable(chart, helm).map_err(Stage::Chart.error())?;
            check_release_name(&options.name, helm).map_err(Stage::ReleaseName.error())?;
        }
        let warnings = if is_lint { chart.warnings.clone() } else { chart_warnings(chart) };
        let reader = Reader::new(helm, self.heads.for_next_render(tracer.is_some()));
        let reads_files_as_rendered = !is_lint && known.is_empty() && options.post_renderer.is_none();
        // Values cannot leave this thread, so the others compile templates and read documents meanwhile. The scope waits
        // for them only at its end, when the budget has ended.
        let mut rendering = rayon::in_place_scope(|scope| {
            let on_file = |file: &RenderedFile| {
                if reads_files_as_rendered {
                    reader.offer(file, scope);
                }
            };
            let compile_ahead = |mut sources: Vec<_>| {
                sources.retain(|&source| !self.is_compiled(source));
                if !sources.is_empty() {
                    scope.spawn(move |_| self.compile_ahead(&sources, options));
                }
            };
            let execution = Execution { renderer: self, options, harness: None, on_file: &on_file };
            render_files(&execution, filter, values, tracer, warnings, &compile_ahead)
        })?;
        if is_lint {
            return Ok(rendering);
        }
        if let Some(post_renderer) = &options.post_renderer
            && helm.post_rendering != PostRendering::Text
        {
            rendering.files = post_render::filter_files(post_renderer.as_ref(), &rendering.files, helm)
                .map_err(Stage::PostRender.error())?;
        }
        rendering.files.retain(|file| {
            !known.binary_search_by(|other| other.path.cmp(&file.path)).is_ok_and(|at| known[at].text == file.text)
        });
        rendering.manifests = Manifests::read(reader, &rendering.files).map_err(Stage::Documents.error())?;
        rendering.warnings.extend(rendering.manifests.warnings());
        if rendering.manifests.rejected.is_empty() { Ok(rendering) } else { Err(Error::Manifest(Box::new(rendering))) }
    }
}

fn note_limit(options: &Options, error: &Error) {
    if let Some(flag) = options.met_limit.as_ref().filter(|_| error.is_limit()) {
        flag.store(true, std::sync::atomic::Ordering::Relaxed);
    }
}

/// The stages that handle values, and so run within the budget and the sweep of cycles.
///
/// `compile_ahead` is given templates that will be needed soon, in the opposite order to that in which this thread takes
/// them. Two threads then meet in the middle, and seldom compile the same one.
fn render_files<'r>(
    execution: &Execution<'r, '_>,
    filter: &mut dyn FileFilter,
    given: &DataMap,
    tracer: Option<&mut dyn ReleaseTracer>,
    mut warnings: Vec<Warning>,
    compile_ahead: &dyn Fn(Vec<&'r Text>),
) -> Result<Rendering, Error> {
    let Execution { renderer, options, harness, .. } = *execution;
    let (chart, helm) = (renderer.chart(), renderer.helm());
    let _budget = Budget::cancellable(options.limits, options.cancellation.as_ref());
    let _sweep = CycleSweep::begin();
    let stages = || {
        compile_ahead(chart.templates.iter().map(File::text).collect());
        let mut resolved = Resolved::new(chart, given, helm, &mut warnings)
            .map_err(|cause| match harness {
                Some(_) => cause,
                None => name_failed_check(cause, "chart dependencies processing failed", helm),
            })
            .map_err(Stage::Dependencies.error())?;
        if harness.is_some() {
            give_own_paths(&mut resolved);
        }
        let templates = execute::template_files(&resolved, harness.map_or(&|_| true, |harness| harness.selects));
        compile_ahead(templates.iter().rev().filter(|file| !file.is_of_root()).map(|file| file.text).collect());
        let values = coalesce(&mut resolved, given, helm, options.mode, &mut warnings)?;
        schemas::check(&resolved, &values, renderer, options, &mut warnings)?;
        if options.mode == Mode::Template && harness.is_none() {
            check_kube_version(chart, helm, options)?;
        }
        let mut rendering = execution.run(&resolved, &templates, filter, values, tracer)?;
        rendering.warnings.splice(..0, warnings);
        Ok(rendering)
    };
    let result = stages();
    // Each stage reports a spent budget in its own words, so the token decides.
    if options.is_cancelled() { Err(Error::Cancelled) } else { result }
}

/// In Helm 3 the subcharts of two aliases have one path. helm-unittest copies the chart, which tells them apart.
fn give_own_paths(root: &mut Resolved) {
    let mut pending = vec![root];
    while let Some(chart) = pending.pop() {
        for subchart in &mut chart.subcharts {
            subchart.path = format!("{}/charts/{}", chart.path, subchart.name);
            pending.push(subchart);
        }
    }
}

fn chart_warnings(chart: &Chart) -> Vec<Warning> {
    let mut warnings = chart.warnings.clone();
    if chart.metadata.deprecated {
        warnings.push(Warning::new(Concern::Metadata("deprecated"), "this chart is deprecated"));
    }
    warnings
}

fn check_installable(chart: &Chart, helm: &HelmVersion) -> Result<(), rutter_chart::Error> {
    if chart.is_library() {
        return Err(rutter_chart::Error::invalid("library charts are not installable"));
    }
    let missing = chart.missing_dependencies().join(", ");
    if !missing.is_empty() {
        let message = format!("found in Chart.yaml, but missing in charts/ directory: {missing}");
        return Err(rutter_chart::Error::invalid(message).context(helm.missing_dependencies_advice));
    }
    Ok(())
}

pub fn is_release_name(name: &str) -> bool {
    let is_label = |label: &str| {
        let is_allowed = |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-');
        !label.is_empty() && !label.starts_with('-') && !label.ends_with('-') && label.bytes().all(is_allowed)
    };
    name.len() <= LONGEST_RELEASE_NAME && name.split('.').all(is_label)
}

fn check_release_name(name: &str, helm: &HelmVersion) -> Result<(), rutter_chart::Error> {
    if is_release_name(name) {
        return Ok(());
    }
    let reason = if name.is_empty() { "no name provided" } else { RELEASE_NAME_RULE };
    let cause = rutter_chart::Error::invalid(format!("release name {}: {reason}", quote(name)));
    Err(name_failed_check(cause, "release name check failed", helm))
}

fn name_failed_check(cause: rutter_chart::Error, check: &str, helm: &HelmVersion) -> rutter_chart::Error {
    if helm.names_failed_checks { cause.context(check) } else { cause }
}

fn coalesce(
    resolved: &mut Resolved,
    given: &DataMap,
    helm: &HelmVersion,
    mode: Mode,
    warnings: &mut Vec<Warning>,
) -> Result<Map, Error> {
    if mode != Mode::Lint {
        return resolved.coalesce_once(given, helm, warnings).map_err(Stage::Values.error());
    }
    let values = resolved.coalesce(given, helm, warnings).map_err(Stage::Values.error())?;
    // Helm's linter coalesces twice, which brings back the defaults that a null removed.
    resolved.coalesce_into(&values, helm, warnings).map_err(Stage::LintValues.error())?;
    Ok(values)
}

fn check_kube_version(chart: &Chart, helm: &HelmVersion, options: &Options) -> Result<(), Error> {
    let required = &chart.metadata.kube_version;
    let actual = options.kube_version_for(helm);
    if required.is_empty() || helm.is_in_range(&actual.normalized(), required) {
        return Ok(());
    }
    Err(Error::KubeVersion { required: required.clone(), actual: actual.shown(helm) })
}
