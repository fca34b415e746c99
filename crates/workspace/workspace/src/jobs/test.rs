//! `test`.

use std::path::{Path, PathBuf};

use rutter_chart::HelmVersion;
use rutter_release::{ChartSource, DeclaringFile, Named, Release, ReleaseOptions};
use rutter_unittest::{ChartOutcome, PluginRelease, Runner, Settings};

use crate::select::Selector;
use crate::{Error, Selection, Workspace};

impl Workspace {
    /// The settings of a plain run. Tests follow the Helm of the plugin, unless `given` names another.
    pub fn test_settings(&self, plugin: &'static PluginRelease, given: &ReleaseOptions) -> Result<Settings, Error> {
        let helm = if given.helm_version.is_some() { self.helm(given)? } else { HelmVersion::find(plugin.helm)?.0 };
        let defaults = ReleaseOptions {
            schema_dir: self.defaults.schema_dir.clone(),
            now: self.defaults.now,
            time_zone: self.defaults.time_zone.clone(),
            ..ReleaseOptions::default()
        };
        let Release { chart, mut options, .. } =
            Release::new(Named::default(), given.clone().over(defaults), helm, &self.files)?;
        let local_chart = ChartSource {
            name: Named::by_user("."),
            network: given.clone().over(self.defaults.clone()).network,
            ..chart.clone()
        };
        options.remote_schemas = Some(self.remote_schemas(&local_chart));
        let (workspace, namespace) = (self.clone(), options.namespace.clone());
        let suite = std::sync::Arc::<DeclaringFile>::default().at_line(1);
        Ok(Settings {
            plugin,
            load: chart.load,
            render: options,
            suite_patterns: self.settings.general.test_files.clone(),
            values_patterns: Vec::new(),
            chart_tests_path: None,
            with_subcharts: true,
            is_strict: self.settings.general.has_strict_tests,
            updates_snapshots: false,
            fails_fast: false,
            filter: None,
            measures_coverage: false,
            checks_objects: false,
            shows_secrets: self.shows_secrets,
            keeps_rendered_files: false,
            find_post_renderer: Box::new(move |name, arguments| {
                Ok(Box::new(workspace.find_post_renderer(&suite.name(name), arguments, &namespace, helm)?))
            }),
        })
    }

    /// Runs the suites of some charts, or else of those that the settings list, and stores their snapshots. `report` sees
    /// each chart as soon as it is done.
    pub fn test<E: From<Error>>(
        &self,
        charts: &[String],
        selection: &Selection,
        mut settings: Settings,
        mut report: impl FnMut(&ChartOutcome) -> Result<(), E>,
    ) -> Result<Vec<ChartOutcome>, E> {
        let charts = self.charts_to_test(charts, selection, &mut settings)?;
        self.host.expect_many_renders();
        let mut runner = Runner::new(settings);
        let mut outcomes = Vec::new();
        for chart in &charts {
            let outcome = runner.run_chart(chart);
            report(&outcome)?;
            if !self.files.exists(chart.as_ref()) {
                self.host
                    .warn("`test` runs the unit tests of a chart; rutter uses no cluster, and cannot test a release");
            }
            self.write_snapshots(chart, &outcome).map_err(Error::from)?;
            outcomes.push(outcome);
        }
        Ok(outcomes)
    }

    fn charts_to_test(
        &self,
        named: &[String],
        selection: &Selection,
        settings: &mut Settings,
    ) -> Result<Vec<String>, Error> {
        let mut charts = named.to_vec();
        if named.is_empty() {
            for (path, chart) in self.listed_charts()? {
                let refused = |error| chart.origin.place(rutter_error::Error::io("open", path.as_ref(), &error));
                chart.origin.files(&self.files).entry(&chart.path()).map_err(refused)?;
                charts.push(path);
            }
        }
        let first = charts.first().ok_or_else(|| format!("{} lists no chart on this machine", self.settings.file()))?;
        let within = if named.is_empty() { self.settings.folder() } else { first.as_ref() };
        // A glob stands for all that is in the folder before its first wildcard.
        let before_wildcard = |glob: &String| {
            Path::new(glob).iter().take_while(|part| !part.to_string_lossy().contains(['*', '?', '['])).collect()
        };
        let schemas = settings.render.schema_dir.iter().map(|(folder, _)| folder.clone());
        let common_files = Vec::from_iter(settings.values_patterns.iter().map(before_wildcard).chain(schemas));
        let selector = Selector::of_paths(self, selection, within, &common_files)?;
        charts.retain(|chart| selector.takes_chart_with(chart, || self.inputs_of_suites(chart, settings)));
        selector.tell();
        Ok(charts)
    }

    /// The files outside a chart that its suites read.
    fn inputs_of_suites(&self, chart: &str, settings: &mut Settings) -> Vec<PathBuf> {
        let (files, reads) = self.files.recording();
        settings.load.files = files;
        Runner::read_inputs(settings, chart);
        settings.load.files = self.files.clone();
        let chart = self.files.absolute(chart.as_ref());
        reads.paths().into_iter().filter(|path| !path.starts_with(&chart) && !self.files.is_folder(path)).collect()
    }

    fn write_snapshots(&self, chart: &str, outcome: &ChartOutcome) -> Result<(), rutter_error::Error> {
        let in_chart = self.files.absolute(chart.as_ref());
        let (mut of_chart, mut of_user) = (self.files.within(chart.as_ref()).staged(), self.files.staged());
        for (file, bytes) in &outcome.snapshot_files {
            // A suite lies outside its chart only where the user's `--file` has led there.
            let staged =
                if self.files.absolute(file.as_ref()).starts_with(&in_chart) { &mut of_chart } else { &mut of_user };
            staged.add(file.as_ref(), bytes)?;
        }
        of_chart.commit().and_then(|()| of_user.commit())
    }
}
