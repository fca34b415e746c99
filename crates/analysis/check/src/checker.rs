//! The settings of a run, and the charts and files that it goes over.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use rutter_chart::values::UserValues;
use rutter_chart::{Error, LoadOptions, native, path};
use rutter_engine::{KubeVersion, Options, ProgramCache, Renderer};
use rutter_kube::{Definitions, Loaded, PodSecurity, Policies, SchemaLocation};
use rutter_lint::{LintTarget, Linter};
use rutter_report::{Severity, SourceFile};
use rutter_value::Text;

use crate::chart_check::Prepared;
use crate::chart_files::{self, FileLint};
use crate::declaration::Declaration;
use crate::explore::Exploration;
use crate::finding::Finding;
use crate::fix::{InputLog, RenderLog};
use crate::manifests::ObjectChecker;
use crate::platform::{Environment, Platform};
use crate::report::Report;
use crate::rule::Rule;
use crate::rules::stale_dependency;
use crate::rules::unknown_rule;
use crate::source;
use crate::tree::ChartTree;
use crate::values::set::ValueSet;
use crate::{chart_check, definitions, discover, ignore, policies};

/// The settings of one run. Threads can share it.
pub struct Checker {
    /// There is at least one.
    platforms: Vec<Platform>,
    linter: Linter,
    /// As they were given.
    options: Options,
    load: LoadOptions,
    definitions: Arc<Definitions>,
    policies: Arc<Policies>,
    ignored: Vec<Rule>,
    severities: Vec<(Rule, Option<Severity>)>,
    /// A baseline names a file outside its chart from this folder, and without one as the file was given.
    pub baseline_folder: Option<PathBuf>,
    /// The Pod Security Standard that every pod must meet.
    pub pod_security: Option<PodSecurity>,
    /// A kind without a schema is an error.
    pub requires_schemas: bool,
    /// Findings show the values of Secrets, which are otherwise masked.
    pub shows_secrets: bool,
    /// Looks for bugs behind each chart's switches too.
    pub exploration: Option<Exploration>,
    /// Present for a release that Flux or Argo CD installs.
    pub declaration: Option<Declaration>,
    /// How the objects are applied, where a declaration says so.
    pub applies_server_side: Option<bool>,
    /// Records what is checked, while fixes are being proved.
    pub log: Option<Arc<RenderLog>>,
}

