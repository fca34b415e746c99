//! The settings of a run, and the charts and files that it goes over.

use std::path::Path;

use rayon::prelude::*;
use rutter_chart::values::UserValues;
use rutter_chart::{Error, LoadOptions, path};
use rutter_engine::{KubeVersion, Options, ProgramCache, Renderer};
use rutter_kube::{Cluster, Definitions, PodSecurity, Settings};
use rutter_lint::{Linter, Subject};
use rutter_value::Text;

use crate::blame::CheckedFile;
use crate::chart_files::{self, FileLint};
use crate::manifests::{Documents, Part, Target};
use crate::source::Source;
use crate::tree::ChartTree;
use crate::values::ValueSet;
use crate::{Exploration, Finding, Report, Rule, Severity, chart_check, definitions, discover, ignore};

/// The settings of one run. Threads can share it.
pub struct Checker {
    /// There is at least one.
    pub(crate) platforms: Vec<Platform>,
    pub(crate) linter: Linter,
    /// As they were given.
    options: Options,
    load: LoadOptions,
    definitions: Definitions,
    ignored: Vec<Rule>,
    /// The Pod Security Standard that every pod must meet.
    pub pod_security: Option<PodSecurity>,
    /// A kind without a schema is an error.
    pub requires_schemas: bool,
    /// Looks for faults behind each chart's switches too.
    pub exploration: Option<Exploration>,
}

/// One version of Kubernetes, and what templates see on it.
pub(crate) struct Platform {
    pub options: Options,
    pub cluster: Cluster,
}

/// Something to check.
pub enum Input {
    /// A chart's folder or archive.
    ChartAt(String),
    /// A chart that was loaded some other way.
    Chart(Box<Subject>),
    /// Kubernetes objects as YAML or JSON, with the name to report them under.
    Manifests(String, Text),
}

impl Checker {
    /// Templates see the API versions of a real cluster of the chosen Kubernetes, and those in `options`.
    /// Fails for a Kubernetes that the tables do not cover.
    pub fn new(mut options: Options, load: LoadOptions) -> Result<Checker, Error> {
        // Nobody uses the output, and the same chart should give the same findings each time.
        options.quick_keys = true;
        options.seed.get_or_insert_with(|| "check".into());
        let mut checker = Checker {
            platforms: Vec::new(),
            linter: Linter::new(load.clone(), options.clone()),
            options,
            load,
            definitions: Definitions::default(),
            ignored: Vec::new(),
            pod_security: None,
            requires_schemas: false,
            exploration: None,
        };
        checker.platforms.push(checker.platform(checker.options.kube_version.clone())?);
        Ok(checker)
    }

    pub(crate) fn platform(&self, version: Option<KubeVersion>) -> Result<Platform, Error> {
        let (major, minor) =
            version.as_ref().map_or((1, self.load.helm.kube_minor.into()), |own| (own.major(), own.minor()));
        let Some(cluster) = u32::try_from(minor).ok().filter(|_| major == 1).and_then(Cluster::new) else {
            let (oldest, newest) = Cluster::known_minors().into_inner();
            let message =
                format!("there are no schemas for Kubernetes {major}.{minor}: choose 1.{oldest} to 1.{newest}");
            return Err(Error::invalid(message));
        };
        let mut options = self.options.clone();
        options.kube_version = version;
        options.api_versions.extend(cluster.api_versions());
        options.replaces_api_versions = true;
        Ok(Platform { options, cluster })
    }

    /// Checks everything on this version of Kubernetes too.
    pub fn add_kube_version(&mut self, version: KubeVersion) -> Result<(), Error> {
        self.platforms.push(self.platform(Some(version))?);
        Ok(())
    }

    /// Switches a rule off.
    pub fn ignore(&mut self, rule: Rule) {
        self.ignored.push(rule);
    }

    /// Adds the CustomResourceDefinitions of a chart, or those and kubeconform's JSON schemas in a file or below a folder.
    pub fn add_definitions(&mut self, location: &Path) -> Result<(), Error> {
        let name = location.to_string_lossy();
        if discover::is_chart(location) {
            return self.add_definitions_of(&Subject::open(&name, &self.load, &ProgramCache::default())?);
        }
        if !definitions::add_files(&mut self.definitions, location, self.load.helm)? {
            return Err(Error::invalid(format!("{name} holds no CustomResourceDefinition")));
        }
        self.serve_definitions();
        Ok(())
    }

