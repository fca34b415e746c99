//! Checks all that an entry point deploys.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use rayon::prelude::*;
use rutter_chart::values::ValueInput;
use rutter_check::{Declaration, Finding, Report};
use rutter_gitops::{Content, DeclaredRelease, Gap, GapKind, Unit};
use rutter_lint::LintTarget;
use rutter_manifest::{Node, Place, to_source_file};
use rutter_release::ReleaseOptions;
use rutter_value::{Data, json};

use super::cluster::{Cluster, drop_references_to_others, title_of};
use super::targets::{Chart, Targets, Use};
use super::{Run, checker};
use crate::Error;
use crate::deployment::{Deployment, Loaded, Reach, may_declare};

impl Run<'_> {
    /// Adds to a chart's report what its own Applications and HelmReleases deploy.
    pub(super) fn with_declarations_of(&self, chart: &LintTarget, report: Report) -> Result<Report, Error> {
        let is_declaring = chart.renderer().is_ok_and(|renderer| may_declare(renderer.chart()));
        match is_declaring.then(|| self.workspace.deployment_of_chart(chart.name(), &self.options.release)).flatten() {
            Some(deployment) if deployment.summary().is_some() => {
                Ok(Report::merged([report, self.check_deployment(deployment)?]))
            }
            _ => Ok(report),
        }
    }

    pub(super) fn check_deployment(&self, mut deployment: Deployment) -> Result<Report, Error> {
        let definitions = deployment.load_charts();
        let deployment = &deployment;
        let cluster = Cluster::of_deployment(self, deployment);
        let run = Run { shared: cluster.checker(definitions)?, replays: None, ..*self };
        let Deployment { site, inventory, root, .. } = deployment;
        // The objects of an entry point that is a chart are checked with that chart.
        let units = &inventory.units[usize::from(root.is_some()).min(inventory.units.len())..];
        let mut charts = Vec::from_iter(root.iter().filter(|_| site.reach == Reach::Everything).map(|release| {
            let title = deployment.entry_point.title(&self.workspace.files);
            Chart {
                uses: vec![Use {
                    title,
                    release: release.clone(),
                    stands_alone: false,
                    declaration: None,
                    changed_files: None,
                    cluster: None,
                }],
                target: None,
            }
        }));
        let (mut places, mut with_stand_ins) = (HashMap::new(), HashMap::new());
        for (unit, declared) in units.iter().filter_map(|unit| Some((unit, unit.release()?))) {
            let Loaded { release, chart } = site.load(unit).map_err(|gap| gap.to_string())?;
            let place = *places.entry(Arc::as_ptr(&chart)).or_insert_with(|| {
                charts.push(Chart { uses: Vec::new(), target: Some(chart) });
                charts.len() - 1
            });
            with_stand_ins.extend(declared.has_stand_ins.then(|| (release.title(), (unit, declared))));
            let declaration = Some(declaration_of(unit, declared));
            charts[place].uses.push(Use {
                title: deployment.title_of(unit),
                release,
                stands_alone: false,
                declaration,
                changed_files: None,
                cluster: None,
            });
        }
        let mut report = run.check_charts_and_manifests(Targets { charts, are_listed: true, ..Targets::default() })?;
        let mut gaps = inventory.gaps.clone();
        report.findings.retain(|finding| {
            let unknown =
                finding.origin.releases.iter().map(|title| with_stand_ins.get(title)).collect::<Option<Vec<_>>>();
            let unknown = unknown.filter(|releases| finding.is_blocking() && !releases.is_empty());
            gaps.extend(
                unknown.iter().flatten().map(|(unit, declared)| declared.failed(&finding.message).of(&unit.title())),
            );
            unknown.is_none()
        });
        let mut reports = vec![report];
        for outcome in units.par_iter().map(|unit| run.check_objects(deployment, unit)).collect::<Vec<_>>() {
            reports.extend(outcome?.map_err(|gap| gaps.push(gap)));
        }
        reports.par_extend(units.par_iter().map(|unit| run.shared.finished(oversize_objects(deployment, unit))));
        reports.iter_mut().for_each(|report| report.findings.retain(|finding| !rests_on_stand_in(finding)));
        let mut reported = HashSet::new();
        gaps.retain(|gap| reported.insert(gap.to_string()));
        reports.push(run.shared.finished(Report::sum(gaps.iter().map(|gap| self.report_of(deployment, gap)))));
        let mut report = Report::merged(reports);
        drop_references_to_others(&mut report, std::slice::from_ref(&cluster));
        report.mask_further_secrets(&inventory.secrets, self.workspace.shows_secrets);
        report.environments.extend(deployment.summary().into_iter().chain(inventory.notes.iter().cloned()));
        if checker::explores(self.workspace, self.options) && !places.is_empty() {
            report.environments.push("Not explored: declared releases, which are checked with their own values".into());
        }
        Ok(report)
    }

    /// Checks the objects that no template's check has seen as they are: plain ones, and those after a post-renderer.
    fn check_objects(&self, deployment: &Deployment, unit: &Unit) -> Result<Result<Report, Gap>, Error> {
        let site = &deployment.site;
        let objects = match &unit.content {
            Content::Objects(objects) => Some(Ok(objects.clone())),
            Content::Release(declared) if declared.has_post_renderers() => {
                site.load(unit).ok().and_then(|loaded| site.objects_if_rendered(unit, &loaded))
            }
            Content::Release(_) => None,
        };
        let to_file = |object: Node| Ok(to_source_file(&object.place.file.name.clone(), object)?);
        let files = objects
            .unwrap_or(Ok(Vec::new()))
            .and_then(|all| all.into_iter().map(to_file).collect::<Result<Vec<_>, Gap>>());
        let files = match files {
            Ok(files) if files.is_empty() => return Ok(Ok(Report::default())),
            Ok(files) => files,
            Err(gap) => return Ok(Err(gap.of(&unit.title()))),
        };
        let given = ReleaseOptions { namespace: Some(unit.namespace.clone()), ..site.options.clone() };
        let release = self.workspace.release(".", given)?;
        let mut checker = checker::of_release(self, &self.shared, &release, release.options.clone(), None)?;
        checker.applies_server_side = unit.applies_server_side();
        let mut report = checker.check_manifests(&files);
        report.set_owner_of_references(&title_of(deployment, unit));
        if unit.release().is_some() {
            (report.objects, report.unchecked) = (0, 0);
        }
        Ok(Ok(report))
    }

    fn report_of(&self, deployment: &Deployment, gap: &Gap) -> Report {
        let (span, is_accepted) = (gap.place.span(), deployment.excuses(gap) || self.workspace.accepts(gap));
        match gap.kind {
            GapKind::Failure => Report::of_build_error(&span, gap.message()),
            kind => Report::of_unfollowed(&span, gap.message(), kind.name(), is_accepted),
        }
    }
}