/// One way in which a chart is rendered.
pub struct ChartUse<'a> {
    /// The checker with the release's name and its versions of Kubernetes.
    pub checker: &'a Checker,
    pub values: &'a UserValues,
    /// Each `ci/*-values.yaml` is applied over the values too, in a render of its own.
    pub takes_ci_files: bool,
    /// What findings call it, if it is a listed release.
    pub release: Option<&'a str>,
    /// How the copies in `charts/` differ from what the chart asks for, each as the end of a sentence about the chart.
    pub stale_copies: &'a [String],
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
            definitions: Arc::default(),
            policies: Arc::default(),
            ignored: Vec::new(),
            severities: Vec::new(),
            baseline_folder: None,
            pod_security: None,
            requires_schemas: false,
            shows_secrets: false,
            exploration: None,
            declaration: None,
            applies_server_side: None,
            log: None,
        };
        checker.platforms.push(checker.environment().platform(checker.options.kube_version.clone())?);
        Ok(checker)
    }

    /// A checker with this one's definitions and rules, for another release. It does not explore.
    pub fn for_release(&self, mut options: Options, load: LoadOptions) -> Result<Checker, Error> {
        options.api_versions.extend(self.definitions.api_versions());
        Ok(Checker {
            definitions: self.definitions.clone(),
            policies: self.policies.clone(),
            ignored: self.ignored.clone(),
            severities: self.severities.clone(),
            baseline_folder: self.baseline_folder.clone(),
            pod_security: self.pod_security,
            requires_schemas: self.requires_schemas,
            shows_secrets: self.shows_secrets,
            log: self.log.clone(),
            ..Checker::new(options, load)?
        })
    }

    /// Checks everything on this version of Kubernetes too.
    pub fn add_kube_version(&mut self, version: KubeVersion) -> Result<(), Error> {
        self.platforms.push(self.environment().platform(Some(version))?);
        Ok(())
    }

    /// Switches a rule off.
    pub fn ignore(&mut self, rule: Rule) {
        self.ignored.push(rule);
    }

    /// Gives a rule's findings this severity, or with `None` switches them off, as a repository's settings ask. A finding
    /// that the rule itself has made a mere note stays a note, and a blocking one stays as it is.
    pub fn set_severity(&mut self, rule: Rule, severity: Option<Severity>) {
        self.severities.push((rule, severity));
    }

    /// Adds the CustomResourceDefinitions of a chart, or those and kubeconform's JSON schemas in a file or below a folder.
    pub fn add_definitions(&mut self, files: &rutter_files::Files, location: &Path) -> Result<(), Error> {
        let name = location.to_string_lossy();
        let load = &self.load.with_files(files.clone());
        if rutter_chart::find::is_archive(location) || rutter_chart::find::is_chart_folder(files, location) {
            return self.add_definitions_of(&LintTarget::open(&name, load, &ProgramCache::default())?);
        }
        if !definitions::add_files(Arc::make_mut(&mut self.definitions), location, load)? {
            return Err(Error::invalid(format!("{name} holds no CustomResourceDefinition")));
        }
        self.serve_definitions();
        Ok(())
    }

    /// Adds the CustomResourceDefinitions that a chart installs with its defaults.
    pub fn add_definitions_of(&mut self, chart: &LintTarget) -> Result<(), Error> {
        let renderer = chart.renderer().map_err(Error::clone);
        let known = Arc::make_mut(&mut self.definitions);
        let added = renderer.and_then(|it| definitions::add_chart(known, it, &self.platforms[0].options));
        let advice = "render it with the values that it needs, and give that output to --crds";
        if !added.map_err(|error| error.context(chart.name()).explained(advice))? {
            return Err(
                Error::invalid(format!("{} installs no CustomResourceDefinition", chart.name())).explained(advice)
            );
        }
        self.serve_definitions();
        Ok(())
    }

    /// Adds the CustomResourceDefinitions among some documents.
    pub fn add_definition_documents(&mut self, documents: impl IntoIterator<Item = Text>) {
        let known = Arc::make_mut(&mut self.definitions);
        documents.into_iter().for_each(|document| _ = known.add(document));
        self.serve_definitions();
    }

    /// Adds a file that was downloaded: CustomResourceDefinitions, or one JSON schema that is named for its kind.
    pub fn add_downloaded_definitions(&mut self, url: &str, bytes: &[u8]) -> Result<(), Error> {
        let mut segments = url.split(['?', '#']).next().unwrap_or_default().rsplit('/');
        let (file, folder) = (segments.next().unwrap_or_default(), segments.next().filter(|_| segments.count() > 2));
        let known = Arc::make_mut(&mut self.definitions);
        if Definitions::is_json_schema_name(file) {
            let schema = definitions::read_json_schema(url, bytes)?;
            known.add_json_schema(folder.unwrap_or_default(), file, move || Ok(schema.clone()));
        } else if !definitions::add_file(known, source::decoded(url, bytes)?, self.load.helm).unwrap_or(false) {
            // The cause could quote what a repository's file is not allowed to read.
            return Err(Error::invalid(format!("{url} is not valid YAML, or holds no CustomResourceDefinition")));
        }
        self.serve_definitions();
        Ok(())
    }

    /// Adds JSON schemas that are loaded by their path or URL, when a kind has no other schema.
    pub fn add_catalogue(&mut self, location: SchemaLocation, load: impl Fn(&str) -> Loaded + Send + Sync + 'static) {
        Arc::make_mut(&mut self.definitions).add_catalogue(location, load);
    }

    /// Adds the ValidatingAdmissionPolicies in a file or below a folder, with their bindings, parameters and namespaces.
    pub fn add_policies(&mut self, files: &rutter_files::Files, location: &Path) -> Result<(), Error> {
        let load = &self.load.with_files(files.clone());
        policies::add_files(Arc::make_mut(&mut self.policies), location, &self.options.namespace, load)
    }

    /// The cluster's policies, to add those to them that are deployed.
    pub fn policies_mut(&mut self) -> &mut Policies {
        Arc::make_mut(&mut self.policies)
    }

    /// A checker like this one, to which the definitions and the policies of one environment can be added.
    pub fn for_environment(&self) -> Result<Checker, Error> {
        let mut checker = self.for_release(self.options.clone(), self.load.clone())?;
        for platform in &self.platforms[1..] {
            checker.platforms.push(checker.environment().platform(platform.options.kube_version.clone())?);
        }
        Ok(checker)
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

    /// Checks files of Kubernetes objects, all together as one release. Each comes with the name to report it under.
    pub fn check_files(&self, inputs: &[(String, Text)]) -> Result<Report, Error> {
        let files = inputs.iter().map(|(name, bytes)| source::decoded(name, bytes)).collect::<Result<Vec<_>, _>>()?;
        let Some(first) = files.first() else { return Ok(Report::default()) };
        let report = self.check_manifests(&files);
        // A command that failed before the pipe leaves nothing to check.
        if report.objects == 0 && report.findings.is_empty() && report.ignored == 0 {
            return Err(Error::invalid(format!("{} holds no object to check", first.name)));
        }
        Ok(report)
    }

    /// Checks YAML from anywhere as Kubernetes objects. Findings are placed in the text itself, under this name.
    pub fn check_text(&self, name: &str, text: &Text) -> Report {
        self.check_manifests(&[SourceFile::without_bom(name, text.clone())])
    }

    /// Checks files of objects that are applied together.
    pub fn check_manifests(&self, files: &[SourceFile]) -> Report {
        self.log.iter().for_each(|log| log.add_manifests(files, self.platforms[0].cluster));
        let environment = self.environment();
        let on_platform = |platform: &Platform| {
            // Without a declaration, nobody knows how they will be applied.
            let target = ObjectChecker {
                applies_server_side: self.applies_server_side == Some(true),
                ..environment.object_checker(platform)
            };
            environment.on_platform(platform, environment.check_files(&Vec::from_iter(files), &target))
        };
        let mut report = Report::sum(self.platforms.iter().map(on_platform));
        report.findings.extend(files.iter().flat_map(unknown_rule::in_comments));
        self.finish(report, &[])
    }

    /// Checks a chart with the given values. If none are given, it does so with its defaults and with each
    /// `ci/*-values.yaml`.
    pub fn check_chart(&self, subject: &LintTarget, given: &UserValues) -> Report {
        let takes_ci_files = given.files().is_empty() && given.as_map().is_empty();
        self.check_uses(
            subject,
            &[ChartUse { checker: self, values: given, takes_ci_files, release: None, stale_copies: &[] }],
        )
    }

    /// Checks a chart's files once, and its renders for each use. A bug that several uses share is one finding.
    pub fn check_uses(&self, subject: &LintTarget, uses: &[ChartUse]) -> Report {
        match &self.log {
            Some(log) => log.add_chart(subject, uses, |inputs| self.check_and_log_uses(subject, uses, inputs)),
            None => self.check_and_log_uses(subject, uses, &[]),
        }
    }

    /// `inputs` has a log for each use, or is empty.
    fn check_and_log_uses(&self, subject: &LintTarget, uses: &[ChartUse], inputs: &[InputLog]) -> Report {
        let is_third_party = self.declaration.as_ref().is_some_and(|declaration| declaration.is_third_party);
        let lint_files = |tree| match is_third_party {
            true => Vec::new(),
            false => FileLint { subject, tree, helm: self.load.helm }.run(&self.linter),
        };
        let mut report = Report { charts: 1, ..Report::default() };
        let Ok(renderer) = subject.renderer() else {
            return self.finish(Report { findings: lint_files(None), failed_renders: 1, ..report }, &[]);
        };
        let tree = ChartTree::new(renderer.chart(), subject.name());
        let check_use =
            |prepared: &Prepared,
             inputs,
             ChartUse { checker, values, takes_ci_files, release, stale_copies }: &ChartUse| {
                let mut report = Report::default();
                report.findings.extend(stale_dependency::finding(tree.root(), stale_copies));
                let sources = checker.declaration.as_ref().map_or(&[][..], |declaration| &declaration.values_files);
                let mut sets = vec![ValueSet::new(values).with_sources(sources)];
                if *takes_ci_files {
                    sets.extend(self.ci_value_sets(subject, &tree, values, &mut report));
                }
                let environment = Environment { inputs, ..checker.environment() };
                report.absorb(chart_check::run(environment, checker.exploration.as_ref(), prepared, &sets));
                report.values_of_releases.extend(release.map(|title| (title.to_owned(), sets[0].files.clone())));
                release.iter().for_each(|title| report.set_owner_of_references(title));
                checker.declaration.iter().for_each(|declaration| declaration.adopt(&mut report, &tree));
                for finding in &mut report.findings {
                    finding.origin.releases.extend(release.map(str::to_owned));
                }
                report
            };
        let check_all_uses = || {
            let prepared = Prepared::new(self.options.limits, renderer, &tree);
            uses.par_iter()
                .enumerate()
                .map(|(index, each)| check_use(&prepared, inputs.get(index), each))
                .reduce_with(Report::with_other_use)
        };
        let (linted, rendered) = rayon::join(|| lint_files(Some(&tree)), check_all_uses);
        report.findings.extend(linted);
        report.absorb(rendered.unwrap_or_default());
        let root = format!("{}/", tree.root().folder);
        report.findings.retain_mut(|finding| {
            let within_chart = finding.location.file.strip_prefix(&root).unwrap_or(&finding.location.file);
            let outside = self.name_outside_chart(&finding.location.file, &root);
            finding.stable_file =
                path::join(&renderer.chart().metadata.name, outside.as_deref().unwrap_or(within_chart));
            // Nobody edits a packed subchart, so only what breaks the release is worth saying of one.
            finding.severity == Severity::Error || finding.rule == Rule::NotChecked || !within_chart.contains(".tgz/")
        });
        let ignored = ignore::by_chart(renderer.chart(), &tree.root().descriptor("Chart.yaml"), &mut report.findings);
        self.finish(report, &ignored)
    }

    fn name_outside_chart(&self, file: &str, chart_folder: &str) -> Option<String> {
        let absolute = |name: &Path| Some(self.load.files.absolute(name));
        let folder = absolute(self.baseline_folder.as_ref()?)?;
        let chart_folder = absolute(chart_folder.as_ref())?;
        let file =
            absolute(file.as_ref()).filter(|file| self.load.files.exists(file) && !file.starts_with(chart_folder))?;
        Some(native::slashed(file.strip_prefix(folder).ok()?))
    }

    /// Only renders and explores a chart, with these values and none from `ci/`. The name is for messages.
    pub fn explore(&self, renderer: &Renderer, name: &str, given: &UserValues) -> Report {
        let tree = ChartTree::new(renderer.chart(), name);
        let prepared = Prepared::new(self.options.limits, renderer, &tree);
        let mut report =
            chart_check::run(self.environment(), self.exploration.as_ref(), &prepared, &[ValueSet::new(given)]);
        report.mask_secrets(self.shows_secrets);
        report
    }

    /// Applies the settings of the rules to findings that were made elsewhere.
    pub fn finished(&self, report: Report) -> Report {
        self.finish(report, &[])
    }

    /// Takes out what is switched off, and leaves one finding for each cause.
    fn finish(&self, mut report: Report, ignored_by_chart: &[Rule]) -> Report {
        let chosen_for =
            |finding: &Finding| self.severities.iter().rfind(|(rule, _)| *rule == finding.rule).map(|it| it.1);
        let is_off = |finding: &mut Finding| {
            let is_off_in_repository = chosen_for(finding) == Some(None)
                || ignored_by_chart.contains(&finding.rule)
                || ignore::by_comment(finding);
            // Only the user can let a chart pass that was not rendered.
            self.ignored.contains(&finding.rule) || is_off_in_repository && !finding.is_blocking
        };
        let mut off = Report { findings: report.findings.extract_if(.., is_off).collect(), ..Report::default() };
        off.merge_causes();
        for finding in &mut report.findings {
            let is_excused = finding.severity == Severity::Note && finding.rule.severity() > Severity::Note;
            if let Some(Some(chosen)) = chosen_for(finding).filter(|_| !is_excused) {
                finding.severity = if finding.is_blocking { chosen.max(finding.severity) } else { chosen };
            }
        }
        report.merge_causes();
        report.mask_secrets(self.shows_secrets);
        Report { ignored: off.findings.len(), ..report }
    }

    pub(crate) fn options(&self) -> &Options {
        &self.options
    }

    pub(crate) fn environment(&self) -> Environment<'_> {
        Environment {
            platforms: &self.platforms,
            options: &self.options,
            helm: self.load.helm,
            linter: &self.linter,
            definitions: &self.definitions,
            policies: &self.policies,
            pod_security: self.pod_security,
            requires_schemas: self.requires_schemas,
            declaration: self.declaration.as_ref(),
            applies_server_side: self.applies_server_side,
            inputs: None,
        }
    }

    /// A file that cannot be read adds a finding in place of a set.
    fn ci_value_sets(
        &self,
        subject: &LintTarget,
        tree: &ChartTree,
        below: &UserValues,
        report: &mut Report,
    ) -> Vec<ValueSet> {
        let helm = self.load.helm;
        let mut add_finding = |error: &Error| {
            let invalid = error.file().map(|file| SourceFile::without_bom(&file.name, file.text.clone()));
            let file = invalid.unwrap_or_else(|| tree.root().descriptor("Chart.yaml"));
            report.findings.push(Finding { is_blocking: true, ..chart_files::unreadable(&file, error, helm) });
            report.failed_renders += 1;
        };
        let read = |name: &String| {
            let mut values = below.clone();
            values.add_file(&native::join(&tree.root().folder, name), &subject.read(name)?)?;
            Ok(ValueSet::new(&values))
        };
        let names = discover::ci_values(subject.files()).inspect_err(&mut add_finding).unwrap_or_default();
        names.iter().filter_map(|name| read(name).inspect_err(&mut add_finding).ok()).collect()
    }
}
