use std::env;
use std::path::{Path, PathBuf};

use clap::Args;
use rutter_chart::{HelmVersion, LoadOptions};
use rutter_repo::{Mirror, Proxies, Settings};
use rutter_value::strconv::parse_bool;

use crate::cli::{Failure, input};

/// Where Helm keeps its files, and where charts come from.
#[derive(Args, Clone, Default, Hash)]
pub struct Places {
    /// Fetch what lies below the URL FROM from TO, which is another URL or a folder of archives [env: RUTTER_MIRROR, separated by commas]
    #[arg(long, global = true, value_name = "FROM=TO")]
    mirror: Vec<String>,
    /// Only warn of an archive that lacks the digest in its repository's index [env: RUTTER_SKIP_DIGEST_CHECK]
    #[arg(long, global = true)]
    skip_digest_check: bool,
    #[arg(long, global = true, hide = true)]
    repository_config: Option<String>,
    #[arg(long, global = true, hide = true)]
    repository_cache: Option<String>,
    /// rutter keeps no downloaded chart.
    #[arg(long, global = true, hide = true)]
    content_cache: Option<String>,
    #[arg(long, global = true, hide = true)]
    registry_config: Option<String>,
    /// The rules in `rutter.yaml`, as FROM and TO, and that file's name.
    #[arg(skip)]
    file_mirrors: Vec<(String, String)>,
    #[arg(skip)]
    settings_file: String,
}

impl Places {
    pub fn take_mirrors_of(&mut self, settings: &rutter_settings::Settings) {
        let folder = settings.folder().as_path();
        let rule = |(from, to): &(String, String)| (from.clone(), target_from(folder, to));
        self.file_mirrors = settings.general.mirrors.iter().map(rule).collect();
        self.settings_file = settings.file().to_owned();
    }

    /// The first flag that says where Helm's files are.
    pub fn flag_for_helms_files(&self) -> Option<&'static str> {
        let flags = [
            ("--registry-config", &self.registry_config),
            ("--repository-config", &self.repository_config),
            ("--repository-cache", &self.repository_cache),
        ];
        flags.into_iter().find(|(_, file)| file.is_some()).map(|(flag, _)| flag)
    }

    /// Makes the mirrors that an entry of `rutter.yaml` has rank as that file's.
    pub fn demote_mirrors(&mut self, folder: &Path) {
        for list in std::mem::take(&mut self.mirror) {
            let rules = list.split(',').map(|rule| rule.split_once('=').unwrap_or((rule, "")));
            self.file_mirrors.extend(rules.map(|(from, to)| (from.to_owned(), target_from(folder, to))));
        }
    }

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
        entry.skip_digest_check |= self.skip_digest_check;
        for rule in &mut entry.mirror {
            *rule = rule.split(',').map(|rule| folder_from(folder, rule)).collect::<Vec<_>>().join(",");
        }
        entry.mirror.splice(..0, self.mirror.iter().cloned());
        entry.file_mirrors.splice(..0, self.file_mirrors.iter().cloned());
        entry.settings_file.clone_from(&self.settings_file);
        entry
    }

    /// The variables that say where Helm's files are, with the values in force.
    pub fn variables(&self) -> [(&'static str, PathBuf); 7] {
        let config = helm_home("CONFIG", ".config", "Library/Preferences");
        let cache = helm_home("CACHE", ".cache", "Library/Caches");
        let chosen = |flag: &Option<String>, name, default: PathBuf| {
            (name, flag.clone().or_else(|| variable(name)).map_or(default, PathBuf::from))
        };
        [
            chosen(&self.repository_config, "HELM_REPOSITORY_CONFIG", config.join("repositories.yaml")),
            chosen(&self.repository_cache, "HELM_REPOSITORY_CACHE", cache.join("repository")),
            chosen(&self.registry_config, "HELM_REGISTRY_CONFIG", config.join("registry/config.json")),
            chosen(&self.content_cache, "HELM_CONTENT_CACHE", cache.join("content")),
            ("HELM_CONFIG_HOME", config),
            ("HELM_CACHE_HOME", cache),
            ("HELM_DATA_HOME", data_home()),
        ]
    }

    pub fn settings(&self, load: LoadOptions) -> Result<Settings, Failure> {
        let proxy = |name: &str| variable(name).or_else(|| variable(&name.to_lowercase())).unwrap_or_default();
        let [(_, repository_config), (_, repository_cache), (_, registry_config), ..] = self.variables();
        let mut settings = Settings::default();
        settings.repository_config = repository_config;
        settings.repository_cache = repository_cache;
        settings.registry_config = registry_config;
        settings.keychain = keychain().map(str::to_owned);
        settings.skip_digest_check = self.skip_digest_check || switch_variable("RUTTER_SKIP_DIGEST_CHECK")?;
        settings.docker_config = variable_or_home("DOCKER_CONFIG", ".docker").join("config.json");
        settings.proxies =
            Proxies { http: proxy("HTTP_PROXY"), https: proxy("HTTPS_PROXY"), except: proxy("NO_PROXY") };
        settings.mirrors = self.mirrors()?;
        settings.fixed_time = super::source_date()?;
        settings.load = load;
        Ok(settings)
    }

    /// The flags' rules come last, and so win over the variable's. Both win over the file's, even over a longer one.
    fn mirrors(&self) -> Result<Vec<Mirror>, Failure> {
        let from_variable = variable("RUTTER_MIRROR");
        let rules = from_variable.iter().chain(&self.mirror).flat_map(|list| list.split([',', '\n']));
        let rules: Vec<_> = rules.filter(|rule| !rule.trim().is_empty()).collect();
        let is_overruled = |from: &str| {
            let mut given = rules.iter().filter_map(|rule| rule.split_once('='));
            given.any(|(given, _)| format!("{from}/").starts_with(&format!("{}/", given.trim().trim_end_matches('/'))))
        };
        let of_file = self.file_mirrors.iter().filter(|(from, _)| !is_overruled(from)).map(|(from, to)| {
            Mirror::new(from, to)
                .map_err(|fault| format!("{}: invalid mirror of {from:?}: {fault}", self.settings_file))
        });
        let parse = |rule: &&str| rule.parse().map_err(|fault| format!("invalid mirror {rule:?}: {fault}"));
        Ok(of_file.chain(rules.iter().map(parse)).collect::<Result<_, _>>()?)
    }
}

