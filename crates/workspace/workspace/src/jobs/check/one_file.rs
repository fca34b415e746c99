//! Checks what one file has a part in, and nothing else. An editor asks for this at each keystroke.

use rutter_check::Report;
use rutter_gitops::{Gap, GapKind};
use rutter_report::SourceFile;

use super::cluster::Survey;
use super::targets::{Chart, Targets, Use};
use super::{CheckOptions, Run, checker};
use crate::deployment::lines_in_file;
use crate::jobs::editor::Users;
use crate::{Cause, Error, Workspace};

impl Workspace {
    /// `file` is the path from the working folder. The paths and the selection in the options are not used.
    pub fn check_file(&self, file: &str, options: &CheckOptions) -> Result<Report, Error> {
        let workspace = &self.without_writes();
        let Users { releases, mut deployments } = workspace.users_of(file, &options.release)?;
        if releases.is_empty() && deployments.is_empty() {
            return Ok(Report::default());
        }
        let mut reports = Vec::new();
        let mut charts = Vec::<Chart>::new();
        for each in releases {
            let target = match workspace.kept_chart(&each.release).transpose() {
                Err(error) if matches!(error.cause(), Cause::Network(_)) => {
                    let source = SourceFile::without_bom(file, self.files.read(file.as_ref())?);
                    let offset = each.lines.first().and_then(|line| source.offset_at((*line, 1)));
                    reports.push(Report::of_missing_download(&source.at(offset.unwrap_or(0)), error.to_string()));
                    continue;
                }
                target => target?,
            };
            let own = Use {
                title: each.title,
                release: each.release,
                stands_alone: each.stands_alone,
                declaration: None,
                changed_files: None,
                cluster: None,
            };
            match charts.iter_mut().find(|chart| chart.uses[0].release.chart.key() == own.release.chart.key()) {
                Some(chart) => chart.uses.push(own),
                None => charts.push(Chart { uses: vec![own], target }),
            }
        }
        for deployment in &mut deployments {
            let (site, inventory) = (&deployment.site, &mut deployment.inventory);
            let is_download = |gap: &Gap| gap.kind == GapKind::Download;
            let mut missing = Vec::from_iter(inventory.gaps.extract_if(.., |gap| is_download(gap)));
            inventory.units.retain(|unit| {
                let is_own = unit.release().is_some() && !lines_in_file(unit, file).is_empty();
                let gap = is_own.then(|| site.load(unit).err()).flatten().filter(is_download);
                gap.map(|gap| missing.push(gap)).is_none()
            });
            missing.retain(|gap| gap.place.span().location().file == file);
            reports.extend(missing.iter().map(|gap| Report::of_missing_download(&gap.place.span(), gap.message())));
            deployment.only_file = Some(file.to_owned());
        }
        let run = Run { workspace, options, shared: checker::shared(workspace, options)?, replays: None };
        run.assign_clusters(&mut charts, Survey::Nothing)?;
        reports.push(run.check_targets(Targets { charts, deployments, are_listed: true, ..Targets::default() })?);
        let mut report = Report::sum(reports);
        run.baseline()?.into_iter().for_each(|baseline| baseline.apply(&mut report));
        report.place_edits(&self.files);
        Ok(report)
    }
}
