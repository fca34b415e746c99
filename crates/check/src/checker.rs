//! Runs every check on a chart.

use std::path::Path;

use rayon::prelude::*;
use rutter_chart::{Error, LoadOptions, path};
use rutter_engine::{Options, Renderer};
use rutter_kube::{Cluster, Definitions};
use rutter_lint::{Linter, Subject};
use rutter_value::{Data, Text};

use crate::blame::Output;
use crate::manifests::{self, Target};
use crate::release::Release;
use crate::source::Source;
use crate::trace::SourceMap;
use crate::tree::Tree;
use crate::values::{Audit, Mentions, Reads, Slips};
use crate::{Finding, Report, Rule, Severity, ValueSet, chart_files, discover, failures, ignore, outline};

/// The settings of one run. Threads can share it.
pub struct Checker {
    options: Options,
    load: LoadOptions,
    linter: Linter,
    cluster: Cluster,
    definitions: Definitions,
    ignored: Vec<Rule>,
}

/// What the renders of one chart share.
struct Context<'a> {
    renderer: &'a Renderer,
    tree: &'a Tree<'a>,
    target: Target<'a>,
    slips: Slips<'a>,
    mentions: Mentions<'a>,
}

impl Checker {
    /// Templates see the API versions of a real cluster of the chosen Kubernetes, and those in `options`.
    /// Fails for a Kubernetes that the tables do not cover.
    pub fn new(mut options: Options, load: LoadOptions) -> Result<Checker, Error> {
        let (major, minor) = options
            .kube_version
            .as_ref()
            .map_or((1, load.helm.kube_minor.into()), |given| (given.major(), given.minor()));
        let cluster = u32::try_from(minor).ok().filter(|_| major == 1).and_then(Cluster::new).ok_or_else(|| {
            let (oldest, newest) = Cluster::known_minors().into_inner();
            Error::invalid(format!(
                "there are no schemas for Kubernetes {major}.{minor}: choose 1.{oldest} to 1.{newest}"
            ))
        })?;
        options.api_versions.extend(cluster.api_versions());
        options.replaces_api_versions = true;
        let linter = Linter::new(load.helm, options.clone());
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
            let source = Source::read(&file)?;
            if let Some(Finding { location, message, fix, .. }) = chart_files::invalid_yaml(&source, self.load.helm) {
                return Err(Error::invalid(format!("{}:{}: {message}", location.file, location.line)).explained(fix));
            }
            for (_, document) in manifests::split(&source.text, self.load.helm.splitting) {
                has_any |= self.definitions.add(document);
            }
        }
        has_any
            .then_some(())
            .ok_or_else(|| Error::invalid(format!("{} holds no CustomResourceDefinition", location.display())))
    }

    /// Checks YAML from anywhere as Kubernetes objects. Findings are placed in the text itself, under this name.
    pub fn check_text(&self, name: &str, text: &Text) -> Report {
        let report = self.target(None).check(&[Output::plain(&Source::saved(name, text.clone()))]);
        self.settle(report, &[])
    }

    /// Checks a folder or an archive with the given values, or else with its defaults and each `ci/*-values.yaml`.
    /// Fails only if there is no chart to look at.
    pub fn check_chart(&self, folder: &str, given: Option<&ValueSet>) -> Result<Report, Error> {
        let subject = Subject::open(folder, &self.load).map_err(|error| error.context(folder))?;
        let mut report = Report { charts: 1, ..Report::default() };
        let Ok(renderer) = subject.renderer() else {
            report.findings = chart_files::lint(&self.linter, &subject, folder, None, self.load.helm);
            return Ok(self.settle(report, &[]));
        };
        let (chart, tree) = (renderer.chart(), Tree::new(renderer.chart(), folder));
        let own_sets = if given.is_none() { self.own_value_sets(&tree, &mut report.findings) } else { Vec::new() };
        let sets: Vec<&ValueSet> = own_sets.iter().chain(given).collect();
        let (linted, rendered) = rayon::join(
            || chart_files::lint(&self.linter, &subject, folder, Some(&tree), self.load.helm),
            || self.check_templates(renderer, &tree, &sets),
        );
        report.findings.extend(linted);
        report.absorb(rendered);
        // Nobody edits a packed subchart, so only what breaks the release is worth saying of one.
        let root = format!("{}/", tree.root().folder);
        let within =
            |finding: &Finding| finding.location.file.strip_prefix(&root).unwrap_or(&finding.location.file).to_owned();
        report.findings.retain(|finding| finding.severity == Severity::Error || !within(finding).contains(".tgz/"));
        report
            .findings
            .iter_mut()
            .for_each(|finding| finding.stable_file = path::join(&chart.metadata.name, &within(finding)));
        let ignored = ignore::by_chart(chart, &tree.root().descriptor("Chart.yaml"), &mut report.findings);
        Ok(self.settle(report, &ignored))
    }

    fn settle(&self, mut report: Report, ignored: &[Rule]) -> Report {
        let is_off = |finding: &mut Finding| {
            self.ignored.contains(&finding.rule) || ignored.contains(&finding.rule) || ignore::by_comment(finding)
        };
        let mut off = Report { findings: report.findings.extract_if(.., is_off).collect(), ..Report::default() };
        off.settle();
        report.settle();
        Report { ignored: off.findings.len(), ..report }
    }

    fn target<'a>(&'a self, own: Option<&'a Definitions>) -> Target<'a> {
        let definitions = own.into_iter().chain([&self.definitions]).collect();
        Target {
            cluster: self.cluster,
            namespace: &self.options.namespace,
            splitting: self.load.helm.splitting,
            definitions,
        }
    }

    fn own_value_sets(&self, tree: &Tree, findings: &mut Vec<Finding>) -> Vec<ValueSet> {
        let (root, mut sets) = (tree.root(), vec![ValueSet::defaults()]);
        let on_disk = discover::ci_values(&root.folder);
        let packed =
            root.chart.files.iter().filter(|file| {
                on_disk.is_empty() && file.name.starts_with("ci/") && file.name.ends_with("-values.yaml")
            });
        let read = |location: &std::path::PathBuf| match location.is_symlink()
            && self.load.links == rutter_chart::disk::Links::Refuse
        {
            true => {
                Err(Error::invalid(format!("{} is a symbolic link, which --no-symlinks forbids", location.display())))
            }
            false => Source::read(location),
        };
        for file in on_disk.iter().map(read).chain(packed.map(|file| Ok(root.source(file)))) {
            match file.map(|file| (rutter_chart::values::read(&file.text, self.load.helm), file)) {
                Ok((Ok(values), file)) => sets.push(ValueSet { merged: Data::Map(values), files: vec![file] }),
                Ok((Err(error), file)) => findings.push(chart_files::unreadable(&file, &error, self.load.helm)),
                Err(error) => {
                    findings.push(chart_files::unreadable(&root.descriptor("Chart.yaml"), &error, self.load.helm))
                }
            }
        }
        sets
    }

    fn check_templates(&self, renderer: &Renderer, tree: &Tree, sets: &[&ValueSet]) -> Report {
        let (templates, is_whole) = outline::read(renderer, tree, self.options.limits);
        let crds: Vec<Source> =
            tree.branches.iter().flat_map(|branch| branch.chart.crds().map(|file| branch.source(file))).collect();
        let mut definitions = Definitions::default();
        crds.iter()
            .flat_map(|file| manifests::split(&file.text, self.load.helm.splitting))
            .for_each(|(_, text)| _ = definitions.add(text));
        let has_users = tree.branches.len() > 1 || sets.iter().any(|set| !set.is_empty());
        let mentions = if has_users { Mentions::new(&templates, tree) } else { Mentions::default() };
        let context =
            Context { renderer, tree, target: self.target(Some(&definitions)), slips: Slips { tree, sets }, mentions };
        // Without its dependencies a chart lacks their helpers and values, and all else would follow from that.
        let is_complete = renderer.chart().missing_dependencies().is_empty();
        let sets = if is_complete && !renderer.chart().is_library() { sets } else { &[] };
        let renders = sets.par_iter().enumerate().map(|(index, set)| self.check_release(&context, set, index == 0));
        let own_crds = crds.par_iter().map(|file| context.target.check(&[Output::plain(file)]));
        let mut report = Report::default();
        renders.chain(own_crds).collect::<Vec<_>>().into_iter().for_each(|part| report.absorb(part));
        if is_whole && is_complete {
            report.findings.extend(outline::undefined_templates(&templates, tree));
        }
        report.findings.extend(context.slips.in_sources(&templates));
        report
    }

    fn check_release(&self, context: &Context, set: &ValueSet, is_first: bool) -> Report {
        let Context { renderer, tree, .. } = *context;
        let release = Release { renderer, tree, values: set, options: &self.options };
        let mut report = release.trace(|map, outputs| {
            let mut report = match outputs {
                Ok(outputs) => self.check_outputs(context, outputs),
                Err(error) => Report {
                    findings: failures::findings(error, tree, set, map.last_template_value()),
                    ..Report::default()
                },
            };
            report.findings.extend(check_values(context, map, outputs.is_ok(), is_first));
            report
        });
        let names = Some(set.files.iter().map(|file| file.name.as_str()).collect::<Vec<_>>().join(", "))
            .filter(|names| !names.is_empty());
        report.findings.iter_mut().for_each(|finding| finding.values.clone_from(&names));
        Report { renders: 1, ..report }
    }

    fn check_outputs(&self, context: &Context, outputs: &[Output]) -> Report {
        let mut report = context.target.check(outputs);
        let is_yaml = report.findings.iter().all(|finding| finding.rule != Rule::InvalidYaml);
        let own = path::join(&context.tree.root().folder, "templates");
        for output in outputs.iter().filter(|output| output.source.name.starts_with(&own)) {
            report.findings.extend(chart_files::lint_rendered(&self.linter, &output.source.name, output, is_yaml));
        }
        report
    }
}

fn check_values(context: &Context, map: &SourceMap, is_rendered: bool, is_first: bool) -> Vec<Finding> {
    let mut findings = context.slips.in_render(map);
    let has_subcharts = is_first && context.tree.branches.len() > 1;
    if map.notes.is_complete() && (has_subcharts || !map.values.is_empty()) {
        let reads = Reads::new(map.notes, context.tree);
        let audit = Audit {
            tree: context.tree,
            mentions: &context.mentions,
            reads: &reads,
            set: map.values,
            is_complete: is_rendered,
        };
        findings.extend(audit.given_values());
        findings.extend(if has_subcharts { audit.values_for_subcharts() } else { Vec::new() });
    }
    findings
}