    /// Adds the CustomResourceDefinitions that a chart installs with its defaults.
    pub fn add_definitions_of(&mut self, chart: &Subject) -> Result<(), Error> {
        let renderer = chart.renderer().map_err(Error::clone);
        let added =
            renderer.and_then(|it| definitions::add_chart(&mut self.definitions, it, &self.platforms[0].options));
        let advice = "render it with the values that it needs, and give that output to --crds";
        if !added.map_err(|error| error.context(chart.name()).explained(advice))? {
            return Err(
                Error::invalid(format!("{} installs no CustomResourceDefinition", chart.name())).explained(advice)
            );
        }
        self.serve_definitions();
        Ok(())
    }

    /// A cluster that has the definitions serves their APIs.
    fn serve_definitions(&mut self) {
        let served = self.definitions.api_versions();
        for options in self.platforms.iter_mut().map(|platform| &mut platform.options).chain([&mut self.options]) {
            options.api_versions.extend(served.iter().cloned());
            options.api_versions.sort_unstable();
            options.api_versions.dedup();
        }
    }

    /// Checks each chart as [`Checker::check_chart`] does, and all the manifests together as one release.
    pub fn check(&self, inputs: &[Input], given: &UserValues) -> Result<Report, Error> {
        let programs = ProgramCache::default();
        let check = |input: &Input| match input {
            Input::ChartAt(name) => {
                let subject = Subject::open(name, &self.load, &programs).map_err(|error| error.context(name))?;
                Ok(self.check_chart(&subject, given))
            }
            Input::Chart(subject) => Ok(self.check_chart(subject, given)),
            Input::Manifests(..) => Ok(Report::default()),
        };
        // Gathering them all first makes the first error in order the one that is returned.
        let reports: Vec<Result<Report, Error>> = inputs.par_iter().map(check).collect();
        let mut report = Report::sum(reports.into_iter().collect::<Result<Vec<_>, _>>()?);
        let mut files = Vec::new();
        for input in inputs {
            if let Input::Manifests(name, bytes) = input {
                files.push(Source::decoded(name, bytes)?);
            }
        }
        if let Some(first) = files.first() {
            let of_files = self.check_manifests(&files);
            // A command that failed before the pipe leaves nothing to check.
            if of_files.objects == 0 && of_files.findings.is_empty() && of_files.ignored == 0 {
                return Err(Error::invalid(format!("{} holds no object to check", first.name)));
            }
            report.absorb(of_files);
        }
        Ok(report)
    }

    /// Checks YAML from anywhere as Kubernetes objects. Findings are placed in the text itself, under this name.
    pub fn check_text(&self, name: &str, text: &Text) -> Report {
        self.check_manifests(&[Source::saved(name, text.clone())])
    }

    fn check_manifests(&self, files: &[Source]) -> Report {
        let on_platform = |platform: &Platform| {
            // Nobody knows how they will be applied.
            let target = Target { applies_server_side: false, ..self.target(platform) };
            self.naming(platform, self.check_files(&Vec::from_iter(files), &target))
        };
        let mut report = Report::sum(self.platforms.iter().map(on_platform));
        report.findings.extend(files.iter().flat_map(ignore::unknown_in_comments));
        self.finish(report, &[])
    }

