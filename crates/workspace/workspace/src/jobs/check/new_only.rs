//! `--new-only`: checks an earlier revision too, and leaves out the findings that it has.
//!
//! The earlier revision is not explored. Its search would go other ways, and a finding that it happened to miss would
//! seem new. Each witness of the present is rendered there instead.

use std::sync::Arc;

use rutter_check::{Baseline, Report};
use rutter_git::Revision;

use super::cluster::Survey;
use super::targets::Targets;
use super::{CheckOptions, Run, checker};
use crate::{Error, Selection};

impl Run<'_> {
    pub(super) fn check_what_is_new(&self, targets: Targets, revision: &Arc<Revision>) -> Result<Report, Error> {
        let Targets { mut charts, manifests, are_listed, deployments, .. } = targets;
        self.assign_clusters(&mut charts, Survey::AllReleases)?;
        let earlier = &self.workspace.at_revision(revision)?;
        let selection = Selection { since: None, shard: None, ..self.options.selection.clone() };
        let options = CheckOptions { selection, ..self.options.clone() };
        let mut reports = Vec::new();
        let of_manifests = Targets { manifests, ..Targets::default() };
        let of_charts =
            charts.into_iter().map(|chart| Targets { charts: vec![chart], are_listed, ..Targets::default() });
        for present in of_charts.chain([of_manifests]) {
            let titles =
                Vec::from_iter(present.charts.iter().flat_map(|chart| &chart.uses).map(|each| each.title.clone()));
            let names = present.manifests.iter().map(|(name, _)| name).chain(&titles);
            let paths =
                Vec::from_iter(names.filter(|name| *name != "-" && earlier.files.exists(name.as_ref())).cloned());
            let mut report = self.check_targets(present)?;
            // What the earlier revision lacks has only new findings.
            if !report.findings.is_empty() && (are_listed || !paths.is_empty()) {
                let options = &CheckOptions { paths: if are_listed { Vec::new() } else { paths }, ..options.clone() };
                let check_earlier = || {
                    let run = Run {
                        workspace: earlier,
                        options,
                        shared: checker::shared(earlier, options)?,
                        replays: Some(report.witnesses()),
                    };
                    let (mut targets, _) = Targets::find(earlier, options)?;
                    targets.charts.retain(|chart| chart.uses.iter().any(|each| titles.contains(&each.title)));
                    run.check_targets(targets)
                };
                let known = check_earlier();
                self.leave_out_known(&mut report, known, revision);
            }
            reports.push(report);
        }
        if !deployments.is_empty() {
            let mut report = self.check_targets(Targets { deployments, ..Targets::default() })?;
            let check_earlier = || {
                let run = Run {
                    workspace: earlier,
                    options: &options,
                    shared: checker::shared(earlier, &options)?,
                    replays: None,
                };
                let deployments = Targets::find(earlier, &options)?.0.deployments;
                run.check_targets(Targets { deployments, ..Targets::default() })
            };
            if !report.findings.is_empty() {
                self.leave_out_known(&mut report, check_earlier(), revision);
            }
            reports.push(report);
        }
        Ok(if are_listed { Report::merged(reports) } else { Report::sum(reports) })
    }

    fn leave_out_known(&self, report: &mut Report, known: Result<Report, Error>, revision: &Revision) {
        match known {
            Ok(known) => Baseline::of(&known).apply(report),
            Err(error) => self
                .workspace
                .warn_once(format!("all findings count as new, since {} cannot be checked: {error}", revision.name())),
        }
    }
}
