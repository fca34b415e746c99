use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use rutter_chart::HelmVersion;
use rutter_value::limits::{Cancellation, Limits};

use crate::kube_version::KubeVersion;
use crate::lookup::SavedObjects;
use crate::post_render::PostRenderer;
use crate::schemas::RemoteSchemas;

/// Which of Helm's commands a render follows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    #[default]
    Template,
    /// `helm lint` takes any chart, name and Kubernetes version, and stops at the rendered files. `required` and `fail`
    /// only warn, and the release is neither an install nor an upgrade.
    Lint,
}

/// Everything about a release but its chart and its values.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    pub name: String,
    pub namespace: String,
    pub is_upgrade: bool,
    /// `helm template` always gives 1.
    pub revision: i64,
    /// What templates see in place of the top chart's own version and `appVersion`.
    pub chart_version: Option<String>,
    pub app_version: Option<String>,
    /// Defaults to the version that the followed Helm assumes.
    pub kube_version: Option<KubeVersion>,
    /// API versions that are added to Helm's own list.
    pub api_versions: Vec<String>,
    /// `api_versions` is the whole list, as a cluster would give it.
    pub replaces_api_versions: bool,
    pub skip_schema_validation: bool,
    /// Holds copies of the remote schemas that a values schema refers to, by host and path:
    /// `https://example.com/a/b.json` is read from `example.com/a/b.json` in this folder.
    pub schema_dir: Option<(PathBuf, rutter_files::Files)>,
    pub remote_schemas: Option<Arc<dyn RemoteSchemas>>,
    /// What `lookup` finds.
    pub saved_objects: Option<Arc<SavedObjects>>,
    /// Makes every random function repeatable.
    pub seed: Option<String>,
    /// Keys that are quick to make stand in for RSA keys, so the output is only good for checking.
    pub quick_keys: bool,
    /// A template that fails is left out and listed in the rendering's `failures`, where Helm would stop.
    pub keeps_going: bool,
    /// With a seed, equal random calls give equal results, wherever they stand. Only for diffs.
    pub repeats_draws: bool,
    /// Stops the clock.
    pub now: Option<SystemTime>,
    /// The local time zone, as the `TZ` variable names it.
    pub time_zone: Option<String>,
    pub post_renderer: Option<Arc<dyn PostRenderer>>,
    pub mode: Mode,
    pub limits: Limits,
    /// Set by any render that meets a limit, for a caller that makes many through other code.
    pub met_limit: Option<Arc<std::sync::atomic::AtomicBool>>,
    /// Lets another thread stop the render, which then fails with `Error::Cancelled`.
    pub cancellation: Option<Cancellation>,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            name: "release-name".into(),
            namespace: "default".into(),
            is_upgrade: false,
            revision: 1,
            chart_version: None,
            app_version: None,
            kube_version: None,
            api_versions: Vec::new(),
            replaces_api_versions: false,
            skip_schema_validation: false,
            schema_dir: None,
            remote_schemas: None,
            saved_objects: None,
            seed: None,
            quick_keys: false,
            keeps_going: false,
            repeats_draws: false,
            now: None,
            time_zone: None,
            post_renderer: None,
            mode: Mode::Template,
            limits: Limits::DEFAULT,
            met_limit: None,
            cancellation: None,
        }
    }
}

impl Options {
    pub fn is_cancelled(&self) -> bool {
        self.cancellation.as_ref().is_some_and(Cancellation::is_cancelled)
    }

    pub(crate) fn kube_version_for(&self, helm: &HelmVersion) -> KubeVersion {
        self.kube_version.clone().unwrap_or_else(|| KubeVersion::default_of(helm))
    }
}
