//! What the environment says: where Helm keeps its files, how the network is reached, and what time it is.

use std::env;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use rutter_chart::HelmVersion;
use rutter_error::Error;
use rutter_files::Files;
use rutter_repo::{Proxies, Settings};
use rutter_value::strconv::parse_bool;

/// The last second of the year 9998. RFC 3339 cannot write much later times.
const LAST_SOURCE_DATE: u64 = 253_370_764_799;

/// As in Helm, an empty variable is none.
pub fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

/// The variables that say where Helm's files are, with the values in force.
pub fn helm_paths() -> [(&'static str, PathBuf); 7] {
    let config = helm_home("CONFIG", ".config", "Library/Preferences");
    let cache = helm_home("CACHE", ".cache", "Library/Caches");
    let chosen = |name, default: PathBuf| (name, variable(name).map_or(default, PathBuf::from));
    [
        chosen("HELM_REPOSITORY_CONFIG", config.join("repositories.yaml")),
        chosen("HELM_REPOSITORY_CACHE", cache.join("repository")),
        chosen("HELM_REGISTRY_CONFIG", config.join("registry/config.json")),
        chosen("HELM_CONTENT_CACHE", cache.join("content")),
        ("HELM_CONFIG_HOME", config),
        ("HELM_CACHE_HOME", cache),
        ("HELM_DATA_HOME", data_home()),
    ]
}

pub fn network() -> Result<Settings, Error> {
    let proxy = |name: &str| variable(name).or_else(|| variable(&name.to_lowercase())).unwrap_or_default();
    let mut settings = Settings::default();
    [(_, settings.repository_config), (_, settings.repository_cache), (_, settings.registry_config), ..] = helm_paths();
    settings.keychain = keychain().map(str::to_owned);
    settings.skip_digest_check = switch_variable("RUTTER_SKIP_DIGEST_CHECK")?;
    settings.docker_config = variable_or_home("DOCKER_CONFIG", ".docker").join("config.json");
    settings.proxies = Proxies { http: proxy("HTTP_PROXY"), https: proxy("HTTPS_PROXY"), except: proxy("NO_PROXY") };
    settings.fixed_time = source_date()?;
    Ok(settings)
}

/// The version of the Helm that has started rutter as its plugin, if one has.
pub fn version_of_parent_helm() -> Result<Option<String>, Error> {
    let is_plugin = variable("HELM_PLUGIN_NAME").is_some_and(|name| name == "rutter");
    let Some(helm) = variable("HELM_BIN").filter(|_| is_plugin) else { return Ok(None) };
    let mut command = std::process::Command::new(&helm);
    command.args(["version", "--short"]).env_remove("HELM_PLUGIN_NAME").stderr(std::process::Stdio::null());
    match Files::of_user().run(&mut command, b"") {
        Ok(output) if output.status.success() => Ok(Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())),
        _ => Err(format!("cannot ask {helm} for its version; give --helm-version or RUTTER_HELM_VERSION").into()),
    }
}

pub fn program_folders() -> Vec<PathBuf> {
    env::var_os("PATH").iter().flat_map(env::split_paths).collect()
}

pub fn plugin_folders() -> Vec<PathBuf> {
    variable("HELM_PLUGINS").map_or_else(|| vec![data_home().join("plugins")], |list| env::split_paths(&list).collect())
}

pub fn starters_folder() -> PathBuf {
    data_home().join("starters")
}

pub fn own_program() -> String {
    env::args_os().next().unwrap_or_default().to_string_lossy().into_owned()
}

/// GnuPG 2 keeps its keys in a keybox, and may have no file of the old kind.
pub fn default_keyring(helm: &HelmVersion) -> PathBuf {
    let home = variable_or_home("GNUPGHOME", ".gnupg");
    let [old, keybox] = ["pubring.gpg", "pubring.kbx"].map(|name| home.join(name));
    let files = Files::of_user();
    if helm.reads_keybox && files.exists(&keybox) && !files.exists(&old) { keybox } else { old }
}

/// The time that `SOURCE_DATE_EPOCH` fixes.
pub fn source_date() -> Result<Option<SystemTime>, Error> {
    let Some(text) = variable("SOURCE_DATE_EPOCH") else { return Ok(None) };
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

/// The credential helper that Docker and Helm would choose on this system, if it is installed.
fn keychain() -> Option<&'static str> {
    let (folders, files) = (program_folders(), Files::of_user());
    let is_installed = |program: &str| {
        folders.iter().any(|folder| files.is_file(&folder.join(format!("{program}{}", env::consts::EXE_SUFFIX))))
    };
    let helper = match env::consts::OS {
        "macos" => "osxkeychain",
        "windows" => "wincred",
        _ if is_installed("pass") => "pass",
        _ => "secretservice",
    };
    is_installed(&format!("docker-credential-{helper}")).then_some(helper)
}

fn switch_variable(name: &str) -> Result<bool, Error> {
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
