//! The steps of `helm template`, from a chart and values to rendered files.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use rutter_chart::{Chart, Concern, File, HelmRelease, Resolved, Warning, path};
use rutter_template::{Program, Tracer};
use rutter_value::limits::{Budget, Limits};
use rutter_value::strconv::quote;
use rutter_value::{CycleSweep, DataMap, Map, Text};

use crate::{Error, KubeVersion, Options, execute};

const RELEASE_NAME_RULE: &str = r"invalid release name, must match regex ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$ and the length must not be longer than 53";

/// A chart that is ready to render any number of releases. Each distinct template is compiled once, on first use.
pub struct Renderer {
    chart: Chart,
    helm: &'static HelmRelease,
    /// A slot for each distinct template.
    programs: Vec<OnceLock<Arc<Program>>>,
    /// The slot of each template, by the address of its text in the chart.
    slots: FxHashMap<usize, usize>,
}

/// What a template wrote, or a CRD as it is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RenderedFile {
    /// As `# Source:` lines give it.
    pub path: String,
    pub text: Text,
}

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Rendering {
    /// In the order of their paths, `NOTES.txt` included.
    pub files: Vec<RenderedFile>,
    /// The path and the contents of each file in the `crds/` of the enabled charts.
    pub crds: Vec<(String, rutter_value::Blob)>,
    pub warnings: Vec<String>,
}

impl Renderer {
    pub fn new(chart: Chart, helm: &'static HelmRelease) -> Renderer {
        let (mut distinct, mut slots) = (FxHashMap::<&Text, usize>::default(), FxHashMap::default());
        let mut pending = vec![&chart];
        while let Some(chart) = pending.pop() {
            for text in chart.templates.iter().map(File::text) {
                let next = distinct.len();
                slots.insert(address(text), *distinct.entry(text).or_insert(next));
            }
            pending.extend(&chart.subcharts);
        }
        Renderer { programs: vec![OnceLock::new(); distinct.len()], chart, helm, slots }
    }

    pub fn chart(&self) -> &Chart {
        &self.chart
    }

