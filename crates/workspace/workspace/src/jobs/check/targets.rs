//! Finds the charts, releases and manifests of one run.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rutter_chart::find;
use rutter_check::{Checker, Declaration};
use rutter_files::{Files, native};
use rutter_lint::LintTarget;
use rutter_release::{Release, ReleaseOptions};
use rutter_settings::Entry;

use super::CheckOptions;
use crate::definitions::may_be_remote;
use crate::deployment::{Deployment, Reach};
use crate::select::{Reason, Selector, Since};
use crate::{Error, FileRole, Planned, Workspace, chart_of_file};

#[derive(Default)]
pub(super) struct Targets {
    pub charts: Vec<Chart>,
    /// Each file with the view to read it through.
    pub manifests: Vec<(String, Files)>,
    /// Whether the charts are those of the settings, which may list one several times.
    pub are_listed: bool,
    /// The charts whose versions must rise if they have changed, selected or not.
    pub versioned_charts: Vec<String>,
    pub deployments: Vec<Deployment>,
}

/// One chart, with all the ways in which it is to be rendered. It has at least one.
pub(super) struct Chart {
    pub uses: Vec<Use>,
    /// Present if the chart has been loaded already.
    pub target: Option<Arc<LintTarget>>,
}

pub(super) struct Use {
    pub title: String,
    pub release: Release,
    /// The chart is checked by itself, and not as a listed release.
    pub stands_alone: bool,
    pub declaration: Option<Declaration>,
    /// The chart's files that differ from the revision of `--since`, if nothing else does.
    pub changed_files: Option<Vec<String>>,
    /// For a listed release, the checker that knows what its environment deploys.
    pub cluster: Option<Arc<Checker>>,
}

