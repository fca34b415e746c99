//! A repository's charts and releases, as the command sees them.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use rutter_files::{Files, Permissions};
use rutter_release::ReleaseOptions;
use rutter_settings::Keys;
use rutter_value::Text;
use rutter_workspace::jobs::check::CheckOptions;
use rutter_workspace::jobs::diff::{DiffOptions, DiffTarget};
use rutter_workspace::{Host, Selection, SettingsFile};

use crate::{Chart, Diff, Error, ErrorKind, Output, Release, Report, TestReport};

/// A folder with charts, and its `rutter.yaml` if it has one. Nothing is read until a job is run.
///
/// Each job is what the command of that name does in the folder, and paths start from there. The repository's files are not
/// trusted, as in the command. Unlike the command, a workspace reads no environment variable and none of Helm's files, and
/// downloads nothing unless it is [allowed to](Workspace::allow_downloads).
///
/// ```
/// let workspace = rutter::Workspace::at("charts");
/// let tests = workspace.test(&["web"])?;
/// assert!(tests.has_passed(), "{tests}");
///
/// let [old, new] = ["replicas=1", "replicas=3"].map(|values| rutter::Release::new("demo").set(values));
/// assert!(workspace.diff_charts(("web", &old), ("web", &new))?.has_changes());
/// # Ok::<(), rutter::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Workspace {
    folder: PathBuf,
    settings_file: SettingsFile,
    permissions: Permissions,
    buffers: Vec<(PathBuf, Text)>,
    given: ReleaseOptions,
    selection: Selection,
    explores: Option<bool>,
    allows_downloads: bool,
    shows_secrets: bool,
    host: Arc<Collector>,
}

/// A release that `rutter.yaml` lists.
#[derive(Clone)]
pub struct ListedRelease {
    release: rutter_release::Release,
    workspace: rutter_workspace::Workspace,
}

impl Workspace {
    /// The workspace of a folder, with the nearest `rutter.yaml` in it or above it.
    pub fn at(folder: impl Into<PathBuf>) -> Workspace {
        Workspace {
            folder: folder.into(),
            settings_file: SettingsFile::Nearest,
            permissions: Permissions::default(),
            buffers: Vec::new(),
            given: ReleaseOptions::default(),
            selection: Selection::default(),
            explores: None,
            allows_downloads: false,
            shows_secrets: false,
            host: Arc::default(),
        }
    }

    /// `--config`, or with `None`, `--no-config`.
    pub fn settings_file(self, file: Option<&Path>) -> Workspace {
        Workspace { settings_file: file.map_or(SettingsFile::None, |file| SettingsFile::Named(name_of(file))), ..self }
    }

    /// `--helm-version`.
    pub fn helm_version(mut self, version: impl Into<String>) -> Workspace {
        self.given.helm_version = Some(version.into());
        self
    }

    /// `--since`: jobs take only what differs from this git revision.
    pub fn since(mut self, revision: impl Into<String>) -> Workspace {
        self.selection.since = Some(revision.into());
        self
    }

    /// One of `--environment`.
    pub fn environment(mut self, name: impl Into<String>) -> Workspace {
        self.selection.environments.push(name.into());
        self
    }

    /// `--explore`.
    pub fn explore(self, explores: bool) -> Workspace {
        Workspace { explores: Some(explores), ..self }
    }

    /// `--show-secrets`.
    pub fn show_secrets(self, shows_secrets: bool) -> Workspace {
        Workspace { shows_secrets, ..self }
    }

    /// One of `--allow-read`: a folder or a URL.
    pub fn allow_read(mut self, place: impl AsRef<Path>) -> Workspace {
        self.permissions.readable.push(name_of(place.as_ref()));
        self
    }

    /// `--allow-programs`.
    pub fn allow_programs(mut self, allows: bool) -> Workspace {
        self.permissions.allows_programs = allows;
        self
    }

    /// Whether charts may be downloaded, with no proxy and no stored login.
    pub fn allow_downloads(self, allows_downloads: bool) -> Workspace {
        Workspace { allows_downloads, ..self }
    }

    /// Has jobs see these contents in place of a file's, as an editor would. With any such file, no job writes to the disk.
    pub fn unsaved(mut self, file: impl Into<PathBuf>, contents: impl Into<Vec<u8>>) -> Workspace {
        self.buffers.push((file.into(), contents.into().into()));
        self
    }

    /// The selected releases that `rutter.yaml` lists, or if it lists none, its charts.
    pub fn releases(&self) -> Result<Vec<ListedRelease>, Error> {
        self.run(|workspace| {
            let listed = |planned: rutter_workspace::Planned| {
                let release = planned.release.map_err(|error| error.context(&planned.title))?;
                Ok(ListedRelease { release, workspace: workspace.clone() })
            };
            workspace.select_releases(None, &self.given, &self.selection)?.into_iter().map(listed).collect()
        })
    }

    /// Checks charts, folders of charts and manifests. Without paths, it checks what `rutter.yaml` lists.
    pub fn check(&self, paths: &[impl AsRef<Path>]) -> Result<Report, Error> {
        let options = CheckOptions {
            paths: names_of(paths),
            release: self.given.clone(),
            selection: self.selection.clone(),
            explores: self.explores,
            ..CheckOptions::default()
        };
        self.run(|workspace| workspace.check(&options)).map(Report)
    }

