//! Finds the releases that a file has a part in, and opens one of them for an editor's questions.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rutter_chart::find;
use rutter_chart::values::{UserValues, ValueInput};
use rutter_check::{Checker, Inspection};
use rutter_files::native;
use rutter_gitops::{Unit, may_hold_declaration};
use rutter_lint::LintTarget;
use rutter_release::{Named, Release, ReleaseOptions, ValueLayer};
use rutter_report::SourceFile;
use rutter_value::Map;

use crate::deployment::{Deployment, Reach, lines_in_file};
use crate::file_role::is_named_like_values;
use crate::{Error, FileRole, Planned, Workspace, chart_of_file, top_chart};

/// One way in which a file is rendered.
pub struct FileRelease {
    /// A values file, a listed or a declared release, or `defaults`.
    pub title: String,
    /// The lines of the file that declare the release or give its values. Empty for a chart's own file.
    pub lines: BTreeSet<usize>,
    pub(crate) release: Release,
    pub(crate) stands_alone: bool,
    chart: Option<Arc<LintTarget>>,
    values_files: Vec<SourceFile>,
}

/// What `check` would go over that reads one file.
#[derive(Default)]
pub(crate) struct Users {
    pub releases: Vec<FileRelease>,
    pub deployments: Vec<Deployment>,
}

impl FileRelease {
    fn new(title: String, release: Release) -> FileRelease {
        FileRelease {
            title,
            lines: BTreeSet::new(),
            release,
            stands_alone: false,
            chart: None,
            values_files: Vec::new(),
        }
    }

    fn listed(Planned { title, entry, release }: Planned) -> Result<FileRelease, Error> {
        let release = release.map_err(|error| error.context(&title))?;
        let of_values = entry.values.iter().filter_map(|layer| match layer.origin {
            rutter_release::Origin::File { line, .. } => Some(line),
            rutter_release::Origin::User => None,
        });
        let lines = entry.line.into_iter().chain(of_values).collect();
        Ok(FileRelease { lines, stands_alone: entry.line.is_none(), ..FileRelease::new(title, release) })
    }

    fn declared(deployment: &Deployment, unit: &Unit, file: &str) -> Option<FileRelease> {
        let (values_files, loaded) = (unit.release()?.values_files.clone(), deployment.site.load(unit).ok()?);
        let release = FileRelease::new(deployment.title_of(unit), loaded.release);
        Some(FileRelease { lines: lines_in_file(unit, file), chart: Some(loaded.chart), values_files, ..release })
    }
}

impl Workspace {
    /// The top chart that a file is a part of, by its path from the working folder.
    pub fn chart_with(&self, file: &str) -> Option<String> {
        let (folder, role) = chart_of_file(&self.files, file.as_ref())?;
        (role == FileRole::Part).then(|| self.files.relative(top_chart(&self.files, &folder)))
    }

    /// The releases of a file, with the likeliest first. A chart's own file has one for each of the chart's values files.
    /// With `follows`, it also has those that Flux or Argo CD make of the chart, which take long to find.
    pub fn releases_of_file(
        &self,
        file: &str,
        given: &ReleaseOptions,
        follows: bool,
    ) -> Result<Vec<FileRelease>, Error> {
        let workspace = &self.without_writes();
        let Users { mut releases, deployments } = workspace.users_of(file, given)?;
        for deployment in &deployments {
            let own = deployment.inventory.units.iter().filter(|unit| !lines_in_file(unit, file).is_empty());
            releases.extend(own.filter_map(|unit| FileRelease::declared(deployment, unit, file)));
        }
        let Some(chart) = self.chart_with(file) else { return Ok(releases) };
        releases[0].title = "defaults".into();
        for name in self.values_files_of(&chart).into_iter().rev() {
            let release = self.file_release_with_values(file, &name, given)?;
            releases.insert(usize::from(name != file), release);
        }
        for deployment in &if follows { workspace.all_deployments(given).unwrap_or_default() } else { Vec::new() } {
            let is_of_chart = |unit: &&Unit| unit.release().is_some_and(|it| self.is_same(&it.chart.path(), &chart));
            let own = deployment.inventory.units.iter().filter(is_of_chart);
            releases.extend(own.filter_map(|unit| FileRelease::declared(deployment, unit, file)));
        }
        Ok(releases)
    }

    /// The chart of a file, with any values file.
    pub fn file_release_with_values(
        &self,
        file: &str,
        values: &str,
        given: &ReleaseOptions,
    ) -> Result<FileRelease, Error> {
        let chart = self.chart_with(file).ok_or_else(|| format!("{file} is in no chart"))?;
        Ok(FileRelease::new(values.to_owned(), self.release_with_values_file(&chart, values, given)?))
    }

