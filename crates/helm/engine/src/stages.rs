//! The stages of a render, in Helm's order.

use rutter_chart::{Chart, Concern, File, HelmVersion, PostRendering, Resolved, Warning};
use rutter_value::limits::{self, Budget};
use rutter_value::strconv::quote;
use rutter_value::{CycleSweep, DataMap, Map};

use crate::error::{Error, Stage};
use crate::execute::{self, Execution};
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
        self.render_without(&[], values, options, tracer)
    }

    /// As [`Renderer::render`], but leaves out the files that an earlier rendering has too, and so does not parse them.
    pub fn render_changes(&self, earlier: &Rendering, values: &DataMap, options: &Options) -> Result<Rendering, Error> {
        self.render_without(&earlier.files, values, options, None)
    }

    fn render_without(
        &self,
        known: &[RenderedFile],
        values: &DataMap,
        options: &Options,
        tracer: Option<&mut dyn ReleaseTracer>,
    ) -> Result<Rendering, Error> {
        if options.mode == Mode::Lint {
            return self.render_files(values, options, tracer, self.chart().warnings.clone(), &|_| ());
        }
        let (chart, helm) = (self.chart(), self.helm());
        check_installable(chart, helm).map_err(Stage::Chart.error())?;
        check_release_name(&options.name, helm).map_err(Stage::ReleaseName.error())?;
        let reader = Reader::new(helm);
        let reads_files_as_rendered = known.is_empty() && options.post_renderer.is_none();
        let mut rendering = with_helpers(|scope| {
            let on_file = |file: &RenderedFile| {
                if reads_files_as_rendered {
                    reader.offer(file, scope);
                }
            };
            self.render_files(values, options, tracer, chart_warnings(chart), &on_file)
        })?;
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

    /// The stages that handle values, and so run within the budget and the sweep of cycles.
    fn render_files(
        &self,
        given: &DataMap,
        options: &Options,
        tracer: Option<&mut dyn ReleaseTracer>,
        mut warnings: Vec<Warning>,
        on_file: &dyn Fn(&RenderedFile),
    ) -> Result<Rendering, Error> {
        let _budget = Budget::begin(options.limits);
        let _sweep = CycleSweep::begin();
        // Values cannot leave this thread, so the others compile meanwhile.
        let (resolved, sources, values) = with_helpers(|scope| {
            let compile = |mut texts: Vec<_>| {
                texts.retain(|&text| !self.is_compiled(text));
                if !texts.is_empty() {
                    scope.spawn(move |_| self.compile_ahead(&texts, options.limits));
                }
            };
            compile(self.chart().templates.iter().map(File::text).collect());
            let resolved = Resolved::new(self.chart(), given, self.helm(), &mut warnings)
                .map_err(|cause| name_failed_check(cause, "chart dependencies processing failed", self.helm()))
                .map_err(Stage::Dependencies.error())?;
            let sources = execute::sources(&resolved, &|_| true);
            compile(sources.iter().filter(|source| !source.is_of_root()).map(|source| source.text).collect());
            let values = coalesce(&resolved, given, self.helm(), options.mode, &mut warnings)?;
            schemas::check(&resolved, &values, self, options, &mut warnings)?;
            Ok::<_, Error>((resolved, sources, values))
        })?;
        if options.mode == Mode::Template {
            check_kube_version(self.chart(), self.helm(), options)?;
        }
        let mut rendering =
            Execution { renderer: self, options, harness: None, on_file }.run(&resolved, &sources, values, tracer)?;
        rendering.warnings.splice(..0, warnings);
        Ok(rendering)
    }
}

/// Runs work on this thread, and then waits outside the budget for the jobs that it spawned.
fn with_helpers<'s, T>(work: impl FnOnce(&rayon::Scope<'s>) -> T) -> T {
    let (result, _suspension) = rayon::in_place_scope(|scope| (work(scope), limits::suspend()));
    result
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
    let fault = if name.is_empty() { "no name provided" } else { RELEASE_NAME_RULE };
    let cause = rutter_chart::Error::invalid(format!("release name {}: {fault}", quote(name)));
    Err(name_failed_check(cause, "release name check failed", helm))
}

fn name_failed_check(cause: rutter_chart::Error, check: &str, helm: &HelmVersion) -> rutter_chart::Error {
    if helm.names_failed_checks { cause.context(check) } else { cause }
}

fn coalesce(
    resolved: &Resolved,
    given: &DataMap,
    helm: &HelmVersion,
    mode: Mode,
    warnings: &mut Vec<Warning>,
) -> Result<Map, Error> {
    let values = resolved.coalesce(given, helm, warnings).map_err(Stage::Values.error())?;
    if mode == Mode::Lint {
        // Helm's linter coalesces twice, which brings back the defaults that a null removed.
        resolved.coalesce_into(&values, helm, warnings).map_err(Stage::LintValues.error())?;
    }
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
