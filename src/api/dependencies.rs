//! The status of a chart's dependencies, and fetching them.

use std::path::PathBuf;

use rutter_chart::HelmVersion;
use rutter_repo::{Client, DependencyOptions, DependencyStatus, Settings, Silent};

use crate::{Error, ErrorKind};

/// The dependencies of one chart's folder: what `helm dependency list`, `build` and `update` do.
///
/// [`build`](Self::build) and [`update`](Self::update) use the network. They
/// change `charts/` only once every archive has come and has its digest. Helm's own files are neither read nor written
/// unless they are named here, and neither is the environment, so no proxy is used.
///
/// ```no_run
/// let dependencies = rutter::Dependencies::of("charts/shop").mirror("https://charts.example", "oci://inside.example")?;
/// if !dependencies.status()?.iter().all(rutter::Dependency::is_satisfied) {
///     dependencies.build()?;
/// }
/// # Ok::<(), rutter::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Dependencies {
    chart: PathBuf,
    settings: Settings,
    options: DependencyOptions,
}

/// One entry of `dependencies` in `Chart.yaml`, with its state.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Dependency {
    /// The chart's name, not its alias.
    pub name: String,
    /// The version or range that is asked for.
    pub version: String,
    /// As it is written: a URL, `@name`, or empty.
    pub repository: String,
    /// What `charts/` has of it.
    pub state: DependencyState,
}

/// What `charts/` has of a [`Dependency`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DependencyState {
    /// An archive of a version in the range.
    Archived,
    /// A folder of a version in the range.
    Unpacked,
    /// Nothing.
    Missing,
    /// A version outside the range.
    WrongVersion,
    /// A version that cannot be judged, since the range does not parse.
    InvalidRange,
    /// An archive that is no chart.
    Corrupt,
    /// An archive that holds a chart of another name.
    Misnamed,
    /// Archives of several versions.
    Ambiguous,
}

impl Dependency {
    /// Whether `charts/` has a version in the range.
    pub fn is_satisfied(&self) -> bool {
        matches!(self.state, DependencyState::Archived | DependencyState::Unpacked)
    }
}

impl Dependencies {
    /// The dependencies of the chart in this folder. Nothing is read yet.
    pub fn of(chart: impl Into<PathBuf>) -> Dependencies {
        let options = DependencyOptions { allow_unadded: true, ..DependencyOptions::default() };
        Dependencies { chart: chart.into(), settings: Settings::default(), options }
    }

    /// The Helm release to follow, as for [`Loader::helm_version`](crate::Loader::helm_version).
    pub fn helm_version(mut self, version: &str) -> Result<Dependencies, Error> {
        let (helm, _) = HelmVersion::find(version).map_err(|message| Error::new(ErrorKind::Release, message))?;
        self.settings.load.helm = helm;
        Ok(self)
    }

    /// A `repositories.yaml`, as `helm repo add` writes it. It gives passwords, and the URLs behind `@name`.
    pub fn repository_config(mut self, file: impl Into<PathBuf>) -> Dependencies {
        self.settings.repository_config = file.into();
        self
    }

    /// A `config.json` with the logins of registries, as `helm registry login` or `docker login` writes it.
    pub fn registry_config(mut self, file: impl Into<PathBuf>) -> Dependencies {
        self.settings.registry_config = file.into();
        self
    }

    /// Fetches what lies below the URL `from` from below `to`, as `--mirror` does. The lock still names `from`.
    pub fn mirror(mut self, from: &str, to: &str) -> Result<Dependencies, Error> {
        let invalid = |cause| Error::new(ErrorKind::Release, format!("invalid mirror {from}={to}: {cause}"));
        self.settings.mirrors.push(rutter_repo::Mirror::new(from, to, &self.settings.load.files).map_err(invalid)?);
        Ok(self)
    }

    /// Lets links and `file://` dependencies lead below this folder too, as `--allow-read` does.
    pub fn allow_read(mut self, folder: impl AsRef<std::path::Path>) -> Dependencies {
        self.settings.load.files = super::chart::allowing(&self.settings.load.files, folder.as_ref());
        self
    }

    /// Trusts the certificates in this PEM file, in place of the system's.
    pub fn ca_file(mut self, file: impl Into<PathBuf>) -> Dependencies {
        self.options.access.ca_file = file.into().to_string_lossy().into_owned();
        self
    }

    /// Whether registries are reached without TLS.
    pub fn plain_http(mut self, plain: bool) -> Dependencies {
        self.options.access.plain_http = plain;
        self
    }

    /// The dependencies in the order of `Chart.yaml`. This uses no network, and changes nothing.
    pub fn status(&self) -> Result<Vec<Dependency>, Error> {
        let status = DependencyStatus::of(&self.chart, &self.settings.load).map_err(convert_error)?;
        let listed = status.dependencies.unwrap_or_default().into_iter();
        Ok(listed
            .map(|(written, state)| Dependency {
                name: written.name,
                version: written.version,
                repository: written.repository,
                state: convert_state(state),
            })
            .collect())
    }

    /// Fills `charts/` with the versions in `Chart.lock`; without a lock, it updates. Unlike Helm, it needs no
    /// repository to have been added. A server that fails is an error of the kind [`ErrorKind::Io`].
    pub fn build(&self) -> Result<(), Error> {
        self.client().build_dependencies(&self.chart, &self.options).map_err(convert_error)
    }

    /// Fills `charts/` with the newest versions that `Chart.yaml` allows, and writes `Chart.lock`.
    pub fn update(&self) -> Result<(), Error> {
        self.client().update_dependencies(&self.chart, &self.options).map_err(convert_error)
    }

    fn client(&self) -> Client {
        Client::new(self.settings.clone(), Silent)
    }
}

impl std::fmt::Debug for Dependencies {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Dependencies").field("chart", &self.chart).finish_non_exhaustive()
    }
}

fn convert_state(state: rutter_repo::DependencyState) -> DependencyState {
    use rutter_repo::DependencyState as Found;
    match state {
        Found::Archived => DependencyState::Archived,
        Found::Unpacked => DependencyState::Unpacked,
        Found::Missing => DependencyState::Missing,
        Found::WrongVersion => DependencyState::WrongVersion,
        Found::InvalidRange => DependencyState::InvalidRange,
        Found::Corrupt => DependencyState::Corrupt,
        Found::Misnamed => DependencyState::Misnamed,
        Found::Ambiguous => DependencyState::Ambiguous,
    }
}

pub(crate) fn convert_error(error: rutter_repo::Error) -> Error {
    use rutter_repo::ErrorKind as Cause;
    let kind = match error.kind() {
        Cause::Invalid | Cause::NotFound | Cause::StaleLock => ErrorKind::Chart,
        Cause::Limit => ErrorKind::Limit,
        _ => ErrorKind::Io,
    };
    Error::from_chart(kind, &error.into())
}