    /// Lends a function the inspection of a release, and its final values if they can be computed.
    pub fn inspect<T>(
        &self,
        FileRelease { release, chart, values_files, .. }: &FileRelease,
        borrower: impl FnOnce(&Inspection, &dyn Fn() -> Option<Map>) -> T,
    ) -> Result<T, Error> {
        let load = || self.kept_chart(release).unwrap_or_else(|| self.lint_target(&release.chart).map(Arc::new));
        let chart = chart.clone().map_or_else(load, Ok)?;
        let renderer = chart.renderer().map_err(Clone::clone)?;
        let read = &self.reader(release);
        let options = &release.render_options(read)?;
        let mut checker = Checker::new(options.clone(), release.chart.load.clone())?;
        checker.shows_secrets = self.shows_secrets;
        let inputs = release.values.iter().map(|layer| layer.with_positions().to_input(&self.files, read));
        let inputs = &inputs.collect::<Result<Vec<_>, _>>()?;
        // The names of `--set-file` are those of the file that declares the release.
        let origin = &release.chart.name.origin;
        let read = &|name: &str| read(&origin.name(name));
        let values = &UserValues::from_inputs(inputs, release.helm(), read)?;
        let explained = rutter_explain::Release { renderer, folder: chart.name(), inputs, read, options };
        let final_values = || explained.values(&mut Vec::new()).ok();
        Ok(checker
            .inspect(renderer, chart.name(), (values, values_files), |inspection| borrower(inspection, &final_values)))
    }

    pub(crate) fn release_with_values_file(
        &self,
        chart: &str,
        file: &str,
        given: &ReleaseOptions,
    ) -> Result<Release, Error> {
        let mut given = given.clone();
        given.values.insert(0, ValueLayer::by_user(ValueInput::File(file.to_owned())));
        self.release_with_listed_values(chart, given)
    }

    /// A chart from a repository, which is loaded once in an editor's session. `None` for a chart on this machine.
    pub(crate) fn kept_chart(&self, Release { chart, .. }: &Release) -> Option<Result<Arc<LintTarget>, Error>> {
        let cache =
            self.downloaded_charts.as_ref().filter(|_| chart.path().is_none_or(|path| !self.files.exists(&path)))?;
        Some(cache.get_or_load((chart.key(), false), || self.lint_target(chart)))
    }

    pub(crate) fn users_of(&self, file: &str, given: &ReleaseOptions) -> Result<Users, Error> {
        let mut listed = self.plan_releases(given);
        let chart_of = |planned: &Planned| planned.entry.chart.path();
        if let Some(chart) = self.chart_with(file) {
            listed.retain(|planned| self.is_same(&chart_of(planned), &chart));
            let all = [self.plan_chart(&chart, given)].into_iter().chain(listed).map(FileRelease::listed);
            let without_lines = |release| FileRelease { lines: BTreeSet::new(), ..release };
            let releases = all.map(|release| release.map(without_lines)).collect::<Result<_, _>>()?;
            return Ok(Users { releases, ..Users::default() });
        }
        if !["yaml", "yml", "json"].iter().any(|it| Path::new(file).extension() == Some(it.as_ref())) {
            return Ok(Users::default());
        }
        if !self.settings.lists_nothing() {
            listed.splice(..0, self.plan_charts(given)?.into_iter().filter(|planned| !planned.entry.values.is_empty()));
        }
        let is_settings = self.is_same(self.settings.file().as_ref(), file);
        let reads_file = |release: &Release| release.input_paths().iter().any(|path| self.is_same(path, file));
        listed.retain(|planned| is_settings || planned.release.as_ref().is_ok_and(reads_file));
        let mut users = Users {
            releases: listed.into_iter().map(FileRelease::listed).collect::<Result<_, _>>()?,
            ..Users::default()
        };
        if is_settings || !users.releases.is_empty() {
            users.releases.iter_mut().filter(|_| !is_settings).for_each(|release| release.lines.clear());
            return Ok(users);
        }

        let declares = may_hold_declaration(&self.read_file(&Named::by_user(file))?);
        if declares || is_named_like_values(file.as_ref()) {
            users.deployments = self.all_deployments(given)?;
            users.deployments.retain(|it| {
                let has_gap = it.inventory.gaps.iter().any(|gap| gap.place.span().location().file == file);
                has_gap || it.inventory.units.iter().any(|unit| !lines_in_file(unit, file).is_empty())
            });
        }
        match chart_of_file(&self.files, file.as_ref()) {
            _ if !users.deployments.is_empty() => {}
            Some((chart, FileRole::Values)) => {
                let release = self.release_with_values_file(&self.files.relative(&chart), file, given)?;
                users.releases.push(FileRelease::new(file.to_owned(), release));
            }
            _ if declares => users.deployments = self.deployments_at(file, given, true)?,
            _ => {}
        }
        Ok(users)
    }

    fn all_deployments(&self, given: &ReleaseOptions) -> Result<Vec<Deployment>, Error> {
        match self.listed_entry_points(&[]) {
            listed if listed.is_empty() => self.deployments_at(".", given, true),
            listed => self.deployments(listed, given, Reach::Everything, true),
        }
    }

    /// The files in `ci/`, and those beside `values.yaml` that are named like it.
    fn values_files_of(&self, chart: &str) -> Vec<String> {
        let within = |folder: String, is_wanted: &dyn Fn(&str) -> bool| {
            let names = self.files.names_in(folder.as_ref()).unwrap_or_default();
            Vec::from_iter(names.iter().filter(|name| is_wanted(name)).map(|name| native::join(&folder, name)))
        };
        let beside =
            within(chart.to_owned(), &|name| name != "values.yaml" && is_named_like_values(&PathBuf::from(name)));
        [within(native::join(chart, "ci"), &find::is_ci_values), beside].concat()
    }

    fn is_same(&self, path: &Path, name: &str) -> bool {
        self.files.absolute(path) == self.files.absolute(name.as_ref())
    }
}
