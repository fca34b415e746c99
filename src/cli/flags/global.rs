use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;
use rutter_chart::HelmVersion;
use rutter_settings::Settings;

use super::places::Places;
use crate::cli::{Failure, input, kubeconfig, output};

/// The flags that every command takes.
#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Global options")]
pub struct Global {
    /// The Helm release to follow, as `helm version --short` names it: 3.16 to 3.22, 4.0 to 4.3, or latest [default: 4.2.0]
    #[arg(long, global = true, env = "RUTTER_HELM_VERSION", value_name = "X.Y[.Z]")]
    pub helm_version: Option<String>,
    /// The release's namespace [default: the kubeconfig context's, or "default"]
    #[arg(long, short, global = true, env = "HELM_NAMESPACE")]
    namespace: Option<String>,
    /// Print the rendered files even if they are not valid YAML
    #[arg(long, global = true)]
    debug: bool,
    #[arg(long, global = true, hide = true)]
    pub kubeconfig: Option<String>,
    #[arg(long, global = true, hide = true, env = "HELM_KUBECONTEXT")]
    pub kube_context: Option<String>,
    /// Helm's settings for a cluster's client and for its logs change nothing here.
    #[arg(long = "kube-apiserver", global = true, hide = true, aliases = [
        "kube-token", "kube-as-user", "kube-as-group", "kube-ca-file", "kube-tls-server-name", "burst-limit", "qps",
    ])]
    ignored_client_setting: Option<String>,
    #[arg(long = "kube-insecure-skip-tls-verify", global = true, hide = true)]
    ignored_client_switch: bool,
    /// When to use colour
    #[arg(long, alias = "colour", global = true, value_name = "WHEN", value_parser = ["never", "auto", "always"])]
    pub color: Option<String>,
    /// The file of settings [default: the nearest rutter.yaml at or above the working folder]
    #[arg(long, global = true, env = "RUTTER_CONFIG", value_name = "FILE")]
    config: Option<String>,
    /// Read no file of settings
    #[arg(long, global = true)]
    no_config: bool,
    /// Let the repository's files start programs, as a suite's postRenderer does
    #[arg(long, global = true)]
    pub allow_programs: bool,
    #[command(flatten)]
    pub places: Places,
    /// As much of the file as the command takes.
    #[arg(skip)]
    pub settings: Arc<Settings>,
}

/// What a command takes from `rutter.yaml`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Taken {
    All,
    /// Helm's own commands must otherwise give what Helm gives.
    ReleaseAndMirrors,
}

impl Global {
    pub fn read_settings(&mut self, taken: Taken) -> Result<(), Failure> {
        let found = match given(&self.config) {
            _ if self.no_config => None,
            Some(file) => Some(Settings::parse(file, &input::read(file)?)?),
            None => Settings::find()?,
        };
        let Some(mut settings) = found else { return Ok(()) };
        self.places.take_mirrors_of(&settings);
        if taken == Taken::ReleaseAndMirrors {
            let helm_version = settings.general.helm_version;
            settings = Settings::default();
            settings.general.helm_version = helm_version;
        }
        self.settings = Arc::new(settings);
        Ok(())
    }

    /// The flag that makes another run read the same settings, if it needs one.
    pub fn settings_flag(&self) -> Option<String> {
        if self.no_config { Some("--no-config".into()) } else { Some(format!("--config={}", given(&self.config)?)) }
    }

    /// Whether a flag or a variable names the Helm release.
    pub fn names_helm(&self) -> bool {
        given(&self.helm_version).is_some()
    }

    /// The release in force. It warns of an inexact one, so ask once.
    pub fn helm(&self) -> Result<&'static HelmVersion, Failure> {
        let (release, warning) = self.find_helm()?;
        if let Some(warning) = warning {
            output::warn(warning);
        }
        Ok(release)
    }

    /// The release in force, for a command that has asked [`Global::helm`] already.
    pub fn helm_without_warning(&self) -> Result<&'static HelmVersion, Failure> {
        Ok(self.find_helm()?.0)
    }

    fn find_helm(&self) -> Result<(&'static HelmVersion, Option<String>), String> {
        let wanted = given(&self.helm_version).or(self.settings.general.helm_version.as_deref());
        wanted.map_or(Ok((HelmVersion::DEFAULT, None)), HelmVersion::find)
    }

    /// Fixes the Helm release and the namespace, so that the entries of a `batch` neither warn nor read the kubeconfig
    /// again.
    pub fn settled(&self) -> Result<Global, Failure> {
        let helm_version = Some(self.helm()?.version.to_owned());
        Ok(Global { helm_version, namespace: Some(self.namespace()), ..self.clone() })
    }

    /// These settings, with those of a `batch` entry over them: its namespace, and then its flags.
    pub fn with_entry(&self, namespace: Option<String>, flags: Global, folder: &Path) -> Global {
        Global {
            helm_version: flags.helm_version.or_else(|| self.helm_version.clone()),
            namespace: flags.namespace.or(namespace).or_else(|| self.namespace.clone()),
            debug: self.debug || flags.debug,
            places: self.places.with_entry(flags.places, folder),
            ..self.clone()
        }
    }

    pub fn namespace(&self) -> String {
        let from_context =
            || kubeconfig::namespace(given(&self.kubeconfig).map(PathBuf::from).as_deref(), given(&self.kube_context));
        given(&self.namespace).map(str::to_owned).or_else(from_context).unwrap_or_else(|| "default".into())
    }

    /// Whether standard output gets colours.
    pub fn wants_colour(&self) -> bool {
        let is_unwanted = || std::env::var_os("NO_COLOR").is_some_and(|set| !set.is_empty());
        match self.color.as_deref() {
            None | Some("auto") => std::io::IsTerminal::is_terminal(&std::io::stdout()) && !is_unwanted(),
            mode => mode == Some("always"),
        }
    }

    pub fn debug(&self) -> bool {
        self.debug
            || std::env::var("HELM_DEBUG")
                .is_ok_and(|set| rutter_value::strconv::parse_bool(set.as_bytes()) == Some(true))
    }
}

/// As in Helm, an empty setting is none.
fn given(setting: &Option<String>) -> Option<&str> {
    setting.as_deref().filter(|text| !text.is_empty())
}
