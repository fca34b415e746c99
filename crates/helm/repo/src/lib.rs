//! Fetches charts from HTTP repositories and OCI registries, and fills a chart's `charts/`. This is the only crate that
//! opens a socket.
//!
//! A [`Client`] has the [`Settings`] of one run. `charts` finds and downloads one chart, through `repositories`
//! (Helm's `repositories.yaml` and its cache of indexes), `oci`, or a `folder` that a `mirror` names. `dependencies` does
//! so for all that a chart needs, and a [`Bundle`] fills such a folder. Every request goes through `http`, which alone
//! decides where credentials go. A download is checked in memory before any file is written.

mod bundle;
mod charts;
mod content_cache;
mod dependencies;
mod error;
mod files;
mod folder;
mod http;
mod mirror;
mod oci;
mod repositories;
mod schemas;
mod search;
mod url;

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use rutter_chart::LoadOptions;

pub use bundle::Bundle;
pub use charts::{Download, Wanted};
pub use content_cache::ContentCache;
pub use dependencies::status::{DependencyState, DependencyStatus, Stray, StrayKind};
pub use dependencies::{DependencyOptions, Verify, Versions};
pub use error::{Error, ErrorKind};
pub use files::read_keyring;
pub use http::{Access, Proxies};
pub use mirror::Mirror;
pub use repositories::Repository;
pub use search::{Found, Search};
pub use url::{escape_file_name, is_http, masked as masked_url};

/// Where Helm's files are, and how the network is reached.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Settings {
    /// `repositories.yaml`. A file that is not there lists no repository.
    pub repository_config: PathBuf,
    /// The folder for indexes. If it is empty, none is kept.
    pub repository_cache: PathBuf,
    /// The file that `registry login` writes.
    pub registry_config: PathBuf,
    /// Asked for credentials that `registry_config` lacks.
    pub docker_config: PathBuf,
    /// The system's credential helper, such as `pass`, for a `config.json` that has no word on logins.
    pub keychain: Option<String>,
    /// Only warn of an archive that lacks the digest in its repository's index.
    pub skip_digest_check: bool,
    /// No socket is opened. Mirrors that are folders still serve.
    pub is_offline: bool,
    /// Where a server cannot be reached, the chart that the same request last gave is taken from the `content_cache`.
    pub reuses_downloads: bool,
    pub mirrors: Vec<Mirror>,
    /// Without one, no downloaded chart is kept.
    pub content_cache: Option<ContentCache>,
    pub proxies: Proxies,
    /// How long a request to a repository may take, and a registry may stay silent. Helm's two minutes, unless given.
    pub timeout: Option<Duration>,
    /// Stands for the clock, and for the times of files.
    pub fixed_time: Option<SystemTime>,
    pub load: LoadOptions,
}

/// Hears of the work as it goes on.
pub trait Reporter: Sync {
    /// A line that Helm prints on standard output.
    fn step(&self, line: &str);
    /// A line that Helm prints on standard error.
    fn note(&self, line: &str);
    /// What was done at a registry. Helm's releases differ in where they print it.
    fn registry(&self, line: &str) {
        self.note(line);
    }
    /// A download starts. The result is told how many bytes have come, and is dropped at the end.
    fn download(&self, name: &str, size: Option<u64>) -> Box<dyn FnMut(u64)>;
}

/// Reports nothing.
pub struct Silent;

impl Reporter for Silent {
    fn step(&self, _: &str) {}

    fn note(&self, _: &str) {}

    fn download(&self, _: &str, _: Option<u64>) -> Box<dyn FnMut(u64)> {
        Box::new(drop)
    }
}

/// Does all that needs a repository or a registry. It holds no connection between calls, and threads may share it.
pub struct Client {
    settings: Settings,
    reporter: Box<dyn Reporter>,
    registries: oci::Memory,
}

impl Client {
    pub fn new(settings: Settings, reporter: impl Reporter + 'static) -> Client {
        Client { settings, reporter: Box::new(reporter), registries: oci::Memory::default() }
    }

    fn helm(&self) -> &'static rutter_chart::HelmVersion {
        self.settings.load.helm
    }

    fn now(&self) -> SystemTime {
        self.settings.fixed_time.unwrap_or_else(SystemTime::now)
    }
}
