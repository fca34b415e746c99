use std::collections::HashSet;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use rutter_chart::HelmVersion;
use rutter_check::{RenderLog, Rule};
use rutter_engine::{Cancellation, ProgramCache};
use rutter_files::Files;
use rutter_git::Revision;
use rutter_release::{MirrorRule, Named, NetworkOptions, ReleaseOptions};
use rutter_repo::ContentCache;
use rutter_settings::{Keys, ReleaseList, Settings};
use rutter_value::Text;

use crate::deployment::ChartCache;
use crate::{Error, Host};

/// The files and the settings that releases are read from. Clones are cheap, and threads can share one.
#[derive(Clone)]
pub struct Workspace {
    /// The user's view of the charts and values: the work tree, or an earlier revision.
    pub(crate) files: Files,
    /// The user's view of the work tree as it is now.
    pub(crate) present: Files,
    pub(crate) revision: Option<Arc<Revision>>,
    pub(crate) settings: Arc<Settings>,
    pub(crate) settings_file: SettingsFile,
    /// The weakest options: the environment's, and over them what the settings say of every release.
    pub(crate) defaults: ReleaseOptions,
    environment: ReleaseOptions,
    pub(crate) shows_secrets: bool,
    pub(crate) host: Arc<dyn Host>,
    pub(crate) programs: Arc<ProgramCache>,
    pub(crate) declared_charts: Arc<ChartCache>,
    /// Present in an editor, where a chart from a repository outlives the job that loaded it.
    pub(crate) downloaded_charts: Option<Arc<ChartCache>>,
    /// Present in a job on declared releases. Helm's own commands keep no chart.
    pub(crate) content_cache: Option<ContentCache>,
    pub(crate) started: SystemTime,
    /// Records what `check` renders, while fixes are being proved.
    pub(crate) render_log: Option<Arc<RenderLog>>,
    /// Stops every render.
    pub(crate) cancellation: Option<Cancellation>,
    warnings: Arc<Mutex<HashSet<String>>>,
}

/// Which `rutter.yaml` is read.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum SettingsFile {
    /// The one in the working folder or above it, if there is one.
    #[default]
    Nearest,
    Named(String),
    None,
}

/// What the workspaces of a long-lived client share, so that an edit compiles and unpacks only what it changed.
#[derive(Clone, Default)]
pub struct Caches {
    programs: Arc<ProgramCache>,
    downloaded_charts: Arc<ChartCache>,
}

/// The JSON Schema of `rutter.yaml`.
pub fn settings_schema() -> String {
    let rules = rutter_report::json::json!({ "anyOf": rutter_check::rule_schema_entries() });
    let rules = rutter_report::json::pretty(&rules).trim_end().replace('\n', "\n      ");
    rutter_settings::SCHEMA.replace(rutter_settings::RULES_IN_SCHEMA, &rules)
}

impl Workspace {
    /// `environment` is what holds where nothing else is said, such as the namespace of the kubeconfig and the time zone.
    pub fn open(
        files: Files,
        settings_file: SettingsFile,
        keys: Keys,
        environment: ReleaseOptions,
        host: Arc<dyn Host>,
    ) -> Result<Workspace, Error> {
        let workspace = Workspace {
            settings: Arc::new(Settings::none(&files)),
            present: files.clone(),
            files,
            revision: None,
            settings_file,
            defaults: environment.clone(),
            environment,
            shows_secrets: false,
            host,
            programs: Arc::default(),
            declared_charts: Arc::default(),
            downloaded_charts: None,
            content_cache: None,
            started: SystemTime::now(),
            render_log: None,
            cancellation: None,
            warnings: Arc::default(),
        };
        let workspace = workspace.with_settings(keys)?;
        for (name, _) in &workspace.settings.general.rules {
            name.written.parse::<Rule>().map_err(|cause| name.origin.place(cause.into()))?;
        }
        Ok(workspace)
    }

    /// Reads the settings again, with these keys.
    pub fn with_settings(self, keys: Keys) -> Result<Workspace, Error> {
        let (file, bytes) = match &self.settings_file {
            SettingsFile::None => return Ok(self),
            SettingsFile::Named(file) => (file.clone(), self.read_file(&Named::by_user(file))?),
            SettingsFile::Nearest => {
                let Some(file) = Settings::find(&self.files)? else { return Ok(self) };
                // Nobody has named this file, so it may lead no further than the paths in it.
                let folder = rutter_files::native::folder_of(file.as_ref());
                let bytes = self.files.within(folder).read(file.as_ref())?;
                (file, bytes)
            }
        };
        let settings = Arc::new(Settings::parse(&self.files, &file, &bytes, keys)?);
        Ok(Workspace { defaults: settings.release_options().over(self.environment.clone()), settings, ..self })
    }

    /// The workspace as a revision has it, with that revision's settings. The mirrors stay, since they must serve today.
    pub(crate) fn at_revision(&self, revision: &Arc<Revision>) -> Result<Workspace, Error> {
        let files = self.present.with_store(revision.clone());
        let mut earlier = Workspace {
            settings: Arc::new(Settings::none(&files)),
            files,
            revision: Some(revision.clone()),
            render_log: None,
            declared_charts: Arc::default(),
            defaults: self.environment.clone(),
            ..self.clone()
        };
        let file = self.settings.file();
        if !file.is_empty() && !earlier.files.exists(file.as_ref()) && earlier.is_ignored_by_git(file.as_ref()) {
            // Reading falls back on the work tree, and says so.
            earlier.settings_file = SettingsFile::Named(file.to_owned());
        } else if matches!(self.settings_file, SettingsFile::Named(_)) && earlier.is_new(file.as_ref()) {
            earlier.settings_file = SettingsFile::None;
        }
        let mut earlier =
            earlier.with_settings(Keys::All).map_err(|error| error.context(format_args!("in {}", revision.name())))?;
        earlier.defaults.network.clone_from(&self.defaults.network);
        Ok(earlier)
    }

