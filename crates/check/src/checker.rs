//! The settings of a run, and the charts and files that it goes over.

use std::path::Path;

use rayon::prelude::*;
use rutter_chart::values::UserValues;
use rutter_chart::{Error, LoadOptions, disk, path};
use rutter_engine::{Options, ProgramCache, Renderer, split_documents};
use rutter_kube::{Cluster, Definitions};
use rutter_lint::{Linter, Subject};
use rutter_value::Text;

use crate::blame::CheckedFile;
use crate::chart_check::ChartCheck;
use crate::chart_files::{self, FileLint};
use crate::manifests::{Documents, Part, Target};
use crate::source::Source;
use crate::tree::ChartTree;
use crate::values::ValueSet;
use crate::{Finding, Report, Rule, Severity, discover, ignore, syntax};

/// The settings of one run. Threads can share it.
pub struct Checker {
    options: Options,
    load: LoadOptions,
    linter: Linter,
    cluster: Cluster,
    definitions: Definitions,
    ignored: Vec<Rule>,
}

impl Checker {
    /// Templates see the API versions of a real cluster of the chosen Kubernetes, and those in `options`.
    /// Fails for a Kubernetes that the tables do not cover.
    pub fn new(mut options: Options, load: LoadOptions) -> Result<Checker, Error> {
        let (major, minor) = match &options.kube_version {
            Some(given) => (given.major(), given.minor()),
            None => (1, load.helm.kube_minor.into()),
        };
        let Some(cluster) = u32::try_from(minor).ok().filter(|_| major == 1).and_then(Cluster::new) else {
            let (oldest, newest) = Cluster::known_minors().into_inner();
            let message =
                format!("there are no schemas for Kubernetes {major}.{minor}: choose 1.{oldest} to 1.{newest}");
            return Err(Error::invalid(message));
        };
        options.api_versions.extend(cluster.api_versions());
        options.replaces_api_versions = true;
        let linter = Linter::new(load.clone(), options.clone());
        Ok(Checker { options, load, linter, cluster, definitions: Definitions::default(), ignored: Vec::new() })
    }

    /// Switches a rule off.
    pub fn ignore(&mut self, rule: Rule) {
        self.ignored.push(rule);
    }

    /// Adds the CustomResourceDefinitions in a file, or below a folder.
    pub fn add_definitions(&mut self, location: &Path) -> Result<(), Error> {
        let mut has_any = false;
        for file in discover::manifest_files(location)? {
            let text = if file == location { disk::read_input(&file) } else { disk::read_found_input(&file) };
            let source = Source::saved(&file.to_string_lossy(), text?);
            if let Some(Finding { location, message, fix, .. }) = syntax::first_error(&source, self.load.helm) {
                return Err(Error::invalid(format!("{}:{}: {message}", location.file, location.line)).explained(fix));
            }
            for document in split_documents(&source.text, self.load.helm.splitting) {
                has_any |= self.definitions.add(document);
            }
        }
        if !has_any {
            return Err(Error::invalid(format!("{} holds no CustomResourceDefinition", location.display())));
        }
        Ok(())
    }

    /// Checks YAML from anywhere as Kubernetes objects. Findings are placed in the text itself, under this name.
    pub fn check_text(&self, name: &str, text: &Text) -> Report {
        let report = self.check_plain_file(&Source::saved(name, text.clone()), &self.target(None));
        self.finish(report, &[])
    }

    /// Checks every chart at or below these paths, as [`Checker::check_chart`] does. Fails where a path has none.
    pub fn check_paths(&self, paths: &[String], given: &UserValues) -> Result<Report, Error> {
        let mut charts = Vec::new();
        for path in paths {
            charts.extend(discover::find_charts(path)?);
        }
        charts.sort();
        charts.dedup();
        let programs = ProgramCache::default();
        let check = |chart: &String| {
            let subject = Subject::open(chart, &self.load, &programs).map_err(|error| error.context(chart))?;
            Ok(self.check_chart(&subject, given))
        };
        // Gathering them all first makes the first error in order the one that is returned.
        let reports: Vec<Result<Report, Error>> = charts.par_iter().map(check).collect();
        Ok(Report::sum(reports.into_iter().collect::<Result<Vec<_>, _>>()?))
    }

