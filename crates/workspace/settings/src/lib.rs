//! Reads `rutter.yaml`, and the lists of releases that `batch` takes.
//!
//! [`Settings`] is the file. `read` takes it apart through `field`, which knows each value's line, and `releases` reads the
//! list that the two formats share. `charts` finds the charts that the file lists, by `pattern`.

mod charts;
mod environments;
mod field;
mod pattern;
mod read;
mod releases;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rutter_error::Error;
use rutter_files::Files;
use rutter_release::{DeclaringFile, MirrorRule, Named, ReleaseOptions};
use rutter_report::Severity;

use charts::Listing;
pub use environments::Environment;
pub use releases::{Entry, ReleaseList};

pub const FILE_NAME: &str = "rutter.yaml";
/// The file's JSON Schema. This crate knows no rules, so their names are yet to be put in place of [`RULES_IN_SCHEMA`].
pub const SCHEMA: &str = include_str!("../rutter.schema.json");
pub const RULES_IN_SCHEMA: &str = r#"{ "$comment": "the names of the rules" }"#;

/// What a `rutter.yaml` says.
pub struct Settings {
    pub general: General,
    pub releases: ReleaseList,
    pub environments: Vec<Environment>,
    listing: Listing,
    /// The view that the file was read through, in which its charts are found.
    files: Files,
}

/// The settings that bear on every chart and release.
#[derive(Default, PartialEq)]
pub struct General {
    pub helm_version: Option<String>,
    pub kube_versions: Vec<String>,
    pub api_versions: Vec<String>,
    pub mirrors: Vec<MirrorRule>,
    pub schema_dir: Option<Named>,
    /// Globs of suites, from the folder of each chart.
    pub test_files: Vec<String>,
    pub has_strict_tests: bool,
    pub crds: Vec<Named>,
    /// Each with the environment that it is for, unless it is for all.
    pub policies: Vec<(Option<String>, Named)>,
    /// The names have not been checked. A rule without a severity is off.
    pub rules: Vec<(Named, Option<Severity>)>,
    /// `Some(None)` is never.
    pub fail_on: Option<Option<Severity>>,
    pub requires_schemas: bool,
    /// `baseline` or `restricted`.
    pub pod_security: Option<&'static str>,
    pub baseline: Option<Named>,
    pub explores: bool,
    pub explore_renders: Option<usize>,
    /// The version has not been checked.
    pub argocd_version: Option<Named>,
    /// The kinds of what may stay unfollowed.
    pub accepted_gaps: Vec<&'static str>,
    /// The combinations of values that exploration should pass over, as they are written.
    pub invalid_combinations: Vec<String>,
}

/// Which of the file's keys are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keys {
    All,
    /// `helmVersion` and `mirrors`. Helm's own commands must otherwise give what Helm gives.
    OfHelm,
}

impl Settings {
    /// The settings of a folder that has no file.
    pub fn none(files: &Files) -> Settings {
        Settings::empty(files, Arc::default())
    }

    fn empty(files: &Files, file: Arc<DeclaringFile>) -> Settings {
        let releases = ReleaseList { file, entries: Vec::new(), is_in_settings: true };
        Settings {
            general: General::default(),
            releases,
            environments: Vec::new(),
            listing: Listing::default(),
            files: files.clone(),
        }
    }

    /// The path of the nearest file in the working folder or above it, within the git repository if there is one.
    pub fn find(files: &Files) -> Result<Option<String>, Error> {
        let mut way_up = PathBuf::new();
        for folder in files.absolute(".".as_ref()).ancestors() {
            let file = way_up.join(FILE_NAME);
            let names_here = |name: &Path| files.is_listed(&folder.join(name.file_name().unwrap_or_default()));
            if names_here(&file) {
                return Ok(Some(file.to_string_lossy().into_owned()));
            }
            let misnamed = file.with_extension("yml");
            if names_here(&misnamed) {
                return Err(format!("{}: the settings must be named {FILE_NAME}", misnamed.display()).into());
            }
            if Files::of_user().is_listed(&folder.join(".git")) {
                break;
            }
            way_up.push("..");
        }
        Ok(None)
    }

    /// `file` is the path from the working folder.
    pub fn parse(files: &Files, file: &str, bytes: &[u8], keys: Keys) -> Result<Settings, Error> {
        let source = field::YamlFile::new(files, file, bytes)?;
        let mut settings = Settings::empty(files, source.file.clone());
        read::into(&mut settings, &source, keys)?;
        Ok(settings)
    }

    /// The path from the working folder. Empty if there is no file.
    pub fn file(&self) -> &str {
        &self.releases.file.name
    }

    /// Where the file's paths start from. Empty for the working folder.
    pub fn folder(&self) -> &Path {
        &self.releases.file.folder
    }

    /// What the file says of every release.
    pub fn release_options(&self) -> ReleaseOptions {
        let general = &self.general;
        let mut options = ReleaseOptions {
            helm_version: general.helm_version.clone(),
            kube_versions: Some(general.kube_versions.clone()),
            api_versions: general.api_versions.clone(),
            schema_dir: general.schema_dir.clone(),
            ..ReleaseOptions::default()
        };
        options.network.mirrors.0.clone_from(&general.mirrors);
        options
    }

    /// Whether a path is that of this file or its baseline, which are no manifests.
    pub fn owns(&self, path: &Path) -> bool {
        let own =
            self.general.baseline.iter().map(Named::path).chain((!self.file().is_empty()).then(|| self.file().into()));
        own.into_iter().any(|own| self.files.absolute(&own) == self.files.absolute(path))
    }
}