    /// The same workspace, in which nothing is written but to memory and to the cache.
    #[must_use]
    pub(crate) fn without_writes(&self) -> Workspace {
        Workspace {
            files: self.files.with_memory(),
            declared_charts: Arc::default(),
            started: SystemTime::now(),
            ..self.clone()
        }
    }

    /// The same workspace, in which some files have other contents. The settings are not read again.
    #[must_use]
    pub fn with_buffers(&self, buffers: impl IntoIterator<Item = (std::path::PathBuf, Text)>) -> Workspace {
        let files = self.files.with_buffers(buffers);
        Workspace { present: files.clone(), files, declared_charts: Arc::default(), ..self.clone() }
    }

    #[must_use]
    pub fn with_caches(self, Caches { programs, downloaded_charts }: Caches) -> Workspace {
        let content_cache = Some(downloaded_charts.downloads.clone());
        Workspace { programs, downloaded_charts: Some(downloaded_charts), content_cache, ..self }
    }

    /// The same workspace, whose renders stop once the token is triggered. What a job then returns is incomplete.
    #[must_use]
    pub fn cancelled_by(self, cancellation: &Cancellation) -> Workspace {
        Workspace { cancellation: Some(cancellation.clone()), ..self }
    }

    /// Whether the values of Secrets appear in reports and errors. Only the user can ask for that.
    #[must_use]
    pub fn showing_secrets(self, shows_secrets: bool) -> Workspace {
        Workspace { shows_secrets, ..self }
    }

    pub fn files(&self) -> &Files {
        &self.files
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The version of Helm that some options, or else the settings, ask for.
    pub fn helm(&self, given: &ReleaseOptions) -> Result<&'static HelmVersion, Error> {
        let Some(wanted) = given.helm_version.as_ref().or(self.defaults.helm_version.as_ref()) else {
            return Ok(HelmVersion::DEFAULT);
        };
        let (helm, warning) = HelmVersion::find(wanted)?;
        warning.into_iter().for_each(|warning| self.warn_once(warning));
        Ok(helm)
    }

    pub fn read_list(&self, file: &str) -> Result<ReleaseList, Error> {
        Ok(ReleaseList::parse(&self.files, file, &self.read_file(&Named::by_user(file))?)?)
    }

    /// Reads a file or downloads a URL, as far as whoever named it may.
    pub(crate) fn read(
        &self,
        name: &Named,
        network: &NetworkOptions,
        helm: &'static HelmVersion,
    ) -> Result<Text, rutter_error::Error> {
        if !rutter_repo::is_http(&name.written) {
            return self.read_file(name);
        }
        name.origin.files(&self.files).check_url(&name.written)?;
        // A mirror would let a repository's file choose the URL after all.
        for MirrorRule { to, .. } in
            network.mirrors.0.iter().filter(|rule| name.written.starts_with(rule.from.trim_end_matches('/')))
        {
            if rutter_repo::is_http(&to.written) {
                to.origin.files(&self.files).check_url(&to.written).map_err(|error| to.origin.place(error))?;
            }
        }
        let mut load = rutter_chart::LoadOptions::default();
        load.helm = helm;
        let client = self.client(network, load).map_err(|error| error.to_string())?;
        Ok(client.download_file(&name.written, rutter_files::MAX_INPUT_SIZE)?.into())
    }

    /// Reads a file, or standard input for `-`.
    pub fn read_file(&self, name: &Named) -> Result<Text, rutter_error::Error> {
        if name.written.trim() == "-" {
            return if name.origin.is_user() {
                self.host.stdin()
            } else {
                Err("a listed release cannot read standard input".into())
            };
        }
        let path = &name.path();
        match &self.revision {
            Some(revision)
                if revision.is_in_work_tree(path) && !self.files.exists(path) && self.present.exists(path) =>
            {
                let (name_shown, revision) = (name.shown(&self.present), revision.name());
                self.warn_once(format!("{name_shown} is not in {revision}, so both sides have it as it is now"));
                name.origin.files(&self.present).read(path)
            }
            _ => name.origin.files(&self.files).read(path),
        }
    }

    /// Whether the work tree has a file that this workspace's revision lacks, and that git does not ignore.
    pub(crate) fn is_new(&self, path: &std::path::Path) -> bool {
        !self.files.exists(path) && self.present.exists(path) && !self.is_ignored_by_git(path)
    }

    fn is_ignored_by_git(&self, absent_path: &std::path::Path) -> bool {
        self.revision.as_ref().is_some_and(|revision| revision.changes_at(absent_path).next().is_none())
    }

    pub(crate) fn warn_once(&self, warning: String) {
        if self.warnings.lock().unwrap_or_else(PoisonError::into_inner).insert(warning.clone()) {
            self.host.warn(&warning);
        }
    }
}
