//! Executes the templates of a release, in Helm's order and on one thread: they can change the values that the
//! later ones see.

use std::borrow::Cow;
use std::sync::Arc;

use rutter_chart::values::table;
use rutter_chart::{Metadata, Resolved, path};
use rutter_sprig::Environment;
use rutter_template::{Cause, TemplateSet};
use rutter_value::{Map, Text, Value, limits, scan};

use crate::error::{Error, Stage};
use crate::file_filter::FileFilter;
use crate::functions::{self, State, TPL_FILE};
use crate::harness::Harness;
use crate::manifests::RenderedFile;
use crate::memo::Memo;
use crate::objects;
use crate::options::Options;
use crate::renderer::Renderer;
use crate::rendering::Rendering;
use crate::tracer::ReleaseTracer;

/// A template file of the release.
pub(crate) struct TemplateFile<'c> {
    pub path: String,
    pub text: &'c Text,
    /// The index of its chart, counted as [`Resolved::descendants`] gives them.
    chart: usize,
}

impl TemplateFile<'_> {
    pub fn is_of_root(&self) -> bool {
        self.chart == 0
    }
}

/// The templates in Helm's order: deeper paths first, so that a parent's definitions win, then by name, descending.
/// `selects` chooses by path among the templates that are not partials.
pub(crate) fn template_files<'c>(root: &Resolved<'c>, selects: &dyn Fn(&str) -> bool) -> Vec<TemplateFile<'c>> {
    let mut templates = Vec::new();
    for (index, chart) in root.descendants().enumerate() {
        let usable = chart.chart.templates.iter().filter(|file| !chart.chart.is_library() || is_partial(&file.name));
        templates.extend(usable.map(|file| TemplateFile {
            path: path::join(&chart.path, &file.name),
            text: file.text(),
            chart: index,
        }));
    }
    templates.retain(|template| is_partial(&template.path) || selects(&template.path));
    let mut keyed: Vec<_> =
        templates.into_iter().map(|template| (scan::count(template.path.as_bytes(), b'/'), template)).collect();
    keyed.sort_by(|(a_depth, a), (b_depth, b)| (a_depth, &a.path).cmp(&(b_depth, &b.path)));
    let mut templates: Vec<_> = keyed.into_iter().rev().map(|(_, template)| template).collect();
    // Of two files with one path, the later replaces the earlier.
    templates.dedup_by(|a, b| a.path == b.path);
    templates
}

fn is_partial(name: &str) -> bool {
    path::base(name).starts_with('_')
}

/// The execution of one release's templates.
pub(crate) struct Execution<'r, 'a> {
    pub renderer: &'r Renderer,
    pub options: &'a Options,
    pub harness: Option<&'a Harness<'a>>,
    /// Called with each file as soon as its template has run.
    pub on_file: &'a dyn Fn(&RenderedFile),
}

/// What all the charts of a release share, and each one's dot with its `BasePath`.
struct Dots {
    release: Map,
    capabilities: Value,
    /// In the order of [`Resolved::descendants`].
    by_chart: Vec<(Map, Text)>,
}