pub fn plugin_folders() -> Vec<PathBuf> {
    let default = || vec![data_home().join("plugins")];
    variable("HELM_PLUGINS").map_or_else(default, |list| env::split_paths(&list).collect())
}

/// GnuPG 2 keeps its keys in a keybox, and may have no file of the old kind.
pub fn default_keyring(helm: &HelmVersion) -> PathBuf {
    let home = variable_or_home("GNUPGHOME", ".gnupg");
    let [old, keybox] = ["pubring.gpg", "pubring.kbx"].map(|name| home.join(name));
    if helm.reads_keybox && keybox.exists() && !old.exists() { keybox } else { old }
}

/// Makes the folder in a mirror's rule, if it has one, start from another.
fn folder_from(base: &Path, rule: &str) -> String {
    rule.split_once('=').map_or_else(|| rule.to_owned(), |(from, to)| format!("{from}={}", target_from(base, to)))
}

fn target_from(base: &Path, to: &str) -> String {
    let folder = to.trim().strip_prefix("file://").unwrap_or(to.trim());
    if folder.contains("://") { to.to_owned() } else { base.join(folder).display().to_string() }
}

/// The credential helper that Docker and Helm would choose on this system, if it is installed.
fn keychain() -> Option<&'static str> {
    let path = env::var_os("PATH")?;
    let is_installed = |program: &str| {
        env::split_paths(&path).any(|folder| folder.join(format!("{program}{}", env::consts::EXE_SUFFIX)).is_file())
    };
    let helper = match env::consts::OS {
        "macos" => "osxkeychain",
        "windows" => "wincred",
        _ if is_installed("pass") => "pass",
        _ => "secretservice",
    };
    is_installed(&format!("docker-credential-{helper}")).then_some(helper)
}

fn switch_variable(name: &str) -> Result<bool, Failure> {
    let Some(text) = variable(name) else { return Ok(false) };
    parse_bool(text.as_bytes()).ok_or_else(|| format!("{name} must be true or false, not {text:?}").into())
}

fn data_home() -> PathBuf {
    helm_home("DATA", ".local/share", "Library")
}

fn helm_home(kind: &str, on_linux: &str, on_macos: &str) -> PathBuf {
    let of_system = || match env::consts::OS {
        "windows" => variable(if kind == "CACHE" { "TEMP" } else { "APPDATA" }).unwrap_or_default().into(),
        "macos" => env::home_dir().unwrap_or_default().join(on_macos),
        _ => env::home_dir().unwrap_or_default().join(on_linux),
    };
    let shared = || variable(&format!("XDG_{kind}_HOME")).map_or_else(of_system, PathBuf::from).join("helm");
    variable(&format!("HELM_{kind}_HOME")).map_or_else(shared, PathBuf::from)
}

fn variable_or_home(name: &str, below_home: &str) -> PathBuf {
    variable(name).map_or_else(|| env::home_dir().unwrap_or_default().join(below_home), PathBuf::from)
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}
