//! `check`. `targets` finds the charts, releases and manifests of a run, and `checker` turns the options and the settings
//! into rules. `cluster` finds what the releases of one environment give each other.

mod checker;
mod cluster;
mod deployments;
mod new_only;
mod one_file;
mod targets;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rayon::prelude::*;
use rutter_check::{Baseline, ChartUse, Checker, PodSecurity, Report, Rule, Severity, VersionBump, Witness};
use rutter_engine::Options;
use rutter_lint::LintTarget;
use rutter_release::{Named, ReleaseOptions, ValueLayer, read_values};

use crate::run::{self, MemoryShare};
use crate::select::{Reason, Selector};
use crate::{Error, Selection, Workspace, stale};
use targets::{Chart, Targets, Use};

/// What to check, and how. An option that is given wins over the settings, and a list adds to theirs.
#[derive(Clone, Debug, Default)]
pub struct CheckOptions {
    /// Charts, folders with charts below them, manifests, or `-`. Without any, what the settings list.
    pub paths: Vec<String>,
    /// The name is for the charts that are checked by themselves.
    pub release: ReleaseOptions,
    pub selection: Selection,
    pub ignored_rules: Vec<String>,
    /// Charts, folders, files, URLs and location templates with the cluster's definitions.
    pub crds: Vec<String>,
    /// Folders and files with the cluster's admission policies.
    pub policies: Vec<String>,
    pub requires_schemas: Option<bool>,
    pub pod_security: Option<PodSecurity>,
    pub explores: Option<bool>,
    pub explore_renders: Option<usize>,
    /// An empty name stands for none.
    pub baseline: Option<String>,
    /// Writes all findings to this file, and lets them pass.
    pub new_baseline: Option<String>,
    pub requires_version_bump: bool,
    /// Leaves out the findings that the revision of `selection.since` has too.
    pub only_new: bool,
    /// The least severity that fails the run. `Some(None)` is never.
    pub fail_on: Option<Option<Severity>>,
}

/// One run of `check`.
struct Run<'a> {
    workspace: &'a Workspace,
    options: &'a CheckOptions,
    /// Has the rules and the definitions, and checks the manifests. Each release gets a checker made from it.
    shared: Checker,
    /// In a run over an earlier revision, the witnesses to render in place of exploring.
    replays: Option<Vec<Witness>>,
}

impl Workspace {
    pub fn check(&self, options: &CheckOptions) -> Result<Report, Error> {
        if options.requires_version_bump && options.selection.since.is_none() {
            return Err("--require-version-bump needs --since, to say which revision the versions must exceed".into());
        }
        if options.only_new && options.selection.since.is_none() {
            return Err("--new-only needs --since, to say which revision's findings are old".into());
        }
        let workspace = &self.without_writes();
        let run = Run { workspace, options, shared: checker::shared(workspace, options)?, replays: None };
        let mut baseline = run.baseline()?;
        let (targets, selector) = Targets::find(workspace, options)?;
        let of_versions = run.check_versions(&targets.versioned_charts, &selector)?;
        let mut report = match selector.since.as_ref().filter(|_| options.only_new) {
            Some(since) => run.check_what_is_new(targets, &since.revision)?,
            None => run.check_targets(targets)?,
        };
        if let Some(name) = &options.new_baseline {
            let text = Baseline::write(&report);
            self.files.write(name.as_ref(), text.as_bytes())?;
            baseline = Some(Baseline::read(name, &text.into())?);
        }
        baseline.into_iter().for_each(|baseline| baseline.apply(&mut report));
        report.place_edits(&self.files);
        // Nothing switches these off.
        Ok(Report::sum([report, of_versions]))
    }

    /// Whether a report makes the run fail.
    pub fn fails_check(&self, report: &Report, options: &CheckOptions) -> bool {
        let least = options.fail_on.or(self.settings.general.fail_on).unwrap_or(Some(Severity::Warning));
        report.findings.iter().any(|finding| {
            // The repository's own `failOn` can excuse neither of these.
            let is_demanded =
                finding.severity == Severity::Error && (finding.rule == Rule::VersionBump || finding.is_blocking());
            least.is_some_and(|least| finding.severity >= least) || is_demanded && options.fail_on.is_none()
        })
    }
}

