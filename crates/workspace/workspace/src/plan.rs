//! From what declares releases to the releases themselves. This is where it is decided which option wins.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use rutter_chart::{HelmVersion, find};
use rutter_engine::{PostRenderer, Request};
use rutter_plugin::{Program, Surroundings};
use rutter_release::{Named, Release, ReleaseOptions};
use rutter_settings::{Entry, ReleaseList};
use rutter_value::Text;

use crate::{Error, ProgramSearch, Workspace};

/// An entry of a list, and the release that it declares. An error in one entry leaves the others alone.
pub struct Planned {
    /// What messages call the entry.
    pub title: String,
    pub entry: Entry,
    pub release: Result<Release, Error>,
}

impl Workspace {
    /// The release of a chart that the user names, as Helm would render it.
    pub fn release(&self, chart: &str, given: ReleaseOptions) -> Result<Release, Error> {
        self.resolve(Named::by_user(chart), given)
    }

    /// As [`Workspace::release`], with what `values` in the settings has for the chart below the user's values.
    pub fn release_with_listed_values(&self, chart: &str, given: ReleaseOptions) -> Result<Release, Error> {
        let values = self.settings.chart_at(chart.trim().as_ref()).values;
        self.release(chart, given.over(ReleaseOptions { values, ..ReleaseOptions::default() }))
    }

    /// As [`Workspace::release_with_listed_values`], to stand among the releases of a list.
    pub fn plan_chart(&self, chart: &str, given: &ReleaseOptions) -> Planned {
        let release = self.release_with_listed_values(chart, given.clone());
        Planned { title: chart.to_owned(), entry: self.settings.chart_at(chart.as_ref()), release }
    }

    /// The releases of some entries of a list.
    ///
    /// The user's options win over `rutter.yaml`, which is read unasked. A list that the user names has the last word instead.
    pub fn plan(&self, list: &ReleaseList, entries: &[Entry], given: &ReleaseOptions) -> Vec<Planned> {
        let release = |entry: &Entry| {
            let own = entry.options(&self.files)?;
            let options = if list.is_in_settings { given.clone().over(own) } else { own.over(given.clone()) };
            options.limits.check_within(&given.limits)?;
            self.resolve(entry.chart.clone(), options)
        };
        let plan =
            |entry| Planned { title: list.title(entry, &self.files), release: release(entry), entry: entry.clone() };
        entries.iter().map(plan).collect()
    }

    /// The charts that the settings list, but for libraries, which have nothing to render.
    pub fn plan_charts(&self, given: &ReleaseOptions) -> Result<Vec<Planned>, Error> {
        let mut charts = self.settings.charts()?;
        charts.retain(|entry| !self.is_library(&entry.chart));
        Ok(self.plan(&self.settings.releases, &charts, given))
    }

    /// The releases that the settings list.
    pub fn plan_releases(&self, given: &ReleaseOptions) -> Vec<Planned> {
        self.plan(&self.settings.releases, &self.settings.releases.entries, given)
    }

    /// The charts that the settings list, and those of their releases that are on this machine, by their paths.
    pub fn listed_charts(&self) -> Result<BTreeMap<String, Named>, Error> {
        let charts = self.settings.charts()?;
        let charts = charts.iter().chain(&self.settings.releases.entries).map(|entry| &entry.chart);
        let local = charts.filter(|chart| self.files.exists(&chart.path()));
        Ok(local.map(|chart| (chart.shown(&self.files), chart.clone())).collect())
    }

    /// The charts at or below some paths, without those that the settings exclude. One that is named itself is never excluded.
    pub(crate) fn leave_out_excluded(&self, named: &[String], found: &mut Vec<String>) {
        let is_named =
            |path: &Path| named.iter().any(|name| self.files.absolute(name.as_ref()) == self.files.absolute(path));
        found.retain(|path| !self.settings.excludes(path.as_ref()) || is_named(path.as_ref()));
    }

    pub(crate) fn is_library(&self, chart: &Named) -> bool {
        find::metadata_of(&chart.origin.files(&self.files), &chart.path()).is_some_and(|it| it.chart_type == "library")
    }

    pub(crate) fn resolve(&self, chart: Named, given: ReleaseOptions) -> Result<Release, Error> {
        let options = given.over(self.defaults.clone());
        let helm = self.helm(&options)?;
        let post_renderer = options.post_renderer.clone().map(|name| (name, options.post_renderer_args.clone()));
        let mut release = Release::new(chart, options, helm, &self.files)?;
        release.options.cancellation.clone_from(&self.cancellation);
        release.options.remote_schemas = Some(self.remote_schemas(&release.chart));
        if let Some((name, arguments)) = post_renderer {
            let program = self.find_post_renderer(&name, &arguments, &release.options.namespace, helm)?;
            release.options.post_renderer = Some(Arc::new(program) as Arc<dyn PostRenderer>);
        }
        Ok(release)
    }

    pub(crate) fn find_post_renderer(
        &self,
        name: &Named,
        arguments: &[String],
        namespace: &str,
        helm: &HelmVersion,
    ) -> Result<Program, rutter_error::Error> {
        let ProgramSearch { program_folders, plugin_folders, own_program } = self.host.program_search();
        let surroundings = Surroundings {
            files: &name.origin.files(&self.present),
            working_folder: name.origin.folder(),
            program_folders,
            plugin_folders,
            namespace,
            own_program,
            variable: &|name| self.host.variable(name),
        };
        Program::find(&name.written, arguments, &surroundings, helm)
    }

    /// Reads the files and URLs that a release names.
    pub fn reader(&self, release: &Release) -> impl Fn(&Named) -> Result<Text, rutter_error::Error> {
        |name| self.read(name, &release.chart.network, release.helm())
    }

    /// Reads a release's values and saved objects.
    pub fn request(&self, release: &Release) -> Result<Request, Error> {
        Ok(release.request(&self.reader(release))?)
    }
}
