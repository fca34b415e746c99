//! `dependency build` and `dependency update`, for all the charts that the settings list.

use std::collections::HashSet;

use rutter_release::ReleaseOptions;
use rutter_repo::{DependencyOptions, Versions};

use crate::{Error, Workspace};

impl Workspace {
    /// Fetches the dependencies of each listed chart that is a folder, after those of its `file://` dependencies. Their
    /// repositories need not have been added. A chart that fails does not stop the others.
    pub fn fetch_listed_dependencies(
        &self,
        given: &ReleaseOptions,
        versions: Versions,
        options: DependencyOptions,
    ) -> Result<(), Error> {
        let mut charts = self.listed_charts()?;
        charts.retain(|_, chart| self.files.is_folder(&chart.path()));
        if charts.is_empty() {
            return Err(format!("{} lists no chart that is a folder", self.settings.file()).into());
        }
        let options = DependencyOptions { allow_unadded: true, ..options };
        let (mut done, mut failures) = (HashSet::new(), 0);
        for (path, chart) in &charts {
            let mut settings = self.network_settings(given)?;
            settings.load.files = chart.origin.files(&self.files);
            if let Err(error) =
                self.host.client(settings).fetch_dependency_tree(path.as_ref(), versions, &options, &mut done)
            {
                self.host.report_failure(&Error::from(error).context(path));
                failures += 1;
            }
        }
        if failures == 0 { Ok(()) } else { Err(format!("{failures} of {} charts failed", charts.len()).into()) }
    }
}
