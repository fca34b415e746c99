use std::env;
use std::path::{Path, PathBuf};

use clap::Args;
use rutter_chart::LoadOptions;
use rutter_repo::{Mirror, Proxies, Settings};

use crate::cli::{Failure, input};

/// Where Helm keeps its files, and where charts come from.
#[derive(Args, Clone, Default, Hash)]
pub struct Places {
    /// Fetch what lies below the URL FROM from below TO [env: RUTTER_MIRROR, separated by commas]
    #[arg(long, global = true, value_name = "FROM=TO")]
    mirror: Vec<String>,
    #[arg(long, global = true, hide = true)]
    repository_config: Option<String>,
    #[arg(long, global = true, hide = true)]
    repository_cache: Option<String>,
    /// rutter keeps no downloaded chart.
    #[arg(long, global = true, hide = true)]
    content_cache: Option<String>,
    #[arg(long, global = true, hide = true)]
    registry_config: Option<String>,
}

impl Places {
    /// These, with the flags of a `batch` entry over them. The entry's paths start from `folder`.
    pub fn with_entry(&self, mut entry: Places, folder: &Path) -> Places {
        for (own, inherited) in [
            (&mut entry.repository_config, &self.repository_config),
            (&mut entry.repository_cache, &self.repository_cache),
            (&mut entry.registry_config, &self.registry_config),
        ] {
            input::start_from(folder, own);
            if own.is_none() {
                own.clone_from(inherited);
            }
        }
        entry.mirror.splice(..0, self.mirror.iter().cloned());
        entry
    }

    pub fn settings(&self, load: LoadOptions) -> Result<Settings, Failure> {
        let chosen = |flag: &Option<String>, name, default: PathBuf| {
            flag.clone().or_else(|| variable(name)).map_or(default, PathBuf::from)
        };
        let (config, cache) =
            (helm_home("CONFIG", ".config", "Library/Preferences"), helm_home("CACHE", ".cache", "Library/Caches"));
        let proxy = |name: &str| variable(name).or_else(|| variable(&name.to_lowercase())).unwrap_or_default();
        let mut settings = Settings::default();
        settings.repository_config =
            chosen(&self.repository_config, "HELM_REPOSITORY_CONFIG", config.join("repositories.yaml"));
        settings.repository_cache = chosen(&self.repository_cache, "HELM_REPOSITORY_CACHE", cache.join("repository"));
        settings.registry_config =
            chosen(&self.registry_config, "HELM_REGISTRY_CONFIG", config.join("registry/config.json"));
        settings.docker_config = variable_or_home("DOCKER_CONFIG", ".docker").join("config.json");
        settings.proxies =
            Proxies { http: proxy("HTTP_PROXY"), https: proxy("HTTPS_PROXY"), except: proxy("NO_PROXY") };
        settings.mirrors = self.mirrors()?;
        settings.fixed_time = super::source_date()?;
        settings.load = load;
        Ok(settings)
    }

    /// The flags' rules come last, and so win over the variable's.
    fn mirrors(&self) -> Result<Vec<Mirror>, Failure> {
        let from_variable = variable("RUTTER_MIRROR");
        let rules = from_variable.iter().chain(&self.mirror).flat_map(|list| list.split([',', '\n']));
        let parse = |rule: &str| rule.parse().map_err(|fault| format!("invalid mirror {rule:?}: {fault}").into());
        rules.filter(|rule| !rule.trim().is_empty()).map(parse).collect()
    }
}

pub fn plugin_folders() -> Vec<PathBuf> {
    let default = || vec![helm_home("DATA", ".local/share", "Library").join("plugins")];
    variable("HELM_PLUGINS").map_or_else(default, |list| env::split_paths(&list).collect())
}

pub fn default_keyring() -> PathBuf {
    variable_or_home("GNUPGHOME", ".gnupg").join("pubring.gpg")
}

fn helm_home(kind: &str, on_linux: &str, on_macos: &str) -> PathBuf {
    let default = if cfg!(target_os = "macos") { on_macos } else { on_linux };
    let shared = || variable_or_home(&format!("XDG_{kind}_HOME"), default).join("helm");
    variable(&format!("HELM_{kind}_HOME")).map_or_else(shared, PathBuf::from)
}

fn variable_or_home(name: &str, below_home: &str) -> PathBuf {
    variable(name).map_or_else(|| env::home_dir().unwrap_or_default().join(below_home), PathBuf::from)
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}