impl Targets {
    pub fn find<'a>(workspace: &'a Workspace, options: &'a CheckOptions) -> Result<(Targets, Selector<'a>), Error> {
        let settings = &workspace.settings;
        let common_files = &options.common_files(&workspace.release(".", options.release.clone())?);
        let everything = [settings.chart_at(settings.folder()).chart.shown(&workspace.files)];
        let paths = if options.paths.is_empty() && settings.lists_nothing() { &everything[..] } else { &options.paths };
        let (mut targets, selector) = if let Some(first) = paths.first() {
            let selector = Selector::of_paths(workspace, &options.selection, first.as_ref(), common_files)?;
            (Targets::at_paths(workspace, options, paths, &selector)?, selector)
        } else {
            let selector = Selector::of_list(workspace, &options.selection, &settings.releases, common_files)?;
            (Targets::listed(workspace, options, &selector)?, selector)
        };
        // A new baseline must hold all findings.
        if let Some(since) = selector.since.as_ref().filter(|_| options.new_baseline.is_none()) {
            for each in targets.charts.iter_mut().filter_map(|chart| chart.uses.first_mut()) {
                each.changed_files = since.changed_files_of(&each.release, !each.stands_alone);
            }
        }
        selector.tell();
        Ok((targets, selector))
    }

    fn at_paths(
        workspace: &Workspace,
        options: &CheckOptions,
        paths: &[String],
        selector: &Selector,
    ) -> Result<Targets, Error> {
        let Workspace { files, settings, .. } = workspace;
        let (mut charts, mut remote, mut manifests) = (Vec::new(), Vec::new(), HashMap::new());
        let (mut deployments, mut with_values) = (Vec::new(), Vec::new());
        for path in paths {
            let is_file = files.is_file(path.as_ref()) && !find::is_archive(path.as_ref());
            match is_file.then(|| chart_of_file(files, path.as_ref())).flatten() {
                Some((chart, FileRole::Part)) => {
                    let is_absolute = Path::new(path).is_absolute();
                    charts.push(if is_absolute { native::name(chart) } else { files.relative(&chart) });
                    continue;
                }
                Some((chart, FileRole::Values)) => {
                    with_values.push((files.relative(&chart), path));
                    continue;
                }
                _ => {}
            }
            let is_local = !may_be_remote(files, path, &options.release.source);
            // Values are for the charts that lie beside the entry points.
            let given = ReleaseOptions { values: Vec::new(), ..options.release.clone() };
            let found = if is_local { workspace.deployments_at(path, &given, true)? } else { Vec::new() };
            if !found.is_empty() {
                let is_whole = rutter_kustomize::find_kustomization(files, path.as_ref()).is_some();
                charts.extend(if files.is_folder(path.as_ref()) && !is_whole {
                    find::charts_below(files, path.as_ref())?
                } else {
                    Vec::new()
                });
                deployments.extend(found);
            } else if path == "-" {
                manifests.insert(path.clone(), files.clone());
            } else if may_be_remote(files, path, &options.release.source) {
                remote.push(path.clone());
            } else {
                let is_pipe = !files.is_folder(path.as_ref())
                    && !files.is_file(path.as_ref())
                    && files.is_listed(&files.absolute(path.as_ref()));
                let found = if is_pipe { Vec::new() } else { find::charts_below(files, path.as_ref())? };
                let below = if found.is_empty() { find::manifests_below(files, path.as_ref())? } else { Vec::new() };
                if found.is_empty() && below.is_empty() {
                    return Err(format!("there is no Chart.yaml in or below {path}, and no manifest").into());
                }
                charts.extend(found);
                manifests.extend(below.into_iter().map(|(file, files)| (native::name(file), files)));
            }
        }
        let mut names = Vec::from_iter(manifests.keys().filter(|name| !settings.owns(name.as_ref())).cloned());
        for found in [&mut charts, &mut names] {
            found.sort();
            found.dedup();
            workspace.leave_out_excluded(paths, found);
        }
        charts.extend(remote);
        if charts.is_empty() && names.is_empty() && deployments.is_empty() && with_values.is_empty() {
            let (paths, file) = (paths.join(", "), settings.file());
            return Err(format!("{paths} has no chart and no manifest, beside {file} and what that excludes").into());
        }
        // A chart that an environment deploys is checked with the values that it really gets.
        let deployed =
            deployments.iter().flat_map(|it: &Deployment| &it.inventory.units).filter_map(|unit| unit.release());
        let deployed = HashSet::<_>::from_iter(deployed.map(|release| files.absolute(&release.chart.path())));
        let versioned_charts = charts.clone();
        charts.retain(|chart| paths.contains(chart) || !deployed.contains(&files.absolute(chart.as_ref())));
        deployments.retain(|deployment| deployment.is_selected_by(selector));
        let mut targets = Targets { versioned_charts, deployments, ..Targets::default() };
        for title in charts.into_iter().filter(|chart| selector.takes_chart(chart)) {
            let release = workspace.release_with_listed_values(&title, options.release.clone())?;
            targets.charts.push(Chart {
                uses: vec![Use {
                    title,
                    release,
                    stands_alone: true,
                    declaration: None,
                    changed_files: None,
                    cluster: None,
                }],
                target: None,
            });
        }
        for (title, file) in with_values.into_iter().filter(|(chart, _)| selector.takes_chart(chart)) {
            let release = workspace.release_with_values_file(&title, file, &options.release)?;
            let own =
                Use { title, release, stands_alone: false, declaration: None, changed_files: None, cluster: None };
            match targets.charts.iter_mut().find(|chart| chart.uses[0].title == own.title) {
                Some(chart) => chart.uses.push(own),
                None => targets.charts.push(Chart { uses: vec![own], target: None }),
            }
        }
        // Manifests refer to one another, so they are checked all together or not at all.
        let has_changed = |since: &Since| {
            let is_unknown = |path: &String| path == "-" || since.of_files(Path::new(path)) == Some(Reason::Outside);
            paths.iter().any(is_unknown) || since.of_inputs(paths.iter().map(PathBuf::from)).is_some()
        };
        let all_manifests = Entry { chart: rutter_release::Named::by_user("manifests"), ..Entry::default() };
        if !names.is_empty() && selector.takes(&all_manifests, has_changed) {
            targets.manifests = names.iter().filter_map(|name| manifests.remove_entry(name)).collect();
        }
        Ok(targets)
    }

    fn listed(workspace: &Workspace, options: &CheckOptions, selector: &Selector) -> Result<Targets, Error> {
        let list = &workspace.settings.releases;
        let charts = workspace.plan(list, &workspace.settings.charts()?, &options.release);
        let releases = workspace.plan_releases(&ReleaseOptions { name: None, ..options.release.clone() });
        let mut targets = Targets { are_listed: true, ..Targets::default() };
        let mut places = HashMap::new();
        for Planned { title, entry, release } in
            charts.into_iter().chain(releases).filter(|each| selector.takes_planned(each))
        {
            let release = release.map_err(|error| error.context(&title))?;
            let place = *places.entry(release.chart.key()).or_insert_with(|| {
                targets.charts.push(Chart { uses: Vec::new(), target: None });
                targets.charts.len() - 1
            });
            targets.charts[place].uses.push(Use {
                title,
                release,
                stands_alone: entry.line.is_none(),
                declaration: None,
                changed_files: None,
                cluster: None,
            });
        }
        let environments = workspace.listed_entry_points(&options.selection.environments);
        targets.deployments = workspace.deployments(environments, &options.release, Reach::Everything, true)?;
        targets.deployments.retain(|deployment| deployment.is_selected_by(selector));
        if options.requires_version_bump {
            targets.versioned_charts = workspace.listed_charts()?.into_keys().collect();
        }
        Ok(targets)
    }
}