    pub fn helm(&self) -> &'static HelmRelease {
        self.helm
    }

    /// Renders a release with all of `helm template`'s checks, but for those of the documents.
    pub fn render(&self, values: &DataMap, options: &Options) -> Result<Rendering, Error> {
        self.check_installable(&options.name)?;
        let (_budget, _sweep) = (Budget::begin(options.limits), CycleSweep::begin());
        let mut warnings = self.chart.warnings.clone();
        if self.chart.metadata.deprecated {
            warnings.push(Warning::new(Concern::Metadata("deprecated"), "this chart is deprecated"));
        }
        // Values cannot leave this thread, so the others compile meanwhile.
        let (resolved, sources, values) = rayon::in_place_scope(|scope| {
            let compile = |texts: Vec<_>| scope.spawn(move |_| self.compile(&texts, options.limits));
            compile(self.chart.templates.iter().map(File::text).collect());
            let resolved = Resolved::new(&self.chart, values, self.helm, &mut warnings);
            let resolved =
                resolved.map_err(|error| self.failed_check("chart dependencies processing failed", error))?;
            let sources = execute::sources(&resolved);
            compile(sources.iter().filter(|source| !source.is_of_root()).map(|source| source.text).collect());
            let values = resolved.coalesce(values, self.helm, &mut warnings)?;
            self.check_schemas(&resolved, &values, options)?;
            Ok::<_, Error>((resolved, sources, values))
        })?;
        self.check_kube_version(options)?;
        let mut rendering = execute::Execution { renderer: self, options }.run(&resolved, &sources, values, None)?;
        rendering.warnings.splice(..0, warnings.iter().map(Warning::to_string));
        Ok(rendering)
    }

    /// Only executes the templates, with values that are coalesced already. The caller begins the
    /// [`Budget`] and the [`CycleSweep`].
    pub fn execute(
        &self,
        resolved: &Resolved,
        values: Map,
        options: &Options,
        tracer: Option<&mut dyn Tracer>,
    ) -> Result<Rendering, Error> {
        let sources = execute::sources(resolved);
        self.compile(&sources.iter().map(|source| source.text).collect::<Vec<_>>(), options.limits);
        execute::Execution { renderer: self, options }.run(resolved, &sources, values, tracer)
    }

    /// A template of this chart, compiled. Name an error's file with `in_file`.
    pub fn program(&self, source: &Text) -> Result<Arc<Program>, rutter_template::Error> {
        let slot = self.slots.get(&address(source)).map(|&slot| &self.programs[slot]);
        if let Some(program) = slot.and_then(OnceLock::get) {
            return Ok(program.clone());
        }
        let program = Arc::new(Program::compile(source.clone(), crate::functions(self.helm))?);
        Ok(slot.map_or(&program, |slot| slot.get_or_init(|| program.clone())).clone())
    }

    /// Compiles templates on all threads. An error comes up again when its turn comes.
    fn compile(&self, texts: &[&Text], limits: Limits) {
        // Executing pays for the programs' memory; this only keeps from running far ahead of that.
        let (size, most) = (AtomicU64::new(0), limits.steps.saturating_mul(2));
        texts.par_iter().with_max_len(4).filter(|_| size.load(Relaxed) < most).for_each(|text| {
            let _budget = Budget::begin(limits);
            size.fetch_add(self.program(text).map_or(0, |program| program.size() as u64), Relaxed);
        });
    }

    fn check_installable(&self, name: &str) -> Result<(), rutter_chart::Error> {
        let invalid = rutter_chart::Error::invalid;
        if self.chart.is_library() {
            return Err(invalid("library charts are not installable".to_owned()));
        }
        let missing = self.chart.missing_dependencies().join(", ");
        if !missing.is_empty() {
            return Err(invalid(format!("found in Chart.yaml, but missing in charts/ directory: {missing}"))
                .context(self.helm.missing_dependencies_advice));
        }
        let is_label = |label: &str| {
            let is_allowed = |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-');
            !label.is_empty() && !label.starts_with('-') && !label.ends_with('-') && label.bytes().all(is_allowed)
        };
        if name.len() <= 53 && name.split('.').all(is_label) {
            return Ok(());
        }
        let fault = if name.is_empty() { "no name provided" } else { RELEASE_NAME_RULE };
        Err(self.failed_check("release name check failed", invalid(format!("release name {}: {fault}", quote(name)))))
    }

    fn failed_check(&self, check: &str, error: rutter_chart::Error) -> rutter_chart::Error {
        if self.helm.names_failed_checks { error.context(check) } else { error }
    }

    /// Checks coalesced values against the schema of each chart.
    pub fn check_schemas(&self, root: &Resolved, values: &Map, options: &Options) -> Result<(), Error> {
        if options.skip_schema_validation {
            return Ok(());
        }
        let schema_options = rutter_schema::Options {
            schema_dir: options.schema_dir.clone(),
            refuse_urns: self.helm.refuses_schema_urns,
        };
        let validate = |schema, values: &Map| rutter_schema::validate(schema, &values.clone().into(), &schema_options);
        let (mut report, mut explanation, mut pending) = (String::new(), None, vec![(root, values.clone())]);
        while let Some((chart, values)) = pending.pop() {
            if let Some(Err(error)) = chart.chart.schema().map(|schema| validate(schema, &values)) {
                let file = path::join(&chart.path, "values.schema.json");
                match error {
                    rutter_schema::Error::Limit(limit) => return Err(execute::exceeded(limit, &file)),
                    rutter_schema::Error::NotJson { line, .. } => {
                        explanation.get_or_insert(format!("{file}: line {line} is not valid JSON"));
                    }
                    _ => {}
                }
                report += &format!("{}:\n{error}", chart.name);
            }
            let values_of = |subchart: &Resolved| values.get(&subchart.name)?.as_map().cloned();
            pending.extend(chart.subcharts.iter().rev().filter_map(|subchart| Some((subchart, values_of(subchart)?))));
        }
        if report.is_empty() { Ok(()) } else { Err(Error::Schema { report, explanation }) }
    }

    /// Checks the Kubernetes version against the range in `Chart.yaml`.
    pub fn check_kube_version(&self, options: &Options) -> Result<(), Error> {
        let (required, actual) = (&self.chart.metadata.kube_version, self.kube_version(options));
        if required.is_empty() || self.helm.is_in_range(&actual.normalized(), required) {
            return Ok(());
        }
        Err(Error::KubeVersion { required: required.clone(), actual: actual.shown(self.helm) })
    }

    pub(crate) fn kube_version(&self, options: &Options) -> KubeVersion {
        options.kube_version.clone().unwrap_or_else(|| KubeVersion::default_of(self.helm))
    }
}

fn address(text: &Text) -> usize {
    std::ptr::from_ref(text).addr()
}