    /// Checks a chart with the given values. If none are given, it does so with its defaults and with each
    /// `ci/*-values.yaml`.
    pub fn check_chart(&self, subject: &Subject, given: &UserValues) -> Report {
        let lint_files = |tree| FileLint { subject, tree, helm: self.load.helm }.run(&self.linter);
        let mut report = Report { charts: 1, ..Report::default() };
        let Ok(renderer) = subject.renderer() else {
            report.findings = lint_files(None);
            return self.finish(report, &[]);
        };
        let tree = ChartTree::new(renderer.chart(), subject.name());
        let mut sets = vec![ValueSet::new(given)];
        if given.files().is_empty() && given.as_map().is_empty() {
            sets.extend(self.ci_value_sets(subject, &tree, &mut report.findings));
        }
        let (linted, rendered) =
            rayon::join(|| lint_files(Some(&tree)), || self.check_contents(renderer, &tree, &sets));
        report.findings.extend(linted);
        report.absorb(rendered);
        let root = format!("{}/", tree.root().folder);
        report.findings.retain_mut(|finding| {
            let within_chart = finding.location.file.strip_prefix(&root).unwrap_or(&finding.location.file);
            finding.stable_file = path::join(&renderer.chart().metadata.name, within_chart);
            // Nobody edits a packed subchart, so only what breaks the release is worth saying of one.
            finding.severity == Severity::Error || !within_chart.contains(".tgz/")
        });
        let ignored = ignore::by_chart(renderer.chart(), &tree.root().descriptor("Chart.yaml"), &mut report.findings);
        self.finish(report, &ignored)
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

    fn target<'a>(&'a self, of_chart: Option<&'a Definitions>) -> Target<'a> {
        let definitions = of_chart.into_iter().chain([&self.definitions]).collect();
        Target { cluster: self.cluster, namespace: &self.options.namespace, definitions }
    }

    fn check_plain_file(&self, source: &Source, target: &Target) -> Report {
        let file = CheckedFile::plain(source);
        target.check(Documents::read(Part::all_of(&file, self.load.helm.splitting)))
    }

    /// A file that cannot be read adds a finding in place of a set.
    fn ci_value_sets(&self, subject: &Subject, tree: &ChartTree, findings: &mut Vec<Finding>) -> Vec<ValueSet> {
        let helm = self.load.helm;
        let mut report = |error: &Error| {
            let faulty = error.file().map(|file| Source::saved(&file.name, file.text.clone()));
            let file = faulty.unwrap_or_else(|| tree.root().descriptor("Chart.yaml"));
            findings.push(chart_files::unreadable(&file, error, helm));
        };
        let read = |name: &String| {
            let mut values = UserValues::new(helm);
            values.add_file(&path::join(&tree.root().folder, name), &subject.read(name)?)?;
            Ok(ValueSet::new(&values))
        };
        let names = discover::ci_values(subject.files()).inspect_err(&mut report).unwrap_or_default();
        names.iter().filter_map(|name| read(name).inspect_err(&mut report).ok()).collect()
    }

    /// Checks the templates and the files in `crds/`.
    fn check_contents(&self, renderer: &Renderer, tree: &ChartTree, sets: &[ValueSet]) -> Report {
        let crds: Vec<Source> =
            tree.charts.iter().flat_map(|chart| chart.loaded.crds().map(|file| chart.source(file))).collect();
        let mut definitions = Definitions::default();
        for document in crds.iter().flat_map(|file| split_documents(&file.text, self.load.helm.splitting)) {
            definitions.add(document);
        }
        let target = self.target(Some(&definitions));
        let check = ChartCheck { renderer, options: &self.options, linter: &self.linter, tree, target: &target, sets };
        let check_crds = || crds.par_iter().map(|file| self.check_plain_file(file, &target)).collect::<Vec<_>>();
        let (of_templates, of_crds) = rayon::join(|| check.run(), check_crds);
        Report::sum([of_templates].into_iter().chain(of_crds))
    }
}