/// The objects that are too large for Argo CD's default way to apply them. Large definitions often are.
fn oversize_objects(deployment: &Deployment, unit: &Unit) -> Report {
    const MAX_ANNOTATIONS_SIZE: usize = 256 << 10;
    let may_copy = unit.applier.copies_into_annotation(&Data::Null);
    let objects = may_copy.then(|| deployment.objects(unit).ok()).flatten().unwrap_or_default();
    let is_copied =
        |it: &&Node| it.size() > MAX_ANNOTATIONS_SIZE && unit.applier.copies_into_annotation(&it.metadata_as_data());
    let report = |object: &Node| {
        let bytes = json::encode(&object.to_data().to_value(), json::Style::Compact).ok()?.len();
        (bytes > MAX_ANNOTATIONS_SIZE)
            .then(|| Report::of_oversize_object(&unit.place.span(), &object.id().to_string(), bytes))
    };
    Report::sum(objects.iter().filter(is_copied).filter_map(report))
}

fn rests_on_stand_in(finding: &Finding) -> bool {
    let mut locations = [&finding.location].into_iter().chain(finding.related.iter().map(|(location, _)| location));
    locations.any(|location| Place::is_stand_in_file(&location.file))
}

fn declaration_of(unit: &Unit, declared: &DeclaredRelease) -> Declaration {
    let parameter = |(input, place): &(ValueInput, Place)| match input {
        ValueInput::Set(setting) | ValueInput::SetString(setting) | ValueInput::SetLiteral(setting) => {
            Some((setting.split_once('=')?.0.to_owned(), place.value_span()))
        }
        _ => None,
    };
    Declaration {
        span: declared.place.span(),
        is_third_party: declared.is_third_party,
        values_files: declared.values_files.clone(),
        parameters: declared.parameters.iter().filter_map(parameter).collect(),
        applier: unit.applier,
        applies_server_side: unit.applies_server_side(),
        is_post_rendered: declared.has_post_renderers(),
        kinds_with_ignored_differences: declared.kinds_with_ignored_differences.clone(),
    }
}