impl CheckOptions {
    /// What these options name for every chart.
    fn common_files(&self, release: &rutter_release::Release) -> Vec<PathBuf> {
        let named = self.crds.iter().chain(&self.policies).chain(&self.baseline).filter(|name| !name.is_empty());
        named.map(|name| crate::definitions::fixed_part(name.as_ref())).chain(release.input_paths()).collect()
    }
}

impl Run<'_> {
    fn baseline(&self) -> Result<Option<Baseline>, Error> {
        let Run { workspace, options, .. } = self;
        let read = |file: &Named| Baseline::read(&file.shown(&workspace.files), &workspace.read_file(file)?);
        Ok(match (options.baseline.as_deref(), &workspace.settings.general.baseline) {
            _ if options.new_baseline.is_some() => None,
            (Some(""), _) | (None, None) => None,
            (Some(name), _) => Some(read(&Named::by_user(name))?),
            (None, Some(file)) => {
                let advice =
                    format!("{} names it as the baseline; --write-baseline makes one", workspace.settings.file());
                Some(read(file).map_err(|error| file.origin.place(error.explained(advice)))?)
            }
        })
    }

    fn check_targets(&self, mut targets: Targets) -> Result<Report, Error> {
        let deployments = std::mem::take(&mut targets.deployments);
        let clusters = self.assign_clusters(&mut targets.charts, cluster::Survey::AllReleases)?;
        let mut reports = vec![self.check_charts_and_manifests(targets)?];
        cluster::drop_references_to_others(&mut reports[0], &clusters);
        if deployments.is_empty() {
            return Ok(reports.remove(0));
        }
        for deployment in deployments {
            reports.push(self.check_deployment(deployment)?);
        }
        Ok(Report::merged(reports))
    }

    fn check_charts_and_manifests(
        &self,
        Targets { charts, manifests, are_listed, .. }: Targets,
    ) -> Result<Report, Error> {
        let workspace = self.workspace;
        // Exploration renders one chart over and over, so its blocks keep their sizes.
        if !checker::explores(workspace, self.options) && charts.iter().map(|chart| chart.uses.len()).sum::<usize>() > 1
        {
            workspace.host.expect_many_renders();
        }
        let share = MemoryShare::among(run::cores().min(charts.iter().map(|chart| chart.uses.len()).sum()));
        let within_share: Vec<_> = charts.par_iter().map(|chart| self.check_chart(chart, &share)).collect();
        let mut reports = Vec::new();
        for (chart, report) in charts.iter().zip(within_share) {
            // The rare chart that needs more than its share is checked again, alone and on one thread.
            reports.extend(match report? {
                None => run::on_one_thread(|| self.check_chart(chart, &MemoryShare::among(1)))?,
                report => report,
            });
        }
        if are_listed {
            return Ok(Report::merged(reports));
        }
        let read = |(name, files): (String, rutter_files::Files)| {
            let text = if name == "-" { workspace.host.stdin() } else { files.read(name.as_ref()) };
            Ok((name, text?))
        };
        let manifests = manifests.into_iter().map(read).collect::<Result<Vec<_>, Error>>()?;
        reports.push(self.shared.check_files(&manifests)?);
        Ok(Report::sum(reports))
    }

    /// `None` if a render needs more than the share.
    fn check_chart(&self, Chart { uses, target }: &Chart, share: &MemoryShare) -> Result<Option<Report>, Error> {
        let load =
            || self.workspace.shared_lint_target(&uses[0].release.chart).map_err(|error| error.context(&uses[0].title));
        let target = target.clone().map_or_else(load, Ok)?;
        let met_limit = Arc::<AtomicBool>::default();
        let mut report = self.check_uses(&target, uses, |options| {
            (options.limits, options.met_limit) = (share.of(options.limits), Some(met_limit.clone()));
        })?;
        if !share.is_whole() && met_limit.load(Ordering::Relaxed) {
            return Ok(None);
        }
        if uses[0].stands_alone && uses[0].declaration.is_none() {
            report = self.with_declarations_of(&target, report)?;
        }
        let settings = &self.workspace.settings;
        if !settings.excludes(target.name().as_ref()) {
            report.ignore_files(|file| settings.excludes(file.as_ref()));
        }
        Ok(Some(report))
    }

    fn check_uses(&self, target: &LintTarget, uses: &[Use], adjust: impl Fn(&mut Options)) -> Result<Report, Error> {
        let workspace = self.workspace;
        let prepare =
            |(index, Use { title, release, stands_alone, declaration, changed_files, cluster }): (usize, &Use)| {
                let read = &workspace.reader(release);
                let mut options = release.render_options(read)?;
                adjust(&mut options);
                let layers = Vec::from_iter(release.values.iter().map(ValueLayer::with_positions));
                let values =
                    read_values(&layers, release.helm(), &workspace.files, read).map_err(
                        |error| match stands_alone {
                            true if release.values.iter().all(|layer| layer.origin.is_user()) => error,
                            true => error.context(format_args!("{}: the values of {title}", workspace.settings.file())),
                            false => error.context(title),
                        },
                    )?;
                // Exploring takes hundreds of renders, so it is done once for each chart.
                let explores = index == 0 && declaration.is_none();
                let cluster = cluster.as_deref().unwrap_or(&self.shared);
                let mut checker =
                    checker::of_release(self, cluster, release, options, explores.then_some(*stands_alone))?;
                checker.exploration.iter_mut().for_each(|it| it.changed_files.clone_from(changed_files));
                checker.declaration.clone_from(declaration);
                checker.applies_server_side = declaration.as_ref().and_then(|it| it.applies_server_side);
                Ok((checker, values, (!stands_alone).then(|| release.title())))
            };
        let prepared = uses.iter().enumerate().map(prepare).collect::<Result<Vec<_>, Error>>()?;
        let chart = target
            .renderer()
            .ok()
            .map(|renderer| renderer.chart())
            .filter(|chart| chart.metadata.dependencies.is_some());
        let load = &uses[0].release.chart.load;
        let stale_copies = chart
            .map(|chart| stale::stale_copies(target.name().as_ref(), chart, &load.with_files(workspace.files.clone())))
            .unwrap_or_default();
        let has_given_values = !self.options.release.values.is_empty();
        let uses = Vec::from_iter(prepared.iter().map(|(checker, values, release)| ChartUse {
            checker,
            values,
            takes_ci_files: release.is_none() && !has_given_values,
            release: release.as_deref(),
            stale_copies: &stale_copies,
        }));
        Ok(uses.first().map_or(&self.shared, |first| first.checker).check_uses(target, &uses))
    }

    fn check_versions(&self, charts: &[String], selector: &Selector) -> Result<Report, Error> {
        let Some(since) = selector.since.as_ref().filter(|_| self.options.requires_version_bump) else {
            return Ok(Report::default());
        };
        let Workspace { files, settings, host, .. } = self.workspace;
        let mut reports = Vec::new();
        for folder in charts.iter().filter(|chart| selector.is_in_shard(&settings.chart_at(chart.as_ref()))) {
            let Some(reason) = since.of_files(folder.as_ref()) else { continue };
            if reason == Reason::Outside || !files.is_folder(folder.as_ref()) {
                host.warn(&format!("{folder} is no folder of this repository, so its version is not compared"));
            } else if let Some(earlier_version) = &since.version_not_exceeded(folder.as_ref())? {
                let revision = since.revision.name();
                reports
                    .push(VersionBump { folder, revision, earlier_version, dependency: reason.path() }.report(files)?);
            }
        }
        Ok(Report::sum(reports))
    }
}