    /// Compares each listed chart and release with what it was when this branch left a git revision.
    pub fn diff(&self, base: &str) -> Result<Diff, Error> {
        self.compare(DiffTarget::Listed, Some(base), [self.given.clone(), self.given.clone()])
    }

    /// Compares two releases, each given with the path of its chart.
    pub fn diff_charts(
        &self,
        old: (impl AsRef<Path>, &Release),
        new: (impl AsRef<Path>, &Release),
    ) -> Result<Diff, Error> {
        let target = DiffTarget::Charts { old: name_of(old.0.as_ref()), new: name_of(new.0.as_ref()) };
        self.compare(target, None, [old.1.options()?, new.1.options()?].map(|own| own.over(self.given.clone())))
    }

    /// Runs the helm-unittest suites of some charts, or without any, of those that `rutter.yaml` lists. As the command does,
    /// it stores the snapshots that are new.
    pub fn test(&self, charts: &[impl AsRef<Path>]) -> Result<TestReport, Error> {
        let start = std::time::Instant::now();
        self.run(|workspace| {
            let settings = workspace.test_settings(rutter_unittest::PluginRelease::DEFAULT, &self.given)?;
            let charts = workspace
                .test(&names_of(charts), &self.selection, settings, |_| Ok::<_, rutter_workspace::Error>(()))?;
            Ok(TestReport::new(charts, start.elapsed(), self.selection.is_given()))
        })
    }

    /// Takes what the jobs so far have warned of, as the command does on standard error. Clones share these.
    pub fn take_warnings(&self) -> Vec<String> {
        std::mem::take(&mut self.host.warnings.lock().unwrap_or_else(PoisonError::into_inner))
    }

    fn compare(&self, target: DiffTarget, base: Option<&str>, [old, new]: [ReleaseOptions; 2]) -> Result<Diff, Error> {
        let options = DiffOptions {
            target,
            base: base.map(str::to_owned),
            old,
            new,
            selection: self.selection.clone(),
            ..DiffOptions::default()
        };
        self.run(|workspace| workspace.diff(&options)).map(Diff::new)
    }

    fn run<T>(
        &self,
        job: impl FnOnce(&rutter_workspace::Workspace) -> Result<T, rutter_workspace::Error>,
    ) -> Result<T, Error> {
        let mut files = Files::default().in_folder(&self.folder).with_permissions(self.permissions.clone());
        if !self.buffers.is_empty() {
            files = files.with_buffers(self.buffers.iter().cloned());
        }
        let host = Arc::new(Library { collector: self.host.clone(), allows_downloads: self.allows_downloads });
        let workspace = rutter_workspace::Workspace::open(
            files,
            self.settings_file.clone(),
            Keys::All,
            ReleaseOptions::default(),
            host,
        );
        workspace.and_then(|workspace| job(&workspace.showing_secrets(self.shows_secrets))).map_err(convert_error)
    }
}

impl ListedRelease {
    /// The release's name.
    pub fn name(&self) -> &str {
        &self.release.options.name
    }

    /// The release's namespace.
    pub fn namespace(&self) -> &str {
        &self.release.options.namespace
    }

    /// The release's `environment`, if it has one.
    pub fn environment(&self) -> Option<&str> {
        self.release.environment.as_deref()
    }

    /// The chart, as it is written.
    pub fn chart(&self) -> &str {
        &self.release.chart.name.written
    }

    /// Renders the release as `batch` does, but writes no file.
    pub fn render(&self) -> Result<Output, Error> {
        let (renderer, mut request) = self.workspace.prepare(&self.release).map_err(convert_error)?;
        request.layout.as_files = false;
        let mut outcome = request.run(&renderer);
        rutter_workspace::jobs::render::move_images(&self.release, &mut outcome);
        Chart::new(renderer, self.release.chart.load.clone()).output_of(outcome, &request)
    }
}

impl fmt::Debug for ListedRelease {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ListedRelease").field(&self.release.title()).finish()
    }
}

fn name_of(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

fn names_of(paths: &[impl AsRef<Path>]) -> Vec<String> {
    paths.iter().map(|path| name_of(path.as_ref())).collect()
}

fn convert_error(error: rutter_workspace::Error) -> Error {
    let converted = match error.cause() {
        rutter_workspace::Cause::Input(cause) => Error::from_chart(ErrorKind::Release, cause),
        rutter_workspace::Cause::Network(cause) => crate::api::dependencies::convert_error(cause.clone()),
        rutter_workspace::Cause::Render(cause) => Error::from_engine(cause),
    };
    converted.with_message(error.headline())
}

#[derive(Debug, Default)]
struct Collector {
    warnings: Mutex<Vec<String>>,
}

/// A library does not print.
struct Library {
    collector: Arc<Collector>,
    allows_downloads: bool,
}

impl Host for Library {
    fn warn(&self, warning: &str) {
        self.collector.warnings.lock().unwrap_or_else(PoisonError::into_inner).push(warning.to_owned());
    }

    fn note(&self, _: &str) {}

    fn report_failure(&self, error: &rutter_workspace::Error) {
        self.warn(&error.to_string());
    }

    fn network(&self) -> Result<rutter_repo::Settings, rutter_workspace::Error> {
        let mut settings = rutter_repo::Settings::default();
        settings.is_offline = !self.allows_downloads;
        Ok(settings)
    }

    fn client(&self, settings: rutter_repo::Settings) -> rutter_repo::Client {
        rutter_repo::Client::new(settings, rutter_repo::Silent)
    }
}
