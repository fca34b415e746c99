//! Reads `rutter.yaml`, and picks the charts and releases that a run works on.
//!
//! [`Settings`] is the file. `read` takes it apart through `field`, which knows each value's line, and `releases` reads the
//! list that it shares with `batch`. `charts` finds the charts that it lists, by `pattern`. [`Since`] then keeps what differs from a git
//! revision, by what a chart is made of (`ingredients`), and [`Shard`] keeps one share of that. `stale` finds
//! the copies of dependencies that would hide a change.

mod charts;
mod field;
mod folder;
mod ingredients;
mod pattern;
mod read;
mod releases;
mod shard;
mod since;
mod stale;
mod values;

use std::path::{Path, PathBuf};

use rutter_chart::{Error, disk};
use rutter_check::{PodSecurity, Rule, Severity};

use charts::Listing;
pub use charts::metadata_of;
pub use folder::Folder;
pub use releases::{Entry, ReleaseList};
pub use shard::Shard;
pub use since::{Reason, Since};
pub use stale::{StaleCopy, stale_copies};
pub use values::Values;

pub const FILE_NAME: &str = "rutter.yaml";
/// The file's JSON Schema, for editors.
pub const SCHEMA: &str = include_str!("../rutter.schema.json");

/// What a `rutter.yaml` says. Its paths are as they are written, and start from [`Settings::folder`].
#[derive(Default)]
pub struct Settings {
    pub general: General,
    pub releases: ReleaseList,
    listing: Listing,
}

/// The settings that bear on every chart and release.
#[derive(Default, PartialEq)]
pub struct General {
    pub helm_version: Option<String>,
    pub kube_versions: Vec<String>,
    pub api_versions: Vec<String>,
    /// Each URL, and the URL or the folder that stands for it.
    pub mirrors: Vec<(String, String)>,
    pub crds: Vec<String>,
    /// A rule without a severity is off.
    pub rules: Vec<(Rule, Option<Severity>)>,
    /// `Some(None)` is never.
    pub fail_on: Option<Option<Severity>>,
    pub requires_schemas: bool,
    pub pod_security: Option<PodSecurity>,
    pub baseline: Option<String>,
    pub explores: bool,
    pub explore_renders: Option<usize>,
}

impl Settings {
    /// The nearest file in the working folder or above it, within the git repository if there is one.
    pub fn find() -> Result<Option<Settings>, Error> {
        // A working folder that is gone holds no file.
        let working_folder = std::env::current_dir().unwrap_or_default();
        let mut way_up = PathBuf::new();
        for folder in working_folder.ancestors() {
            let file = way_up.join(FILE_NAME);
            if file.symlink_metadata().is_ok() {
                return Settings::parse(&file.to_string_lossy(), &disk::read_found_input(&file)?).map(Some);
            }
            if file.with_extension("yml").exists() {
                let misnamed = file.with_extension("yml");
                return Err(Error::invalid(format!("{}: the settings must be named {FILE_NAME}", misnamed.display())));
            }
            if folder.join(".git").exists() {
                break;
            }
            way_up.push("..");
        }
        Ok(None)
    }

    /// `file` is its path from the working folder.
    pub fn parse(file: &str, bytes: &[u8]) -> Result<Settings, Error> {
        read::settings(&field::Source::new(file, bytes)?)
    }

    /// It is empty for the settings of a folder that has no file.
    pub fn file(&self) -> &str {
        &self.releases.file
    }

    pub fn folder(&self) -> &Folder {
        &self.releases.folder
    }

    /// Whether a path is that of this file or its baseline, which are no manifests.
    pub fn owns(&self, path: &Path) -> bool {
        let baseline = self.general.baseline.as_ref().map(|written| self.folder().resolve(written));
        let names = |own: &str| !own.is_empty() && self.folder().name_of(own.as_ref()) == self.folder().name_of(path);
        names(self.file()) || baseline.is_some_and(|own| names(&own))
    }
}
