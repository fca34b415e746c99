//! Finds a release's chart, downloads it if need be, and loads it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use rutter_chart::{Chart, LoadOptions, load};
use rutter_engine::Renderer;
use rutter_lint::LintTarget;
use rutter_release::{ChartSource, Release, SourceOptions};
use rutter_repo::{Client, DependencyOptions, Download, ErrorKind, Wanted};
use rutter_value::strconv::quote;

use crate::{Error, Workspace};

/// Why a chart is downloaded.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Load,
    /// As `Load`, with the signature if there is one.
    Bundle,
    Pull,
    PullWithProvenance,
}

/// Where a chart is read from.
pub enum Location {
    /// An absolute path.
    Path(PathBuf),
    Archive(Box<Download>),
}

/// A release that shares its loaded chart with the others that have the same. The chart is freed with the last of them.
pub(crate) struct Task {
    pub release: Release,
    chart: Arc<OnceLock<Result<Renderer, Error>>>,
}

/// Makes tasks of releases from the same files.
pub(crate) fn task_maker() -> impl FnMut(Release) -> Task {
    let mut charts = HashMap::new();
    move |release| Task { chart: Arc::clone(charts.entry(release.chart.key()).or_default()), release }
}

impl Task {
    pub fn renderer(&self, workspace: &Workspace) -> Result<&Renderer, Error> {
        let chart = &self.release.chart;
        self.chart
            .get_or_init(|| workspace.load(chart, &workspace.locate(chart, Purpose::Load)?))
            .as_ref()
            .map_err(Error::clone)
    }
}

impl Location {
    pub fn load(
        &self,
        options: &LoadOptions,
        from_path: fn(&Path, &LoadOptions) -> Result<Chart, rutter_error::Error>,
    ) -> Result<Chart, rutter_error::Error> {
        match self {
            Location::Path(path) => from_path(path, options),
            Location::Archive(download) => load::from_archive(&download.archive[..], options),
        }
    }
}

impl Workspace {
    /// Finds a chart on this machine, or else downloads it. Only then is a client made.
    pub fn locate(&self, chart: &ChartSource, purpose: Purpose) -> Result<Location, Error> {
        let ChartSource { name, source, load: LoadOptions { files, helm, .. }, .. } = chart;
        if let Some(path) = chart.path() {
            if files.exists(&path) {
                let path = files.absolute(&path);
                if source.verifies() {
                    self.verify_file(files, &path, source, helm)?;
                }
                return Ok(Location::Path(path));
            }
            if Path::new(&name.written).is_absolute() || name.written.starts_with('.') {
                return Err(format!("path {} not found", quote(&name.written)).into());
            }
        }
        let download = self.download(&name.written, source, &self.client_of(chart)?, purpose)?;
        if source.verifies() {
            self.verify_download(&download, source, helm)?;
        }
        Ok(Location::Archive(Box::new(download)))
    }

    pub fn download(
        &self,
        chart: &str,
        source: &SourceOptions,
        client: &Client,
        purpose: Purpose,
    ) -> Result<Download, Error> {
        let version = match source.version.as_deref().unwrap_or_default().trim() {
            "" if source.devel == Some(true) => ">0.0.0-0",
            version => version,
        };
        Ok(client.download(Wanted {
            chart,
            version,
            repository_url: source.repository_url().unwrap_or_default(),
            access: &self.access(&source.access)?,
            with_provenance: source.verifies() || matches!(purpose, Purpose::Bundle | Purpose::PullWithProvenance),
            login_follows_link: matches!(purpose, Purpose::Pull | Purpose::PullWithProvenance),
        })?)
    }

    pub(crate) fn client_of(&self, chart: &ChartSource) -> Result<Client, Error> {
        self.client(&chart.network, chart.load.clone())
    }

    /// Loads a chart, after updating its dependencies if that is asked for and one is missing.
    pub(crate) fn load(&self, chart: &ChartSource, location: &Location) -> Result<Renderer, Error> {
        let load = || location.load(&chart.load, load::from_path);
        let mut loaded = load()?;
        if let Location::Path(folder) = location
            && chart.source.updates_dependencies()
            && !loaded.missing_dependencies().is_empty()
        {
            self.client_of(chart)?.update_dependencies(folder, &self.dependency_options(&chart.source)?)?;
            loaded = load().map_err(|error| error.context("failed reloading chart after repo update"))?;
        }
        Ok(Renderer::with_cache(loaded, chart.load.helm, &self.programs))
    }

    /// Fetches a chart's dependencies by its lock, or anew where that is stale. Their repositories need not have been added.
    pub(crate) fn build_dependencies(
        &self,
        chart: &ChartSource,
        folder: &Path,
        load: &LoadOptions,
    ) -> Result<(), Error> {
        let client = self.client(&chart.network, load.clone())?;
        let options = &DependencyOptions { allow_unadded: true, ..self.dependency_options(&chart.source)? };
        match client.build_dependencies(folder, options) {
            Err(error) if error.kind() == ErrorKind::StaleLock => Ok(client.update_dependencies(folder, options)?),
            outcome => Ok(outcome?),
        }
    }

    /// The chart as `check` takes it, which need not load.
    pub(crate) fn lint_target(&self, chart: &ChartSource) -> Result<LintTarget, Error> {
        let location = self.locate(chart, Purpose::Load)?;
        if chart.source.updates_dependencies() {
            self.load(chart, &location)?;
        }
        let ChartSource { name, load, .. } = chart;
        Ok(match location {
            Location::Path(path) => {
                // A chart that may not be read is no finding of that chart.
                load.files.entry(&path).map_err(|error| rutter_error::Error::io("open", &name.path(), &error))?;
                LintTarget::open(&name.shown(&self.files), load, &self.programs)?
            }
            Location::Archive(download) => {
                let shown = rutter_repo::masked_url(&name.written);
                LintTarget::from_archive(&shown, &download.archive[..], load, &self.programs)?
            }
        })
    }

    /// As [`Workspace::lint_target`]. A chart that must be downloaded is kept for the rest of the job.
    pub(crate) fn shared_lint_target(&self, chart: &ChartSource) -> Result<Arc<LintTarget>, Error> {
        match chart.path().is_some_and(|path| chart.load.files.exists(&path)) {
            true => self.lint_target(chart).map(Arc::new),
            false => self.declared_charts.get_or_load((chart.key(), false), || self.lint_target(chart)),
        }
    }
}
