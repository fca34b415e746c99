//! `rutter plugin`: tells the scripts that look for helm-unittest, or install it, that it is there.

use clap::Subcommand;
use rutter_unittest::PluginRelease;

use crate::cli::syntax::{self, Lazy};
use crate::cli::{Context, Failure, output, table};

const NAME: &str = "unittest";
const VERSION_VARIABLE: &str = "RUTTER_UNITTEST_VERSION";

#[derive(Subcommand)]
pub enum Command {
    /// List the plugins that are built in
    #[command(visible_alias = "ls", after_help = "Example:\n  rutter plugin list")]
    List,
    /// Succeed for helm-unittest, which is built in; nothing is downloaded
    #[command(
        alias = "add",
        after_help = "Example:\n  rutter plugin install https://github.com/helm-unittest/helm-unittest"
    )]
    Install(Lazy<InstallArgs>),
    /// Succeed for unittest, which is built in; nothing is downloaded
    #[command(alias = "up", after_help = "Example:\n  rutter plugin update unittest")]
    Update {
        #[arg(value_name = "PLUGIN")]
        names: Vec<String>,
    },
}

#[derive(clap::Args)]
pub struct InstallArgs {
    #[arg(value_name = "PATH|URL")]
    sources: Vec<String>,
    /// The version that is wanted; another than the built-in one gives a warning
    #[arg(long)]
    version: Option<String>,
    /// Helm's settings for the download change nothing here.
    #[arg(long = "keyring", hide = true, aliases = ["ca-file", "cert-file", "key-file", "username", "password"])]
    ignored_setting: Option<String>,
    #[arg(long = "verify", hide = true, aliases = ["plain-http", "insecure-skip-tls-verify"])]
    ignored_switch: bool,
}

/// The release of helm-unittest that the environment asks for, or else the default.
pub fn followed_release() -> Result<&'static PluginRelease, Failure> {
    match std::env::var(VERSION_VARIABLE).ok().filter(|wanted| !wanted.is_empty()) {
        Some(wanted) => Ok(PluginRelease::find(&wanted).map_err(|cause| format!("{VERSION_VARIABLE}: {cause}"))?),
        None => Ok(PluginRelease::DEFAULT),
    }
}

pub fn run(command: &Command, context: &Context) -> Result<(), Failure> {
    let version = followed_release()?.version;
    match command {
        Command::List => list(version, context),
        Command::Install(args) => {
            let [source] = syntax::exactly(&args.sources, "plugin install", "<path|url> [flags]")?;
            if !is_unittest(source) {
                return Err(not_built_in(source));
            }
            let helm = context.helm()?;
            if let Some(wanted) = args.version.as_ref().filter(|wanted| !helm.is_in_range(version, wanted)) {
                output::warn(format!(
                    "version {wanted} of {NAME} is asked for, and rutter follows {version}; {VERSION_VARIABLE} chooses another"
                ));
            }
            say_built_in(version)
        }
        Command::Update { names } => {
            syntax::at_least(1, names, "plugin update", "<plugin>... [flags]")?;
            match names.iter().find(|name| *name != NAME) {
                Some(other) => Err(not_built_in(other)),
                None => say_built_in(version),
            }
        }
    }
}

fn list(version: &str, context: &Context) -> Result<(), Failure> {
    let text = if context.helm()?.has_typed_plugins {
        let head = ["NAME", "VERSION", "TYPE", "APIVERSION", "PROVENANCE", "SOURCE"];
        table::table(&[head, [NAME, version, "cli/v1", "v1", "unknown", "built in"]], 0)
    } else {
        table::table(&[["NAME", "VERSION", "DESCRIPTION"], [NAME, version, "built in: `rutter test`"]], 0)
    };
    output::print(text.as_bytes())
}

/// The plugin is installed from its repository, from a fork, from a registry or from a release's archive.
fn is_unittest(source: &str) -> bool {
    source.split(['/', ':', '.', '-', '_']).any(|word| word == NAME)
}

fn say_built_in(version: &str) -> Result<(), Failure> {
    output::print_line(format!("Plugin {NAME} {version} is built in; there is nothing to install"))
}

fn not_built_in(plugin: &str) -> Failure {
    format!("{plugin:?} is not built in: rutter has {NAME}, and runs no plugins but the post-renderers that Helm has installed").into()
}