impl Execution<'_, '_> {
    pub fn run(
        &self,
        root: &Resolved,
        templates: &[TemplateFile],
        filter: &mut dyn FileFilter,
        values: Map,
        mut tracer: Option<&mut dyn ReleaseTracer>,
    ) -> Result<Rendering, Error> {
        let helm = self.renderer.helm();
        let set = self.template_set(templates)?;
        let api_versions = objects::api_versions(helm, self.options);
        let capabilities = objects::capabilities(helm, self.options, api_versions.clone(), self.harness);
        let mut dots =
            Dots { release: objects::release(self.options, self.harness), capabilities, by_chart: Vec::new() };
        self.add_dot(root, 0, values, &mut dots);
        if let Some(tracer) = tracer.as_deref_mut() {
            show_dots(tracer, root, &dots);
        }
        filter.begin(&Vec::from_iter(root.descendants().map(|chart| chart.path.as_str())), &api_versions);
        let executed = self.execute_files(&set, templates, filter, &dots, tracer.as_deref_mut());
        if let Some(tracer) = tracer {
            tracer.finished();
        }
        let mut rendering = executed?;
        self.renderer.chart().check_reads().map_err(Stage::Execution.error())?;
        rendering.files.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        let notes_path = path::join(&root.path, "templates/NOTES.txt");
        rendering.notes = rendering.files.iter().find(|file| file.path == notes_path).map(|file| file.text.clone());
        for chart in root.descendants() {
            let crds = chart.chart.crds().map(|file| (path::join(&chart.path, &file.name), file.contents.clone()));
            rendering.crds.extend(crds);
        }
        Ok(rendering)
    }

    fn failed(&self, error: rutter_template::Error) -> Error {
        Error::Template { error, helm: self.renderer.helm() }
    }

    /// A set that an earlier render has built is paid for all the same, so that limits do not depend on other renders.
    fn template_set(&self, templates: &[TemplateFile]) -> Result<Arc<TemplateSet>, Error> {
        let files = || templates.iter().map(|file| (file.path.as_str(), file.text));
        let known = self.renderer.template_sets.find(files());
        let mut set = TemplateSet::new(TPL_FILE, functions::functions(self.renderer.helm()).clone());
        for (path, text) in files() {
            let program = self.renderer.program_within(text, self.options);
            let program = program.map_err(|error| self.failed(error.in_file(path)))?;
            // Twice its size, since those that were compiled ahead may come on top.
            limits::charge(2 * program.size() / limits::BYTES_PER_STEP)
                .map_err(|limit| Error::exceeded(limit, path))?;
            if known.is_none() {
                limits::unmetered(|| set.add(path, &program)).map_err(|error| self.failed(error))?;
            }
        }
        Ok(known.unwrap_or_else(|| self.renderer.template_sets.keep(files(), set)))
    }

