//! `changed`.

use rutter_chart::find;
use rutter_release::{Release, ReleaseOptions};
use rutter_settings::Entry;

use crate::select::{Selector, Since};
use crate::{Error, Reason, Selection, Workspace};

/// What differs from a git revision.
#[derive(Default)]
pub struct Changed {
    /// By path from the working folder.
    pub charts: Vec<(String, Reason)>,
    pub releases: Vec<(Entry, Release, Reason)>,
    pub deleted_charts: Vec<String>,
}

impl Workspace {
    /// The charts at or below some paths that have changed. Without paths, the charts and releases that the settings list.
    pub fn changed(&self, paths: &[String], given: &ReleaseOptions, selection: &Selection) -> Result<Changed, Error> {
        let selector = match paths.first() {
            Some(first) => Selector::of_paths(self, selection, first.as_ref(), &[])?,
            None => Selector::of_list(self, selection, &self.settings.releases, &[])?,
        };
        let since = selector.since.as_ref().ok_or("changed needs --since")?;
        let mut charts = self.charts_at(paths)?;
        charts.retain(|chart| selector.takes_chart(chart));
        let with_reason = |chart: String| since.of_chart(chart.as_ref()).map(|reason| (chart, reason));
        let mut changed = Changed {
            charts: charts.into_iter().filter_map(with_reason).collect(),
            releases: Vec::new(),
            deleted_charts: self.deleted_charts_at(paths, since),
        };
        for planned in if paths.is_empty() { self.plan_releases(given) } else { Vec::new() } {
            let reason = selector.reason_for(&planned).filter(|_| selector.takes_planned(&planned));
            let release = planned.release.map_err(|error| error.context(&planned.title))?;
            changed.releases.extend(reason.map(|reason| (planned.entry, release, reason)));
        }
        Ok(changed)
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