    /// Checks a chart with the given values. If none are given, it does so with its defaults and with each
    /// `ci/*-values.yaml`.
    pub fn check_chart(&self, subject: &Subject, given: &UserValues) -> Report {
        let lint_files = |tree| FileLint { subject, tree, helm: self.load.helm }.run(&self.linter);
        let mut report = Report { charts: 1, ..Report::default() };
        let Ok(renderer) = subject.renderer() else {
            return self.finish(Report { findings: lint_files(None), failed_renders: 1, ..report }, &[]);
        };
        let tree = ChartTree::new(renderer.chart(), subject.name());
        let mut sets = vec![ValueSet::new(given)];
        if given.files().is_empty() && given.as_map().is_empty() {
            sets.extend(self.ci_value_sets(subject, &tree, &mut report));
        }
        let (linted, rendered) =
            rayon::join(|| lint_files(Some(&tree)), || chart_check::run(self, renderer, &tree, &sets));
        report.findings.extend(linted);
        report.absorb(rendered);
        let root = format!("{}/", tree.root().folder);
        report.findings.retain_mut(|finding| {
            let within_chart = finding.location.file.strip_prefix(&root).unwrap_or(&finding.location.file);
            finding.stable_file = path::join(&renderer.chart().metadata.name, within_chart);
            // Nobody edits a packed subchart, so only what breaks the release is worth saying of one.
            finding.severity == Severity::Error || finding.rule == Rule::NotChecked || !within_chart.contains(".tgz/")
        });
        let ignored = ignore::by_chart(renderer.chart(), &tree.root().descriptor("Chart.yaml"), &mut report.findings);
        self.finish(report, &ignored)
    }

    /// Only renders and explores a chart, with these values and none from `ci/`. The name is for messages.
    pub fn explore(&self, renderer: &Renderer, name: &str, given: &UserValues) -> Report {
        chart_check::run(self, renderer, &ChartTree::new(renderer.chart(), name), &[ValueSet::new(given)])
    }

    /// Takes out what is switched off, and leaves one finding for each cause.
    fn finish(&self, mut report: Report, ignored_by_chart: &[Rule]) -> Report {
        let is_off = |finding: &mut Finding| {
            self.ignored.contains(&finding.rule)
                || ignored_by_chart.contains(&finding.rule)
                || ignore::by_comment(finding)
        };
        let mut off = Report { findings: report.findings.extract_if(.., is_off).collect(), ..Report::default() };
        off.merge_causes();
        report.merge_causes();
        Report { ignored: off.findings.len(), ..report }
    }

    pub(crate) fn target<'a>(&'a self, platform: &'a Platform) -> Target<'a> {
        let settings = Settings {
            namespace: &platform.options.namespace,
            release_name: None,
            definitions: vec![&self.definitions],
            pod_security: self.pod_security,
            requires_schemas: self.requires_schemas,
        };
        Target { cluster: platform.cluster, settings, applies_server_side: self.load.helm.applies_server_side }
    }

    /// Says in each finding which version of Kubernetes it is for, if there are several.
    pub(crate) fn naming(&self, platform: &Platform, mut report: Report) -> Report {
        for finding in report.findings.iter_mut().filter(|_| self.platforms.len() > 1) {
            finding.kube_version = Some(format!("1.{}", platform.cluster.minor()));
        }
        report
    }

    /// Checks files that no template wrote.
    pub(crate) fn check_files(&self, sources: &[&Source], target: &Target) -> Report {
        let files: Vec<_> = sources.iter().map(|source| CheckedFile::plain(source)).collect();
        let parts = files.iter().flat_map(|file| Part::all_of(file, self.load.helm.splitting));
        target.check(&Documents::read(parts), None)
    }

    /// A file that cannot be read adds a finding in place of a set.
    fn ci_value_sets(&self, subject: &Subject, tree: &ChartTree, report: &mut Report) -> Vec<ValueSet> {
        let helm = self.load.helm;
        let mut add_finding = |error: &Error| {
            let faulty = error.file().map(|file| Source::saved(&file.name, file.text.clone()));
            let file = faulty.unwrap_or_else(|| tree.root().descriptor("Chart.yaml"));
            report.findings.push(Finding { is_blocking: true, ..chart_files::unreadable(&file, error, helm) });
            report.failed_renders += 1;
        };
        let read = |name: &String| {
            let mut values = UserValues::new(helm);
            values.add_file(&path::join(&tree.root().folder, name), &subject.read(name)?)?;
            Ok(ValueSet::new(&values))
        };
        let names = discover::ci_values(subject.files()).inspect_err(&mut add_finding).unwrap_or_default();
        names.iter().filter_map(|name| read(name).inspect_err(&mut add_finding).ok()).collect()
    }
}
