//! `changed`.

use std::collections::HashMap;

use rutter_chart::find;
use rutter_release::{Release, ReleaseOptions};
use rutter_settings::Entry;

use crate::deployment::Deployment;
use crate::select::{Selector, Since};
use crate::{Error, Reason, Selection, Workspace};

/// What differs from a git revision.
#[derive(Default)]
pub struct Changed {
    /// By path from the working folder.
    pub charts: Vec<(String, Reason)>,
    pub releases: Vec<ChangedRelease>,
    pub deleted_charts: Vec<String>,
}

pub type ChangedRelease = (Entry, Release, Reason);

impl Workspace {
    /// The charts at or below some paths that have changed. Without paths, the charts and releases that the settings list.
    pub fn changed(&self, paths: &[String], given: &ReleaseOptions, selection: &Selection) -> Result<Changed, Error> {
        let selector = match paths.first() {
            Some(first) => Selector::of_paths(self, selection, first.as_ref(), &[])?,
            None => Selector::of_list(self, selection, &self.settings.releases, &[])?,
        };
        let since = selector.since.as_ref().ok_or("changed needs --since")?;
        let (declared, chart_paths) = self.without_writes().changed_declarations(paths, given, &selector, since)?;
        let is_all_declared = declared.is_some()
            && (self.settings.lists_nothing() && paths.is_empty() || !paths.is_empty() && chart_paths.is_empty());
        let mut charts =
            if is_all_declared { self.charts_at(paths).unwrap_or_default() } else { self.charts_at(&chart_paths)? };
        charts.retain(|chart| selector.takes_chart(chart));
        let with_reason = |chart: String| since.of_chart(chart.as_ref()).map(|reason| (chart, reason));
        let mut changed = Changed {
            charts: charts.into_iter().filter_map(with_reason).collect(),
            releases: declared.unwrap_or_default(),
            deleted_charts: self.deleted_charts_at(paths, since),
        };
        for planned in if paths.is_empty() { self.plan_releases(given) } else { Vec::new() } {
            let reason = selector.reason_for(&planned).filter(|_| selector.takes_planned(&planned));
            let release = planned.release.map_err(|error| error.context(&planned.title))?;
            changed.releases.extend(reason.map(|reason| (planned.entry, release, reason)));
        }
        Ok(changed)
    }

    /// The declared releases whose chart or whose values differ, or `None` if nothing is declared. Also the paths that declare
    /// nothing.
    fn changed_declarations(
        &self,
        paths: &[String],
        given: &ReleaseOptions,
        selector: &Selector,
        since: &Since,
    ) -> Result<(Option<Vec<ChangedRelease>>, Vec<String>), Error> {
        let (mut changed, mut other_paths) = (None::<Vec<_>>, Vec::new());
        for path in paths.iter().map(|path| Some(path.as_str())).chain(paths.is_empty().then_some(None)) {
            let mut deployments = self.deployments_for(path, given, &[])?;
            if deployments.is_empty() {
                other_paths.extend(path.map(str::to_owned));
                continue;
            }
            let changed = changed.get_or_insert_default();
            deployments.retain(|deployment| deployment.is_selected_by(selector));
            self.judge_gaps(&deployments)?;
            // If the revision cannot be followed, all counts as changed.
            let earlier = self
                .at_revision(&since.revision)
                .and_then(|earlier| earlier.deployments_for(path, given, &[]))
                .unwrap_or_default();
            let name_of = |deployment: &Deployment| deployment.entry_point.environment.name.clone();
            let mut before = HashMap::<_, Vec<_>>::new();
            for (deployment, unit) in
                earlier.iter().flat_map(|it| it.inventory.units.iter().map(move |unit| (it, unit)))
            {
                before.entry((name_of(deployment), &unit.owner)).or_default().extend(unit.release());
            }
            for (deployment, unit) in
                deployments.iter().flat_map(|it| it.inventory.units.iter().map(move |unit| (it, unit)))
            {
                let Some(declared) = unit.release() else { continue };
                let release = deployment.site.release(declared, deployment.inventory.helm_of_flux)?;
                let is_alike = before
                    .get(&(name_of(deployment), &unit.owner))
                    .is_some_and(|all| all.iter().any(|it| it.is_like(declared)));
                let reason = release
                    .chart
                    .path()
                    .and_then(|chart| since.of_files(&chart))
                    .or((!is_alike).then_some(Reason::Entry));
                let line = Some(unit.place.key_span().location().line);
                let entry = Entry { chart: declared.chart.clone(), line, ..Entry::default() };
                changed.extend(reason.map(|reason| (entry, release, reason)));
            }
        }
        Ok((changed, other_paths))
    }

    fn charts_at(&self, paths: &[String]) -> Result<Vec<String>, Error> {
        if paths.is_empty() {
            return Ok(self.listed_charts()?.into_keys().collect());
        }
        let mut charts = Vec::new();
        for root in paths {
            charts.extend(find::some_charts_below(&self.files, root)?);
        }
        self.leave_out_excluded(paths, &mut charts);
        charts.sort();
        charts.dedup();
        Ok(charts)
    }

    fn deleted_charts_at(&self, paths: &[String], since: &Since) -> Vec<String> {
        if paths.is_empty() {
            return since.deleted_charts();
        }
        let roots = Vec::from_iter(paths.iter().map(|root| self.files.absolute(root.as_ref())));
        let deleted = since.moved.deleted().iter().filter(|chart| roots.iter().any(|root| chart.starts_with(root)));
        deleted.filter(|chart| !self.settings.excludes(chart)).map(|chart| self.files.relative(chart)).collect()
    }
}
