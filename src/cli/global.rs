//! The flags that every command takes, and what is made of them.

use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use rutter_chart::{HelmVersion, LoadOptions};
use rutter_files::{Files, Permissions};
use rutter_release::ReleaseOptions;
use rutter_release::flags::{Flag, group};
use rutter_repo::Client;
use rutter_settings::Keys;
use rutter_value::strconv::parse_bool;
use rutter_workspace::{SettingsFile, Workspace};

use super::environment::{self, variable};
use super::flags::Flags;
use super::terminal::{Steps, Terminal};
use super::{Failure, kubeconfig};

/// The flags of `template` that a variable can give too.
const VARIABLES: [(&str, &str); 4] = [
    ("helm-version", "RUTTER_HELM_VERSION"),
    ("namespace", "HELM_NAMESPACE"),
    ("mirror", "RUTTER_MIRROR"),
    ("schema-dir", "RUTTER_SCHEMA_DIR"),
];

#[derive(Args)]
#[command(next_help_heading = "Global options")]
pub struct Global {
    #[command(flatten)]
    flags: Flags<{ group::GLOBAL }>,
    #[arg(long, global = true, hide = true)]
    pub kubeconfig: Option<String>,
    #[arg(long, global = true, hide = true, env = "HELM_KUBECONTEXT")]
    pub kube_context: Option<String>,
    /// When to use colour
    #[arg(long, alias = "colour", global = true, value_name = "WHEN", value_parser = ["never", "auto", "always"])]
    color: Option<String>,
    /// The file of settings [default: the nearest rutter.yaml at or above the working folder]
    #[arg(long, global = true, env = "RUTTER_CONFIG", value_name = "FILE")]
    config: Option<String>,
    /// Read no file of settings
    #[arg(long, global = true)]
    no_config: bool,
    /// Let the repository's files read below this folder, or take values from below this URL [env: RUTTER_ALLOW_READ,
    /// separated by commas]
    #[arg(long, global = true, value_name = "DIR|URL")]
    allow_read: Vec<String>,
    /// Let the repository's files start programs, as a suite's postRenderer does
    #[arg(long, global = true)]
    allow_programs: bool,
    /// Print the values of Secrets in reports and errors
    #[arg(long, global = true)]
    pub show_secrets: bool,
}

/// What a command works with.
pub struct Context<'a> {
    pub global: &'a Global,
    pub workspace: Workspace,
    pub terminal: Arc<Terminal>,
    /// The global flags and variables. The namespace is not among them: it is only for a release that has none.
    given: ReleaseOptions,
}

/// How a command takes the global flags.
pub struct Needs {
    pub keys: Keys,
    pub steps: Steps,
    /// Only a command that renders reads the kubeconfig and the clock's variables.
    pub renders: bool,
    /// The charts and files that the command names side by side.
    pub named: Vec<PathBuf>,
}

/// What a workspace is opened with.
pub struct Inputs {
    pub files: Files,
    pub settings_file: SettingsFile,
    pub defaults: ReleaseOptions,
    pub given: ReleaseOptions,
}

impl Global {
    pub fn open(&self, needs: Needs) -> Result<Context<'_>, Failure> {
        self.open_with(self.inputs(needs.renders, needs.named)?, needs.keys, needs.steps)
    }

    pub fn open_with(&self, inputs: Inputs, keys: Keys, steps: Steps) -> Result<Context<'_>, Failure> {
        let Inputs { files, settings_file, defaults, given } = inputs;
        let terminal = Arc::new(Terminal::new(steps));
        let workspace =
            Workspace::open(files, settings_file, keys, defaults, terminal.clone())?.showing_secrets(self.show_secrets);
        Ok(Context { global: self, workspace, terminal, given })
    }

    pub fn inputs(&self, renders: bool, named: Vec<PathBuf>) -> Result<Inputs, Failure> {
        let mut given = self.options()?;
        let mut defaults = ReleaseOptions::default();
        if given.helm_version.is_none() {
            defaults.helm_version = environment::version_of_parent_helm()?;
        }
        if renders {
            defaults.namespace = Some(self.namespace_or_default(given.namespace.take()));
            (defaults.now, defaults.time_zone) = (environment::source_date()?, std::env::var("TZ").ok());
        }
        let settings_file = match self.config.clone().filter(|file| !file.is_empty()) {
            _ if self.no_config => SettingsFile::None,
            Some(file) => SettingsFile::Named(file),
            None => SettingsFile::Nearest,
        };
        let mut permissions = Permissions::default();
        let from_variable = variable("RUTTER_ALLOW_READ").unwrap_or_default();
        let readable = from_variable.split([',', '\n']).chain(self.allow_read.iter().map(String::as_str));
        permissions.readable = readable.map(str::trim).filter(|name| !name.is_empty()).map(str::to_owned).collect();
        (permissions.allows_programs, permissions.named) = (self.allow_programs, named);
        Ok(Inputs { files: Files::default().with_permissions(permissions), settings_file, defaults, given })
    }

    /// A flag comes after its variable, and so wins.
    pub fn options(&self) -> Result<ReleaseOptions, Failure> {
        let from_variables = VARIABLES.iter().filter_map(|(flag, name)| Flag::named(flag).zip(variable(name)));
        let mut options = Flags::<0>(from_variables.chain(self.flags.0.iter().cloned()).collect()).options()?;
        if variable("HELM_DEBUG").is_some_and(|set| parse_bool(set.as_bytes()) == Some(true)) {
            options.output.debug = Some(true);
        }
        Ok(options)
    }

    /// Whether `--helm-version` is on the command line itself.
    pub fn names_helm(&self) -> bool {
        self.flags.0.iter().any(|(flag, _)| flag.name == "helm-version")
    }

    pub fn namespace_or_default(&self, given: Option<String>) -> String {
        let [file, context] =
            [&self.kubeconfig, &self.kube_context].map(|flag| flag.as_deref().filter(|it| !it.is_empty()));
        given.or_else(|| kubeconfig::namespace(file.map(AsRef::as_ref), context)).unwrap_or_else(|| "default".into())
    }

    /// Whether standard output gets colours.
    pub fn wants_colour(&self) -> bool {
        match self.color.as_deref() {
            None | Some("auto") => {
                std::io::IsTerminal::is_terminal(&std::io::stdout()) && variable("NO_COLOR").is_none()
            }
            mode => mode == Some("always"),
        }
    }
}

impl Context<'_> {
    /// A command's own flags over the global ones.
    pub fn options<const GROUPS: u32>(&self, flags: &Flags<GROUPS>) -> Result<ReleaseOptions, Failure> {
        Ok(flags.options()?.over(self.given.clone()))
    }

    pub fn given(&self) -> &ReleaseOptions {
        &self.given
    }

    pub fn files(&self) -> &Files {
        self.workspace.files()
    }

    pub fn helm(&self) -> Result<&'static HelmVersion, Failure> {
        Ok(self.workspace.helm(&self.given)?)
    }

    /// For a command that has no flags for limits.
    pub fn load_options(&self) -> Result<LoadOptions, Failure> {
        Ok(self.given.limits.load_options(self.helm()?, self.files()))
    }

    pub fn client(&self) -> Result<Client, Failure> {
        Ok(self.workspace.client_for(&self.given)?)
    }
}
