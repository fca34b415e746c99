//! The documents at one moment, and what stays the same for the whole session.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use lsp_server::{Message, Notification};
use rutter_engine::Cancellation;
use rutter_files::Files;
use rutter_release::ReleaseOptions;
use rutter_repo::{Client, Silent};
use rutter_workspace::{Caches, Error, Host, SettingsFile};
use serde_json::{Value, json};

use crate::documents::{Document, Documents};
use crate::uri;

/// What the command line and the environment say. Neither an editor nor a repository can change it.
pub struct Config {
    /// Has the user's permissions.
    pub files: Files,
    pub settings_file: SettingsFile,
    /// What holds where nothing else is said.
    pub environment: ReleaseOptions,
    /// What wins over the settings.
    pub given: ReleaseOptions,
    pub shows_secrets: bool,
    pub network: rutter_repo::Settings,
}

pub(crate) struct Session {
    pub config: Config,
    /// The folders that the editor has open, resolved.
    pub roots: Vec<PathBuf>,
    pub explores: bool,
    caches: Mutex<Caches>,
    output: Mutex<Box<dyn Write + Send>>,
}

#[derive(Clone)]
pub(crate) struct Snapshot {
    pub session: Arc<Session>,
    pub documents: Documents,
    /// The next edit triggers it.
    pub cancellation: Cancellation,
    /// Only the command that the user gives for it downloads anything.
    pub may_download: bool,
}

impl Session {
    pub fn new(config: Config, initialize: &Value, output: Box<dyn Write + Send>) -> Session {
        let folders = initialize["workspaceFolders"].as_array().into_iter().flatten().map(|folder| &folder["uri"]);
        let paths = folders.chain([&initialize["rootUri"]]).filter_map(|root| uri::to_path(root.as_str()?));
        Session {
            roots: paths.map(|path| config.files.in_folder(&path).absolute(".".as_ref())).collect(),
            explores: initialize["initializationOptions"]["explore"] != false,
            config,
            caches: Mutex::default(),
            output: Mutex::new(output),
        }
    }

    /// If the supervisor has gone, the end of the input ends the worker.
    pub fn send(&self, message: impl Into<Message>) {
        let _ = message.into().write(&mut *self.output.lock().unwrap_or_else(PoisonError::into_inner));
    }

    pub fn caches(&self) -> Caches {
        self.caches.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Charts that were missing may have been downloaded, or put into a mirror.
    pub fn clear_caches(&self) {
        *self.caches.lock().unwrap_or_else(PoisonError::into_inner) = Caches::default();
    }
}

impl Snapshot {
    pub fn new(session: Arc<Session>, documents: Documents) -> Snapshot {
        Snapshot { session, documents, cancellation: Cancellation::default(), may_download: false }
    }

    /// The same snapshot, in which one open document has another text.
    pub fn with_text(&self, path: &Path, text: String) -> Snapshot {
        let mut changed = self.clone();
        changed.documents.0.entry(path.to_owned()).and_modify(|Document { text: own, .. }| *own = text.into());
        changed
    }

    pub fn uri_of(&self, path: &Path) -> lsp_types::Uri {
        self.documents.0.get(path).map_or_else(|| uri::of_path(path), |document| document.uri.as_str().into())
    }
}

impl Host for Snapshot {
    fn warn(&self, warning: &str) {
        self.session.send(Notification::new("window/logMessage".into(), json!({"type": 2, "message": warning})));
    }

    fn note(&self, _: &str) {}

    fn report_failure(&self, error: &Error) {
        self.warn(&error.to_string());
    }

    fn network(&self) -> Result<rutter_repo::Settings, Error> {
        let mut settings = self.session.config.network.clone();
        (settings.is_offline, settings.reuses_downloads) = (!self.may_download, !self.may_download);
        Ok(settings)
    }

    fn client(&self, settings: rutter_repo::Settings) -> Client {
        Client::new(settings, Silent)
    }
}
