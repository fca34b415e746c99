//! Goes over the charts, releases and manifests of one run.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rutter_chart::values::{UserValues, ValueInput};
use rutter_chart::{HelmVersion, LoadOptions};
use rutter_check::{ChartUse, Checker, Input, Report, VersionBump};
use rutter_engine::ProgramCache;
use rutter_lint::LintTarget;
use rutter_settings::{Reason, Settings};

use super::Args;
use crate::cli::commands::template::{Job, ReleaseFlags};
use crate::cli::flags::{Global, ImageFlags, files_in};
use crate::cli::work::{self, Planner, Selector};
use crate::cli::{Failure, input, output};

pub struct Run<'a> {
    args: &'a Args,
    global: &'a Global,
    settings: &'a Settings,
    helm: &'static HelmVersion,
    checker: Checker,
    /// Those of the command line.
    given: UserValues,
    programs: ProgramCache,
}

/// One chart, with all the ways in which it is to be rendered.
#[derive(Default)]
struct Chart {
    name: String,
    downloaded: Option<Box<LintTarget>>,
    /// It is checked by itself too, and not only through its releases.
    stands_alone: bool,
    /// Each with its title.
    releases: Vec<(String, Job)>,
}

impl<'a> Run<'a> {
    pub fn new(args: &'a Args, global: &'a Global) -> Result<Run<'a>, Failure> {
        let helm = global.helm()?;
        let (checker, given) = (args.checker(global, helm)?, UserValues::new(helm));
        let mut run =
            Run { args, global, settings: &global.settings, helm, checker, given, programs: ProgramCache::default() };
        run.given = run.read_values(&args.values.inputs())?;
        Ok(run)
    }

    /// The findings, and apart from them those of `--require-version-bump`, which nothing switches off.
    pub fn check(&self) -> Result<(Report, Report), Failure> {
        match &self.args.paths[..] {
            [] if self.settings.lists_nothing() => self.check_paths(&[self.settings.folder().resolve(".")]),
            [] => self.check_listed(),
            paths => self.check_paths(paths),
        }
    }

    fn check_paths(&self, paths: &[String]) -> Result<(Report, Report), Failure> {
        let selector =
            Selector::of_paths(&self.args.selection, self.settings, paths[0].as_ref(), &self.common_files())?;
        let (mut charts, mut manifests) = (Vec::new(), Vec::new());
        for input in self.inputs(paths)? {
            let alone = Chart { stands_alone: true, ..Chart::default() };
            match input {
                Input::ChartAt(name) => charts.push(Chart { name, ..alone }),
                Input::Chart(chart) => {
                    charts.push(Chart { name: chart.name().into(), downloaded: Some(chart), ..alone })
                }
                Input::Manifests(..) => manifests.push(input),
            }
        }
        let of_versions = self.check_versions(charts.iter().map(|chart| &chart.name), &selector)?;
        charts.retain(|chart| selector.takes_chart(&chart.name));
        // They refer to one another, so they are checked all together or not at all.
        let has_changed = |since: &rutter_settings::Since| {
            let is_unknown = |path: &String| path == "-" || since.of_files(path.as_ref()) == Some(Reason::Outside);
            paths.iter().any(is_unknown) || since.of_inputs(paths.iter().map(PathBuf::from)).is_some()
        };
        if !manifests.is_empty() && !selector.takes("manifests", has_changed) {
            manifests.clear();
        }
        selector.tell();
        let mut reports = self.check_charts(charts)?;
        reports.push(self.checker.check(&manifests, &self.given)?);
        Ok((Report::sum(reports), of_versions))
    }

    fn inputs(&self, paths: &[String]) -> Result<Vec<Input>, Failure> {
        let mut local = Vec::new();
        let mut others = Vec::new();
        for name in paths {
            if name == "-" {
                others.push(Input::Manifests(name.clone(), input::read(name)?));
            } else if let Some(chart) = self.args.download(name, &self.args.source, self.global, self.helm)? {
                others.push(Input::Chart(Box::new(chart)));
            } else {
                local.push(name.as_str());
            }
        }
        let mut inputs = rutter_check::find_inputs(&local)?;
        inputs.retain(|input| match input {
            Input::Manifests(name, _) if self.settings.owns(name.as_ref()) => false,
            Input::ChartAt(name) | Input::Manifests(name, _) => !work::is_excluded(self.settings, name, paths),
            Input::Chart(_) => true,
        });
        inputs.extend(others);
        if inputs.is_empty() {
            let file = self.settings.file();
            return Err(format!(
                "{} has no chart and no manifest, beside {file} and what that excludes",
                paths.join(", ")
            )
            .into());
        }
        Ok(inputs)
    }

    fn check_listed(&self) -> Result<(Report, Report), Failure> {
        let Run { args, settings, .. } = *self;
        let selector = Selector::of_list(&args.selection, settings, &settings.releases, &self.common_files())?;
        // Releases that load a chart in different ways cannot share it.
        let way = |load: LoadOptions| format!("{} {:?} {}", load.helm.version, load.links, load.max_size);
        let mut charts = BTreeMap::<_, Chart>::new();
        let listed = settings.charts()?.into_iter().map(|entry| settings.folder().resolve(&entry.chart));
        for name in listed.filter(|name| selector.takes_chart(name)) {
            let key = (name.clone(), way(args.render.limits.load_options(self.helm)));
            charts.insert(key, Chart { name, stands_alone: true, ..Chart::default() });
        }
        let mut flags = ReleaseFlags::default();
        (flags.values, flags.render, flags.source) =
            (args.values.clone(), args.for_first_kube_version(), args.source.clone());
        let images = ImageFlags::default();
        let mut planner = Planner::of_settings(&flags, &images, self.global)?;
        planner.places_values = true;
        for planned in planner.plan(&settings.releases.entries).into_iter().filter(|each| selector.takes_planned(each))
        {
            let job = planned.task.map_err(|failure| format!("{}: {failure}", planned.title))?.job;
            let (name, way) = match job.chart_path().filter(|path| path.exists()) {
                Some(_) => (settings.folder().resolve(&planned.entry.chart), way(job.load_options())),
                None => (planned.entry.chart, job.chart_identity()),
            };
            let chart = charts.entry((name.clone(), way)).or_insert_with(|| Chart { name, ..Chart::default() });
            chart.releases.push((planned.title, job));
        }
        selector.tell();
        let paths = if args.require_version_bump { work::listed_chart_paths(settings)? } else { Vec::new() };
        let of_versions = self.check_versions(paths.iter(), &selector)?;
        Ok((Report::merged(self.check_charts(charts.into_values().collect())?), of_versions))
    }

    /// What the flags name for every chart.
    fn common_files(&self) -> Vec<PathBuf> {
        let Args { values, crds, baseline, render, .. } = self.args;
        let inputs = values.inputs();
        let names =
            files_in(&inputs).chain(crds.iter().chain(baseline).map(String::as_str)).filter(|name| !name.is_empty());
        names.map(Path::new).chain(render.paths()).map(Path::to_owned).collect()
    }

    fn check_charts(&self, charts: Vec<Chart>) -> Result<Vec<Report>, Failure> {
        // Exploration renders one chart over and over, so its blocks keep their sizes.

        if !self.args.explores(self.global) && charts.iter().map(|chart| chart.releases.len().max(1)).sum::<usize>() > 1
        {
            crate::cli::expect_many_renders();
        }
        // Gathering them all first makes the first error in order the one that is returned.
        let reports: Vec<_> = charts.into_par_iter().map(|chart| self.check_chart(chart)).collect();
        reports.into_iter().collect()
    }

    fn check_chart(&self, Chart { name, downloaded, stands_alone, releases }: Chart) -> Result<Report, Failure> {
        let subject = match (downloaded, releases.first()) {
            (Some(subject), _) => *subject,
            (None, Some((title, job))) => {
                job.subject(&name, &self.programs).map_err(|failure| format!("{title}: {failure}"))?
            }
            (None, None) => {
                let load = self.args.render.limits.load_options(self.helm);
                LintTarget::open(&name, &load, &self.programs).map_err(|error| error.context(&name))?
            }
        };
        // Exploring takes hundreds of renders, so it is done once for each chart.
        let prepare = |(index, (title, job)): (usize, &(String, Job))| {
            self.prepare_release(job, index == 0 && !stands_alone).map_err(|failure| format!("{title}: {failure}"))
        };
        let prepared: Vec<_> = releases.iter().enumerate().map(prepare).collect::<Result<_, _>>()?;
        let own_values = stands_alone.then(|| self.values_of_chart(&name)).transpose()?;
        let takes_ci_files = self.given.files().is_empty() && self.given.as_map().is_empty();
        let alone =
            own_values.iter().map(|values| ChartUse { checker: &self.checker, values, takes_ci_files, release: None });
        let of_releases = prepared.iter().map(|(name, checker, values)| ChartUse {
            checker,
            values,
            takes_ci_files: false,
            release: Some(name),
        });
        let uses: Vec<_> = alone.chain(of_releases).collect();
        let mut report = uses.first().map_or(&self.checker, |first| first.checker).check_uses(&subject, &uses);
        if !self.settings.excludes(name.as_ref()) {
            report.ignore_files(|file| self.settings.excludes(file.as_ref()));
        }
        Ok(report)
    }

    /// What findings call a release, its checker and its values.
    fn prepare_release(&self, job: &Job, explores: bool) -> Result<(String, Checker, UserValues), Failure> {
        // Findings name a file from the working folder.
        let named = work::from_working_folder(self.settings, job.values.clone());
        let read = |(written, named): (&ValueInput, &ValueInput)| match (written, named) {
            (ValueInput::File(file), ValueInput::File(name)) => {
                job.read(file).map(|text| ValueInput::Text { name: name.clone(), text })
            }
            _ => Ok(written.clone()),
        };
        let inputs: Vec<_> = job.values.iter().zip(&named).map(read).collect::<Result<_, _>>()?;
        let values = UserValues::from_inputs(&inputs, job.load_options().helm, &|name| job.read(name))?;
        let checker = self.args.checker_of_release(&self.checker, job, explores.then_some(&named), self.global)?;
        Ok((format!("{}/{}", job.options.namespace, job.options.name), checker, values))
    }

    fn values_of_chart(&self, chart: &str) -> Result<UserValues, Failure> {
        let own = work::values_of_chart(self.settings, chart)?;
        if own.is_empty() {
            return Ok(self.given.clone());
        }
        let values = self.read_values(&[own, self.args.values.inputs()].concat());
        values.map_err(|failure| format!("{}: the values of {chart}: {failure}", self.settings.file()).into())
    }

    fn read_values(&self, inputs: &[ValueInput]) -> Result<UserValues, Failure> {
        let client = || self.args.client(self.global, self.helm);
        let read = |name: &str| input::download(name, client).unwrap_or_else(|| input::read(name));
        Ok(UserValues::from_inputs(inputs, self.helm, &read)?)
    }

    fn check_versions<'n>(
        &self,
        charts: impl Iterator<Item = &'n String>,
        selector: &Selector,
    ) -> Result<Report, Failure> {
        let Some(since) = selector.since.as_ref().filter(|_| self.args.require_version_bump) else {
            return Ok(Report::default());
        };
        let mut reports = Vec::new();
        for folder in charts.filter(|chart| selector.is_in_shard(&self.settings.chart_at(chart.as_ref()).key())) {
            let Some(reason) = since.of_files(folder.as_ref()) else { continue };
            if reason == Reason::Outside || !Path::new(folder).is_dir() {
                output::warn(format_args!("{folder} is no folder of this repository, so its version is not compared"));
            } else if let Some(earlier_version) = &since.version_not_exceeded(folder.as_ref())? {
                let revision = since.revision().name();
                reports.push(VersionBump { folder, revision, earlier_version, dependency: reason.path() }.report()?);
            }
        }
        Ok(Report::sum(reports))
    }
}