    fn execute_files(
        &self,
        set: &TemplateSet,
        templates: &[TemplateFile],
        filter: &mut dyn FileFilter,
        dots: &Dots,
        tracer: Option<&mut (dyn ReleaseTracer + '_)>,
    ) -> Result<Rendering, Error> {
        let helm = self.renderer.helm();
        let mut runtime = functions::runtime(set, helm, self.options);
        *runtime.state() = self.renderer.yaml_cache.clone();
        if let Some(harness) = self.harness {
            runtime.state::<State>().lookup = harness.lookup.clone();
            runtime.state::<Environment>().shared_secrets = Some(self.renderer.secrets.clone());
        }
        let is_traced = tracer.is_some();
        if let Some(tracer) = tracer {
            runtime.set_tracer(tracer);
            // Whoever traces a chart renders it more than once.
            self.renderer.yaml_cache.keep_from_first_reading();
        }
        runtime.state::<State>().memo = Some(Memo::new());
        let mut template = Map::new();
        let mut files = Vec::new();
        let (mut failures, mut writers) = (Vec::new(), Vec::new());
        let mut output_size = 0;
        for TemplateFile { path, chart, .. } in templates.iter().filter(|template| !is_partial(&template.path)) {
            let (dot, base_path) = &dots.by_chart[*chart];
            let next = Map::from_iter([("Name", path.as_str().into()), ("BasePath", base_path.clone())]);
            let previous = std::mem::replace(&mut template, next.with_type(objects::values_type(helm)).passing());
            replace_template(dot, &previous, &template, runtime.state::<State>().memo.as_mut());
            let output = if filter.executes(path, dot) {
                runtime.state::<State>().memo.iter_mut().for_each(Memo::begin_file);
                let output = runtime.execute(path, dot.clone().with_type(objects::values_type(helm)).into());
                if runtime.state::<State>().memo.as_mut().is_some_and(|memo| memo.end_file(is_traced)) {
                    writers.push(path.clone());
                }
                let output = output.map(functions::without_no_value);
                filter.executed(path, dot, output.as_ref().ok());
                output
            } else {
                let Some(text) = filter.known_output() else { continue };
                Ok(text)
            };
            let text = match output {
                Ok(text) => text,
                Err(error) if self.options.keeps_going && !matches!(error.cause(), Cause::Limit(_)) => {
                    failures.push((path.clone(), error));
                    continue;
                }
                Err(error) => return Err(self.failed(error)),
            };
            output_size += text.len();
            limits::output_fits(output_size).map_err(|limit| Error::exceeded(limit, path))?;
            let file = RenderedFile { path: path.clone(), text };
            (self.on_file)(&file);
            files.push(file);
        }
        let warnings = std::mem::take(&mut runtime.state::<State>().warnings);
        Ok(Rendering { files, warnings, failures, writers, ..Rendering::default() })
    }

    /// What `.Chart` holds for a chart that lies `depth` below the top one.
    fn metadata<'m>(&self, own: &'m Metadata, depth: usize) -> Cow<'m, Metadata> {
        let mut metadata = Cow::Borrowed(own);
        // helm-unittest's copy of a chart leaves `deprecated` out, and its versions reach the nearest subcharts too.
        if own.deprecated && self.harness.is_some() {
            metadata.to_mut().deprecated = false;
        }
        if depth == 0 || depth == 1 && self.harness.is_some() {
            if let Some(version) = &self.options.chart_version {
                metadata.to_mut().version.clone_from(version);
            }
            if let Some(version) = &self.options.app_version {
                metadata.to_mut().app_version.clone_from(version);
            }
        }
        metadata
    }

    fn add_dot(&self, chart: &Resolved, depth: usize, values: Map, dots: &mut Dots) -> Map {
        let helm = self.renderer.helm();
        let metadata = self.metadata(&chart.chart.metadata, depth);
        let subcharts = Map::new();
        let dot = Map::from_iter([
            ("Chart", objects::chart(chart, &metadata, depth == 0, helm)),
            ("Files", objects::files(&chart.chart.files).into()),
            ("Release", dots.release.clone().into()),
            ("Capabilities", dots.capabilities.clone()),
            ("Values", values.clone().with_type(objects::values_type(helm)).into()),
            ("Subcharts", subcharts.clone().into()),
        ]);
        dots.by_chart.push((dot.clone(), path::join(&chart.path, "templates").into()));
        for subchart in &chart.subcharts {
            // Helm reads the name as a path, so a subchart with a dot in its name gets no values.
            let values = table(&values, subchart.name.as_bytes()).unwrap_or_default();
            subcharts.insert(subchart.name.as_str(), self.add_dot(subchart, depth + 1, values, dots));
        }
        dot
    }
}

/// Sets `.Template`. No output in the memo has read the previous one, but any may have read what a chart put there.
fn replace_template(dot: &Map, previous: &Map, next: &Map, memo: Option<&mut Memo>) {
    let is_previous = |held: &Value| held.as_map().is_some_and(|held| held.address() == previous.address());
    let write = || dot.insert("Template", next.clone());
    match memo {
        Some(memo) if dot.inspect(b"Template", is_previous) == Some(true) => memo.overlook(write),
        _ => write(),
    }
}

fn show_dots(tracer: &mut dyn ReleaseTracer, root: &Resolved, dots: &Dots) {
    let mut pending = vec![(root, Vec::new())];
    for (dot, _) in &dots.by_chart {
        let Some((chart, scope)) = pending.pop() else { break };
        tracer.chart_prepared(&chart.path, &scope, dot);
        let subcharts = chart.subcharts.iter().rev();
        pending.extend(subcharts.map(|subchart| (subchart, [&scope[..], &[subchart.name.as_str()]].concat())));
    }
}
