use std::env;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use clap::Args;
use rutter_engine::{KubeVersion, Options, SavedObjects};
use rutter_settings::Folder;

use super::{Global, LimitFlags, split_lists};
use crate::cli::Failure;
use crate::cli::input::PathBase;

/// What the templates see of the world.
#[derive(Args, Clone, Default, PartialEq)]
#[command(next_help_heading = "Rendering")]
pub struct RenderFlags {
    /// The Kubernetes version in .Capabilities
    #[arg(long, value_name = "VERSION")]
    pub kube_version: Option<String>,
    /// Further API versions in .Capabilities
    #[arg(long, short, value_name = "GROUP/VERSION")]
    pub api_versions: Vec<String>,
    /// Set .Release.IsUpgrade, not .Release.IsInstall
    #[arg(long)]
    pub is_upgrade: bool,
    /// Do not check the values against values.schema.json
    #[arg(long)]
    skip_schema_validation: bool,
    /// Copies of the remote schemas that a values schema refers to, as DIR/HOST/PATH
    #[arg(long, value_name = "DIR")]
    schema_dir: Option<PathBuf>,
    /// Answer `lookup` from objects saved with `kubectl get -o yaml`
    #[arg(long, value_name = "FILE")]
    lookup: Vec<String>,
    /// Make every random function repeatable. A seeded secret is only as secret as its seed
    #[arg(long, value_name = "TEXT")]
    seed: Option<String>,
    #[command(flatten)]
    pub limits: LimitFlags,
}

impl RenderFlags {
    pub fn options(&self, global: &Global) -> Result<Options, Failure> {
        self.options_at(&PathBase::CommandLine, global)
    }

    /// The versions in `--kube-version`, which may be a list, or else those of the settings.
    pub fn kube_versions(&self, global: &Global) -> Vec<String> {
        let given = Vec::from_iter(split_lists(self.kube_version.as_slice()).iter().map(|each| each.trim().to_owned()));
        if given.is_empty() { global.settings.general.kube_versions.clone() } else { given }
    }

    /// The flags of a listed release, whose paths start from `folder`, with those of the command line over them.
    pub fn below(&self, given: &RenderFlags, folder: &Folder) -> RenderFlags {
        let from_folder = |path: &Path| folder.way_to_given(&path.to_string_lossy());
        RenderFlags {
            kube_version: given.kube_version.clone().or_else(|| self.kube_version.clone()),
            api_versions: [&self.api_versions[..], &given.api_versions].concat(),
            is_upgrade: given.is_upgrade || self.is_upgrade,
            skip_schema_validation: given.skip_schema_validation || self.skip_schema_validation,
            schema_dir: given.schema_dir.as_deref().map(|dir| from_folder(dir).into()).or(self.schema_dir.clone()),
            lookup: self
                .lookup
                .iter()
                .cloned()
                .chain(given.lookup.iter().map(|file| from_folder(file.as_ref())))
                .collect(),
            seed: given.seed.clone().or_else(|| self.seed.clone()),
            limits: self.limits.below(&given.limits),
        }
    }

    /// The files and folders that these flags name.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.lookup.iter().map(Path::new).chain(self.schema_dir.as_deref())
    }

    /// Relative paths start from `base`.
    pub fn options_at(&self, base: &PathBase, global: &Global) -> Result<Options, Failure> {
        let mut options = Options::default();
        let general = &global.settings.general;
        if let Some(text) = self.kube_version.as_ref().filter(|text| !text.is_empty()).or(general.kube_versions.first())
        {
            options.kube_version = Some(KubeVersion::parse_as(text, global.helm_without_warning()?)?);
        }
        options.namespace = global.namespace();
        options.api_versions = [general.api_versions.clone(), split_lists(&self.api_versions)].concat();
        options.is_upgrade = self.is_upgrade;
        options.skip_schema_validation = self.skip_schema_validation;
        options.schema_dir = self.schema_dir.as_ref().map(|folder| base.folder().join(folder));
        options.seed = self.seed.clone();
        options.now = source_date()?;
        options.time_zone = env::var("TZ").ok();
        options.limits = self.limits.limits();
        if !self.lookup.is_empty() {
            let mut objects = SavedObjects::default();
            for name in &self.lookup {
                objects.add_file(name, &base.read(name)?)?;
            }
            options.saved_objects = Some(Arc::new(objects));
        }
        Ok(options)
    }
}

/// The last second of the year 9998. RFC 3339 cannot write much later times.
const LAST_SOURCE_DATE: u64 = 253_370_764_799;

/// The time that `SOURCE_DATE_EPOCH` fixes.
pub fn source_date() -> Result<Option<SystemTime>, Failure> {
    let Some(text) = env::var("SOURCE_DATE_EPOCH").ok().filter(|text| !text.is_empty()) else { return Ok(None) };
    let invalid = |cause: &str| format!("invalid SOURCE_DATE_EPOCH: {cause}");
    let seconds = text.parse::<i64>().map_err(|error| {
        let is_too_large =
            matches!(error.kind(), std::num::IntErrorKind::PosOverflow | std::num::IntErrorKind::NegOverflow);
        let cause = if is_too_large { "value out of range" } else { "invalid syntax" };
        invalid(&format!("strconv.ParseInt: parsing {text:?}: {cause}"))
    })?;
    let seconds = u64::try_from(seconds).map_err(|_| invalid("must not be negative"))?;
    if seconds > LAST_SOURCE_DATE {
        return Err(invalid("must be in seconds, and before the year 9999").into());
    }
    Ok(Some(SystemTime::UNIX_EPOCH + Duration::from_secs(seconds)))
}
